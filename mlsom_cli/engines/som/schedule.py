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
        out_of_reach = 2 * self._faintest * max(decay.radius for decay in decays) ** 2 + 1
        self._squared, self._rings = _rings(grid, out_of_reach, len(self._decays) * block)
        numbers = np.array([self._decays.index(decay) for decay in decays])
        # (maps, steps, neurons): where in a ring's part of a table each step of each map lies
        self.origins = np.repeat(
            (numbers[:, None] * block + np.arange(block))[..., None], grid.size, 2
        )

    def tables(self) -> Iterator[Floats]:
        """For each block, (rings, decays, steps). A map that has had all its steps gets zeros."""
        steps, rate, radius = np.array(self._decays).T[..., None]
        squared = self._squared[:, None, None].astype(self._dtype)
        blocks = math.ceil(steps.max() / self._block)
        ahead = max(1, CELLS_AHEAD // (len(self._decays) * self._block * len(self._squared)))
        for first in range(0, blocks, ahead):
            step = np.arange(first * self._block, min(first + ahead, blocks) * self._block)
            left = np.maximum(1 - step.reshape(-1, 1, 1, self._block) / steps, 0)
            exponent = squared / np.maximum(2 * (radius * left) ** 2, 1e-9, dtype=self._dtype)
            pull = np.exp(-np.minimum(exponent, self._faintest))
            pull *= exponent < self._faintest
            pull *= np.minimum(rate * left, STRONGEST_PULL, dtype=self._dtype)
            yield from -np.log1p(-pull)

    def growth(self, table: Floats, winners: Ints, origins: Ints) -> Floats:
        """(maps, steps, neurons), for the winners (maps, steps) of the maps with these origins."""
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


def _rings(grid: Grid, out_of_reach: float, cells: int) -> tuple[Floats, Callable[[Ints], Ints]]:
    """The rings' squared distances, and a function from winners (...) to rings (..., neurons).

    A ring is given as the place where it begins in a table with so many `cells` a ring.
    """
    address, squared = grid.offsets()
    rings, ring_at = np.unique(np.minimum(squared, out_of_reach), return_inverse=True)
    ring_at *= cells

    def by_offset(winners: Ints) -> Ints:
        offsets: Ints = address + len(squared) // 2 - address[winners, None]
        return ring_at.take(offsets)

    if grid.size > PAIR_TABLE_NEURONS:
        return rings, by_offset
    pairs = by_offset(np.arange(grid.size))
    return rings, lambda winners: pairs.take(winners, 0)
