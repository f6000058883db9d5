"""Dates as numbers: days as a spreadsheet counts them, so that its serial numbers agree."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.wording import quoted
from mlsom_cli.data.encoders.column import Column, Encoder, Reading, agreed, in_doubt, settle

Order = Literal["day first", "month first", "year first"]
ORDERS: tuple[Order, ...] = get_args(Order)
UNIX_EPOCH = 25569  # 1 January 1970
SERIALS = (10_000, 80_000)  # the days from 1927 to 2119

_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: at for at, name in enumerate(_NAMES.split(), 1) for end in (3, 4, 9)}
DATE_WORDS = "|".join([*_MONTHS, "mon|tue|wed|thu|fri|sat|sun"])  # that a date can start with
_ISO = re.compile(r"\d{4}-\d\d-\d\d")
_DATE = re.compile(
    r"""(?ix) (?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,?\ )?
    (?P<first>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)? (?P<mark>[-/. ])\ ?
    (?:(?P<middle>\d\d?|[a-z]{3,9})(?:st|nd|rd|th)? [-/., ]\ ?)? (?P<last>\d{1,4})
    (?:(?:T|,?\ +|\ at\ ) (?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))?
       \s?(?P<half>[ap]m)? \ ?(?:[a-z]{1,4})? \ ?(?:(?P<zone>[-+]\d\d?)(?::?(?P<rest>\d\d))?)?)?"""
)
_NAME_THE_ORDER = (
    "could have the day first, or the month. Write all dates one way, or say which with "
    "--set dataset.day_first=true or --set dataset.day_first=false."
)


@dataclass(frozen=True, kw_only=True)
class Date(Encoder):
    kind: Literal["date"] = "date"
    order: Order | None = None  # None if it made no difference in the training file
    first_year: int = 1940  # of the hundred that a year of two digits can be

    def read(self, column: Column, reading: Reading) -> Floats:
        days = self.readings(column)
        values, doubtful = agreed(days), in_doubt(days)
        given = _order_given(reading)
        if doubtful.any():
            order, days = given or self.order, days[:, doubtful]
            alone = days[ORDERS.index(order)] if order else days[0] * np.nan
            values[doubtful] = alone if given else settle(days, alone, reading.fitting(self))
            if (unsettled := doubtful & np.isnan(values)).any():
                raise column.fault(unsettled, _NAME_THE_ORDER)
            if not given and reading.fitting(self)[:2].all():
                reading.remarks[f"order of {self.name}"] = (
                    f"The dates in {quoted(self.name)} could have the day or the month first, and "
                    "are read as in the training file. --set dataset.day_first changes that."
                )
        serials = agreed(column.amounts)
        values = np.where((serials > SERIALS[0]) & (serials < SERIALS[1]), serials, values)
        reading.add_new_strays(column, values)
        return values

    def readings(self, column: Column) -> Floats:
        """(orders, words): the days under each order, or NaN."""
        return np.array([_read_date(word, self.first_year) for word in column.words]).T

    def spell(self, value: float) -> str:
        """In ISO form, with the time if it is not midnight."""
        try:
            moment = datetime(1970, 1, 1) + timedelta(seconds=round((value - UNIX_EPOCH) * 86400))
        except (OverflowError, ValueError):
            return f"{value:g}"
        return moment.isoformat(" ").removesuffix(" 00:00:00")


def fitting_orders(days: Floats) -> Bools:
    """(orders,) those under which every date can be read."""
    return np.asarray((np.isnan(days) == np.isnan(days).all(axis=0)).all(axis=1))


def fit_date(date: Date, column: Column, days: Floats, reading: Reading) -> tuple[Date, Floats]:
    """The encoder with the training file's order, and the words' days. `days` are its readings."""
    doubtful, fitting = in_doubt(days), fitting_orders(days)
    order = _order_given(reading) if fitting.sum() != 1 else None
    if fitting[2] and fitting[:2].any():
        # 13-03-24 and 14-03-24 are more likely a day apart than a year.
        spans = np.fmax.reduce(days, axis=1) - np.fmin.reduce(days, axis=1)
        fitting &= (np.arange(3) == 2) == (spans[2] < spans[:2][fitting[:2]].min())
    if fitting.sum() == 1 and not (order and fitting_orders(days)[ORDERS.index(order)]):
        order = ORDERS[int(fitting.argmax())]
    if order is None and doubtful.any():
        if not fitting[0] or "." not in column.words[int(doubtful.argmax())][:3]:
            raise column.fault(doubtful, _NAME_THE_ORDER)
        order = "day first"  # as all who write dates with points have it
    values = np.where(doubtful, days[ORDERS.index(order or "day first")], agreed(days))
    return replace(date, order=order), values


def _order_given(reading: Reading) -> Order | None:
    day_first = reading.settings.day_first
    return None if day_first is None else ORDERS[not day_first]


def _read_date(word: str, first_year: int) -> list[float]:
    if _ISO.match(word):
        with suppress(ValueError):
            return [_days(datetime.fromisoformat(word))] * 3
    parts = _DATE.fullmatch(word) if len(word) < 60 else None
    if not parts or (time := _time_of_day(parts)) is None:
        return [math.nan] * 3
    fields = _fields(parts["first"], parts["middle"], parts["last"], parts["mark"])
    return [_day(first_year, *each) + time if each else math.nan for each in fields]


def _fields(first: str, middle: str | None, last: str, mark: str) -> list[tuple[str, ...]]:
    """The year, month and day under each order."""
    if middle is None:  # a month: 2019-11, 11/2019, Nov 2019 or Nov-19
        if first.isalpha():
            return [(last, first, "1") if len(last) == 4 or mark == "-" else ()] * 3
        year, month = sorted((first, last), key=len, reverse=True)
        is_month = mark in "-/" and len(month) == 2 and year[:2] in ("19", "20") and len(year) == 4
        return [(year, month, "1") if is_month else ()] * 3
    if first.isalpha():
        return [(last, first, middle)] * 3
    if len(first) == 4:
        return [(first, middle, last)] * 3
    if middle.isalpha():
        return [(last, middle, first)] * 3
    if len(last) == 4:
        return [(last, middle, first), (last, first, middle), ()]
    padded = len(first) == len(middle) == 2
    if mark == " " or (mark == "." and not padded):  # 1.2.10 is more likely a version
        return [()] * 3
    year_first = (first, middle, last) if padded and mark != "." else ()
    return [(last, middle, first), (last, first, middle), year_first]


def _day(first_year: int, year: str, month: str, day: str) -> float:
    try:
        full = {2: first_year + (int(year) - first_year) % 100, 4: int(year)}[len(year)]
        return _days(datetime(full, _MONTHS.get(month.lower()) or int(month), int(day)))
    except (KeyError, ValueError):
        return math.nan


def _time_of_day(parts: re.Match[str]) -> float | None:
    """In days."""
    hour, minute, second, zone, rest = (
        float(parts[name] or 0) for name in ("hour", "minute", "second", "zone", "rest")
    )
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    minutes = 60 * (hour - zone) + minute - math.copysign(rest, zone)
    return (60 * minutes + second) / 86400 if hour <= 24 and minute < 60 else None


def _days(moment: datetime) -> float:
    """A time with no zone counts as UTC, so that the computer's own changes nothing."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86400 + UNIX_EPOCH
