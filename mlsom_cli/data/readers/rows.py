"""Rows of text to cells: a whole block at once where it is regular, and else row by row."""

import io
import re
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.wording import counted, quoted
from mlsom_cli.config.dataset import DecimalMark
from mlsom_cli.data.inference.spelling import LARGEST
from mlsom_cli.data.readers.cells import Cells, Lexicon
from mlsom_cli.data.readers.text import Block, count_of
from mlsom_cli.errors import InputError

# pandas parses faster than NumPy, but is slow to import and spends time on every column.
PANDAS_BYTES = 1 << 22
PANDAS_ROWS = 400
# Other spellings of a missing number are understood too, but take longer.
_COMMON_BLANKS = ["", "?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null", "<null>"]


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class RowFormat:
    """What all the rows of one file have in common."""

    path: Path
    width: int
    text: frozenset[int]
    decimal: DecimalMark | None

    def converters(self, lexicon: Lexicon) -> list[Callable[[str], float]]:
        return [
            lexicon.as_text if column in self.text else lexicon.as_number
            for column in range(self.width)
        ]


def gather(rows: Iterable[Row], form: RowFormat) -> Cells:
    """Row by row. This decides what a file means; `parse_block` is a short cut to the same."""
    lexicon = Lexicon(form.decimal)
    as_number, as_text = lexicon.as_number, lexicon.as_text
    values: list[float] = []
    lines = []
    for line, cells in rows:
        if len(cells) != form.width:
            cells = _fitted(Row(line, cells), form)
        if form.text:
            values += [
                as_text(cell) if column in form.text else as_number(cell)
                for column, cell in enumerate(cells)
            ]
        else:
            values += map(as_number, cells)
        lines.append(line)
    return lexicon.cells(np.array(values).reshape(-1, form.width), np.array(lines, dtype=np.intp))


def _fitted(row: Row, form: RowFormat) -> list[str]:
    if len(row.cells) > form.width and not "".join(row.cells[form.width :]).strip():
        return row.cells[: form.width]
    raise InputError(
        f"{form.path}, line {row.line}: the row that starts {quoted(row.cells[0])} has "
        f"{counted(len(row.cells), 'cell')}, but the table has {counted(form.width, 'column')}. "
        "Complete or remove it, and put quotes round any cell that holds the separator."
    )


def parse_block(block: Block, form: RowFormat, separator: str, quote: str) -> Cells | None:
    """The cells of a block with one full row to a line, or None. A space separates in runs."""
    if block.lines * form.width > len(block.encoded) + 1 or block.encoded.isspace():
        return None  # no rows, or short ones, which pandas would pad without limit
    lexicon = Lexicon(form.decimal)
    large = len(block.encoded) > PANDAS_BYTES or block.first_line > 10 * PANDAS_ROWS
    try:
        if large and block.lines > PANDAS_ROWS and not block.holds("\0"):
            values = _with_pandas(block.encoded, form, lexicon, separator, quote)
        else:
            values = _with_numpy(block.text, form, lexicon, separator, quote)
    except (ValueError, OverflowError):
        return None
    lines = np.arange(block.lines) if len(values) == block.lines else _filled_lines(block.text)
    if values.shape != (len(lines), form.width):
        return None
    if not _rows_are_full(values, block, separator, quote):
        return None
    return lexicon.cells(values, lines + block.first_line)


def _filled_lines(text: str) -> Ints:
    return np.flatnonzero([bool(line.strip()) for line in text.split("\n")])


def _rows_are_full(values: Floats, block: Block, separator: str, quote: str) -> bool:
    """Not so if a quote is left open, or a row is short or blank: the parsers pass over these."""
    text = block.encoded
    if block.holds(quote) and count_of(quote, text) % 2:
        return False
    open_ended = np.isnan(values[:, -1])
    if not open_ended.any():
        return True
    if block.holds(quote):
        text = re.sub(f"{quote}[^{quote}\\n]*{quote}".encode(), b"", text)
    return (
        separator != " "
        and count_of(separator, text) == values.size - len(values)
        and not np.isnan(values[open_ended]).all(axis=1).any()
    )


def _with_numpy(text: str, form: RowFormat, lexicon: Lexicon, separator: str, quote: str) -> Floats:
    if quote in text and f"{separator} {quote}" in text:
        raise ValueError("NumPy takes a quote after a space for part of the cell")
    lines = text.split("\n")

    def load(converters: dict[Any, Callable[[str], float]]) -> Floats:
        delimiter = separator.strip(" ") or None
        return np.loadtxt(
            lines,
            delimiter=delimiter,
            quotechar=quote,
            comments=None,
            converters=converters,
            ndmin=2,
        )

    if form.decimal != "comma":
        try:
            values = load(dict.fromkeys(form.text, lexicon.as_text))
            numeric = [column for column in range(form.width) if column not in form.text]
            if values.shape[1] != form.width or _in_range(
                values[:, numeric] if form.text else values
            ):
                return values
        except ValueError:
            pass  # some cell is blank, or more than a plain number
    return load(dict(enumerate(form.converters(lexicon))))


def _with_pandas(
    text: bytes, form: RowFormat, lexicon: Lexicon, separator: str, quote: str
) -> Floats:
    import pandas as pd

    # Columns of numbers and words are expected. `catch_warnings` is not safe among threads.
    warnings.filterwarnings("ignore", category=pd.errors.DtypeWarning, module=__name__)
    # Skipping spaces slows pandas down, and only a quote or a missing cell depends on it.
    spaced = f"{separator} ".encode() in text[: 1 << 16] or (
        quote.encode() in text and b" " in text
    )
    blank: Any = _COMMON_BLANKS
    if form.text:
        blank = {column: [""] if column in form.text else blank for column in range(form.width)}
    frame = pd.read_csv(
        io.BytesIO(text),
        header=None,
        sep=r"\s+" if separator == " " else separator,
        quotechar=quote,
        skipinitialspace=spaced,
        decimal="," if form.decimal == "comma" else ".",
        dtype=dict.fromkeys(form.text, object) or None,
        keep_default_na=False,
        na_values=blank,
    )
    worded = {}
    for column in [column for column, kind in enumerate(frame.dtypes) if kind.kind not in "fiu"]:
        codes, words = pd.factorize(frame[column].to_numpy())
        if column in form.text:
            cells = lexicon.add(words.tolist())
        else:
            cells = np.array([lexicon.as_number(str(word)) for word in words])
        worded[column] = np.append(cells, np.nan)[codes]
        frame[column] = 0.0
    values = frame.to_numpy(dtype=np.float64, copy=frame.shape[1] == 1)
    if not _in_range(values):
        values = np.where(np.abs(values) > LARGEST, np.nan, values)
    for column, cells in worded.items():
        values[:, column] = cells
    return values


def _in_range(values: Floats) -> bool:
    """Whether no number is so large that it would pass for a word."""
    highest = np.fmax.reduce(values, axis=None, initial=0)
    return bool(max(highest, -np.fmin.reduce(values, axis=None, initial=0)) <= LARGEST)
