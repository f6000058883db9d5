"""Workbooks: xlsx, xls and ods."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from mlsom_cli.common.wording import listed, quoted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.readers.layout import (
    FOOTER_ROWS,
    HEAD_ROWS,
    Trained,
    find_layout,
    footer_length,
    skipped_note,
)
from mlsom_cli.data.readers.packed import ZIP, check_unzipped
from mlsom_cli.data.readers.rows import Row, is_blank
from mlsom_cli.data.readers.source import Source
from mlsom_cli.data.readers.typed import spell, typed_cells
from mlsom_cli.errors import InputError, did_you_mean

MAX_WORKBOOK_BYTES = 1 << 30  # unzipped
MAX_WORKBOOK_RATIO = 100  # real ones shrink about ten times
MAX_SHEET_CELLS = 25_000_000
_XLS = b"\xd0\xcf\x11\xe0"
_FILLED_CELL = re.compile(rb""" r=["']([A-Z]{1,9})(\d{1,12})["'][^>/]*>""")
_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)(?=[\s/>])([^>]*)")
_REPEATS = re.compile(rb"""repeated=["'](\d{1,12})""")


def is_workbook(path: Path, start: bytes) -> bool:
    if not start.startswith(ZIP):
        return start.startswith(_XLS)
    if not zipfile.is_zipfile(path):
        return path.suffix.lower() != ".zip"
    with _reporting_damage(path), zipfile.ZipFile(path) as archive:
        return not {"[Content_Types].xml", "content.xml"}.isdisjoint(archive.namelist())


def open_workbook(path: Path, settings: DatasetSettings, trained: Trained | None) -> Source:
    sheets = _read_sheets(path, settings.sheet)
    heads = {title: list(islice(_filled(sheet, 0), HEAD_ROWS)) for title, sheet in sheets.items()}
    title = _choose_sheet(heads, path, settings.sheet)
    filled = list(_filled(sheets[title], settings.skip_lines or 0))
    layout = find_layout([*map(_spelled, filled[:HEAD_ROWS])], path, settings, trained)
    body = [row for row in filled if row[0] >= layout.first_line]
    tail = [*map(_spelled, body[-FOOTER_ROWS:])]
    footer = tail[len(tail) - footer_length(tail, layout) :]
    ends = {row[-1] for row in layout.header}  # few rows are worth spelling out to compare
    body = [
        row
        for row in body[: len(body) - len(footer)]
        if spell(row[1][-1]) not in ends or not is_blank(_spelled(row).cells, layout.header)
    ]
    lines = np.array([line for line, _ in body], np.intp)
    grid = np.array([cells for _, cells in body], object).reshape(len(body), layout.width)
    grid[grid == ""] = None

    def read(text: frozenset[int]) -> Iterator[Cells]:
        cells = typed_cells(list(grid.T), layout.with_margin(text), lines, path)
        cells.blank = ~np.isin(np.arange(layout.first_line, lines.max(initial=0) + 1), lines)
        cells.notes += [f"Read the sheet {quoted(title)}."] if len(heads) > 1 else []
        cells.notes += [skipped_note(footer, "below the data")] if footer else []
        yield layout.without_margins(cells)

    return layout.source(path, len(body), read)


def _read_sheets(path: Path, wanted: str | None) -> dict[str, Any]:
    """The visible ones, and the one that is wanted."""
    import python_calamine as calamine

    with _reporting_damage(path), path.open("rb") as raw:
        if raw.peek(4).startswith(ZIP):
            _check_archive(path)
        # As a stream, so that the extension does not matter.
        book = calamine.CalamineWorkbook.from_filelike(raw)
        shown = calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible
        sheets = {
            sheet.name: book.get_sheet_by_name(sheet.name, load_merged_cells=False)
            for sheet in book.sheets_metadata
            if (sheet.typ, sheet.visible) == shown or sheet.name == wanted
        }
    for sheet in sheets.values():
        _check_span(path, sheet.height, sheet.width)
    return sheets


def _check_archive(path: Path) -> None:
    """Before calamine, which fills the whole rectangle that a sheet's cells span."""
    with zipfile.ZipFile(path) as archive:
        size = sum(part.file_size for part in archive.infolist())
        check_unzipped(path, size, path.stat().st_size, MAX_WORKBOOK_RATIO)
        if size > MAX_WORKBOOK_BYTES:
            raise InputError(
                f"{path} unzips to {size >> 20:,} MB, and the limit for a workbook is "
                f"{MAX_WORKBOOK_BYTES >> 20:,} MB. Save the sheet as CSV."
            )
        for part in archive.infolist():
            with archive.open(part) as xml:
                measure = _ods_spans if part.filename == "content.xml" else _xlsx_spans
                for rows, columns in measure(_whole_tags(xml)):
                    _check_span(path, rows, columns)


def _whole_tags(xml: IO[bytes]) -> Iterator[bytes]:
    rest = b""
    while chunk := xml.read(1 << 22):
        tags, end, rest = (rest + chunk).rpartition(b">")
        yield tags + end


def _xlsx_spans(chunks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """The rows and columns up to the farthest filled cell so far."""
    rows = columns = 0
    for found in filter(None, map(_FILLED_CELL.findall, chunks)):
        letters, numbers = map(set, zip(*found, strict=True))
        rows, columns = max(rows, *map(int, numbers)), max(columns, *map(_column_number, letters))
        yield rows, columns


def _ods_spans(chunks: Iterator[bytes]) -> Iterator[tuple[int, int]]:
    """The same for ods, in which one row or cell may stand for thousands."""
    row = column = widest = 0
    for chunk in chunks:
        for tag, attributes in _ODS_TAG.findall(chunk):
            count = int(repeats[1]) if (repeats := _REPEATS.search(attributes)) else 1
            if tag == b"table":
                row = widest = 0
            elif tag == b"table-row":
                row, column = row + count, 0
            else:
                column += count
                if b"value-type" in attributes:
                    widest = max(widest, column)
                    yield row, widest


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**at for at, letter in enumerate(letters[::-1]))


def _check_span(path: Path, rows: int, columns: int) -> None:
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"{path} has a sheet that spans more than {MAX_SHEET_CELLS:,} cells, the limit for a "
            "workbook. Clear the cells that lie far from the table, or save it as CSV."
        )


@contextmanager
def _reporting_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, MemoryError, InputError):
        raise
    except BaseException as error:  # a fault within calamine is no Exception
        raise InputError(
            f"{path} is not a readable workbook ({type(error).__name__}). Save it again as xlsx, "
            "with no password, or as CSV."
        ) from error


def _filled(sheet: Any, skipped: int) -> Iterator[tuple[int, list[Any]]]:
    """The rows that are not blank, with their numbers."""
    for line, row in enumerate(sheet.iter_rows(preserve_errors=True) if sheet.start else (), 1):
        if line > skipped and any(not isinstance(cell, str) or cell.strip() for cell in row):
            yield line, row


def _spelled(row: tuple[int, list[Any]]) -> Row:
    return Row(row[0], [spell(cell).replace("\n", " ") for cell in row[1]])  # a row is one line


def _choose_sheet(heads: dict[str, list[Any]], path: Path, wanted: str | None) -> str:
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


def _holds_table(head: list[tuple[int, list[Any]]]) -> bool:
    """Notes, and lists of terms with their meanings, are at most two cells wide and all text."""
    rows = [[cell for cell in row if cell != ""] for _, row in head]
    numeric = sum(len(row) > 1 and not all(isinstance(cell, str) for cell in row) for row in rows)
    return numeric > 2 or sum(len(row) > 2 for row in rows) > 1
