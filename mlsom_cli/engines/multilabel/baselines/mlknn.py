"""ML-kNN (Zhang and Zhou, 2007): Bayes' rule on how many of a row's neighbours have a label."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.multilabel.classifier import Prediction

LEAST_BLOCK_ROWS = 64  # fewer would read the training rows from memory too often


@dataclass(frozen=True)
class MlKnn:
    features: Floats  # (rows, features) the training rows
    labels: Bools  # (rows, labels)
    posterior: Floats  # (k + 1, labels) the chance of a label, given that j neighbours have it

    def classify(self, features: Floats) -> Prediction:
        neighbors = _nearest(self.features, features, len(self.posterior) - 1)
        scores = np.take_along_axis(self.posterior, _count(self.labels, neighbors), axis=0)
        return Prediction(scores > 0.5, scores)


def fit_mlknn(
    features: Floats, labels: Bools, k: int, smoothing: float, groups: Ints | None = None
) -> MlKnn:
    """No row is a neighbour of itself, or of its own group."""
    rows, width = labels.shape
    groups = groups if groups is not None and np.ptp(groups) else None
    k = min(k, rows - (1 if groups is None else int(np.bincount(groups).max())))
    counts = _count(labels, _nearest(features, None, k, groups))
    # c[has, j, label]: the rows that have the label (or not), and j neighbours that do.
    cells = (labels * (k + 1) + counts) * width + np.arange(width)
    c = np.bincount(cells.ravel(), minlength=2 * (k + 1) * width).reshape(2, k + 1, width)
    totals = c.sum(axis=1, keepdims=True)
    prior = (smoothing + totals) / (2 * smoothing + rows)
    likelihood = (smoothing + c) / (smoothing * (k + 1) + totals)
    without, with_label = prior * likelihood
    return MlKnn(features, labels, with_label / (with_label + without))


def _count(labels: Bools, neighbors: Ints) -> Ints:
    """(rows, labels): how many of each row's neighbours (rows, k) have each label."""
    counts = np.zeros((len(neighbors), labels.shape[1]), dtype=np.int16)
    for neighbor in neighbors.T:
        counts += labels[neighbor]
    return counts


def _nearest(training: Floats, queries: Floats | None, k: int, groups: Ints | None = None) -> Ints:
    """(queries, k) training rows. With no queries, each training row's nearest other rows."""
    centre = training[0]  # dot products lose digits far from the origin
    training = training - centre
    half_norms = np.einsum("rf,rf->r", training, training) / 2
    asking = training if queries is None else queries - centre
    nearest = np.empty((len(asking), k), dtype=np.intp)
    for block in blocks(len(asking), 2 * len(training), least=LEAST_BLOCK_ROWS):
        closeness = asking[block] @ training.T
        closeness -= half_norms
        each = np.arange(len(closeness))
        if queries is None:
            closeness[each, block.start + each] = -np.inf
        if groups is not None:
            closeness[groups[block, None] == groups] = -np.inf
        # For a small k, this beats a partition, and gives a tie to the earlier row.
        for place in range(k):
            nearest[block, place] = best = closeness.argmax(axis=1)
            closeness[each, best] = -np.inf
    return nearest
