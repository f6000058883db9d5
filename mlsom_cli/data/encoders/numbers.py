"""Numbers, however they are written: 1,234.5, 1.234,5, 62.4 kg, 71%, or yes and no."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.wording import quoted
from mlsom_cli.config.dataset import DecimalMark
from mlsom_cli.data.encoders.column import (
    Column,
    Encoder,
    Reading,
    agreed,
    in_doubt,
    readable,
    settle,
)
from mlsom_cli.data.spelling import SYMBOLS, TRUTH, is_known_unit, read_amount, truth_of, unit_key

MARKS: tuple[DecimalMark, ...] = get_args(DecimalMark)  # in the order of `Column.amounts`
FAR_BEYOND = 10  # times the largest number of the training rows
_LIMIT = re.compile(r"(?:[<>]=?|[≤≥])\s*(.{1,40})")
_NAME_THE_MARK = (
    "Write all numbers one way, or name the decimal mark with --set dataset.decimal=point or "
    "--set dataset.decimal=comma. If the column holds categories, name it in dataset.categorical."
)
_EITHER = f"has a mark that could stand before decimals or thousands. {_NAME_THE_MARK}"
_OTHER = f"has another decimal mark than the rest of the file. {_NAME_THE_MARK}"


@dataclass(frozen=True, kw_only=True)
class Number(Encoder):
    kind: Literal["number"] = "number"
    decimal: DecimalMark | None = None  # None if the training file had only whole numbers
    unit: str = ""
    largest: float = 0.0  # in size, which tells whether 71% was written 0.71 or 71

    def read(self, column: Column, reading: Reading) -> Floats:
        values = self.read_amounts(column, reading)
        worded = np.array([unit not in SYMBOLS for unit in column.units])
        if not self.unit:
            values[worded & ~np.array([*map(is_known_unit, column.units)])] = np.nan
        marked = (column.units != "") & ~np.isnan(values)
        if marked.any():
            unit = self.unit or column.units[marked][0]
            other = marked & [unit_key(own) != unit_key(unit) for own in column.units]
            if not self.unit and (worded & marked).any():  # 3 months, beside 40 of who knows what
                other |= ~marked & ~np.isnan(values)
            if other.any():
                raise column.fault(
                    other,
                    f"has another unit than the column's, which is {quoted(unit)}. Convert all "
                    "its numbers to that unit.",
                )
        if self.unit == "%" or "%" in column.units[marked]:
            check_percent(column, values, self)
        if self.largest <= 1:
            values = np.where(np.isnan(values), truth_of(column.words, TRUTH), values)
        values = self.with_limits(column, values, reading)
        reading.add_new_strays(column, values)
        return values

    def with_limits(self, column: Column, values: Floats, reading: Reading) -> Floats:
        """`<0.5` is far nearer to 0.5 than to the median, which a missing cell would become."""
        values, decimal = values.copy(), reading.settings.decimal or self.decimal
        for at in np.flatnonzero(np.isnan(values) & ~column.no_number):
            if not (limit := _LIMIT.fullmatch(column.words[at])):
                continue
            point, comma, unit = read_amount(limit[1])
            if unit_key(unit) == unit_key(self.unit) or not (unit or self.unit == "%"):
                usual, other = (comma, point) if decimal == "comma" else (point, comma)
                values[at] = other if math.isnan(usual) else usual
            if not math.isnan(values[at]):
                example = f"{quoted(column.words[at])} in {quoted(self.name)}"
                remark = f"A limit, such as {example}, is read as its number."
                reading.remarks.setdefault("limit", remark)
        return values

    def read_amounts(self, column: Column, reading: Reading) -> Floats:
        """Whatever their units."""
        if reading.settings.decimal:
            return read_with(column, reading.settings.decimal)
        amounts = np.where(column.no_number, np.nan, column.amounts)
        values, doubtful = agreed(amounts), in_doubt(amounts)
        if doubtful.any():
            amounts = amounts[:, doubtful]
            values[doubtful] = settle(amounts, self._alone(amounts), reading.fitting(self))
            if (unsettled := doubtful & np.isnan(values)).any():
                raise column.fault(unsettled, _EITHER)
            if reading.fitting(self).all():
                word, value = quoted(column.words[int(doubtful.argmax())]), values[doubtful][0]
                reading.remarks.setdefault(
                    "decimal",
                    f"{word} in {quoted(self.name)} is read as {value:.12g}, to agree with the "
                    "training file. --set dataset.decimal changes that.",
                )
        return np.asarray(values)

    def _alone(self, amounts: Floats) -> Floats:
        """1.234 as the training file would mean it, unless 1234 is far beyond all that it had."""
        small, large = np.take_along_axis(amounts, np.abs(amounts).argsort(axis=0), axis=0)
        usual = amounts[MARKS.index(self.decimal)] if self.decimal else large
        return np.asarray(np.where(np.abs(usual) > FAR_BEYOND * self.largest, small, usual))


def fitting_marks(column: Column) -> Bools:
    """(2,) the marks under which every number of the column can be read."""
    unread = np.isnan(column.amounts) & ~column.no_number
    return np.asarray(~(unread & ~unread[::-1]).any(axis=1))


def choose_decimal(columns: Sequence[Column], whole_columns: int) -> DecimalMark | None:
    """The training file's mark, from its columns of numbers that came as text.

    `whole_columns` counts the others, less those of 0 and 1.
    """
    votes = np.array([~fitting_marks(column)[::-1] for column in columns]).reshape(-1, 2).sum(0)
    if votes.any():
        return MARKS[int(votes.argmax())]
    doubtful = [column for column in columns if in_doubt(column.amounts).any()]
    for column in doubtful:
        if (np.abs(agreed(column.amounts)[~column.no_number]) >= 1000).any():
            # Its thousands are not marked, so the mark is the one that gives the smaller number.
            return MARKS[int(np.abs(column.amounts[:, in_doubt(column.amounts)][:, 0]).argmin())]
    # Where most columns give every number three decimals, that is how the file was formatted.
    others = (
        whole_columns + sum((np.abs(each.amounts) > 1).any() for each in columns) - len(doubtful)
    )
    for column in doubtful:
        point, comma = np.abs(np.nan_to_num(column.amounts[:, ~column.no_number]))
        if others >= len(doubtful) or not ((point < comma) | (comma == 0)).all():
            raise column.fault(in_doubt(column.amounts), _EITHER)
    return "point" if doubtful else None


def read_with(column: Column, decimal: DecimalMark | None) -> Floats:
    """A number with the other mark is refused, rather than lost."""
    amounts = np.where(column.no_number, np.nan, column.amounts)
    values = amounts[MARKS.index(decimal)] if decimal else agreed(amounts)
    if (other := np.isnan(values) & readable(amounts)).any():
        raise column.fault(other, _OTHER if decimal else _EITHER)
    return values


def check_percent(column: Column, values: Floats, trained: Number | None) -> None:
    """Beside 71%, 0.71 is how a spreadsheet holds it, but 71 may mean 71% or 7100%."""
    sizes, marked = np.abs(values), column.units == "%"
    if trained and trained.unit != "%" and trained.largest > 2:
        raise column.fault(
            marked,
            "is read as a fraction of 1, but the training rows had no % sign, and numbers up to "
            f"{trained.largest:g}. Write it as they did.",
        )
    largest = np.fmax.reduce(sizes[marked], initial=trained.largest if trained else 0)
    limit = 2 * largest if largest > 1 else min(10 * largest, 1) or math.inf
    if (bare := ~marked & (sizes > limit)).any():
        others = "the training rows" if trained else "other cells of the column"
        raise column.fault(
            bare,
            f"has no % sign, unlike {others}, and is too large to be one of their fractions. "
            "Write 71% or 0.71, not 71.",
        )
