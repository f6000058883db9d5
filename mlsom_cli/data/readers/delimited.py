"""CSV and its kin: any separator, with or without a header."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path

from mlsom_cli.common.wording import quoted
from mlsom_cli.config.dataset import DatasetSettings, DecimalMark
from mlsom_cli.data.inference.spelling import (
    SEPARATORS,
    find_decimal,
    is_number,
    is_word,
    needs_decimal,
    split_unit,
)
from mlsom_cli.data.readers.cells import Cells, Source
from mlsom_cli.data.readers.layout import (
    FOOTER_ROWS,
    HEAD_ROWS,
    Layout,
    find_layout,
    footer_length,
    skipped_note,
    trained_decimal_note,
)
from mlsom_cli.data.readers.rows import Row, RowFormat, gather, parse_block
from mlsom_cli.data.readers.text import Block, TextFile, parse_each
from mlsom_cli.errors import InputError

HEAD_CHARACTERS = 1 << 18
_EXCEL_HINT = re.compile(r'"?sep=([,;|\t])"?[,;\s]*')


def open_delimited(
    file: TextFile,
    settings: DatasetSettings,
    expected: Collection[str],
    trained: DecimalMark | None,
) -> Source:
    first_line = (settings.skip_lines or 0) + 1

    def lines() -> Iterator[str]:
        return (line for _, line in islice(file.numbered_lines(), first_line - 1, None))

    opening = list(islice(_until_large(filter(str.strip, lines())), HEAD_ROWS))
    if opening and (hint := _EXCEL_HINT.fullmatch(opening[0])):
        separator, first_line = hint[1], first_line + 1
    else:
        separator = "\t" if _is_one_column(opening, settings) else _find_separator(opening)
    separator = SEPARATORS[settings.separator] if settings.separator else separator
    rows = split_rows(lines(), first_line, separator, file.path)
    head = list(islice(rows, len(opening)))
    if separator == " " and head and head[0].cells[0] == "#":  # a header as NumPy writes it
        head[0].cells[:] = head[0].cells[1:] or ["#"]
    layout = find_layout(head, file.path, settings, expected)
    sample = [cell for row in layout.body for cell in row.cells]
    own = settings.decimal or _decimal(sample, separator)
    decimal = own or trained
    if decimal is None and separator == ";":
        _check_points(layout.body, file.path)

    def read(text: frozenset[int]) -> Iterator[Cells]:
        form = RowFormat(file.path, layout.width, layout.with_margin(text), decimal)

        def parse(whole: Block) -> Cells:
            block, notes = _without_footer(whole, separator, layout) if whole.last else (whole, [])
            cells = parse_block(block, form, separator, '"')
            if cells is None:
                each = (line + "\n" for line in block.text.split("\n"))
                cells = gather(split_rows(each, block.first_line, separator, file.path), form)
            cells.notes += notes
            return layout.table_cells(cells, file.path)

        return parse_each(parse, file.blocks(layout.body[0].line, '"'))

    return Source(
        file.path,
        layout.names,
        file.lines - layout.body[0].line + 1,
        read,
        layout.text,
        named=layout.named,
        notes=(*layout.notes, *trained_decimal_note(sample, None if own else trained, file.path)),
        decimal=decimal,
        first_line=layout.first_line,
    )


def split_rows(lines: Iterable[str], first_line: int, separator: str, path: Path) -> Iterator[Row]:
    """The rows that are not blank."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    # An open quote swallows all that follows, and so this last line too.
    reader = csv.reader(chain(lines, ["\0"]), delimiter=separator, skipinitialspace=True)
    line = first_line
    with suppress(csv.Error):
        for cells in reader:
            if cells == ["\0"]:
                return
            if cells and cells[-1].endswith("\n\0"):
                break
            if any(map(str.strip, cells)):
                yield Row(line, cells)
            line = first_line + reader.line_num
    raise InputError(
        f"{path}, line {line}: a quote is opened and not closed within "
        f"{csv.field_size_limit():,} characters. Close it, or shorten the cell."
    )


def _until_large(lines: Iterable[str]) -> Iterator[str]:
    """Of a very wide table, a few rows tell enough."""
    size = 0
    for count, line in enumerate(lines):
        size += len(line)
        if size > HEAD_CHARACTERS and count > 7:
            return
        yield line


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


def _merit(lines: list[str], separator: str) -> tuple[bool, float, float]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        spaced = (" ".join(line.split()) for line in lines) if separator == " " else lines
        rows += csv.reader(spaced, delimiter=separator, skipinitialspace=True)
    width, count = Counter(map(len, rows)).most_common(1)[0] if rows else (0, 0)
    if width < 2:
        return False, 0, 0
    cells = [cell for row in rows[-10:] for cell in row[:100]]
    regular = count / len(rows)
    return regular > 0.5, regular * sum(map(is_number, cells)) / max(len(cells), 1), regular


def _decimal(sample: list[str], separator: str) -> DecimalMark | None:
    # Between commas, "1,3" is more often a list than a number, so the other cells speak first.
    decimal = find_decimal(cell for cell in sample if separator == "," and "," not in cell)
    return decimal or find_decimal(sample)


def _check_points(body: list[Row], path: Path) -> None:
    """Where semicolons are used, 1.234 may be 1234."""
    for line, cells in body:
        for cell in cells:
            if "." in cell and needs_decimal(cell):
                raise InputError(
                    f"{path}, line {line}: the point in {quoted(cell)} could mark decimals or "
                    "thousands. Name the decimal mark with --set dataset.decimal=point or "
                    "--set dataset.decimal=comma."
                )


def _without_footer(block: Block, separator: str, layout: Layout) -> tuple[Block, list[str]]:
    end = block.text.find("\n", len(block.text.rstrip(f"\r\n {separator}")))
    lines = block.text[: end if end >= 0 else None].rsplit("\n", 2 * FOOTER_ROWS)
    tail: list[Row] = []  # with each row's place in `lines` for its line
    with suppress(InputError):  # at a quote that spans lines, which is no part of a footer
        for at in reversed(range(len(lines) > 2 * FOOTER_ROWS, len(lines))):
            tail[:0] = split_rows([lines[at] + "\n"], at, separator, Path())
            if lines[at].count('"') % 2 or footer_length(tail, layout) < len(tail) - 1:
                break
    footer = tail[len(tail) - footer_length(tail, layout) :]
    if not footer:
        return block, []
    body = Block(block.first_line, "\n".join([*lines[: footer[0].line], ""]).encode())
    footer[0] = Row(block.first_line + body.lines, footer[0].cells)
    return body, [skipped_note(footer, "below the data")]
