"""Which way each recommended feature points, by class."""

from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Bools
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.experiments.profiles import profile_clusters

LEAST_EFFECT = 0.1
WEAKER_SIDE = 0.6  # of the stronger side's effect, from which both sides are named


def describe_directions(dataset: Dataset, member: Bools) -> list[str]:
    """For each feature, as `high in b; low in a`, or nothing if it is not marked."""
    assert dataset.classes is not None
    features = tuple(compress(dataset.features, member))
    marked = replace(dataset, features=features, values=dataset.values.compress(member, axis=1))
    profiles = profile_clusters(marked, dataset.classes)
    directions = [""] * len(member)
    for place, at in enumerate(np.flatnonzero(member)):
        directions[at] = _direction(profiles[place :: len(features)], dataset.class_names)
    return directions


def _direction(lines: pd.DataFrame, class_names: tuple[str, ...]) -> str:
    effects = lines["effect_size"].to_numpy()
    strongest = np.abs(effects).max()
    if strongest < LEAST_EFFECT:
        return "none alone"
    sides = [int(effects.argmax()), int(effects.argmin())]
    sides = [at for at in sides if abs(effects[at]) >= WEAKER_SIDE * strongest]
    parts = []
    for line in lines.iloc[sides[: len(lines) - 1]].to_dict("records"):
        way = "high" if line["effect_size"] > 0 else "low"
        if not np.isnan(line["share"]):
            way = f"{'more' if line['effect_size'] > 0 else 'less'} often {line['value']}"
        parts.append(f"{way} in {class_names[line['cluster']]}")
    return "; ".join(parts)
