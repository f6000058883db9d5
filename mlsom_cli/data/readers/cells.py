"""What every reader gives: a file's columns, as numbers or as text, before they have a role."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.config.dataset import DecimalMark
from mlsom_cli.data.sparse import with_columns
from mlsom_cli.data.spelling import spell_number


@dataclass(frozen=True)
class Words:
    """A column of text: its distinct cells as they are spelled, and each row's index into them."""

    distinct: list[str]  # a blank cell is ""
    codes: Ints  # (rows,)
    typed: frozenset[str] = frozenset()  # those that the file holds as numbers, as a workbook can

    @staticmethod
    def of(cells: Sequence[str] | NDArray[Any], typed: Iterable[str] = ()) -> "Words":
        codes, distinct = pd.factorize(np.asarray(cells, dtype=object), size_hint=64)
        return Words(distinct.tolist(), codes.astype(np.int32), frozenset(typed))

    @staticmethod
    def of_numbers(numbers: Floats) -> "Words":
        distinct, codes = np.unique(numbers, return_inverse=True)
        spelled = list(map(spell_number, distinct.tolist()))
        return Words(spelled, codes, frozenset(spelled) - {""})

    @staticmethod
    def joined(parts: Sequence["Words"]) -> "Words":
        if len(parts) == 1:
            return parts[0]
        whole = Words.of([word for part in parts for word in part.distinct])
        starts = np.cumsum([0, *(len(part.distinct) for part in parts)])
        codes = [whole.codes[start + one.codes] for start, one in zip(starts, parts, strict=False)]
        typed = frozenset[str]().union(*(part.typed for part in parts))
        return Words(whole.distinct, np.concatenate(codes), typed)

    def respelled(self, spellings: Sequence[str]) -> "Words":
        """With a new spelling for each distinct cell."""
        new = Words.of(spellings)
        return Words(new.distinct, new.codes[self.codes], self.typed)

    def count(self, character: str) -> Ints:
        """(rows,) how often each cell holds the character."""
        return np.array([word.count(character) for word in self.distinct], np.intp)[self.codes]


@dataclass
class Cells:
    """Some rows of a file, or all the rows of a few files."""

    # (rows, columns), an array or SparseNumbers. NaN is missing. It has no meaning under `text`.
    numbers: Any
    text: dict[int, Words]  # the columns that hold more than plain numbers
    lines: Ints  # (rows,) where each row starts in its file
    files: dict[int, Path]  # by the first row that each gave
    decimal: DecimalMark | None = None  # the mark that `numbers` are certain to be written with
    blank: Bools | None = None  # (rows and blank rows,) in the file's order, if it has blank ones
    notes: list[str] = field(default_factory=list)

    def words(self, column: int) -> Words:
        return self.text.get(column) or Words.of_numbers(self.numbers[:, column])

    def place(self, row: int) -> str:
        file = self.files[max(first for first in self.files if first <= row)]
        return f"{file.name}, line {self.lines[row]}"

    def take(self, columns: Sequence[int | None], absent: float = np.nan) -> "Cells":
        """These columns. None stands for one that the file lacks, whose cells are `absent`."""
        if list(columns) == list(range(self.numbers.shape[1])):
            return self
        numbers = self.numbers.take([column or 0 for column in columns], axis=1)
        lacking = ((at, absent) for at, column in enumerate(columns) if column is None)
        numbers = with_columns(numbers, lacking)
        text = {at: self.text[column] for at, column in enumerate(columns) if column in self.text}
        return replace(self, numbers=numbers, text=text)
