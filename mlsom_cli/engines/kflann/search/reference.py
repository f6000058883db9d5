"""A plain classifier to set beside K-FLANN, whose own failures could flatter a selection."""

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.kflann.network.table import CENTRE, ScaledTable
from mlsom_cli.engines.kflann.search.held_out import HeldOut
from mlsom_cli.engines.kflann.segments.centroids import nearest


def nearest_centroid(
    table: ScaledTable, classes: Ints, new: tuple[Floats, Ints] | None = None
) -> HeldOut:
    """On all features, each with a variance of 1. Scores `new` values and classes, or the table."""
    known = classes >= 0
    present = np.unique(classes[known])
    means = [table.points.mean(axis=1, where=classes == each, dtype=float) for each in present]
    columns = blocks(*table.points.shape)
    variances = np.concatenate([table.points[part].var(axis=1, dtype=float) for part in columns])
    scales = np.sqrt(np.bincount(table.sources, variances)[table.sources]).clip(1)
    points, truth = (
        (table.points.T, classes) if new is None else (table.scaling.apply(new[0]) - CENTRE, new[1])
    )
    parts = blocks(len(points), len(scales) + len(present))
    predicted = present[
        np.concatenate([nearest(points[p] / scales, means / scales) for p in parts])
    ]
    return HeldOut(truth[truth >= 0], predicted[truth >= 0], predicted[truth >= 0])
