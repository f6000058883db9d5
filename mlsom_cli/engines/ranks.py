"""A scale that neither units nor outliers disturb: half a value's rank, and half its size."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.engines.arrays import Floats, Ints

KNOTS = 33
SAMPLE_ROWS = 10_000  # enough to place the knots between the two ends
RANK_SHARE = 0.5


@dataclass(frozen=True)
class RankScale:
    """For each feature that varies, a piecewise linear map onto [0, 1]."""

    columns: Ints  # (columns,) indices of the features
    knots: Floats  # (columns, KNOTS) quantiles, from the lowest value to the highest
    levels: Floats  # (columns, KNOTS) what each knot becomes

    def apply(self, features: Floats) -> Floats:
        """(rows, features) to (rows, columns), in single precision."""
        lowest, highest = self.knots[:, :1], self.knots[:, -1:]
        curved = ((self.knots > lowest) & (self.knots < highest)).any(axis=1)
        table = np.empty((len(self.columns), len(features)), dtype=np.float32)
        for at in np.flatnonzero(curved):
            table[at] = np.interp(features[:, self.columns[at]], self.knots[at], self.levels[at])
        # Sparse data has thousands of columns with no knot between the ends: do those at once.
        low, high = lowest[~curved], highest[~curved]
        straight = features.take(self.columns[~curved], axis=1).T.astype(float, copy=False)
        straight.clip(low, high, out=straight)
        straight -= low
        straight /= np.where(high > low, high - low, 1)
        table[~curved] = straight
        return np.ascontiguousarray(table.T)


def fit_rank_scale(features: Floats) -> RankScale:
    """Fit on (rows, features). Constant features are left out, unless there are no others."""
    lowest, highest = features.min(axis=0), features.max(axis=0)
    columns = np.flatnonzero(highest > lowest)
    if not len(columns):
        return RankScale(np.array([0]), np.full((1, KNOTS), lowest[0]), np.zeros((1, KNOTS)))
    sample = features[:: len(features) // SAMPLE_ROWS + 1].T[columns]
    sample.sort(axis=1)
    knots = sample[:, np.linspace(0, sample.shape[1] - 1, KNOTS).round().astype(int)].astype(float)
    knots[:, 0], knots[:, -1] = lowest[columns], highest[columns]
    own, others = knots[:, :, None], knots[:, None, :]
    ranks = (own > others).sum(axis=2) + (own >= others).sum(axis=2)  # equal knots share a rank
    levels = RANK_SHARE * _unit_range(ranks) + (1 - RANK_SHARE) * _unit_range(knots)
    return RankScale(columns, knots, levels)


def _unit_range(rising: Floats) -> Floats:
    return (rising - rising[:, :1]) / (rising[:, -1:] - rising[:, :1])
