"""Where the table lies in a sheet or a CSV file: its title, header, units and totals."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import filterfalse, pairwise
from pathlib import Path

import numpy as np

from mlsom_cli.common.wording import counted, quoted
from mlsom_cli.config.dataset import DatasetSettings, DecimalMark
from mlsom_cli.data.inference.identifiers import named_as_id
from mlsom_cli.data.inference.spelling import (
    is_number,
    is_word,
    name_key,
    needs_decimal,
    read_number,
    tidy,
)
from mlsom_cli.data.limits import check_size
from mlsom_cli.data.readers.cells import WORD, Cells
from mlsom_cli.data.readers.names import unique_names
from mlsom_cli.data.readers.rows import Row
from mlsom_cli.errors import InputError

HEAD_ROWS = 60
FOOTER_ROWS = 8
SAMPLE_CELLS = 600
_USUAL_NAMES = {"id", "name", "class", "label", "labels", "target", "sample", "tags", "category"}
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|sum|summe|gesamt|average|mean)\W*")
_CODE = re.compile(r"\s*(0\d+|\d{16,})\s*")  # digits that a number would not keep


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    named: bool
    body: list[Row]  # the first rows of data
    first_line: int  # below the header, where a blank row may precede them
    width: int  # with the margins
    margin: int  # empty columns to the left of the table
    text: frozenset[int]  # counted without the margin
    notes: tuple[str, ...]

    def with_margin(self, columns: Collection[int]) -> frozenset[int]:
        return frozenset(column + self.margin for column in columns)

    def table_cells(self, cells: Cells, path: Path) -> Cells:
        """Without the margins, and without the header where joined files repeat it."""
        end = self.margin + len(self.names)
        for beside in (cells.values[:, : self.margin], cells.values[:, end:]):
            for row in np.flatnonzero(~np.isnan(beside).all(axis=1))[:1]:
                raise InputError(
                    f"{path}, line {cells.lines[row]}: there is a cell beside the table, in a "
                    "column with no name. Name the column, or remove the cell."
                )
        cells = replace(cells, values=cells.values[:, self.margin : end])
        if self.named and self.names[-1] in cells.words:
            last = WORD * (
                1 + np.flatnonzero(np.array(cells.words, dtype=object) == self.names[-1])
            )
            repeats = [
                row
                for row in np.flatnonzero(np.isin(cells.values[:, -1], last))
                if tuple(map(cells.spelling, cells.values[row, 1:])) == self.names[1:]
            ]
            cells.values, cells.lines = (
                np.delete(cells.values, repeats, 0),
                np.delete(cells.lines, repeats),
            )
        return cells


def find_layout(
    head: list[Row], path: Path, settings: DatasetSettings, expected: Collection[str]
) -> Layout:
    """`head` is the first rows that are not blank; `expected`, names that the header may hold."""
    if not head:
        raise InputError(f"{path} has no rows. Save or export it again.")
    width = Counter(len(row.cells) for row in reversed(head)).most_common(1)[0][0]
    check_size(1, width, str(path), "Give a table with fewer columns.")
    # Titles lie at the top and totals at the bottom, so the rows between show what data is like.
    sample = [row.cells for row in head[len(head) // 3 or 1 :] if len(row.cells) == width]
    sample = sample[: max(SAMPLE_CELLS // width, 5)]
    columns = list(zip(*sample, strict=True)) or [()] * width
    numeric = [at for at, column in enumerate(columns) if _mostly_numbers(column)]
    top = 0 if settings.skip_lines is not None else _top_row(head, columns, numeric)
    named = settings.header
    if named is None:
        named = _holds(head[top], expected) or _is_header(head[top:], numeric, path)
    start = top + 1
    if not named:
        data = (at for at in range(top) if _looks_like_data(head[at].cells, width, numeric))
        top = start = next(data, top)
    elif start < len(head) - 1 and _is_caption(head[top:], numeric):
        names = [name for name in head[top].cells if name.strip()]
        top += len(set(names)) < len(names)  # names of groups above, rather than units below
        start += 1
    if start == len(head):
        raise InputError(f"{path} has a header but no rows. Save or export it again.")
    header = head[top].cells if named else []
    if named and len(header) == width - 1 and head[start].cells[-1].strip():
        header = ["", *header]  # R writes no name above the rows' names
    elif "".join(header[width:]).strip():
        width = len(header)
    skipped = [row for at, row in enumerate(head[:start]) if at != top]
    notes = [skipped_note(skipped, "above the data")] if skipped else []
    if not named:
        notes.append(f"{path.name} has no header, so its columns are column1, column2 and so on.")
    first_line = head[start].line
    if named:
        first_line = head[start - 1].line + "".join(head[start - 1].cells).count("\n") + 1
    return _trimmed(header, head[start:], first_line, width, notes)


def _trimmed(
    header: list[str], body: list[Row], first_line: int, width: int, notes: list[str]
) -> Layout:
    """The layout without the columns at either side that have neither a name nor a value."""
    rows = [(row + [""] * width)[:width] for row in (header, *(row.cells for row in body))]
    columns = list(zip(*rows, strict=True))
    used = [at for at, column in enumerate(columns) if "".join(column).strip()]
    columns = columns[used[0] : used[-1] + 1]
    names = unique_names([tidy(column[0]) for column in columns], notes)
    text = frozenset(at for at, column in enumerate(columns) if _is_text(column[1:]))
    return Layout(names, bool(header), body, first_line, width, used[0], text, tuple(notes))


def _is_text(column: Sequence[str]) -> bool:
    filled = [cell for cell in column[:12] if cell]
    odd = sum(is_word(cell) or bool(_CODE.fullmatch(cell)) for cell in set(filled))
    return odd > 0 and (odd > 1 or len(set(filled)) < 4 or not any(map(is_word, filled)))


def _mostly_numbers(column: Sequence[str]) -> bool:
    numbers = sum(map(is_number, column))
    return numbers > 0 and (2 * numbers > len(column) or numbers > sum(map(is_word, column)))


def _top_row(head: list[Row], columns: Sequence[Sequence[str]], numeric: list[int]) -> int:
    """The first full row, unless the row of names comes later, set apart from a wordy title."""
    first, width = _first_full_row(head, columns), len(columns)
    for at in range(first + 1, len(head) - 1):
        if not numeric or _looks_like_data(head[at - 1].cells, width, numeric):
            break
        apart = head[at].line > head[at - 1].line + 1 or len(head[first].cells) > width
        if apart and len(head[at].cells) == width and all(map(is_word, head[at].cells)):
            return at
    return first


def _first_full_row(head: list[Row], columns: Sequence[Sequence[str]]) -> int:
    """Past titles and export details, which fill only a few of the table's columns."""
    used = sum(bool("".join(column).strip()) for column in columns)
    for at, row in enumerate(head):
        filled = sum(bool(cell.strip()) for cell in row.cells)
        if row.cells[0].startswith("#") and len(row.cells) != len(columns):
            continue
        corner = not row.cells[0].strip() or 1 < len(row.cells) == len(columns) - 1
        if filled > 0.7 * used or (corner and filled == used - 1):
            return at
    return 0


