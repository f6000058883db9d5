"""Dates in ARFF, whose header gives a pattern of Java's SimpleDateFormat, or none for ISO."""

import re
from datetime import datetime

# By the run of letters or, failing that, by its letter.
_FIELDS = {"yy": "%y", "YY": "%y", "MMM": "%b", "MMMM": "%B", "MMMMM": "%B", "EEEE": "%A"}
_FIELDS |= {"y": "%Y", "Y": "%Y", "M": "%m", "d": "%d", "D": "%j", "E": "%a", "u": "%u"}
_FIELDS |= {"H": "%H", "k": "%H", "h": "%I", "K": "%I", "a": "%p", "m": "%M", "s": "%S", "S": "%f"}
_FIELDS |= {"Z": "%z", "X": "%z", "z": "%z"}
_ZONES = {"UTC": 0, "GMT": 0, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
_ZONES |= {"EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}
_ZONES |= {"AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13}


def read_java_date(word: str, pattern: str) -> datetime:
    """Raises ValueError if it does not fit."""
    if not pattern:
        return datetime.fromisoformat(word)

    def field(part: re.Match[str]) -> str:
        if part[2] is None:  # quoted text, in which two quotes stand for one
            return part[1].replace("''", "'") or "'"
        return _FIELDS.get(part[0]) or _FIELDS.get(part[2], "")

    form = re.sub(r"'((?:[^']|'')*)'|([A-Za-z])\2*", field, pattern.replace("%", "%%"))
    if "%z" in form:
        word = re.sub(r"GMT(?=[-+])", "", word)
        word = re.sub("|".join(rf"\b{z}\b" for z in _ZONES), lambda z: f"{_ZONES[z[0]]:+03}", word)
        word = re.sub(r"(:\d\d(?:\.\d+)? ?[-+]\d\d)(?![:\d])", r"\g<1>00", word)
    try:
        return datetime.strptime(word, form)
    except re.error as error:  # a pattern that names a field twice
        raise ValueError(pattern) from error
