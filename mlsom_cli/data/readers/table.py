"""Whole files in one array, with no second copy of it at any time."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.data.limits import check_size
from mlsom_cli.data.readers.cells import WORD, Cells, Source
from mlsom_cli.errors import InputError

_REMEDY = "Give a sample of its rows, or fewer columns."


@dataclass(frozen=True)
class Part:
    """A file, and where in it each of the table's columns lies (None if nowhere)."""

    source: Source
    columns: Sequence[int | None]

    def read_as_text(self, text: frozenset[int]) -> frozenset[int]:
        own = (self.columns[column] for column in text)
        return self.source.text | {column for column in own if column is not None}

    def aligned(self, values: Floats) -> Floats:
        if list(self.columns) == list(range(values.shape[1])):
            return values
        taken = values[:, [column or 0 for column in self.columns]]
        absent = [at for at, column in enumerate(self.columns) if column is None]
        taken[:, absent] = 0 if self.source.open_ended else np.nan
        return taken


def read_table(parts: Sequence[Part], text: frozenset[int], missing: tuple[str, ...]) -> Cells:
    """The rows of all the parts, one after another. The columns in `text` keep their spelling."""
    width, what = len(parts[0].columns), str(parts[0].source.path)
    expected = sum(part.source.rows for part in parts)
    check_size(expected, width, what, _REMEDY)
    table = Cells(np.empty((expected, width)), [], np.empty(0), np.empty(0, int), missing=missing)
    table.decimal = parts[0].source.decimal
    numbers, lines, rows = [], [], 0
    for part in parts:
        table.files[rows] = part.source.path
        for cells in part.source.read(part.read_as_text(text)):
            end = rows + len(cells.values)
            if end > len(table.values):
                check_size(end, width, what, _REMEDY)
                table.values.resize((end, width), refcheck=False)
            _append(table, rows, part.aligned(cells.values), cells.words)
            numbers.append(cells.numbers)
            lines.append(cells.lines)
            table.notes += cells.notes
            rows = end
        if rows in table.files:
            raise InputError(f"{part.source.path} has no rows. Save or export it again.")
    table.values = table.values[:rows]
    table.numbers, table.lines = np.concatenate(numbers), np.concatenate(lines)
    return table


def _append(table: Cells, start: int, values: Floats, words: list[str]) -> None:
    if words and table.words:
        for column in np.flatnonzero(np.fmax.reduce(values) >= WORD):
            cells = values[:, column]
            cells[cells >= WORD] += WORD * len(table.words)
    table.words += words
    target = table.values[start : start + len(values)]
    for block in blocks(len(values), 8 * values.shape[1]):  # turns pandas' columns in the cache
        target[block] = values[block]


def count_missing(values: Floats) -> Ints:
    """In each column."""
    counts = np.zeros(values.shape[1], dtype=np.intp)
    for block in blocks(*values.shape):
        if (missing := np.isnan(values[block])).any():
            counts += missing.sum(axis=0)
    return counts


def keep_columns(values: Floats, columns: Ints) -> Floats:
    """These columns, moved together within the memory of `values`, which is spoilt."""
    rows, width = values.shape
    if len(columns) == width:
        return values
    if 2 * len(columns) < width:
        return np.take(values, columns, axis=1)
    kept = values.reshape(-1)[: rows * len(columns)].reshape(rows, len(columns))
    together = columns[-1] - columns[0] + 1 == len(columns)
    for block in blocks(rows, width):
        kept[block] = values[block, slice(columns[0], columns[-1] + 1) if together else columns]
    return kept
