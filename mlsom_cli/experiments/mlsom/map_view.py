"""The map of a saved model, in the one form that the pictures and `explain` take."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.engines.multilabel.ensemble.model import Ensemble
from mlsom_cli.engines.multilabel.voting import Tally, VotingMap
from mlsom_cli.engines.som.maps import Map
from mlsom_cli.engines.som.novelty import profile_map, sample_rows

MAIN_SHARE = 0.5  # of a neuron's rows, for a label to be one of its own


@dataclass(frozen=True)
class MapView:
    map: Map
    tally: Tally
    prototypes: Floats  # (neurons, columns) each neuron's typical row, encoded
    name: str  # completes "on the ..."
    is_member: bool


def view_map(classifier: Any, profile: Floats | None) -> MapView | None:
    """None for a method without a map. `profile` is from `profile_member`."""
    if isinstance(classifier, VotingMap):
        trained = classifier.map
        return MapView(trained, classifier.tally, trained.weights, _name(trained), False)
    if isinstance(classifier, Ensemble) and profile is not None:
        member = classifier.members[shown_member(classifier)]
        name = f"{_name(member.map)}, one of the ensemble's {len(classifier.members)}"
        return MapView(member.map, member.tally, profile, name, True)
    return None


def shown_member(ensemble: Ensemble) -> int:
    """The first of the smallest maps, whose neurons have the most rows to speak for them."""
    return int(np.argmin([member.map.grid.size for member in ensemble.members]))


def profile_member(ensemble: Ensemble, features: Floats) -> Floats:
    """Prototypes for the shown member, whose own weights are not in the features' space."""
    shown, rows = shown_member(ensemble), features[sample_rows(*features.shape)]
    return profile_map(ensemble.members[shown].map.grid, ensemble.winners(rows)[shown], rows)


def _name(trained: Map) -> str:
    grid = trained.grid
    shape = "hexagonal " if grid.topology == "hexagonal" else ""
    return f"{grid.rows}×{grid.columns} {shape}map"
