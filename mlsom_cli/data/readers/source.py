"""An opened file, and the reading of it as a whole, with no second copy of it at any time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.data.limits import check_size, check_stored
from mlsom_cli.data.readers.cells import Cells, Words
from mlsom_cli.data.sparse import SparseNumbers, as_sparse, stacked
from mlsom_cli.errors import InputError

_REMEDY = "Give a sample of its rows, or fewer columns."


@dataclass(frozen=True)
class Source:
    """What a file's first lines tell, and a way to read the rest a block at a time."""

    path: Path
    names: tuple[str, ...]
    rows: int  # at most
    read: Callable[[frozenset[int]], Iterator[Cells]]  # given the columns to keep as text
    headings: tuple[tuple[str, ...], ...] = ()  # the header's rows as they stand, if it has any
    named: bool = True  # whether the names are the file's own
    nominal: frozenset[int] = frozenset()  # columns that the file declares to be categories
    literal: frozenset[int] = frozenset()  # columns in which only a blank is missing
    sparse: bool = False  # whether its rows list only the cells that are not 0
    open_ended: bool = False  # whether a column that the file does not mention is all 0
    labels: str | tuple[str, ...] | None = None  # as the file itself names them
    target: str | None = None
    notes: tuple[str, ...] = ()


def read_whole(source: Source, text: frozenset[int]) -> Cells:
    """All the rows. A column is text throughout or nowhere, wherever its first word may lie."""
    shape = source.rows, len(source.names)
    while True:
        cells, mixed = _join(source.read(text), shape, source.path, source.sparse)
        if not len(cells.numbers):
            raise InputError(f"{source.path} has no rows. Save or export it again.")
        if not mixed:
            return cells
        text |= mixed
        del cells


def join_files(parts: list[Cells]) -> Cells:
    """The rows of files with the same columns, one after another."""
    if len(parts) == 1:
        return parts[0]
    text = {column for part in parts for column in part.text}
    alike = (replace(part, text={at: part.words(at) for at in text}) for part in parts)
    shape = sum(len(part.numbers) for part in parts), parts[0].numbers.shape[1]
    sparse = any(isinstance(part.numbers, SparseNumbers) for part in parts)
    return _join(alike, shape, parts[0].files[0], sparse)[0]


def _join(
    parts: Iterable[Cells], shape: tuple[int, int], path: Path, sparse: bool
) -> tuple[Cells, frozenset[int]]:
    """Also the columns that are text in only some of the parts, and are left out."""
    dense_shape = (shape[0], 0) if sparse else shape
    check_size(*dense_shape, str(path), _REMEDY)
    whole = Cells(np.empty(dense_shape), {}, np.empty(shape[0], np.intp), {0: path})
    listed, stored = [], 0
    text: dict[int, list[Words]] = {}
    rows = count = 0
    for part in parts:
        whole.notes += part.notes
        if not len(part.numbers):
            continue
        end, count = rows + len(part.numbers), count + 1
        if sparse:
            listed.append(SparseNumbers(as_sparse(part.numbers)))
            stored += listed[-1].cells.nnz + (end - rows) * len(part.text)
            check_stored(stored, str(path), _REMEDY)
        else:
            for block in blocks(*part.numbers.shape, cells=SMALL_BLOCK):  # turned in the cache
                whole.numbers[rows:end][block] = part.numbers[block]
        whole.lines[rows:end] = part.lines
        whole.decimal = whole.decimal or part.decimal
        whole.files[rows], rows = part.files[0], end
        for column, words in part.text.items():
            text.setdefault(column, []).append(words)
    mixed = frozenset(column for column, words in text.items() if len(words) < count)
    whole.numbers, whole.lines = (
        stacked(listed) if listed else whole.numbers[:rows],
        whole.lines[:rows],
    )
    whole.text = {at: Words.joined(words) for at, words in text.items() if at not in mixed}
    return whole, mixed
