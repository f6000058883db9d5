"""Rows that list only some of their cells, each after its column's index."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from mlsom_cli.common.arrays import Ints
from mlsom_cli.common.wording import quoted
from mlsom_cli.data.readers.cells import Cells, Words
from mlsom_cli.data.readers.rows import Row, RowFormat
from mlsom_cli.data.sparse import SparseNumbers, csr
from mlsom_cli.data.spelling import is_number, read_number
from mlsom_cli.errors import InputError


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
    """`left_out` has, for each column, the word that a row means by not listing it, or 0."""
    columns = indices(rows, range(first_index, first_index + form.width), form.path) - first_index
    starts = np.cumsum([0, *(len(row.cells) // 2 for row in rows)], dtype=np.int32)
    words = Words.of(["0", *chain.from_iterable(row.cells[1::2] for row in rows)])
    numbers = np.array([read_number(word, "point") for word in words.distinct])
    unread = np.isnan(numbers) & np.array([word != "" for word in words.distinct])
    listed, shape = words.codes[1:], (len(rows), form.width)
    codes = csr((listed + 1, columns.astype(np.int32), starts.copy()), shape=shape)
    codes.sum_duplicates()
    if codes.nnz < len(listed):
        line = rows[int(np.argmax(codes.indptr != starts)) - 1].line
        raise InputError(f"{form.path}, line {line}: an index is given twice. Mend the row.")
    text, worded = {}, form.text.union(columns[unread[listed]].tolist())
    worded |= {column for column, word in enumerate(left_out) if word != "0"}
    by_column = codes.tocsc()
    for column in worded:
        present, own = np.unique(by_column[:, [column]].toarray()[:, 0], return_inverse=True)
        spelled = [words.distinct[at - 1] if at else left_out[column] for at in present]
        cells = Words(spelled, own.astype(np.int32), frozenset(filter(is_number, spelled)))
        text[column] = cells.respelled(spelled)
    values = csr((numbers[codes.data - 1], codes.indices, codes.indptr), shape=shape)
    lines = np.array([row.line for row in rows])
    return Cells(SparseNumbers(values), text, lines, {0: form.path}, "point")
