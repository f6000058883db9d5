"""Dates as numbers: days as a spreadsheet counts them, so that its serial numbers agree."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from mlsom_cli.common.wording import quoted
from mlsom_cli.errors import InputError

UNIX_EPOCH = 25569  # 1 January 1970

_DATE = re.compile(r"\d{1,4}[-/. ]\w{1,9}[-/. ]\d{1,4}(?:[ T]\d.*)?|\w{3,9} \d\d?,? \d{4}")
_UNAMBIGUOUS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%d %b %y", "%b %d %Y", "%B %d %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_JAVA = {"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "SSS": "%f", "EEE": "%a"}
_JAVA |= {"M": "%m", "d": "%d", "H": "%H", "h": "%I", "m": "%M", "s": "%S", "a": "%p"}
_JAVA |= {"Z": "%z", "X": "%z", "z": "%Z"}


class Order(NamedTuple):
    """Of day and month."""

    day_first: bool | None = None  # None where it makes no difference
    assumed: bool = False  # whether the dates themselves left it open


def looks_like_date(word: str) -> bool:
    return bool(_DATE.fullmatch(word))


def read_dates(words: list[str], day_first: bool | None, place: str) -> tuple[list[float], Order]:
    """The days, or none unless all are dates in one format. `day_first` only settles a doubt."""
    with suppress(ValueError):
        return [_days(datetime.fromisoformat(word)) for word in words], Order()
    if days := _in_any(words, _UNAMBIGUOUS):
        return days, Order()
    short_years = all("/" in word for word in words)  # 1.2.10 is more likely a version
    years = ("%Y", "%y") if short_years else ("%Y",)
    by_day = _in_any(words, tuple(f"%d %m {year}" for year in years))
    by_month = _in_any(words, tuple(f"%m %d {year}" for year in years))
    if by_day == by_month:
        return by_day, Order()
    if not (by_day and by_month):
        return by_day or by_month, Order(bool(by_day))
    if day_first is None and "." not in words[0]:
        example = next(word for at, word in enumerate(words) if by_day[at] != by_month[at])
        raise InputError(
            f"{place}: in {quoted(example)} the day could come first, or the month. Say which "
            "with --set dataset.day_first=true or --set dataset.day_first=false."
        )
    order = Order(day_first is not False, assumed=day_first is not None)
    return by_day if order.day_first else by_month, order


def _in_any(words: list[str], formats: tuple[str, ...]) -> list[float]:
    for form in (date + time for date in formats for time in _TIMES):
        with suppress(ValueError):
            return [_days(datetime.strptime(re.sub(r"[-/.,]", " ", word), form)) for word in words]
    return []


def java_days(word: str, pattern: str) -> float:
    """A date in ARFF, whose header gives a Java pattern such as yyyy-MM-dd, or none for ISO."""
    if not pattern:
        return _days(datetime.fromisoformat(word))
    form = re.sub(
        r"'([^']*)'|([A-Za-z])\2*",
        lambda part: part[1] or _JAVA.get(part[0]) or _JAVA.get(part[2], ""),
        pattern,
    )
    try:
        return _days(datetime.strptime(word, form))
    except re.error as error:  # a pattern that names a field twice
        raise ValueError(pattern) from error


def spell_date(days: float) -> str:
    """In ISO form, with the time if it is not midnight."""
    try:
        moment = datetime(1970, 1, 1) + timedelta(seconds=round((days - UNIX_EPOCH) * 86400))
    except (OverflowError, ValueError):
        return f"{days:g}"
    return moment.isoformat(" ").removesuffix(" 00:00:00")


def _days(moment: datetime) -> float:
    """A time with no zone counts as UTC, so that the computer's own changes nothing."""
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() / 86400 + UNIX_EPOCH
