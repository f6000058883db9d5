"""Durations and times of day, in seconds."""

import math
import re
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.data.encoders.column import Column, Encoder, Reading
from mlsom_cli.data.spelling import spell_duration

_CLOCK = re.compile(
    r"(?i)(?:(\d{1,5}) days?,? )?(\d{1,5}):([0-5]\d)(?::([0-5]\d))?([.,]\d+)?\s?(?:([ap])\.?m\.?)?"
)
_COUNT = r"(?:(\d{1,9}(?:\.\d+)?) ?"
_SPELLED = re.compile(  # 1h 30m, 2 days 3 hours, PT3M57S
    rf"(?i)P?{_COUNT}d(?:ays?)?,? ?)?T?{_COUNT}h(?:(?:ou)?rs?)?,? ?)?"
    rf"{_COUNT}m(?:in(?:ute)?s?)?,? ?)?{_COUNT}s(?:ec(?:ond)?s?)?)?"
)
_SECONDS = (86400, 3600, 60, 1)


@dataclass(frozen=True, kw_only=True)
class Duration(Encoder):
    kind: Literal["duration"] = "duration"
    hours_first: bool = False  # whether 3:57 is hours and minutes, or minutes and seconds

    def read(self, column: Column, reading: Reading) -> Floats:
        values = self.seconds(column)
        reading.add_new_strays(column, values)
        return values

    def seconds(self, column: Column) -> Floats:
        return np.array([_read_duration(word, self.hours_first) for word in column.words])

    def spell(self, value: float) -> str:
        return spell_duration(value)


def fit_duration(duration: Duration, column: Column) -> Duration | None:
    """None unless a cell has several parts, since `90 min` alone is a number with a unit."""
    clocks = [parts for word in column.words if (parts := _CLOCK.fullmatch(word))]
    spelled = (_SPELLED.fullmatch(word) for word in column.words)
    if not clocks and not any(each and (each.groups().count(None) < 3) for each in spelled):
        return None
    # Times of day reach noon. Short recordings may too, but not those that also show their hours.
    latest = max((int(parts[2]) for parts in clocks), default=0)
    with_seconds = max((int(parts[2]) for parts in clocks if parts[4]), default=latest)
    on_clock = any(parts[6] for parts in clocks) or (12 <= latest <= 24 and with_seconds >= 6)
    return replace(duration, hours_first=on_clock)


def _read_duration(word: str, hours_first: bool) -> float:
    if clock := _CLOCK.fullmatch(word):
        days, first, second, third, fraction, half = clock.groups()
        hours = int(first) % 12 + 12 * (half.lower() == "p") if half else int(first)
        fields = (days, hours, second, third)
        if not (third or half or (hours_first and not fraction)):
            fields = (days, 0, first, second)
        rest = float((fraction or "0").replace(",", "."))
    elif (spelled := _SPELLED.fullmatch(word)) and any(spelled.groups()):
        fields, rest = spelled.groups(), 0  # type: ignore[assignment]
    else:
        return math.nan
    return rest + sum(
        float(count or 0) * each for count, each in zip(fields, _SECONDS, strict=True)
    )
