"""How a trained network does on rows that it never saw."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.engines.kflann.network.table import CENTRE
from mlsom_cli.engines.kflann.search.criteria import count_classes, vote
from mlsom_cli.engines.kflann.search.fitting import Fit
from mlsom_cli.engines.kflann.search.scoring import Scorer

# Standard errors above chance that are a finding: alone, and where the training rows show one too.
CLEAR_SCORE, SUPPORTING_SCORE = 3.0, 1.65


@dataclass(frozen=True)
class HeldOut:
    """Row by row, so that the folds of several folds can be pooled.

    With classes, `classes` and the two votes are filled; without, the two sums of squares.
    """

    classes: Ints
    predicted: Ints  # the class that the model gives
    balanced: Ints  # that of a vote in which every class weighs alike, for the test against chance
    residual: float = np.nan  # about the training rows' centroids
    total: float = np.nan  # about their mean

    @property
    def error(self) -> float:
        return float(np.mean(self.predicted != self.classes)) if len(self.classes) else np.nan

    @property
    def balanced_error(self) -> float:
        return self._error_by_class(self.predicted) if len(self.classes) else np.nan

    def _error_by_class(self, votes: Ints) -> float:
        sizes = np.bincount(self.classes)
        wrong = np.bincount(self.classes, votes != self.classes)
        return float(np.mean(wrong[sizes > 0] / sizes[sizes > 0]))

    @property
    def unexplained(self) -> float:
        return self.residual / self.total if self.total else np.nan

    def beats_chance(self, beats_luck: bool) -> bool:
        """Whether the balanced vote is better than the same votes in a shuffled order.

        `beats_luck` is the verdict of the search on all rows.
        """
        present, sizes = np.unique(self.classes, return_counts=True)
        shares = np.array([np.mean(self.balanced == each) for each in present])
        gain = len(present) * (1 - self._error_by_class(self.balanced)) - shares.sum()
        needed = SUPPORTING_SCORE if beats_luck else CLEAR_SCORE
        return bool(gain > needed * np.sqrt((shares * (1 - shares) / sizes).sum()) + 1e-9)


def try_on_new_rows(scorer: Scorer, fit: Fit, values: Floats, classes: Ints | None) -> HeldOut:
    """`values` has all the table's columns. A cluster's class comes from the training rows."""
    table = scorer.table
    labels, _ = fit.network.assign(values.compress(fit.scores.members[0][table.sources], axis=1))
    if scorer.variance is None:
        assert scorer.classes is not None and classes is not None
        counts = count_classes(fit.labels[None], scorer.classes)[0]
        return HeldOut(
            classes, vote(counts, scorer.is_balanced)[labels], vote(counts, balanced=True)[labels]
        )
    variance, none = scorer.variance, np.zeros(0, np.intp)
    sums, sizes = variance.cluster_sums(fit.labels[None])
    centroids = (sums / sizes)[..., 0].T
    points = table.scaling.take(variance.columns).apply(values[:, variance.columns])
    offsets = points - CENTRE - variance.means
    residual, total = (
        (each**2).sum(axis=0) @ variance.weights for each in (offsets - centroids[labels], offsets)
    )
    return HeldOut(none, none, none, float(residual), float(total))


def pool(folds: Sequence[HeldOut]) -> HeldOut:
    return HeldOut(
        np.concatenate([fold.classes for fold in folds]),
        np.concatenate([fold.predicted for fold in folds]),
        np.concatenate([fold.balanced for fold in folds]),
        sum(fold.residual for fold in folds),
        sum(fold.total for fold in folds),
    )
