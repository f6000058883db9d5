"""Rows that list only some of their cells, each after its column's index."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TypeVar

import numpy as np

from mlsom_cli.common.arrays import Ints
from mlsom_cli.common.wording import quoted
from mlsom_cli.data.readers.cells import Cells, Words
from mlsom_cli.data.readers.rows import Row, RowFormat
from mlsom_cli.data.spelling import is_number, read_number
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


def listed_cells(
    rows: Sequence[Row], left_out: Sequence[str], form: RowFormat, first_index: int = 0
) -> Cells:
    """`left_out` has, for each column, the cell that a row means by not listing it."""
    columns = indices(rows, range(first_index, first_index + form.width), form.path) - first_index
    owners = np.repeat(np.arange(len(rows)), [len(row.cells) // 2 for row in rows])
    words = Words.of([*left_out, *chain.from_iterable(row.cells[1::2] for row in rows)])
    numbers = np.array([read_number(word, "point") for word in words.distinct])
    unread = np.isnan(numbers) & np.array([word != "" for word in words.distinct])
    unlisted, listed = words.codes[: form.width], words.codes[form.width :]
    codes = np.tile(unlisted, (len(rows), 1))
    codes[owners, columns] = listed
    text = {}
    for column in form.text.union(columns[unread[listed]].tolist()):
        present, own = np.unique(codes[:, column], return_inverse=True)
        spelled = [words.distinct[at] for at in present]
        text[column] = Words(spelled, own, frozenset(filter(is_number, spelled)))
    lines = np.array([row.line for row in rows])
    return Cells(numbers[codes], text, lines, {0: form.path}, "point")
