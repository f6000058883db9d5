"""Columns onto the integers 0..GRID, where distances are exact and ties are real ties."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.errors import InputError

GRID = 2**16
ISOLATED = 2  # values that may be pulled in at each end of a column


@dataclass(frozen=True)
class Scaling:
    """One entry for each column. A value beyond a fence is first pulled in to that side's core."""

    low: Floats
    high: Floats
    fences: Floats  # (2, columns): below and above; infinite where nothing was isolated
    core: Floats  # (2, columns)

    def apply(self, values: Floats) -> Ints:
        """(rows, columns) to grid points. New rows are clipped to the training rows' range."""
        values = np.clip(_pull_in(values, self.fences, self.core), self.low, self.high)
        span = np.where(self.high > self.low, self.high - self.low, 1)
        return np.asarray(np.rint((values - self.low) / span * GRID), np.int32)

    def beyond(self, values: Floats) -> Floats:
        """(rows, columns): how far outside the training rows' range, in grid points."""
        outside = np.maximum(self.low - values, values - self.high)
        return np.asarray(
            outside / np.where(self.high > self.low, self.high - self.low, np.inf) * GRID
        )

    def count_isolated(self, values: Floats) -> Ints:
        """How many cells of each column are pulled in."""
        return np.asarray(((values < self.fences[0]) | (values > self.fences[1])).sum(axis=0))

    def take(self, columns: Ints) -> "Scaling":
        return Scaling(
            self.low[columns], self.high[columns], self.fences[:, columns], self.core[:, columns]
        )


def fit_scaling(values: Floats, clip: Bools) -> Scaling:
    """Pulls in, in the columns of `clip`, values further from the core than the core is wide."""
    extremes = np.stack([values.min(axis=0), values.max(axis=0)])
    if not (np.abs(extremes) < 1e300).all():
        raise InputError("K-FLANN needs finite numbers below 1e300. Mend or remove the others.")
    core = extremes
    if clip.any() and len(values) > 2 * ISOLATED:
        ends = [ISOLATED, len(values) - 1 - ISOLATED]
        core = np.stack([np.sort(column)[ends] for column in values.T], axis=1)
    width = core[1] - core[0]
    outward = np.array([[-1.0], [1.0]])
    fences = core + outward * width
    breached = clip & (width > 0) & (outward * extremes > outward * fences)
    fences = np.where(breached, fences, outward * np.inf)
    pulled = _pull_in(values, fences, core)
    return Scaling(pulled.min(axis=0), pulled.max(axis=0), fences, core)


def _pull_in(values: Floats, fences: Floats, core: Floats) -> Floats:
    if np.isinf(fences).all():
        return values
    return np.where(values < fences[0], core[0], np.where(values > fences[1], core[1], values))
