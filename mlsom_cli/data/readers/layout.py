"""Where the table lies in a sheet or a CSV file: below its title and header, above its totals."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mlsom_cli.common.wording import counted, quoted
from mlsom_cli.config.dataset import DatasetSettings, DecimalMark
from mlsom_cli.data.limits import check_size
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.readers.header import (
    column_names,
    continues_header,
    heads_groups,
    is_amount,
    is_header,
)
from mlsom_cli.data.readers.names import unique_names
from mlsom_cli.data.readers.rows import Row
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.spelling import is_number, is_word, tidy
from mlsom_cli.errors import InputError

HEAD_ROWS = 60
FOOTER_ROWS = 8
SAMPLE_CELLS = 600
USUAL_HEADER_ROWS = 3  # at most
_TOTAL = re.compile(r"(?i)(grand |sub)?(totals?|totale|sum|summe|gesamt|average|mean)\W*")


class Trained(NamedTuple):
    """What the training file tells of another: its names help to tell a header from data."""

    names: Collection[str]
    decimal: DecimalMark | None
    sole_text: str = ""  # the name of its text, if it had no other feature


@dataclass(frozen=True)
class Layout:
    names: tuple[str, ...]
    header: list[list[str]]  # its rows, with the margins
    body: list[Row]  # the first rows of data
    first_line: int  # below the header, where a blank row may precede them
    width: int  # with the margins
    margin: int  # empty columns to the left of the table
    text: frozenset[int]  # columns that begin with words, counted without the margin
    notes: tuple[str, ...]

    def source(
        self, path: Path, rows: int, read: Callable[[frozenset[int]], Iterator[Cells]]
    ) -> Source:
        table = slice(self.margin, self.margin + len(self.names))
        headings = tuple(tuple(map(tidy, row[table])) for row in self.header)
        return Source(path, self.names, rows, read, headings, bool(headings), notes=self.notes)

    def with_margin(self, columns: Collection[int]) -> frozenset[int]:
        return frozenset(column + self.margin for column in columns)

    def without_margins(self, cells: Cells) -> Cells:
        table = range(self.margin, self.margin + len(self.names))
        for column in (*range(table.start), *range(table.stop, self.width)):
            words = cells.words(column)
            filled = np.array([bool(word.strip()) for word in words.distinct], bool)[words.codes]
            if filled.any():
                raise InputError(
                    f"{cells.place(int(filled.argmax()))}: there is a cell beside the table, in a "
                    "column with no name. Name the column, or remove the cell."
                )
        return cells.take(table)


def find_layout(
    head: list[Row], path: Path, settings: DatasetSettings, trained: Trained | None
) -> Layout:
    """`head` is the first rows that are not blank."""
    if not head:
        raise InputError(f"{path} has no rows. Save or export it again.")
    width = Counter(len(row.cells) for row in reversed(head)).most_common(1)[0][0]
    check_size(1, width, str(path), "Give a table with fewer columns.")
    # Titles lie at the top and totals at the bottom, so the rows between show what data is like.
    middle = max(len(head) // 3, min(USUAL_HEADER_ROWS, len(head) - 1), 1)
    sample = [row.cells for row in head[middle:] if len(row.cells) == width]
    columns = list(zip(*sample[: max(SAMPLE_CELLS // width, 5)], strict=True)) or [()] * width
    numeric = [at for at, column in enumerate(columns) if _mostly(is_number, column)]
    top = 0 if settings.skip_lines is not None else _top_row(head, columns, numeric)
    grouped = top < len(head) - 2 and heads_groups(head[top].cells, head[top + 1].cells)
    named = settings.header
    if named is None:
        named = grouped or is_header(head[top:], numeric, trained.names if trained else (), path)
    if not named:
        data = (at for at in range(top) if _looks_like_data(head[at].cells, width, numeric))
        top = next(data, top)
    header = [row.cells for row in head[top : top + named * (1 + grouped)]]
    start = top + len(header)
    amounts = sorted({*numeric, *(at for at, c in enumerate(columns) if _mostly(is_amount, c))})
    while named and start < len(head) - 1:
        rows = [row.cells for row in head[start:] if len(row.cells) == width]
        if len(head[start].cells) != width or not continues_header(header, rows, amounts):
            break
        header, start = [*header, head[start].cells], start + 1
    if start == len(head):
        raise InputError(f"{path} has a header but no rows. Save or export it again.")

    notes = [skipped_note(head[:top], "above the data")] if top else []
    first_line = head[start].line
    if named:
        first_line = head[start - 1].line + "".join(header[-1]).count("\n") + 1
        if len(header[0]) == width - 1 and head[start].cells[-1].strip():
            header[0] = ["", *header[0]]  # R writes no name above the rows' names
        elif "".join(header[0][width:]).strip():
            width = len(header[0])
    else:
        notes.append(f"{path.name} has no header, so its columns are column1, column2 and so on.")
    if len(header) > 1:
        notes.append(f"The header has {len(header)} rows, from line {head[top].line}.")
    return _trimmed(header, head[start:], first_line, width, notes)


def _trimmed(
    header: list[list[str]], body: list[Row], first_line: int, width: int, notes: list[str]
) -> Layout:
    """The layout without the columns at either side that have neither a name nor a value."""
    rows = [(row + [""] * width)[:width] for row in (*header, *(row.cells for row in body))]
    columns = list(zip(*rows, strict=True))
    used = [at for at, column in enumerate(columns) if "".join(column).strip()]
    table, header = slice(used[0], used[-1] + 1), rows[: len(header)]
    headings = [[*map(tidy, row[table])] for row in header] or [[""] * len(columns[table])]
    names = unique_names([re.sub("^# ", "", name) for name in column_names(headings)], notes)
    first_cells = (set(column[len(header) :][:12]) for column in columns[table])
    text = frozenset(at for at, cells in enumerate(first_cells) if any(map(is_word, cells)))
    return Layout(names, header, body, first_line, width, used[0], text, tuple(notes))


def _mostly(is_kind: Callable[[str], bool], column: Sequence[str]) -> bool:
    count = sum(map(is_kind, column))
    return count > 0 and (2 * count > len(column) or count > sum(map(is_word, column)))


def _top_row(head: list[Row], columns: Sequence[Sequence[str]], numeric: list[int]) -> int:
    """The first full row, unless the row of names comes later, set apart from a wordy title."""
    first, width = _first_full_row(head, columns), len(columns)
    for at in range(first + 1, len(head) - 1):
        if not numeric or _looks_like_data(head[at - 1].cells, width, numeric):
            break
        below_gap = head[at].line > head[at - 1].line + 1 + "".join(head[at - 1].cells).count("\n")
        apart = below_gap or len(head[first].cells) > width
        if apart and len(head[at].cells) == width and all(map(is_word, head[at].cells)):
            return at
    return first


def _first_full_row(head: list[Row], columns: Sequence[Sequence[str]]) -> int:
    """Past titles and export details, which fill only a few of the table's columns."""
    used = sum(bool("".join(column).strip()) for column in columns)
    for at, (_, cells) in enumerate(head):
        filled = sum(bool(cell.strip()) for cell in cells)
        if cells[0].startswith("#") and len(cells) != len(columns):
            continue
        corner = not cells[0].strip() or 1 < len(cells) == len(columns) - 1
        lower = head[at + 1].cells if at + 2 < len(head) else []
        full = filled > 0.7 * used or (corner and filled == used - 1)
        if full or heads_groups(cells, lower):
            return at
    return 0