def _holds(row: Row, expected: Collection[str]) -> bool:
    found = {name_key(cell) for cell in row.cells} if expected else set()
    return 2 * sum(name_key(name) in found for name in expected) > len(expected)


def _is_header(rows: list[Row], numeric: list[int], path: Path) -> bool:
    first = [cell.strip() for cell in rows[0].cells]
    below = [row.cells for row in rows[1:] if len(row.cells) >= len(first)]
    verdict = _names_numbers(first, below, numeric) if numeric else _names_words(first, below)
    if verdict is None:
        raise InputError(
            f"{path}, line {rows[0].line}: {quoted(', '.join(first))} could be the columns' names "
            "or a row of data. Say which with --set dataset.header=true or "
            "--set dataset.header=false."
        )
    return verdict


def _names_words(first: list[str], below: list[list[str]]) -> bool | None:
    """Whether `first` names columns of words, as it does if none of its cells comes again."""
    again = sum(any(row[at].strip() == cell for row in below) for at, cell in enumerate(first))
    if not again:
        numbers = sum(map(is_number, first))
        return 2 * numbers < len(first) if below else not numbers
    return False if 2 * again > len(first) else None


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
    return None if words else False


def _steps(cells: list[str], numeric: list[int]) -> list[float]:
    numbers = [read_number(cells[at], None) for at in numeric]
    return [after - before for before, after in pairwise(filterfalse(math.isnan, numbers))]


def _rises(steps: list[float]) -> bool:
    return len(steps) > 1 and min(steps) > 0


def _looks_like_data(cells: list[str], width: int, numeric: list[int]) -> bool:
    return len(cells) == width and bool(numeric) and not any(is_word(cells[at]) for at in numeric)


def _is_caption(rows: list[Row], numeric: list[int]) -> bool:
    """Whether the second row is part of the header: units or dashes where the data has numbers."""
    header, cells, *below = (row.cells for row in rows)
    above = {at: cells[at] for at in numeric if at < len(cells)}
    if len(above) < 2 or any(map(is_number, above.values())):
        return False
    if not "".join(cells).strip("-–— "):
        return True
    # A row of data may lack all its numbers too. It then has an id, or categories that come again.
    ids = {0, *(at for at, name in enumerate(header) if named_as_id(name))}
    words = {at for at, cell in enumerate(cells) if is_word(cell)}
    again = (row[at] == cells[at] for row in below if row != cells for at in words if at < len(row))
    return bool(words.intersection(above) - ids) and not any(again)


def footer_length(tail: list[Row], layout: Layout) -> int:
    """How many of the last rows are totals or remarks."""
    count = 0
    while count < len(tail) - 1 and _is_footer(tail[-1 - count], tail, layout):
        count += 1
    return count


def _is_footer(row: Row, tail: list[Row], layout: Layout) -> bool:
    filled = {at: cell.strip() for at, cell in enumerate(row.cells) if cell.strip()}
    at, first = next(iter(filled.items()))
    in_text = at - layout.margin in layout.text
    if len(filled) == 1 and len(layout.names) > 2 and is_word(first):
        # In a column of names, it may be a row of which nothing else is known.
        return not in_text or len(row.cells) == 1 or ": " in first or first.count(" ") > 4
    if not _TOTAL.fullmatch(first):
        return False
    # A product may be called Total, and a category Average: a total has no other text beside it.
    others = [cell for column, cell in filled.items() if column != at]
    repeated = any(sum(first in its for _, its in rows) > 1 for rows in (layout.body, tail))
    return not repeated and not any(map(is_word, others))


def trained_decimal_note(cells: Iterable[str], mark: DecimalMark | None, path: Path) -> list[str]:
    """For a file that shows no decimal mark of its own, and so takes the training file's."""
    doubtful = next(filter(needs_decimal, cells), None) if mark else None
    if doubtful is None:
        return []
    return [
        f"{quoted(doubtful)} in {path.name} is read with a decimal {mark}, as the training file "
        "was. --set dataset.decimal changes that."
    ]


def skipped_note(rows: list[Row], where: str) -> str:
    first = next(cell for cell in rows[0].cells if cell.strip())
    return (
        f"Skipped {counted(len(rows), 'line')} {where}, from line {rows[0].line}: {quoted(first)}."
    )
