"""What the encoders work on. Each distinct cell is read once, and the rows look it up."""

import re
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.wording import counted, listed, quoted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.spelling import NO_NUMBER, UNKNOWN, read_amount, read_number
from mlsom_cli.errors import InputError

LONGEST_VALUE = 400  # characters; a longer cell is no number, and no word for a missing one
SHOWN = 3  # examples in a note


class Column:
    """Arrays have an entry for each of the distinct `words`, unless they say otherwise."""

    def __init__(
        self, cells: Cells, at: int, name: str, missing: tuple[str, ...], literal: bool = False
    ) -> None:
        """`missing` are the user's own spellings. If `literal`, no other word means missing."""
        self.name, self.missing, self.literal = name, missing, literal
        self._cells, self._text = cells, cells.words(at)
        self.words = [word.strip() for word in self._text.distinct]
        self.codes = self._text.codes  # (rows,)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.words))

    def rows(self, which: Bools) -> int:
        return int(self.counts[which].sum())

    def among(self, words: Iterable[str]) -> Bools:
        """In any letter case."""
        return is_in(self._lowered, map(str.lower, words))

    @cached_property
    def _lowered(self) -> list[str]:
        return [word.lower() if len(word) <= LONGEST_VALUE else word for word in self.words]

    def any_starts(self, pattern: str) -> bool:
        """Whether a word starts so. One search spares a column of names a closer look."""
        return bool(re.search(f"(?i)\0(?:{pattern})", "\0".join(["", *self.words])))

    @cached_property
    def unknown(self) -> Bools:
        """Those that mean a missing cell. Among codes such as EU and AS, NA is one of them."""
        unknown = self.among(["", *self.missing, *(() if self.literal else UNKNOWN)])
        rest = (self.words[at] for at in np.flatnonzero(~unknown) if self.words[at].lower() != "no")
        if not unknown.all() and all(len(word) == 2 and word.isalpha() for word in rest):
            unknown &= ~is_in(self.words, {"NA", "Na"} - {*self.missing})
        return unknown

    @cached_property
    def no_number(self) -> Bools:
        """Those that mean a missing cell among numbers."""
        absent = self.among([*NO_NUMBER, *self.missing])
        if self.missing:
            absent |= np.isin(self.amounts, [read_number(w, None) for w in self.missing]).any(0)
        return absent

    @property
    def amounts(self) -> Floats:
        """(2, words): the number under a decimal point, and under a decimal comma."""
        return self._amounts[0]

    @property
    def units(self) -> NDArray[Any]:
        return self._amounts[1]

    @cached_property
    def _amounts(self) -> tuple[Floats, NDArray[Any]]:
        typed = self._text.typed
        amounts, units = np.full((2, len(self.words)), np.nan), np.full(len(self.words), "", object)
        for at, word in enumerate(self.words):
            if word in typed:
                amounts[:, at] = float(word)
            elif not word[:1].isalpha() and len(word) <= LONGEST_VALUE:
                amounts[0, at], amounts[1, at], units[at] = read_amount(word)
        return amounts, units

    def first(self, which: Bools) -> tuple[str, str]:
        """The place of the first row that has one of these, and its cell."""
        row = int(np.argmax(which[self.codes]))
        place = f"{self._cells.place(row)}, column '{self.name}'"
        return place, quoted(self.words[self.codes[row]])

    def fault(self, which: Bools, problem: str) -> InputError:
        return InputError("{}: {} ".format(*self.first(which)) + problem)


@dataclass
class Reading:
    """One file's settings, and what is to be said about it."""

    settings: DatasetSettings
    # For an encoder: the decimal marks, or the orders of a date, that fit the whole file.
    fitting: Callable[[Any], Bools] = field(default=lambda _: np.ones(0, bool))
    remarks: dict[str, str] = field(default_factory=dict)  # by subject, so each is made once
    new: dict[str, list[str]] = field(default_factory=dict)  # a few categories, by feature
    strays: list[str] = field(default_factory=list)
    stray_count: int = 0

    def add_strays(self, column: Column, which: Bools) -> None:
        """Words among amounts, which are taken as missing."""
        self.stray_count += column.rows(which)
        for at in np.flatnonzero(which)[: SHOWN - len(self.strays)]:
            self.strays.append("{1} in {0}".format(*column.first(np.arange(len(which)) == at)))

    def add_new_strays(self, column: Column, values: Floats) -> None:
        """As `add_strays`, for a column that must go on holding what it held in training."""
        strays = np.isnan(values) & ~column.no_number
        if column.rows(strays) > max(column.rows(~np.isnan(values)), 2):
            place, word = column.first(strays)
            raise InputError(
                f"{place}: the column held numbers or dates in training, but here it holds cells "
                f"such as {word}. Check that it is the same column, or name words that mean "
                "missing with --set dataset.missing=WORD."
            )
        self.add_strays(column, strays)

    def notes(self) -> list[str]:
        notes = list(self.remarks.values())
        if self.strays:
            rest = self.stray_count - len(self.strays)
            places = self.strays + [f"and {counted(rest, 'more cell')}"] * (rest > 0)
            notes.append(f"Not a number, so taken as missing: {'; '.join(places)}.")
        if self.new:
            examples = [f"{listed(new, 2)} in {quoted(name)}" for name, new in self.new.items()]
            more = [f"and others in {counted(len(examples) - SHOWN, 'column')}"]
            shown = "; ".join(examples[:SHOWN] + more * (len(examples) > SHOWN))
            notes.append(f"Categories that the training rows lacked, or had only once: {shown}.")
        return notes


@dataclass(frozen=True)
class Encoder:
    name: str
    _: KW_ONLY
    column: str = ""  # the file's, where one gives several features
    missing: tuple[str, ...] = ()  # the user's spellings of a missing cell, for new rows too
    categories: tuple[str, ...] = ()  # if there are any, a value is an index into them

    @property
    def source(self) -> str:
        return self.column or self.name

    def read(self, column: Column, reading: Reading) -> Floats:
        """The value of each distinct cell of new rows, or NaN. No other row has a say in it."""
        raise NotImplementedError

    def spell(self, value: float) -> str:
        if not self.categories:
            return f"{value:.12g}"
        return (0 <= value < len(self.categories) and self.categories[int(value)]) or "(other)"


def agreed(readings: Floats) -> Floats:
    """(words,) from (conventions, words): the value where all that give one agree, else NaN."""
    lowest, highest = (ends.reduce(readings, initial=np.nan) for ends in (np.fmin, np.fmax))
    return np.where(lowest == highest, lowest, np.nan)


def in_doubt(readings: Floats) -> Bools:
    return np.asarray(np.isnan(agreed(readings)) & readable(readings))


def settle(readings: Floats, alone: Floats, fitting: Bools) -> Floats:
    """For words in doubt, such as 1.234 or 01/02/2024, their value or NaN.

    `alone` is what each would mean in a file of its own, if anything, and `fitting` marks the
    conventions that its file allows. The file can fill a gap or object, but not change a value.
    """
    allowed = readings[fitting]
    kept = np.where((allowed == alone).any(axis=0), alone, np.nan)
    return np.where(np.isnan(alone), agreed(allowed), kept)


def is_in(words: Iterable[str], others: Iterable[str]) -> Bools:
    """`np.isin` would pad every word to the length of the longest."""
    return np.fromiter(map(set(others).__contains__, words), bool)


def readable(readings: Floats) -> Bools:
    """(words,) from (conventions, words): those that have a value under any."""
    return np.asarray(~np.isnan(readings).all(axis=0))
