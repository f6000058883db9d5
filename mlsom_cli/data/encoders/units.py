"""A column that mixes units, or numbers and words, as two features: the amount, and its unit."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.data.encoders.column import Column, Encoder, Reading, is_in, readable
from mlsom_cli.data.encoders.numbers import Number
from mlsom_cli.data.spelling import SYMBOLS, is_known_unit, tidy, unit_key, word_key

MOST_UNITS = 8
NO_UNIT = "number"


@dataclass(frozen=True, kw_only=True)
class Amount(Number):
    kind: Literal["amount"] = "amount"  # type: ignore[assignment]
    units: tuple[str, ...]

    def read(self, column: Column, reading: Reading) -> Floats:
        known = is_in(unit_names(column), self.units)
        return np.where(known, self.read_amounts(column, reading), np.nan)


@dataclass(frozen=True, kw_only=True)
class Unit(Encoder):
    kind: Literal["unit"] = "unit"

    def read(self, column: Column, reading: Reading) -> Floats:
        names, index = unit_names(column), {name: at for at, name in enumerate(self.categories)}
        index.pop("", None)
        if new := sorted({*names} - {*index, ""}):
            reading.new.setdefault(self.name, new)
        return np.array([index.get(name, np.nan) for name in names], float)


def unit_names(column: Column) -> list[str]:
    """For a cell that has no number, its own word stands as the unit. A missing one has none."""
    numbers = readable(column.amounts)
    cells = zip(column.words, column.units, numbers, column.no_number, strict=True)
    return [
        "" if absent else (unit_key(unit) or NO_UNIT) if number else word_key(tidy(word))
        for word, unit, number, absent in cells
    ]


def find_units(column: Column) -> list[str]:
    """The column's units, the commonest first. None if its letters belong to codes or text."""
    marked, numbers = column.units != "", readable(column.amounts)
    filled = column.rows(~column.no_number)
    counts: Counter[str] = Counter()
    for unit, count in zip(column.units[marked], column.counts[marked].tolist(), strict=True):
        counts[unit] += count
    spelled: dict[str, str] = {}
    for unit in sorted(counts, key=lambda unit: (-counts[unit], unit)):
        spelled.setdefault(unit_key(unit), unit)
    units = list(spelled.values())
    if not units or len(units) > MOST_UNITS:
        return []
    if units[0] in SYMBOLS:
        return units if 2 * column.rows(numbers) > filled else []
    if 2 * counts.total() <= filled:
        return []
    own = [column.words[at] for at in np.flatnonzero(marked)]
    spaced = any(" " in tidy(word) for word in own)
    if not any(map(is_known_unit, units)):  # `1 low` and `2 high` are categories
        return units if spaced and (len(units) == 1 or len(own) > 2 * len(units)) else []
    fractional = any("." in word[:-1] or "," in word for word in own)
    return units if spaced or fractional or len(units[0]) > 1 or not units[0].isalpha() else []
