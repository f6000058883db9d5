"""A saved K-FLANN model: making one, reading one, and giving new rows to its clusters."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Bools
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.matrix import Encoding, fit_encoding
from mlsom_cli.data.new_rows import NewRows, in_blocks
from mlsom_cli.engines.kflann.network.model import Network
from mlsom_cli.engines.kflann.search.criteria import count_classes, vote
from mlsom_cli.engines.kflann.search.fitting import Fit
from mlsom_cli.engines.kflann.search.scoring import Scorer
from mlsom_cli.experiments.kflann.blanks import fill_few_blanks
from mlsom_cli.storage.archive import damaged, read_archive
from mlsom_cli.storage.formats import CLUSTER_MODEL
from mlsom_cli.storage.tables import with_columns


@dataclass(frozen=True)
class ClusterModel:
    columns: tuple[str, ...]  # all of the training file's, to place those of a file with no header
    label_names: tuple[str, ...]  # the target's, if there was one
    id_names: tuple[str, ...]
    encoding: Encoding  # of the chosen features alone, so new rows need no others
    network: Network
    cluster_classes: tuple[str, ...]  # none without classes; "" where no row's class was known


def pack_model(dataset: Dataset, scorer: Scorer, fit: Fit) -> ClusterModel:
    member = fit.scores.members[0]
    features = tuple(compress(dataset.features, member))
    values = dataset.values.compress(member, axis=1)
    encoding = fill_few_blanks(fit_encoding(features, values, "none"), values)
    targets = (dataset.target_name,) if dataset.target_name else ()
    names: tuple[str, ...] = ()
    if dataset.classes is not None:
        counts = count_classes(fit.labels[None], dataset.classes)[0]
        votes = vote(counts, balanced=scorer.is_balanced)
        names = tuple(
            dataset.class_names[chosen] if row.any() else ""
            for chosen, row in zip(votes, counts, strict=True)
        )
    return ClusterModel(dataset.columns, targets, tuple(dataset.ids), encoding, fit.network, names)


def load_model(path: Path) -> ClusterModel:
    model: ClusterModel = read_archive(path, CLUSTER_MODEL, ClusterModel)
    try:
        # One trial row shows whether the arrays fit together.
        blank = np.full((1, len(model.encoding.features)), np.nan)
        fits = np.array_equal(model.network.sources, model.encoding.sources)
        fits = fits and len(model.cluster_classes) in (0, len(model.network.weights))
        if fits:
            model.network.assign(model.encoding.apply(blank))
    except (ArithmeticError, LookupError, MemoryError, TypeError, ValueError):
        fits = False
    if not fits:
        raise damaged(path, CLUSTER_MODEL)
    return model


def assign(
    model: ClusterModel, chunks: Iterator[NewRows], note: Callable[[str], None]
) -> Iterator[tuple[pd.DataFrame, Bools]]:
    """The ids, each row's cluster, whether it matched that cluster's node, and the class.

    They come with the file's blank rows.
    """
    unmatched = 0
    for part in in_blocks(chunks, len(model.encoding.sources), note):
        values = model.encoding.apply(part.values)
        labels, matched = model.network.assign(values, missing=np.isnan(part.values[:]))
        unmatched += int(np.count_nonzero(~matched))
        added = {"cluster": labels, "matched": matched.astype(np.int8)}
        if model.cluster_classes:
            added["class"] = np.array(model.cluster_classes, object)[labels]
        yield with_columns(part.ids, added.items()), part.blank
    if unmatched:
        note(f"Rows that matched no node ({unmatched:,}) went to the nearest, with matched = 0.")
