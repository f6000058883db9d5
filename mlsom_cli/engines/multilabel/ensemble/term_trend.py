"""A linear model of every label on a sparse table, such as the words of documents.

Maps cannot work among 100,000 words, but they can among this trend's estimates. The loss is the
squared hinge: an estimate beyond 0 or 1 on the right side costs nothing. As in the dense trend,
the penalty spares the columns that are relevant.
"""

import math
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.multilabel.classifier import MixedTable, SparseTable
from mlsom_cli.engines.multilabel.trend import CHANCE, FLOOR, TINY, column_dots

PENALTY = 1.7  # for rows of about unit length, and a column of average relevance
DENSE_WEIGHT = 0.5  # of a dense column that runs from 0 to 1
ACTIVE_SHARE = 0.25  # a guess at the rows that have a loss, for the preconditioner
MOST_STEPS = 30
SETTLED = 5e-3  # a step that removes no more than this share of the loss is the last
LABELS_AT_ONCE = 64


@dataclass(frozen=True)
class TermTrend:
    slopes: Floats  # (terms, labels)
    dense_slopes: Floats  # (dense columns, labels)
    intercepts: Floats  # (labels,)

    def estimates(self, table: MixedTable) -> Floats:
        """(rows, labels) from 0 to 1."""
        sums = table.dense @ self.dense_slopes + table.sparse @ self.slopes + self.intercepts
        return np.asarray(sums.clip(0, 1))


class _Design:
    """The centred columns that the slopes multiply: the terms, the dense ones, and a constant."""

    def __init__(self, table: MixedTable, known: Bools) -> None:
        self.sparse: SparseTable = table.sparse
        self.terms, counted = table.sparse.shape[1], known.astype(np.float32)
        self.means = self.sparse.T @ counted / counted.sum()
        self.dense_means = table.dense[known].mean(axis=0)
        # Many dense columns together must not drown the terms.
        self.weight = min(DENSE_WEIGHT, 1 / math.sqrt(table.dense.var(axis=0).sum() + TINY))
        dense = (table.dense - self.dense_means) * self.weight
        self.dense = np.column_stack([dense, np.ones_like(counted)])
        squares = self.sparse.power(2).T @ counted - counted.sum() * self.means**2
        self.squares = np.append(squares.clip(0), counted @ self.dense**2) + 1e-6

    def times(self, slopes: Floats) -> Floats:
        own, others = slopes[: self.terms], slopes[self.terms :].copy()
        others[-1] -= self.means @ own
        product = self.sparse @ own
        product += self.dense @ others
        return product

    def transposed_times(self, residuals: Floats) -> Floats:
        own, others = self.sparse.T @ residuals, self.dense.T @ residuals
        own -= self.means[:, None] * others[-1]
        return np.vstack([own, others])

    def trend(self, slopes: Floats) -> TermTrend:
        own, dense = slopes[: self.terms], self.weight * slopes[self.terms : -1]
        return TermTrend(own, dense, slopes[-1] - self.means @ own - self.dense_means @ dense)


def fit_term_trend(
    table: MixedTable, labels: Bools, known: Bools, folds: list[Ints]
) -> tuple[TermTrend, Floats]:
    """The trend of the known rows, and for each fold's rows the estimates of one without them."""
    design, estimates = _Design(table, known), []
    slopes = np.zeros((len(design.squares), labels.shape[1]), np.float32)
    for fold in folds:
        learns = known.copy()
        learns[fold] = len(fold) == known.sum()  # a single row must do both
        slopes.fill(0)  # what is left of another fold's slopes has seen this one
        _descend(design, labels, learns, slopes)
        estimates.append(design.trend(slopes).estimates(table[fold]))
    _descend(design, labels, known, slopes)
    return design.trend(slopes), np.concatenate(estimates)


def _descend(design: _Design, labels: Bools, learns: Bools, slopes: Floats) -> None:
    """Improve the slopes in place, on the rows that it `learns` from."""
    means = labels.mean(axis=0, where=learns[:, None], dtype=np.float32)
    if not slopes.any():
        slopes[-1] = means
    parts = list(
        blocks(len(means), 1, cells=math.ceil(len(means) / -(-len(means) // LABELS_AT_ONCE)))
    )
    variances = means * (1 - means) + 1e-6
    evidence = np.empty_like(slopes)
    for part in parts:
        sums = design.transposed_times((labels[:, part] - means[part]) * learns[:, None])
        evidence[:, part] = (sums**2 / design.squares[:, None] / variances[part] - CHANCE).clip(0)
    shared = evidence @ (variances / variances.sum())
    for part in parts:
        freedom = np.sqrt((evidence[:, part] + shared[:, None]) / 2 + FLOOR)
        squares = design.squares[:-1]
        penalties = PENALTY * (squares @ freedom[:-1]) / squares.sum() / freedom
        penalties[-1] = 1e-6
        own = np.ascontiguousarray(slopes[:, part])
        slopes[:, part] = _conjugate_gradients(design, labels[:, part], learns, penalties, own)


def _conjugate_gradients(
    design: _Design, labels: Bools, learns: Bools, penalties: Floats, slopes: Floats
) -> Floats:
    """Polak and Ribière's, for each label apart."""
    signs = np.where(labels, np.float32(1), np.float32(-1)) * learns[:, None]
    scale = 1 / (penalties + ACTIVE_SHARE * design.squares[:, None])
    errors = labels - design.times(slopes)
    direction, last = np.zeros_like(slopes), np.zeros_like(slopes)
    last_size: Floats = np.full(len(slopes[0]), np.inf, np.float32)
    for _ in range(MOST_STEPS):
        active = errors * signs > 0
        residuals, pull = errors * active, penalties * slopes
        loss = np.vdot(residuals, residuals) + np.vdot(pull, slopes)
        gradient = design.transposed_times(residuals)
        gradient -= pull
        steepest = scale * gradient
        size = column_dots(gradient, steepest)
        direction *= ((size - column_dots(last, steepest)) / (last_size + TINY)).clip(0)
        direction += steepest
        image = design.times(direction)
        curvature = column_dots(image * active, image)
        curvature += column_dots(penalties * direction, direction)
        fall = column_dots(gradient, direction)
        length = fall / (curvature + TINY)
        slopes += length * direction
        image *= length
        errors -= image
        last, last_size = gradient, size
        if fall @ length <= SETTLED * loss:
            break
    return slopes
