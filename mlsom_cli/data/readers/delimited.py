"""CSV and its kin: any separator, with or without a header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from mlsom_cli.config.dataset import DatasetSettings, DecimalMark
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.readers.layout import (
    FOOTER_ROWS,
    HEAD_ROWS,
    Layout,
    Trained,
    find_layout,
    footer_length,
    skipped_note,
)
from mlsom_cli.data.readers.names import positional_name
from mlsom_cli.data.readers.rows import Row, RowFormat, parse_block, parse_rows
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.readers.text import Block, TextFile
from mlsom_cli.data.spelling import SEPARATORS, is_number, is_word, shown_mark, split_unit
from mlsom_cli.errors import InputError

HEAD_CHARACTERS = 1 << 18
LONGEST_CELL = 1 << 22  # a long document
_EXCEL_HINT = re.compile(r'"?sep=([,;|\t])"?[,;\s]*')
_QUOTED_CELL = re.compile(r'(?<![^\s,;|])"(?:[^"]|"")*+"(?![^\s,;|])')


def open_delimited(file: TextFile, settings: DatasetSettings, trained: Trained | None) -> Source:
    first_line = (settings.skip_lines or 0) + 1

    def lines() -> Iterator[str]:
        return (line for _, line in islice(file.numbered_lines(), first_line - 1, None))

    opening = _opening(lines())
    if opening and (hint := _EXCEL_HINT.fullmatch(opening[0])):
        separator, first_line = hint[1], first_line + 1
    else:
        separator = "\t" if _is_one_column(opening, settings) else _find_separator(opening)
    separator = SEPARATORS[settings.separator] if settings.separator else separator
    rows = split_rows(lines(), first_line, separator, file.path)
    head = list(islice(filter(_is_filled, rows), len(opening)))
    if separator == " ":
        _drop_marker(head)
    layout = find_layout(head, file.path, settings, trained)

    def read(text: frozenset[int]) -> Iterator[Cells]:
        text = layout.with_margin(text | layout.text)
        shown = _first_mark(layout.body, text)
        # New rows that are written another way must be looked at cell by cell.
        decimal = settings.decimal or (None if trained and trained.decimal != shown else shown)
        form = RowFormat(file.path, layout.width, text, decimal, separator, headings=layout.header)
        for whole in file.blocks(layout.first_line, '"', layout.width):
            block, notes = _without_footer(whole, separator, layout) if whole.last else (whole, [])
            cells = parse_block(block, form)
            if cells is None:
                each = re.findall(r".*\n|.+", block.text)
                cells = parse_rows(split_rows(each, block.first_line, separator, file.path), form)
            cells.notes += notes
            yield layout.without_margins(cells)

    return layout.source(file.path, file.lines - layout.first_line + 1, read)


def split_rows(lines: Iterable[str], first_line: int, separator: str, path: Path) -> Iterator[Row]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    # An open quote swallows all that follows, and so this last line too.
    reader = csv.reader(chain(lines, ["\0"]), delimiter=separator, skipinitialspace=True)
    line = first_line
    with suppress(csv.Error):
        for cells in reader:
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\0"):
                break
            yield Row(line, cells)
            line = first_line + reader.line_num
    raise InputError(
        f"{path}, line {line}: a quote is opened and not closed within "
        f"{csv.field_size_limit():,} characters. Close it, or shorten the cell."
    )


def _is_filled(row: Row) -> bool:
    return any(map(str.strip, row.cells))


def _opening(lines: Iterable[str]) -> list[str]:
    """The first rows, a line each, with what is within quotes masked unless it is a number."""
    taken, size = [], 0
    for line in filter(str.strip, lines):
        taken.append(line)
        size += len(line)
        if size > HEAD_CHARACTERS and len(taken) > 7:  # of a wide table, a few rows tell enough
            break

    def masked(cell: re.Match[str]) -> str:
        return cell[0] if _EXCEL_HINT.match(cell[0]) else "(0)" if is_number(cell[0][1:-1]) else "x"

    return re.findall(".+", _QUOTED_CELL.sub(masked, "".join(taken)))[:HEAD_ROWS]


def _is_one_column(lines: list[str], settings: DatasetSettings) -> bool:
    """Numbers such as 1,5 below a single name, or where the comma is said to mark decimals."""
    if not any("," in line for line in lines) or any(mark in lines[0] for mark in "\t;|"):
        return False
    single = "," not in lines[0] or settings.decimal == "comma"
    return single and not any(is_word(split_unit(line)[0]) for line in lines[1:])


def _find_separator(lines: list[str]) -> str:
    """The one that gives rows of one length, and the most numbers: 1,5;2,5 is two cells."""
    present = [mark for mark in "\t;,|" if 2 * sum(mark in line for line in lines) > len(lines)]
    if len(present) > 1:
        return max(present, key=lambda mark: _merit(lines, mark))
    anywhere = [mark for mark in "\t;," if lines and mark in lines[0]]
    return (present or anywhere or [" " if _merit(lines, " ")[0] else ","])[0]


def _merit(lines: list[str], separator: str) -> tuple[bool, bool, float, float]:
    """Whether most rows are of one length, whether all are, and their share of numbers."""
    rows = [line.split(separator.strip(" ") or None) for line in lines]
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    if width < 2:
        return False, False, 0, 0
    cells = [cell for row in rows[-10:] for cell in row[:100]]
    regular = count / len(rows)
    return regular > 0.5, regular == 1, regular * sum(map(is_number, cells)) / len(cells), regular


def _drop_marker(head: list[Row]) -> None:
    """Take the `#` or `#n` off a line of names, where it stands apart like a name of its own."""
    width = len(head[-1].cells) if head else 0
    for row in head[:-1]:
        marker, *names = row.cells
        # A lone number at the top says how many columns have names, if not all do.
        counted = head[0].cells == [str(len(names))]
        if re.fullmatch(r"[#%]\w*", marker) and (len(names) == width or counted):
            row.cells[:] = [*names, *map(positional_name, range(len(names), width))]
        elif marker == "#" and names and row is head[0]:
            row.cells[:] = names


def _first_mark(rows: list[Row], text: frozenset[int]) -> DecimalMark | None:
    """Only a guide for the parser: a number with the other mark comes back as text."""
    cells = (cell for row in rows for at, cell in enumerate(row.cells) if at not in text)
    # 1,4 may be two answers of a multi-select question.
    return next(filter(None, (shown_mark(c) for c in cells if not re.fullmatch(r"\d,\d", c))), None)


def _without_footer(block: Block, separator: str, layout: Layout) -> tuple[Block, list[str]]:
    """Also without the empty lines at the end."""

    def up_to(text: str, blanks: str) -> str:
        end = text.find("\n", len(text.rstrip(blanks)))
        return text[: end if end >= 0 else None]

    blanks = f"\r\n {separator}"
    lines = up_to(block.text, blanks).rsplit("\n", 2 * FOOTER_ROWS)
    tail: list[Row] = []  # with each row's place in `lines` for its line
    with suppress(InputError):  # at a quote that spans lines, which is no part of a footer
        for at in reversed(range(len(lines) > 2 * FOOTER_ROWS, len(lines))):
            tail[:0] = filter(_is_filled, split_rows([lines[at] + "\n"], at, separator, Path()))
            if lines[at].count('"') % 2 or footer_length(tail, layout) < len(tail) - 1:
                break
    footer = tail[len(tail) - footer_length(tail, layout) :]
    if not footer:
        return Block(block.first_line, up_to(block.text, "\r\n ").encode()), []
    body = "\n".join(lines[: footer[0].line])
    footer[0] = Row(block.first_line + body.count("\n") + 1, footer[0].cells)
    notes = [skipped_note(footer, "below the data")]
    return Block(block.first_line, up_to(body, blanks).encode()), notes
