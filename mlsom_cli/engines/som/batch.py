"""Batch training: each epoch moves every neuron to the mean of the rows won around it."""

from collections.abc import Iterable

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.winners import find_winners, middle

LAST_RADIUS = 0.5  # below it the neighbours let go, and the map loses its order
ROUGH_FROM_ROWS = 2000  # on fewer rows, single precision saves less than checking it costs
CHECKED_ROWS = 128
MOST_WRONG = 0.02  # the share of checked winners that single precision may get wrong


def train_batch(grid: Grid, table: Floats, start: Floats, radii: Iterable[float]) -> Floats:
    """The weights (neurons, features) after an epoch at each radius, as precise as `start`."""
    worth_a_copy = start.dtype == np.float64 and len(table) >= ROUGH_FROM_ROWS
    rough = _RoughTable(table) if worth_a_copy else None
    weights = start
    for radius in radii:
        winners = rough.find_winners(weights) if rough else None
        if rough and winners is not None:
            means = rough.means(winners, grid.size)
        else:
            winners = find_winners(table, weights)
            means = _means(table, winners, grid.size)
        weights = _smooth(grid, radius, means, np.bincount(winners, minlength=grid.size), weights)
    return weights


def falling_radii(grid: Grid, settings: SomSettings) -> Floats:
    """(epochs,): a geometric fall from a radius that is wide enough to put the map in order."""
    first = max(settings.radius, max(grid.rows, grid.columns) / 2)
    return np.geomspace(min(settings.radius, LAST_RADIUS), first, settings.epochs)[::-1]


class _RoughTable:
    """A table in single precision, which halves the time of an epoch."""

    def __init__(self, table: Floats) -> None:
        self._checked = slice(None, None, len(table) // CHECKED_ROWS)
        self._table, self._centre = table, middle(table).astype(np.float64)
        self._unit = float(table.max()) - float(table.min()) or 1.0  # so that nothing overflows
        # The column of ones lets one product add the neurons' norms.
        self._rows = np.ones((len(table), table.shape[1] + 1), dtype=np.float32)
        for block in blocks(*table.shape, cells=SMALL_BLOCK):
            self._rows[block, :-1] = (table[block] - self._centre) * (1 / self._unit)

    def find_winners(self, weights: Floats) -> Ints | None:
        """Each row's winner, or None if single precision is too coarse to tell."""
        centred = (weights - self._centre) / self._unit
        partners = np.vstack([-2 * centred.T, np.vecdot(centred, centred)]).astype(np.float32)
        exact = find_winners(self._table[self._checked], weights)
        if ((self._rows[self._checked] @ partners).argmin(axis=1) != exact).mean() > MOST_WRONG:
            return None
        winners = np.empty(len(self._rows), dtype=np.intp)
        for block in blocks(len(winners), max(weights.shape), cells=2 * SMALL_BLOCK, least=128):
            (self._rows[block] @ partners).argmin(axis=1, out=winners[block])
        return winners

    def means(self, winners: Ints, neurons: int) -> Floats:
        return _means(self._rows, winners, neurons)[:, :-1] * self._unit + self._centre


def _means(table: Floats, winners: Ints, neurons: int) -> Floats:
    """(neurons, features): the mean of the rows that each neuron wins, or 0 if it wins none."""
    # Sorted by winner, a block of rows has few winners, so a small product adds them up.
    order = np.argsort(winners.astype(np.min_scalar_type(neurons)), kind="stable")
    sums = np.zeros((neurons, table.shape[1]))
    size = max(128, min(SMALL_BLOCK // table.shape[1], 8 * len(table) // neurons))
    for first in range(0, len(table), size):
        rows = order[first : first + size]
        won_by = winners[rows]
        members = np.arange(won_by[0], won_by[-1] + 1)[:, None] == won_by
        sums[won_by[0] : won_by[-1] + 1] += members.astype(table.dtype) @ table[rows]
    return sums / np.maximum(np.bincount(winners, minlength=neurons), 1)[:, None]


def _smooth(grid: Grid, radius: float, means: Floats, counts: Ints, weights: Floats) -> Floats:
    """The means averaged with Gaussian weights on the grid. A neuron out of all reach stays put."""
    totals = grid.blur(np.column_stack([counts[:, None] * means, counts]), radius)
    sums, mass = totals[:, :-1], totals[:, -1:]
    return np.asarray(np.divide(sums, mass, out=weights.copy(), where=mass > 0))
