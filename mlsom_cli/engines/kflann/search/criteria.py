"""How good a clustering is: by the classes, or without them."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.kflann.network.epoch import exact_sums
from mlsom_cli.engines.kflann.network.table import ScaledTable

DIGITS = 12  # equal fractions must be equal floats, whatever the order of their terms


def count_classes(labels: Ints, classes: Ints) -> Ints:
    """(subsets, clusters, classes) from (subsets, rows). Rows of class −1 are not counted."""
    shape = int(labels.max()) + 1, int(classes.max()) + 2
    cells = np.multiply(labels, shape[1], dtype=np.intp)
    cells += classes + 1
    cells += np.arange(len(labels))[:, None] * (shape[0] * shape[1])
    counts = np.bincount(cells.reshape(-1), minlength=len(labels) * shape[0] * shape[1])
    return counts.reshape(-1, *shape)[..., 1:]


def vote(counts: Ints, balanced: bool) -> Ints:
    """Each cluster's class, from (clusters, classes). If `balanced`, every class weighs alike."""
    return np.asarray(_claims(counts.T, counts.sum(axis=0)[:, None], balanced).argmax(axis=0))


def error_rates(labels: Ints, classes: Ints, balanced: bool) -> tuple[Floats, Floats]:
    """For each subset, the share of rows outside their cluster's class: of all, and by class.

    Both are of the one `vote` that the subset's model would have.
    """
    sizes = np.bincount(classes + 1)[1:, None, None]
    plain, by_class = np.empty((2, len(labels)))
    for block in blocks(len(labels), labels.shape[1] + len(sizes) * (int(labels.max()) + 1)):
        # Classes first, since NumPy is slow to reduce a short last axis.
        counts = np.ascontiguousarray(count_classes(labels[block], classes).T)
        chosen = _claims(counts, sizes, balanced).argmax(axis=0)
        right = np.take_along_axis(counts, chosen[None], axis=0)[0]
        plain[block] = 1 - right.sum(axis=0) / sizes.sum()
        shares = right / np.maximum(sizes.ravel(), 1)[chosen]
        by_class[block] = 1 - shares.sum(axis=0) / np.count_nonzero(sizes)
    return plain.round(DIGITS), np.abs(by_class.round(DIGITS))


def _claims(counts: Ints, sizes: Ints, balanced: bool) -> Floats | Ints:
    """Of each class on each cluster. Of equal shares, that of the larger class wins."""
    return counts * (1 / np.maximum(sizes, 1) + 1e-9 / sizes.sum()) if balanced else counts


@dataclass(frozen=True)
class Variance:
    """The criterion without classes: how much of some features' variance clusters leave over.

    The features are the same for every subset. Measured in a subset's own, one feature would win.
    """

    columns: Ints  # of the table
    points: Floats  # (columns, rows)
    means: Floats
    weights: Floats  # make each feature's sum of squares the same, and their total 1

    def cluster_sums(self, labels: Ints) -> tuple[Floats, Ints]:
        """(columns, clusters, subsets) sums about the means, and (clusters, subsets) sizes."""
        belongs = labels == np.arange(int(labels.max()) + 1, dtype=labels.dtype)[:, None, None]
        sizes = np.count_nonzero(belongs, axis=2)
        sums = exact_sums(self.points, belongs.astype(np.float32))
        return sums - self.means[:, None, None] * sizes, sizes

    def unexplained(self, labels: Ints) -> Floats:
        """For each of (subsets, rows) labels, a share from 0 to 1."""
        explained = np.empty(len(labels))
        for block in blocks(len(labels), sum(self.points.shape) * 4):
            sums, sizes = self.cluster_sums(labels[block])
            between = (self.weights[:, None, None] * sums**2).sum(axis=0) / np.maximum(sizes, 1)
            explained[block] = between.sum(axis=0)
        return np.abs((1 - explained).round(DIGITS))


def measure_variance(table: ScaledTable, features: Bools) -> Variance:
    columns = np.flatnonzero((features & table.varying)[table.sources])
    points, sources = table.points[columns], table.sources[columns]
    means = points.mean(axis=1, dtype=np.float64)
    squares = np.bincount(sources, points.var(axis=1, dtype=np.float64) * table.rows)
    return Variance(columns, points, means, 1 / (squares[sources] * np.count_nonzero(squares)))
