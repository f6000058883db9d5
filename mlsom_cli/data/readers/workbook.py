"""Excel workbooks."""

import datetime
import warnings
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from mlsom_cli.common.chunking import BLOCK_CELLS
from mlsom_cli.common.wording import listed, quoted
from mlsom_cli.config.dataset import DatasetSettings, DecimalMark
from mlsom_cli.data.inference.spelling import find_decimal, spell_number
from mlsom_cli.data.readers.cells import Cells, Source
from mlsom_cli.data.readers.layout import (
    FOOTER_ROWS,
    HEAD_ROWS,
    find_layout,
    footer_length,
    skipped_note,
    trained_decimal_note,
)
from mlsom_cli.data.readers.rows import Row, RowFormat, gather
from mlsom_cli.data.readers.text import check_unzipped
from mlsom_cli.errors import InputError, did_you_mean

MAX_WORKBOOK_BYTES = 1 << 30  # unzipped
MAX_WORKBOOK_RATIO = 100  # real ones shrink about ten times
MAX_SHEET_CELLS = 25_000_000
MAX_SHEET_ROWS = 1 << 20  # Excel's own

RawRow = tuple[int, tuple[Any, ...]]


def open_workbook(
    path: Path, settings: DatasetSettings, expected: Collection[str], trained: DecimalMark | None
) -> Source:
    first_line = (settings.skip_lines or 0) + 1
    with _opened(path) as book:
        heads = {
            sheet.title: list(islice(_raw_rows(sheet, first_line, path), HEAD_ROWS))
            for sheet in book.worksheets
            if sheet.sheet_state == "visible" or sheet.title == settings.sheet
        }
    title = _choose_sheet(heads, path, settings.sheet)
    typed = [cell for _, row in heads[title] for cell in row if isinstance(cell, str)]
    own = settings.decimal or find_decimal(typed)
    decimal = own or trained
    width = max((len(row) for _, row in heads[title]), default=0)
    head = [_spelled(row, width, decimal) for row in heads[title]]
    layout = find_layout(head, path, settings, expected)

    def read(text: frozenset[int]) -> Iterator[Cells]:
        form = RowFormat(path, width, layout.with_margin(text), decimal)
        step = BLOCK_CELLS // width + FOOTER_ROWS
        with _opened(path) as book:
            raw = _raw_rows(book[title], layout.body[0].line, path)
            rows = (_spelled(row, width, decimal) for row in raw)
            block = list(islice(rows, 2 * step))
            while following := list(islice(rows, step)):
                yield layout.table_cells(gather(block[:step], form), path)
                block = block[step:] + following
        end = len(block) - footer_length(block[-FOOTER_ROWS:], layout)
        cells = gather(block[:end], form)
        cells.notes += [skipped_note(block[end:], "below the data")] if block[end:] else []
        yield layout.table_cells(cells, path)

    chosen = [f"Read the sheet {quoted(title)}."] if len(heads) > 1 else []
    notes = (*chosen, *layout.notes, *trained_decimal_note(typed, None if own else trained, path))
    # The size that a sheet states for itself is often wrong, so its rows are not known.
    return Source(
        path,
        layout.names,
        0,
        read,
        layout.text,
        named=layout.named,
        notes=notes,
        decimal=decimal,
        first_line=layout.first_line,
    )


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import openpyxl  # slow to import

    with path.open("rb") as raw:  # as a stream, so that the extension does not matter
        with _reporting_damage(path), zipfile.ZipFile(raw) as archive:
            size = sum(part.file_size for part in archive.infolist())
        check_unzipped(path, size, path.stat().st_size, MAX_WORKBOOK_RATIO)
        if size > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{path} unzips to {size >> 20:,} MB, and the limit for a workbook is "
                f"{MAX_WORKBOOK_BYTES >> 20:,} MB. Save the sheet as CSV."
            )
        with _reporting_damage(path), warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(raw, read_only=True, data_only=True, keep_links=False)
        yield book


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (MemoryError, InputError):
        raise
    except Exception as error:  # openpyxl has no error of its own for a bad file
        raise InputError(
            f"{path} is not a readable xlsx workbook ({type(error).__name__}). If it is a zip "
            "archive, unzip it; otherwise save it again as xlsx or CSV."
        ) from error


def _raw_rows(sheet: Any, first_line: int, path: Path) -> Iterator[RawRow]:
    """The rows that are not blank, without their blank ends."""
    sheet.reset_dimensions()
    rows = islice(sheet.iter_rows(min_row=first_line, values_only=True), MAX_SHEET_ROWS)
    widest = cells = 0
    with _reporting_damage(path):
        for line, row in enumerate(rows, first_line):
            end = 0 if row.count(None) == len(row) else len(row)
            while end and (row[end - 1] is None or not str(row[end - 1]).strip()):
                end -= 1
            widest = max(widest, end)
            cells += max(widest, len(row)) if end else len(row)
            if cells > MAX_SHEET_CELLS:
                raise InputError(
                    f"{path}: the sheet {quoted(sheet.title)} spans more than {MAX_SHEET_CELLS:,} "
                    "cells, the limit for a workbook. Save it as CSV."
                )
            if end:
                yield line, row[:end]


def _choose_sheet(heads: dict[str, list[RawRow]], path: Path, wanted: str | None) -> str:
    titles = list(heads)
    if wanted is not None:
        if wanted not in heads:
            raise InputError(
                f"{path} has no sheet {quoted(wanted)}.{did_you_mean(wanted, titles)} "
                f"Its sheets are {listed(titles, 10)}."
            )
        return wanted
    tables = [title for title in titles if _holds_table(heads[title])]
    if len(tables) > 1:
        raise InputError(
            f"{path} has a table on each of the sheets {listed(tables, 10)}. "
            f"Choose one, as in --set dataset.sheet={quoted(tables[0])}."
        )
    if not titles:
        raise InputError(f"{path} has no visible sheet. Name one with --set dataset.sheet=NAME.")
    return tables[0] if tables else max(titles, key=lambda title: len(heads[title]))


def _holds_table(head: list[RawRow]) -> bool:
    """Notes, and lists of terms with their meanings, are at most two cells wide and all text."""
    rows = [[cell for cell in row if cell is not None] for _, row in head]
    numeric = sum(len(row) > 1 and not all(isinstance(cell, str) for cell in row) for row in rows)
    return numeric > 2 or sum(len(row) > 2 for row in rows) > 1


def _spelled(row: RawRow, width: int, decimal: DecimalMark | None) -> Row:
    line, cells = row
    return Row(line, [_spell(cell, decimal) for cell in cells] + [""] * (width - len(cells)))


def _spell(cell: object, decimal: DecimalMark | None) -> str:
    if isinstance(cell, float):
        return spell_number(cell).replace(".", "," if decimal == "comma" else ".")
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return "" if cell is None else str(cell).replace("\n", " ")  # a sheet's row is one line
