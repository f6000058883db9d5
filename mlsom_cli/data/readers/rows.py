"""Rows of text to columns, by pandas' parser.

A column comes back as numbers only where its spelling has nothing more to tell. What the others
mean is settled later, from the whole file.
"""

import csv
import io
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Floats
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.wording import counted, quoted
from mlsom_cli.config.dataset import DecimalMark
from mlsom_cli.data.readers.cells import Cells, Words
from mlsom_cli.data.readers.text import Block, count_of
from mlsom_cli.data.spelling import LARGEST
from mlsom_cli.errors import InputError

# Other spellings of a missing number are understood too, but take longer.
_COMMON_BLANKS = ["", "?", "-", ".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"]
# Before 3.1, pandas' own conversion drops the digits after the seventeenth, zeros included.
_OLD_PANDAS = tuple(map(int, pd.__version__.split(".")[:2])) < (3, 1)
_EXACT: dict[str, Any] = {"float_precision": "round_trip"} if _OLD_PANDAS else {}
_LONGEST_WHOLE = 1e15  # a float keeps every digit up to here


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class RowFormat:
    """What all the rows of one file have in common."""

    path: Path
    width: int
    text: frozenset[int]
    decimal: DecimalMark | None  # None: 1.234 could be either number, so it must stay text
    separator: str = ","  # a space separates in runs
    quote: str = '"'
    declared: bool = False  # whether the file says what its columns are: 007 is 7, no row is blank
    headings: Collection[Sequence[str]] = ()  # the header's rows, which joined files repeat


def parse_block(block: Block, form: RowFormat) -> Cells | None:
    """None unless the block is all full rows. pandas would pad a short row, and skip a blank."""
    if block.lines * form.width > len(block.encoded) + 1:
        return None
    try:
        cells = _parse(block.encoded, form)
    except pd.errors.ParserError:  # a long row, or an open quote
        return None
    heights = np.ones(len(cells.numbers), np.intp)
    if len(heights) != block.lines:
        heights += sum(words.count("\n") for words in cells.text.values())
    if heights.sum() != block.lines or not _are_full(cells, block, form):
        return None
    return replace(cells, lines=block.first_line + heights.cumsum() - heights)


def parse_rows(rows: Iterable[Row], form: RowFormat) -> Cells:
    """Rows that have been split one by one: they are checked, and written again for the parser."""
    text, lines, blank = io.StringIO(), [], []
    writer = csv.writer(text, delimiter="\t")
    for row in rows:
        blank.append(not form.declared and is_blank(row.cells, form.headings))
        if not blank[-1]:
            writer.writerow(fitted(row, form.width, form.path))
            lines.append(row.line)
    cells = _parse(text.getvalue().encode(), replace(form, separator="\t", quote='"'))
    return replace(cells, lines=np.array(lines, np.intp), blank=np.array(blank, bool))


def is_blank(cells: list[str], headings: Collection[Sequence[str]]) -> bool:
    """A repeat of the header counts too. Its first cell may have a byte-order mark."""
    own = cells[len(cells) > 1 :]
    return not "".join(cells).strip() or any(own == row[len(row) > 1 :] for row in headings)


def fitted(row: Row, width: int, path: Path) -> list[str]:
    if len(row.cells) >= width and not "".join(row.cells[width:]).strip():
        return row.cells[:width]
    raise InputError(
        f"{path}, line {row.line}: the row that starts {quoted(row.cells[0])} has "
        f"{counted(len(row.cells), 'cell')}, but the table has {counted(width, 'column')}. "
        "Complete or remove it, and put quotes round any cell that holds the separator."
    )


def _parse(encoded: bytes, form: RowFormat) -> Cells:
    # A first row of our own fixes the width, and keeps pandas from reading `True` as a number.
    content = form.separator.join("0" * form.width).encode() + b"\n" + encoded

    def read(**options: Any) -> pd.DataFrame:
        frame: pd.DataFrame = pd.read_csv(
            io.BytesIO(content),
            header=None,
            sep=r"\s+" if form.separator == " " else form.separator,
            quotechar=form.quote,
            skipinitialspace=b" " in encoded,  # it takes time
            decimal="," if form.decimal == "comma" else ".",
            keep_default_na=False,
            low_memory=False,
            **_EXACT | options,
        )
        return frame

    frame = read(dtype=dict.fromkeys(form.text, object) or None, na_values=_COMMON_BLANKS)
    kinds = np.array([dtype.kind for dtype in frame.dtypes])
    numeric = np.flatnonzero(np.isin(kinds, list("fiu")))
    plain = frame if len(numeric) == form.width else frame.iloc[:, numeric]
    numbers = np.full((form.width, len(frame) - 1), np.nan).T
    numbers[:, numeric] = plain.to_numpy(np.float64)[1:]
    sizes = np.fmax(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0))
    again = ~np.isin(kinds, list("fiu")) | (sizes > LARGEST)
    if not form.declared:
        again |= _may_be_codes(numbers, sizes, content, form.separator)
    if form.decimal is None and b"." in encoded:
        again |= kinds == "f"

    text: dict[int, Words] = {}
    asked = sorted(form.text)
    for column, cells in zip(asked, frame.iloc[:, asked].to_numpy(object)[1:].T, strict=True):
        words = Words.of(cells)
        if words.codes.min(initial=0) >= 0:  # otherwise a word was taken for a missing number
            text[column], again[column] = words, False
    if rest := np.flatnonzero(again).tolist():
        spelled = read(usecols=rest, dtype=object, na_filter=False).to_numpy()[1:]
        text |= zip(rest, map(Words.of, spelled.T), strict=True)
    return Cells(numbers, text, np.empty(0, np.intp), {0: form.path}, form.decimal)


def _may_be_codes(numbers: Floats, sizes: Floats, content: bytes, separator: str) -> Any:
    """(columns,) whole numbers that may have zeros in front, or more digits than a float keeps."""
    whole = (sizes > 1) & ~(numbers[:9] % 1 > 0).any(axis=0)
    whole[whole] = ~(numbers[:, whole] > np.floor(numbers[:, whole])).any(axis=0)
    letters = np.frombuffer(content, np.uint8)
    for block in blocks(len(letters) - 2, 1) if whole.any() else ():
        before, first, second = (letters[at:][block] for at in range(3))
        starts = (before < ord("-")) | (before == ord(separator))  # or a space, a quote, a line end
        if (starts & (first == ord("0")) & (second - ord("0") < 10)).any():
            return whole
    return whole & (sizes >= _LONGEST_WHOLE)


def _are_full(cells: Cells, block: Block, form: RowFormat) -> bool:
    """Whether no row is short, blank or a repeat of the header."""
    last = cells.text.get(form.width - 1)
    if last and any(row[-1] and row[-1] in last.distinct for row in form.headings):
        return False
    rows = np.flatnonzero(_is_empty(last) if last else np.isnan(cells.numbers[:, -1]))
    if not len(rows):
        return True
    separators = count_of(form.separator, block.encoded)
    if block.holds(form.quote):
        separators -= sum(int(words.count(form.separator).sum()) for words in cells.text.values())
    if form.separator == " " or separators != len(cells.numbers) * (form.width - 1):
        return False
    empty = np.isnan(cells.numbers[rows]).all(axis=1)
    for words in cells.text.values():
        empty &= _is_empty(words)[rows] if empty.any() else False
    return not empty.any()


def _is_empty(words: Words) -> Any:
    return np.array([not word.strip() for word in words.distinct], bool)[words.codes]