def _looks_like_data(cells: list[str], width: int, numeric: list[int]) -> bool:
    return len(cells) == width and bool(numeric) and not any(is_word(cells[at]) for at in numeric)


def footer_length(tail: list[Row], layout: Layout) -> int:
    """How many of the last rows are totals or remarks."""
    count = 0
    while count < len(tail) - 1 and _is_footer(tail[-1 - count], tail, layout):
        count += 1
    return count


def _is_footer(row: Row, tail: list[Row], layout: Layout) -> bool:
    filled = {at: cell.strip() for at, cell in enumerate(row.cells) if cell.strip()}
    at, first = next(iter(filled.items()), (0, ""))
    if len(filled) == 1 and len(layout.names) > 2 and is_word(first):
        # In a column of names or of sentences, it may be a row of which nothing else is known.
        own = [cell for _, cells in layout.body[:3] for cell in cells[at : at + 1]]
        remark = _is_prose(first) and not any(map(_is_prose, own))
        return at - layout.margin not in layout.text or len(row.cells) == 1 or remark
    if not _TOTAL.fullmatch(first):
        return False
    # A product may be called Total, and a category Average: a total has no other text beside it.
    others = [cell for column, cell in filled.items() if column != at]
    repeated = any(sum(first in its for _, its in rows) > 1 for rows in (layout.body, tail))
    return not repeated and not any(map(is_word, others))


def _is_prose(cell: str) -> bool:
    return ": " in cell or cell.count(" ") > 4


def skipped_note(rows: list[Row], where: str) -> str:
    first = next(cell for cell in rows[0].cells if cell.strip())
    return (
        f"Skipped {counted(len(rows), 'line')} {where}, from line {rows[0].line}: {quoted(first)}."
    )
