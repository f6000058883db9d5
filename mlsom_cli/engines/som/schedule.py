"""Which row each step of sequential training presents, and how hard it pulls each neuron."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.engines.som.grid import Grid

STRONGEST_PULL = 1 - 1e-12  # a pull of 1 has an infinite growth
# By a number's bytes: a pull below exp(−this) is lost in rounding, and is slow to compute.
FAINTEST_EXPONENT = {8: 40, 4: 14}
PAIR_TABLE_NEURONS = 1024  # up to here, a table of every pair of neurons is small enough
CELLS_AHEAD = 2**14


class Decay(NamedTuple):
    """A rate and a radius that fall in a straight line, to reach 0 after so many steps."""

    steps: int
    rate: float
    radius: float


class Pulls:
    """The pulls h on a stack of maps, each as its growth −ln(1 − h), a block of steps at a time.

    Neurons at one distance from the winner form a ring and share a pull, and the runs of an
    experiment share a decay. So a block's pulls are computed as a small table, and looked up.
    """

    def __init__(
        self, grid: Grid, decays: Sequence[Decay], block: int, dtype: np.dtype[Any]
    ) -> None:
        self._dtype, self._faintest = dtype, FAINTEST_EXPONENT[dtype.itemsize]
        self._decays, self._block = list(dict.fromkeys(decays)), block
        self._squared, self._rings = _rings(
            grid, max(decay.radius for decay in decays), self._faintest
        )
        numbers = np.array([self._decays.index(decay) for decay in decays])
        lines = numbers[None, :, None] * block + np.arange(block)
        # (neurons, maps, steps): where in a table each step of each map begins
        self.origins = np.repeat(lines * len(self._squared), grid.size, axis=0)

    def tables(self) -> Iterator[Floats]:
        """For each block, (decays, steps, rings). A map that has had all its steps gets zeros."""
        steps, rate, radius = np.array(self._decays).T[..., None, None]
        blocks = math.ceil(steps.max() / self._block)
        ahead = max(1, CELLS_AHEAD // (len(self._decays) * self._block * len(self._squared)))
        for first in range(0, blocks, ahead):
            step = np.arange(first * self._block, min(first + ahead, blocks) * self._block)
            left = np.maximum(1 - step.reshape(-1, 1, self._block, 1) / steps, 0)
            exponent = self._squared / np.maximum(2 * (radius * left) ** 2, 1e-9)
            pull = np.exp(-np.minimum(exponent, self._faintest))
            pull *= exponent < self._faintest
            pull *= np.minimum(rate * left, STRONGEST_PULL)
            yield from -np.log1p(-pull, dtype=self._dtype)

    def growth(self, table: Floats, winners: Ints, origins: Ints) -> Floats:
        """(neurons, maps, steps), for the winners (maps, steps) of the maps with these origins."""
        entries = self._rings(winners)
        entries += origins
        return table.take(entries)


def shuffled_rows(
    rows: int, epochs: int, generator: np.random.Generator, length: int
) -> Iterator[Ints]:
    """Row numbers in lots of `length`: every row once an epoch, and after the last epoch row 0."""
    waiting = np.empty(0, dtype=np.intp)
    while True:
        needed = min(epochs, math.ceil((length - len(waiting)) / rows))
        if needed > 0:
            in_order = np.broadcast_to(np.arange(rows), (needed, rows)).copy()
            waiting = np.append(waiting, generator.permuted(in_order, axis=1, out=in_order))
            epochs -= needed
        lot = np.zeros(length, dtype=np.intp)
        lot[: len(waiting)], waiting = waiting[:length], waiting[length:]
        yield lot


def _rings(grid: Grid, radius: float, faintest: float) -> tuple[Floats, Callable[[Ints], Ints]]:
    """The rings' squared distances, and a function from winners (...) to rings (neurons, ...)."""
    address, squared = grid.offsets()
    out_of_reach = 2 * faintest * radius**2 + 1
    rings, ring_at = np.unique(np.minimum(squared, out_of_reach), return_inverse=True)

    def by_offset(winners: Ints) -> Ints:
        offsets: Ints = np.subtract.outer(address + len(squared) // 2, address[winners])
        return ring_at.take(offsets)

    if grid.size > PAIR_TABLE_NEURONS:
        return rings, by_offset
    pairs = by_offset(np.arange(grid.size))
    return rings, lambda winners: pairs.take(winners, 1)
