"""Finding columns: by the ways that a user names them, and in a second file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase

from mlsom_cli.common.wording import counted, listed, quoted
from mlsom_cli.data.readers.header import spread
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.spelling import name_key, tidy
from mlsom_cli.errors import InputError, did_you_mean

_END = re.compile(r"(?i)(first|last)(?::\s*(\d{1,9}))?")
_SPAN = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")


def positional_name(column: int) -> str:
    return f"column{column + 1}"


def unique_names(names: Sequence[str], notes: list[str]) -> tuple[str, ...]:
    """A blank name becomes `column3`, and a second `age` becomes `age (2)`, with a note."""
    taken: dict[str, int] = {}
    renamed = []
    for column, given in enumerate(names):
        name = stem = given or positional_name(column)
        while name in taken:
            taken[stem] += 1
            name = f"{stem} ({taken[stem]})"
        taken[name] = 1
        if name != stem:
            renamed.append(name)
    if renamed:
        notes.append(f"Some columns share a name, so the later ones are {listed(renamed)}.")
    return tuple(taken)


def find_names(wanted: Sequence[str], names: Sequence[str]) -> list[int | None]:
    """Each name's column. Case and punctuation may differ where only one column can be meant."""
    exact = {name: column for column, name in enumerate(names)}
    if all(name in exact for name in wanted):
        return [exact[name] for name in wanted]
    claimed = set(wanted)
    near: dict[str, list[int]] = {}
    for column, name in enumerate(names):
        if name not in claimed:
            near.setdefault(name_key(name), []).append(column)
    found: list[int | None] = []
    for name in wanted:
        candidates = [exact[name]] if name in exact else near.pop(name_key(name), [])
        found.append(candidates[0] if len(candidates) == 1 else None)
    return found


def select(choice: str | Sequence[str] | None, source: Source, flag: str) -> list[int]:
    """The columns, in the file's order, of names, numbers from 1, `3-8`, `last:6` or `tag_*`."""
    items = [choice] if isinstance(choice, str) else list(choice or ())
    exact = {name: column for column, name in enumerate(source.names)}
    chosen: set[int] = set()
    for item in items:
        for part in [item] if tidy(item) in exact else item.split(","):
            name = tidy(part)
            if name:
                chosen.update([exact[name]] if name in exact else _matches(name, source, flag))
    return sorted(chosen)


def select_one(choice: str | None, source: Source, flag: str) -> int | None:
    columns = select(choice, source, flag)
    if choice is not None and len(columns) != 1:
        raise InputError(f"{flag} takes one column, but {quoted(choice)} is {len(columns)}.")
    return columns[0] if columns else None


def _matches(item: str, source: Source, flag: str) -> Sequence[int]:
    names, width = source.names, len(source.names)
    first, last = 0, 0
    if end := _END.fullmatch(item):
        count = int(end[2] or 1)
        first, last = (1, count) if end[1].lower() == "first" else (width - count + 1, width)
    elif span := _SPAN.fullmatch(item):
        first, last = int(span[1]), int(span[2] or span[1])
    if 1 <= first <= last <= width:
        return range(first - 1, last)
    if end or span or re.fullmatch(r"-\d+", item):
        raise InputError(
            f"{flag} {item}: {source.path} has {counted(width, 'column')}, numbered from 1. "
            "The last one is also called 'last'."
        )
    if any(mark in item for mark in "*?["):
        for fold in (str, str.casefold):
            if found := [
                at for at, name in enumerate(names) if fnmatchcase(fold(name), fold(item))
            ]:
                return found
    elif (column := find_names([item], names)[0]) is not None:
        return [column]
    if headed := _under_heading(item, source):
        return headed
    hint = did_you_mean(item, names) or f" Its columns are {listed(names, 8)}."
    if not source.named:
        hint = " It seems to have no header: give numbers from 1, or --set dataset.header=true."
    if source.headings and name_key(item) in map(name_key, _first_column(source)):
        hint = " A row starts with it. If the features are in rows, add --transpose."
    raise InputError(f"{flag}: {source.path} has no column {quoted(item)}.{hint}")


def _under_heading(name: str, source: Source) -> list[int]:
    """The columns that have this name in any row of a header of several."""
    rows: Sequence[Sequence[str]] = source.headings
    lower = (["", *row[1:]] for row in rows[1:])  # there the first cell names its row
    for row in [spread(*rows[:2]), *lower] if len(rows) > 1 else []:
        if found := [at for at, cell in enumerate(row) if name_key(cell) == name_key(name)]:
            return found
    return []


def _first_column(source: Source) -> Iterator[str]:
    yield from (row[0] for row in source.headings[1:])
    with suppress(InputError):
        for cells in source.read(frozenset({0})):
            yield from cells.words(0).distinct


def match_columns(
    wanted: Sequence[str], source: Source, orders: Sequence[Sequence[str]]
) -> tuple[tuple[str, ...], list[int | None]]:
    """A second file's names in the first one's terms, and the column of each wanted name.

    `orders` are the columns that a file with no header may have, besides just the wanted ones. In
    a file that lists only the cells that are not 0, a column may be absent: it is then None.
    """
    names = source.names
    positional = all(re.fullmatch(r"column\d+", name) for name in wanted)
    if not source.named or (positional and None in find_names(wanted, names)):
        names = _names_by_position(source, [wanted, *orders])
    found = find_names(wanted, names)
    absent = [name for name, column in zip(wanted, found, strict=True) if column is None]
    if absent and not (source.open_ended and all(name.startswith("feature") for name in absent)):
        spare = set(names) - set(wanted)
        raise InputError(
            f"{source.path} lacks the column{'s' * (len(absent) > 1)} {listed(absent)}, which the "
            f"training file had.{did_you_mean(absent[0], sorted(spare))} Add or rename "
            f"{'them' if len(absent) > 1 else 'it'}; cells may be left blank."
        )
    return names, found


def _names_by_position(source: Source, orders: Sequence[Sequence[str]]) -> tuple[str, ...]:
    fitting = {tuple(order) for order in orders if len(order) == len(source.names)}
    if len(fitting) == 1:
        return fitting.pop()
    widths = " or ".join(map(str, sorted({len(order) for order in orders if order})))
    raise InputError(
        f"{source.path} has {counted(len(source.names), 'column')}, which cannot be matched by "
        f"name, nor for certain by position (that takes {widths}, in the training file's order). "
        f"Give it a header that names {listed(orders[0])}."
    )
