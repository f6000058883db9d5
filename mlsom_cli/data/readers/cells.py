"""What every reader gives: a file's cells in one array of floats, before they have a role.

A cell is its number, or NaN if it is blank. Any other cell is a word, and stands as a multiple of
WORD, which lies above every number. So a table of any mix of columns is a single array, and one
word among a million numbers costs nothing.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.config.dataset import DecimalMark
from mlsom_cli.data.inference.spelling import (
    NO_NUMBER,
    SYMBOL,
    read_number,
    spell_number,
    tidy,
    word_key,
)

WORD = 2.0**400


@dataclass
class Cells:
    """Some rows of a file, or all the rows of a few files."""

    values: Floats  # (rows, columns)
    words: list[str]  # WORD stands for the first, 2 × WORD for the second; they may repeat
    numbers: Floats  # (words,) what a word such as 007 reads as; mostly NaN
    lines: Ints  # (rows,) where each row starts in its file
    files: dict[int, Path] = field(default_factory=dict)  # by the first row that each gave
    missing: tuple[str, ...] = ()  # the user's own spellings
    notes: list[str] = field(default_factory=list)
    decimal: DecimalMark | None = None

    def part(self, start: int, stop: int) -> "Cells":
        """These rows, in the same memory. `start` is a file's first."""
        files = {first - start: file for first, file in self.files.items() if first >= start}
        rows = slice(start, stop)
        return replace(self, values=self.values[rows], lines=self.lines[rows], files=files)

    def place(self, row: int | np.integer[Any], column_name: str) -> str:
        file = self.files[max(first for first in self.files if first <= row)]
        return f"{file.name}, line {self.lines[row]}, column '{column_name}'"

    def spelling(self, cell: float | np.floating[Any]) -> str:
        return self.words[int(cell / WORD) - 1] if cell >= WORD else spell_number(float(cell))

    def distinct(self, column: int, rows: int | None = None) -> tuple[list[str], Ints]:
        """The spellings in a column, some perhaps twice, and each row's index into them."""
        cells, codes = np.unique(self.values[:rows, column], return_inverse=True)
        is_word = cells >= WORD
        spellings = np.empty(len(cells), dtype=object)
        spellings[is_word] = self._word_array[_word_index(cells[is_word])]
        spellings[~is_word] = [spell_number(number) for number in cells[~is_word].tolist()]
        return spellings.tolist(), codes

    def line_breaks(self) -> Ints:
        """(rows,) how many each row holds within its cells."""
        breaks = np.zeros(self.values.shape[0], dtype=np.intp)
        if "\n" in "".join(self.words):
            rows, columns = np.nonzero(self.values >= WORD)
            counts = np.array([word.count("\n") for word in self.words])
            np.add.at(breaks, rows, counts[_word_index(self.values[rows, columns])])
        return breaks

    def read_numbers(self, cells: Floats) -> tuple[Floats, Bools]:
        """`cells` as numbers, and which of them are words that mean no number, missing or not."""
        numbers = cells.copy()
        is_word = numbers >= WORD
        unread = np.zeros_like(is_word)
        if is_word.any():
            index = _word_index(numbers[is_word])
            numbers[is_word] = self.numbers[index]
            unread[is_word] = np.isnan(self.numbers[index]) & ~self._no_number[index]
        if self.missing:
            numbers[np.isin(numbers, [read_number(word, None) for word in self.missing])] = np.nan
        return numbers, unread

    def read_truths(self, cells: Floats, truth: Mapping[str, float]) -> tuple[Floats, Bools]:
        """As `read_numbers`, with the words of `truth` read too."""
        numbers, unread = self.read_numbers(cells)
        if unread.any():
            index = _word_index(cells[unread])
            meaning = np.full(len(self.words), np.nan)
            for word in np.flatnonzero(np.bincount(index)):
                meaning[word] = truth.get(word_key(tidy(self.words[word])).lower(), math.nan)
            numbers[unread] = meaning[index]
        return numbers, unread & np.isnan(numbers)

    @cached_property
    def _no_number(self) -> Bools:
        absent = NO_NUMBER | {word.lower() for word in self.missing}
        words = map(str.lower, map(str.strip, self.words))
        return np.fromiter(map(absent.__contains__, words), dtype=bool, count=len(self.words))

    @cached_property
    def _word_array(self) -> NDArray[np.object_]:
        return np.array(self.words, dtype=object)


def _word_index(cells: Floats) -> Ints:
    return (cells / WORD).astype(np.intp) - 1


class _Memo(dict[str, float]):
    """A function that costs one look-up for a cell that it has met before."""

    def __init__(self, convert: Callable[[str], float]) -> None:
        self.convert = convert

    def __missing__(self, cell: str) -> float:
        value = self[cell] = self.convert(cell)
        return value


class Lexicon:
    """Turns text into cells, and collects the words among it."""

    def __init__(self, decimal: DecimalMark | None) -> None:
        self.decimal = decimal
        self.words: list[str] = []
        self.as_text = _Memo(self._word).__getitem__  # keeps 007 as it is spelled
        self.as_number = _Memo(self._number).__getitem__

    def add(self, words: list[str]) -> Floats:
        """The cells of many words at once."""
        self.words += words
        return WORD * (np.arange(len(self.words) - len(words), len(self.words)) + 1)

    def cells(self, values: Floats, lines: Ints) -> Cells:
        numbers = np.full(len(self.words), np.nan)
        possible = np.flatnonzero(~np.strings.isalpha(np.array(self.words, dtype="U1"))).tolist()
        numbers[possible] = [read_number(self.words[at], self.decimal) for at in possible]
        return Cells(values, self.words, numbers, lines)

    def _word(self, cell: str) -> float:
        if not cell.strip():
            return math.nan
        self.words.append(cell)
        return WORD * len(self.words)

    def _number(self, cell: str) -> float:
        number = read_number(cell, self.decimal)
        # 71% and $12 keep their spelling, since a column's units must agree.
        return self._word(cell) if math.isnan(number) or SYMBOL.search(cell) else number


@dataclass(frozen=True)
class Source:
    """An opened file: what its first lines tell, and a way to read the rest."""

    path: Path
    names: tuple[str, ...]
    rows: int  # at most
    read: Callable[[frozenset[int]], Iterator[Cells]]  # given the columns to keep as text
    text: frozenset[int] = frozenset()  # columns that hold text, or numbers such as 007
    nominal: frozenset[int] = frozenset()  # columns that the file declares to be categories
    dates: frozenset[int] = frozenset()  # columns that the reader has turned into days
    named: bool = True  # whether the names are the file's own
    open_ended: bool = False  # whether a column that the file does not mention is all 0
    labels: str | tuple[str, ...] | None = None  # as the file itself names them
    target: str | None = None
    notes: tuple[str, ...] = ()
    decimal: DecimalMark | None = None  # as given or found
    first_line: int | None = None  # below the header, if every line from there should be a row
