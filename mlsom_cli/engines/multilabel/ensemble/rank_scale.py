"""A scale that neither units nor outliers disturb: half a value's rank, and half its size."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks

KNOTS = 17
RANK_SHARE = 0.5
SAMPLE_ROWS = 10_000  # enough to place the knots between the two ends


@dataclass(frozen=True)
class RankScale:
    """For each feature that varies, a piecewise linear map onto [0, 1]."""

    columns: Ints  # (columns,) indices of the features
    knots: Floats  # (KNOTS, columns) quantiles, from the lowest value to the highest
    levels: Floats  # (KNOTS, columns) what each knot becomes

    def apply(self, features: Floats) -> Floats:
        """(rows, features) to (rows, columns), in single precision."""
        width = len(self.columns)
        gaps = np.diff(self.knots, axis=0)
        slopes = np.diff(self.levels, axis=0) / np.where(gaps > 1e-300, gaps, np.inf)
        table = np.empty((len(features), width), dtype=np.float32)
        for block in blocks(len(features), 2 * width, cells=SMALL_BLOCK):
            values = features[block].take(self.columns, axis=1)
            values = values.clip(self.knots[0], self.knots[-1])
            # Counting the knots passed is several times as fast as `np.interp`'s search.
            passed = (values >= self.knots[1:-1, None]).sum(axis=0, dtype=np.uint8)
            at = passed.astype(np.intp) * width + np.arange(width)
            rise = (values - self.knots.take(at)) * slopes.take(at)
            table[block] = self.levels.take(at) + rise
        return table


def fit_rank_scale(features: Floats) -> RankScale:
    """Fit on (rows, features). Constant features are left out, unless there are no others."""
    lowest, highest = features.min(axis=0), features.max(axis=0)
    columns = np.flatnonzero(highest > lowest)
    if not len(columns):
        return RankScale(np.array([0]), np.full((KNOTS, 1), lowest[0]), np.zeros((KNOTS, 1)))
    sample = features[:: len(features) // SAMPLE_ROWS + 1].T[columns].T
    sample.sort(axis=0)
    last = len(sample) - 1
    # The knots skip the run of lowest values, which is nearly all of a column of word counts.
    run = np.minimum((sample == sample[0]).sum(axis=0), last)
    places = np.vstack([(run - 1) / 2, np.linspace(run, last, KNOTS - 1)])
    knots = np.take_along_axis(sample, places.round().astype(int), axis=0).astype(float)
    knots[0], knots[-1] = lowest[columns], highest[columns]
    equal = knots[:, None] == knots
    ranks = np.einsum("kjc,jc->kc", equal, places) / equal.sum(axis=1)  # equal knots share one
    levels = RANK_SHARE * _unit_range(ranks) + (1 - RANK_SHARE) * _unit_range(knots)
    return RankScale(columns, knots, levels)


def _unit_range(rising: Floats) -> Floats:
    return np.asarray((rising - rising[0]) / (rising[-1] - rising[0]))
