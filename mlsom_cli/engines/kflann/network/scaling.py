"""Columns onto the integers 0..GRID, where distances are exact and ties are real ties."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.errors import InputError

GRID = 2**16
ISOLATED = 2  # values that may be pulled in at each end of a column
MOST_SKEW = 1.0  # that an amount keeps when it is tamed
SKEW_ROWS = 1000  # quantiles from which a column's skew is measured


@dataclass(frozen=True)
class Scaling:
    """One entry for each column. A value beyond a fence is first pulled in to that side's core."""

    low: Floats
    high: Floats
    fences: Floats  # (2, columns): below and above; infinite where nothing was isolated
    core: Floats  # (2, columns)
    # A place p from 0 to 1 in the range moves to log(1 + bend · p) / log(1 + bend); at 0 it stays.
    bends: Floats | None = None

    def apply(self, values: Floats) -> Ints:
        """(rows, columns) to grid points. New rows are clipped to the training rows' range."""
        values = np.clip(_pull_in(values, self.fences, self.core), self.low, self.high)
        span = np.where(self.high > self.low, self.high - self.low, 1)
        places = (values - self.low) / span
        if self.bends is not None and (bent := self.bends > 0).any():
            places[:, bent] = _bend(places[:, bent], self.bends[bent])
        return np.asarray(np.rint(places * GRID), np.int32)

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
        parts = (self.low, self.high, self.fences, self.core)
        low, high, fences, core = (part[..., columns] for part in parts)
        return Scaling(low, high, fences, core, None if self.bends is None else self.bends[columns])


def fit_scaling(values: Floats, clip: Bools, tame: bool = False) -> Scaling:
    """Pulls in, in the columns of `clip`, values further from the core than the core is wide.

    If `tame`, the skewed amounts among those columns are also bent towards their logarithm.
    """
    extremes = np.stack([values.min(axis=0), values.max(axis=0)])
    if not (np.abs(extremes) < 1e300).all():
        raise InputError("K-FLANN needs finite numbers below 1e300. Mend or remove the others.")
    core = quantiles = extremes
    if clip.any() and len(values) > 2 * ISOLATED:
        steps = np.linspace(0, len(values) - 1, min(len(values), SKEW_ROWS)).round()
        picked = np.append([ISOLATED, len(values) - 1 - ISOLATED], steps).astype(np.intp)
        parts = blocks(values.shape[1], len(values))
        picks = np.hstack([np.sort(values[:, part].T)[:, picked].T for part in parts])
        core, quantiles = picks[:2], picks[2:]
    width = core[1] - core[0]
    outward = np.array([[-1.0], [1.0]])
    fences = core + outward * width
    breached = clip & (width > 0) & (outward * extremes > outward * fences)
    fences = np.where(breached, fences, outward * np.inf)
    pulled = _pull_in(values, fences, core)
    bends = _fit_bends(_pull_in(quantiles, fences, core)) * clip if tame else None
    return Scaling(pulled.min(axis=0), pulled.max(axis=0), fences, core, bends)


def _fit_bends(values: Floats) -> Floats:
    """For each column that is never negative, the least bend that leaves a skew of MOST_SKEW.

    It grows smoothly with the skew, where a threshold would let a few rows change the clusters.
    At the most it is the logarithm of the value plus a small one, which keeps zeros near the rest.
    """
    low, span = values.min(axis=0), np.ptp(values, axis=0)
    places = (values - low) / np.where(span > 0, span, 1)
    is_amount = (low >= 0) & ((places > 0) & (places < 1)).any(axis=0)
    skewed = np.flatnonzero(is_amount & (_skews(places) > MOST_SKEW))
    ordered, places = np.sort(values[:, skewed], axis=0), places[:, skewed]
    zeros = (ordered == 0).sum(axis=0)
    small = ordered[zeros + (len(ordered) - zeros) // 20, np.arange(len(skewed))]
    most = span[skewed] / np.maximum(low[skewed] + small, span[skewed] / GRID)
    mild, strong = np.zeros(len(skewed)), np.log1p(most)
    for _ in range(8):
        middle = (mild + strong) / 2
        suffices = _skews(_bend(places, np.expm1(middle))) <= MOST_SKEW
        mild, strong = np.where(suffices, mild, middle), np.where(suffices, middle, strong)
    bends = np.zeros(len(low))
    bends[skewed] = np.expm1(strong)
    return bends


def _bend(places: Floats, bends: Floats) -> Floats:
    return np.asarray(np.log1p(places * bends) / np.log1p(bends))


def _skews(values: Floats) -> Floats:
    centred = values - values.mean(axis=0)
    squares = np.square(centred)
    return np.asarray((squares * centred).mean(axis=0) / (squares.mean(axis=0) ** 1.5 + 1e-30))


def _pull_in(values: Floats, fences: Floats, core: Floats) -> Floats:
    if np.isinf(fences).all():
        return values
    return np.where(values < fences[0], core[0], np.where(values > fences[1], core[1], values))
