"""Where a map's neurons lie, and which are neighbours."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.config.som import Topology

# For each number of neighbours, the squared distance within which they lie.
_REACH: dict[Topology, dict[int, int]] = {
    "rectangular": {0: 0, 4: 1, 8: 2},
    "hexagonal": {0: 0, 6: 1},
}
_CORNERS: dict[Topology, Floats] = {
    "rectangular": np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2,
    "hexagonal": np.array([(0, -2), (1, -1), (1, 1), (0, 2), (-1, 1), (-1, -1)]) / (2, 12**0.5),
}


@dataclass(frozen=True)
class Grid:
    """Neurons one unit apart, numbered row by row. Odd hexagonal rows sit half a unit right."""

    rows: int
    columns: int
    topology: Topology = "rectangular"

    @property
    def size(self) -> int:
        return self.rows * self.columns

    @property
    def positions(self) -> Floats:
        """(neurons, 2): x along a row, and y from row to row."""
        row, half_column = self._cells()
        return np.column_stack([half_column / 2, row * np.sqrt(self._squared_row_height)])

    @property
    def corners(self) -> Floats:
        """(corners, 2): a neuron's outline about its centre."""
        return _CORNERS[self.topology]

    @property
    def neighbor_counts(self) -> tuple[int, ...]:
        """The numbers of neighbours that this topology has."""
        return tuple(_REACH[self.topology])

    def neighbors(self, count: int) -> Ints:
        """(neurons, count): each neuron's neighbours, padded at the end with -1 on the border."""
        neuron = np.arange(self.size)[:, None]
        down, across = np.indices((3, 3)).reshape(2, -1) - 1
        row, column = neuron // self.columns + down, neuron % self.columns + across
        inside = (row >= 0) & (row < self.rows) & (column >= 0) & (column < self.columns)
        other = np.where(inside, row * self.columns + column, neuron)
        squared = self.squared_distances(neuron, other)
        near = (squared > 0) & (squared <= _REACH[self.topology][count])
        near_first = np.argsort(~near, axis=1, kind="stable")[:, :count]
        return np.take_along_axis(np.where(near, other, -1), near_first, axis=1)

    def squared_distances(self, first: Ints, second: Ints) -> Floats:
        """Between the neurons of two arrays that broadcast together. Exact, unlike `positions`."""
        address, squared = self.offsets()
        return squared.take(address[first] - address[second] + len(squared) // 2)

    def blur(self, values: Floats, radius: float) -> Floats:
        """For each neuron, the sum of all `values` (neurons, n), weighted by exp(−d² / 2·radius²).

        The weight is one factor down the grid times one across it, so no table of pairs is made.
        """
        row, half_column = self._cells()
        places, column = np.unique(half_column, return_inverse=True)
        lattice = np.zeros((self.rows, len(places), values.shape[1]))
        lattice[row, column] = values
        heights = np.arange(self.rows) * np.sqrt(self._squared_row_height)
        across = _gaussian(places / 2, radius) @ lattice
        down = _gaussian(heights, radius) @ across.reshape(self.rows, -1)
        return np.asarray(down.reshape(lattice.shape)[row, column])

    def offsets(self) -> tuple[Ints, Floats]:
        """An address for each neuron, and the squared distance for each difference of addresses.

        A difference of 0 is the middle entry, and one that never occurs holds 0. A table for each
        pair of neurons would not fit in memory on a large map.
        """
        row, half_column = self._cells()
        down = np.arange(1 - self.rows, self.rows)[:, None]
        across = np.arange(-half_column.max(), half_column.max() + 1)
        squared = down**2 * self._squared_row_height + (across / 2) ** 2
        occurs = (across - self._shift(down)) % 2 == 0
        return row * len(across) + half_column, np.where(occurs, squared, 0).ravel()

    @property
    def _squared_row_height(self) -> float:
        return 0.75 if self.topology == "hexagonal" else 1.0

    def _cells(self) -> tuple[Ints, Ints]:
        """Each neuron's row, and its place along the row in half units."""
        row, column = np.divmod(np.arange(self.size), self.columns)
        return row, 2 * column + self._shift(row)

    def _shift(self, row: Ints) -> Ints:
        """How many half units to the right each row begins."""
        return row % 2 * (self.topology == "hexagonal")


def _gaussian(places: Floats, radius: float) -> Floats:
    """(places, places). The far tail is cut, since numbers near underflow are slow."""
    exponent = (places[:, None] - places) ** 2 / max(2 * radius**2, 1e-9)
    return np.where(exponent < 200, np.exp(-np.minimum(exponent, 200)), 0)
