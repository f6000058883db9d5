"""Rows that list only some of their cells, each after its column's index."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.wording import quoted
from mlsom_cli.data.readers.cells import Lexicon
from mlsom_cli.data.readers.rows import Row, RowFormat
from mlsom_cli.errors import InputError

BATCH_CELLS = 1 << 21

Item = TypeVar("Item")


def batches(rows: Sequence[Item], width: int) -> Iterator[Sequence[Item]]:
    """Few enough rows at a time that they are small even when dense."""
    step = BATCH_CELLS // width + 1
    return (rows[start : start + step] for start in range(0, len(rows), step))


def indices(rows: Sequence[Row], allowed: range, path: Path) -> Ints:
    """Of all the rows, whose cells run index, value, index, value."""
    try:
        listed = chain.from_iterable(row.cells[::2] for row in rows)
        found = np.fromiter(map(int, listed), dtype=np.intp)
        paired = 2 * len(found) == sum(len(row.cells) for row in rows)
        if paired and ((found >= allowed.start) & (found < allowed.stop)).all():
            return found
    except (ValueError, OverflowError):
        pass
    line, index = next(
        (line, index)
        for line, cells in rows
        for at, index in enumerate(cells[::2])
        if 2 * at + 1 == len(cells)
        or not (index.isdecimal() and len(index) < 18 and int(index) in allowed)
    )
    raise InputError(
        f"{path}, line {line}: expected an index from {allowed.start} to {allowed.stop - 1:,} "
        f"and its value, but found {quoted(index)}. Mend the row."
    )


def scatter(
    rows: Sequence[Row], values: Floats, form: RowFormat, lexicon: Lexicon, first_index: int = 0
) -> None:
    """Write the listed cells into `values` (rows, columns), whose first column has that index."""
    allowed = range(first_index, first_index + values.shape[1])
    columns = indices(rows, allowed, form.path) - first_index
    words = list(chain.from_iterable(row.cells[1::2] for row in rows))
    cells = np.fromiter(map(lexicon.as_number, words), dtype=np.float64, count=len(words))
    for at in np.flatnonzero(np.isin(columns, list(form.text))):
        cells[at] = lexicon.as_text(words[at])
    owners = np.repeat(np.arange(len(rows)), [len(row.cells) // 2 for row in rows])
    values[owners, columns] = cells
