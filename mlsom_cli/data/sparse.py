"""A table of numbers that is held by its cells other than 0, and what is done alike to either kind.

SciPy is imported only once there is such a table.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks


def csr(*arguments: Any, **keywords: Any) -> Any:
    from scipy.sparse import csr_array

    return csr_array(*arguments, **keywords)


def joined(parts: Sequence[Any], axis: int) -> Any:
    """As `np.concatenate`, for SciPy's arrays."""
    from scipy.sparse import hstack, vstack

    return parts[0] if len(parts) == 1 else (vstack, hstack)[axis](parts, format="csr")


def marks(columns: Ints, width: int, dtype: Any = np.float32) -> Any:
    """(len(columns), width), with a 1 in each row's column, or nothing where that is −1."""
    present = columns >= 0
    starts = np.append(0, present.cumsum()).astype(np.int32)
    cells = np.ones(starts[-1], dtype), columns[present].astype(np.int32), starts
    return csr(cells, shape=(len(columns), width))


@dataclass(frozen=True)
class SparseNumbers:
    """Stands in for an array (rows, columns). Indexing gives that part as an ordinary array."""

    cells: Any  # SciPy's csr_array; a missing cell is a stored NaN

    @property
    def shape(self) -> tuple[int, int]:
        return self.cells.shape[0], self.cells.shape[1]

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, key: Any) -> Floats:
        rows, columns = key if isinstance(key, tuple) else (key, slice(None))
        single = isinstance(columns, int | np.integer)
        cells = self.cells if isinstance(rows, slice) and rows == slice(None) else self.cells[rows]
        part = np.asarray(cells[:, [columns] if single else columns].toarray())
        return part[:, 0] if single else part

    def take(self, columns: Sequence[int] | Ints, axis: int) -> "SparseNumbers":
        assert axis == 1
        return SparseNumbers(self.cells[:, columns])


Numbers = Floats | SparseNumbers


def as_sparse(numbers: Numbers) -> Any:
    return numbers.cells if isinstance(numbers, SparseNumbers) else csr(numbers)


def take_rows(numbers: Numbers, rows: slice | Ints) -> Numbers:
    if isinstance(numbers, SparseNumbers):
        return SparseNumbers(numbers.cells[rows])
    return numbers[rows]


def stacked(parts: Sequence[Numbers]) -> Numbers:
    if any(isinstance(part, SparseNumbers) for part in parts):
        return SparseNumbers(joined(list(map(as_sparse, parts)), axis=0))
    return np.vstack([part[:] for part in parts])


def with_columns(numbers: Numbers, columns: Iterable[tuple[int, Floats | float]]) -> Numbers:
    """With new values in these columns. An ordinary array is changed in place."""
    if not isinstance(numbers, SparseNumbers):
        for at, values in columns:
            numbers[:, at] = values
        return numbers
    rows, width = numbers.shape
    parts, order = [numbers.cells, csr((rows, 1))], np.arange(width)
    for at, values in columns:
        order[at] = width  # those that are all 0 share one empty column
        if np.any(values):
            order[at] += len(parts) - 1
            parts.append(csr(np.broadcast_to(values, rows)[:, None].astype(float)))
    return SparseNumbers(joined(parts, axis=1)[:, order]) if order.max() >= width else numbers


def stored_cells(numbers: Numbers) -> Floats:
    """A view (rows, any width) of all the cells that are held."""
    return numbers.cells.data[:, None] if isinstance(numbers, SparseNumbers) else numbers


def column_ends(numbers: Numbers) -> tuple[Floats, Floats]:
    """The lowest and the highest of each column, or NaN for an empty one."""
    if not isinstance(numbers, SparseNumbers):
        return np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    cells = numbers.cells
    has_zeros = np.bincount(cells.indices, minlength=cells.shape[1]) < cells.shape[0]
    lowest, highest = np.tile(np.where(has_zeros, 0, np.nan), (2, 1))
    np.fmin.at(lowest, cells.indices, cells.data)
    np.fmax.at(highest, cells.indices, cells.data)
    return lowest, highest


def count_cells(numbers: Numbers, test: Callable[[Floats], Any]) -> Ints:
    """In each column, the cells that pass the test, which 0 must not."""
    if isinstance(numbers, SparseNumbers):
        cells = numbers.cells
        return np.bincount(cells.indices[test(cells.data)], minlength=cells.shape[1])
    counts = np.zeros(numbers.shape[1], dtype=np.intp)
    for block in blocks(*numbers.shape, cells=SMALL_BLOCK):
        if (passed := test(numbers[block])).any():
            counts += passed.sum(axis=0)
    return counts


def count_missing(numbers: Numbers) -> Ints:
    return count_cells(numbers, np.isnan)
