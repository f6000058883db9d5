"""Which of a table's first rows are its header, and the names that they give."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import filterfalse, pairwise
from pathlib import Path

from mlsom_cli.common.wording import quoted
from mlsom_cli.data.readers.rows import Row
from mlsom_cli.data.spelling import is_number, is_word, name_key, named_as_id, read_number
from mlsom_cli.errors import InputError

UNLIKELY, DOUBTFUL = 0.001, 0.05  # chances that a row of data would look so unlike the others
_USUAL_NAMES = {"id", "name", "class", "label", "labels", "target", "sample", "tags", "category"}


def is_header(rows: list[Row], numeric: list[int], expected: Collection[str], path: Path) -> bool:
    """Whether the first of the rows names the columns. `expected` are names that it may hold."""
    first = [cell.strip() for cell in rows[0].cells]
    found = set(map(name_key, first)) if expected else set()
    if 2 * sum(name_key(name) in found for name in expected) > len(expected):
        return True
    below = [row.cells for row in rows[1:] if len(row.cells) >= len(first)]
    verdict = _names_numbers(first, below, numeric) if numeric else _names_words(first, below)
    if verdict is None:
        raise InputError(
            f"{path}, line {rows[0].line}: {quoted(', '.join(first))} could be the columns' names "
            "or a row of data. Say which with --set dataset.header=true or "
            "--set dataset.header=false."
        )
    return verdict


def continues_header(header: list[list[str]], rows: list[list[str]], amounts: list[int]) -> bool:
    """Whether the first of the rows holds questions, units, types or roles, and no data.

    A row of data may lack all its numbers too. It then has an id, or categories that come again.
    """
    cells, *below = ([cell.strip() for cell in row] for row in rows)
    if not below or any(is_amount(cells[at]) for at in amounts):
        return False
    if len(amounts) > 1 and not "".join(cells).strip("-–— "):
        return True
    ids = {0, *(at for at, name in enumerate(header[0]) if named_as_id(name))}
    words = {at for at, cell in enumerate(cells) if is_word(cell)}
    below = [row for row in below if row != cells]
    values = {at: Counter(row[at] for row in below if row[at]) for at in words}
    # A column that is ticked with its option's text has that text in the header too.
    ticked = {at for at in words if len(values[at]) == 1 and values[at].total() < len(below)}
    if any(cells[at] in values[at] for at in words - ticked):
        return False
    if any("9" in _shape(cells[at]) in map(_shape, values[at]) for at in words & ids):
        return False
    repeating = [
        at
        for at in words.difference(ticked, amounts)
        if 0 < 3 * len(values[at]) <= values[at].total()
    ]
    if words.intersection(amounts) - ids:
        return len(amounts) > 1 or len(header) > 1 or bool(repeating)
    alike = len({cells[at] for at in repeating}) < len(repeating)  # as `Response, Response`
    echoes = any(cells[at] == name.strip() for at, name in enumerate(header[0]) if at in words)
    return echoes or (len(header) > 1 and bool(repeating)) or alike


def heads_groups(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether `upper` names groups of columns, and `lower` their members."""
    titles = [at for at, cell in enumerate(upper) if cell.strip()]
    if len(upper) != len(lower) or len(titles) < 2 or any(map(is_amount, [*upper, *lower])):
        return False
    members = [at for at, cell in enumerate(lower) if cell.strip() and not upper[at].strip()]
    # `Author, Ann` is a title, and a row of data has something in its first column.
    is_title = titles == [0, 1] and (is_complete(lower) or upper[0].strip().endswith(":"))
    is_data = lower[0].strip() and not (is_complete(lower) and 2 * len(titles) <= len(upper) + 1)
    return bool(members) and members[-1] > titles[0] and not is_title and not is_data


def column_names(header: list[list[str]]) -> list[str]:
    """The first row's. A name that spans several columns is followed by the one below it."""
    upper, lower = header[0], header[1] if len(header) > 1 else None
    if lower is None or is_complete(["corner", *upper[1:]]):
        return upper
    if is_complete(lower):
        return lower
    spans = spread(upper, lower)
    counts = Counter(spans)
    return [
        f"{span} - {own}" if span and own and counts[span] > 1 else span or own
        for span, own in zip(spans, lower, strict=True)
    ]


def spread(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """The upper row, with each name repeated over the columns that it spans."""
    spans: list[str] = []
    for name, own in zip(upper, lower, strict=True):
        spans.append(name or (spans[-1] if spans and own else ""))
    return spans


def is_complete(names: Sequence[str]) -> bool:
    return len({name.strip() for name in names} - {""}) == len(names)


def is_amount(cell: str) -> bool:
    """A number, a date or a time."""
    return is_number(cell) or bool(re.fullmatch(r"\s*\d+([-/.:]\d+)+([ T]\d\d?:\d\d.*)?\s*", cell))


def _names_words(first: list[str], below: list[list[str]]) -> bool | None:
    """Whether `first` names columns of words, as it does if none of its cells comes again."""
    again = [
        at
        for at, cell in enumerate(first)
        if cell and (own := {row[at].strip() for row in below}) != {cell, ""} and cell in own
    ]
    if not again:
        numbers = sum(map(is_number, first))
        return 2 * numbers < len(first) if below else not numbers
    return False if 2 * len(again) > len(first) else None


def _names_numbers(first: list[str], below: list[list[str]], numeric: list[int]) -> bool | None:
    """Whether `first` names columns of which some are `numeric`. None if it could be either."""
    numeric = [at for at in numeric if at < len(first)]
    words = sum(is_word(first[at]) for at in numeric)
    usual = (at for at, cell in enumerate(first) if cell.lower() in _USUAL_NAMES)
    if 2 * words >= len(numeric) or any(
        all(row[at].strip() != first[at] for row in below) for at in usual
    ):
        return True
    # Names may be numbers too: 0, 1, 2 as pandas writes them, years or wavelengths.
    filled = [cell for cell in first if cell]
    if filled == [str(at) for at in range(len(filled))] and len(filled) > 2:
        return len(filled) > 4 or any("." in cell for row in below for cell in row) or None
    steps = _steps(first, numeric)
    if _rises(steps) and not any(_rises(_steps(row, numeric)) for row in below):
        if len(steps) >= 9:
            return True
        if len(steps) >= 5 or len(set(steps)) == 1:
            return None
    worded = [at for at in set(range(len(first))).difference(numeric) if is_word(first[at])]
    chances = [_chance(first[at], [row[at].strip() for row in below]) for at in worded]
    if 2 * chances.count(1) < len(chances) and math.prod(chances) < DOUBTFUL:
        return math.prod(chances) < UNLIKELY or None
    return None if words else False


def _chance(cell: str, column: list[str]) -> float:
    """That a cell of the column would be as new as this one, in its value or else in its shape."""
    if 2 * len(set(column)) > len(column):
        cell, column = _shape(cell), list(map(_shape, column))
    counts = Counter(column)
    if cell in counts:
        return 1
    return (list(counts.values()).count(1) + 0.5) / (len(column) + 1)  # Good and Turing's estimate


def _shape(word: str) -> str:
    """`a_9` for `probe_12`."""
    return re.sub(r"\d+", "9", re.sub(r"[^\W\d_]+", "a", word))


def _steps(cells: list[str], numeric: list[int]) -> list[float]:
    numbers = [read_number(cells[at], None) for at in numeric]
    return [after - before for before, after in pairwise(filterfalse(math.isnan, numbers))]


def _rises(steps: list[float]) -> bool:
    return len(steps) > 1 and min(steps) > 0
