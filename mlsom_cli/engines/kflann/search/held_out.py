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
    """Row by row, so that the trials of several folds can be pooled.

    With classes, `classes` and the two votes are filled; without, the two sums of squares.
    """

    classes: Ints
    majority: Ints  # the class that most of the cluster's training rows have
    balanced: Ints  # the same, with every class weighing alike
    residual: float = np.nan  # about the training rows' centroids
    total: float = np.nan  # about their mean

    @property
    def error(self) -> float:
        return float(np.mean(self.majority != self.classes)) if len(self.classes) else np.nan

    @property
    def balanced_error(self) -> float:
        if not len(self.classes):
            return np.nan
        sizes = np.bincount(self.classes)
        wrong = np.bincount(self.classes, self.balanced != self.classes)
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
        gain = len(present) * (1 - self.balanced_error) - shares.sum()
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
            classes, vote(counts, balanced=False)[labels], vote(counts, balanced=True)[labels]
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


def pool(trials: Sequence[HeldOut]) -> HeldOut:
    return HeldOut(
        np.concatenate([trial.classes for trial in trials]),
        np.concatenate([trial.majority for trial in trials]),
        np.concatenate([trial.balanced for trial in trials]),
        sum(trial.residual for trial in trials),
        sum(trial.total for trial in trials),
    )
