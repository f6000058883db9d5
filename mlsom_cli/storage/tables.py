"""Tables as CSV, in which users' text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Bools

Row = dict[Any, Any]

# A leading sign is harmless in a plain number, and ids such as -5 must stay as they are.
_FORMULA = r"(?![+-]\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?\Z)'*\s*[=+\-@\t]"
_NEEDS_QUOTE = re.compile(_FORMULA)
_WAS_QUOTED = re.compile(f"'{_FORMULA}")


@dataclass(frozen=True)
class TableFacts:
    """What it takes to read a table back whole, and as it was."""

    text: list[str]  # columns
    subsets: list[str]  # columns of tuples of numbers, which are written as `3 4`
    rows: int | None

    @staticmethod
    def of(table: pd.DataFrame) -> "TableFacts":
        text = [
            name
            for name, kind in zip(table.columns, table.dtypes, strict=True)
            if kind.kind not in "biuf"
        ]
        subsets = [name for name in text if len(table) and isinstance(table[name].iloc[0], tuple)]
        return TableFacts(text, subsets, len(table))


def with_columns(first: Mapping[str, Any], added: Iterable[tuple[str, Any]]) -> pd.DataFrame:
    """Both sets of columns. An added one whose name is taken gets underscores after it."""
    columns = dict(first)
    for name, cells in added:
        while name in columns:
            name += "_"
        columns[name] = cells
    return pd.DataFrame(columns)


def csv_bytes(
    table: pd.DataFrame, *, header: bool = True, digits: int | None = 8, blank: Bools | None = None
) -> bytes:
    """`digits` are significant ones; None keeps them all, as users' own values need.

    `blank` has an entry for each line, and marks those that are left empty between the rows.
    """
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(map(_quote, table.columns))
    rows = zip(*(_written(column, digits) for _, column in table.items()), strict=True)
    empty = [""] * table.shape[1]
    writer.writerows(rows if blank is None else (empty if gap else next(rows) for gap in blank))
    return text.getvalue().encode()


def read_table(path: Path, facts: TableFacts) -> pd.DataFrame:
    """A table that `csv_bytes` wrote. A label called `1` or `NA` comes back as that text."""
    content = path.read_bytes()
    # By position, since the header in the file may be quoted.
    names = [_unquote(name) for name in pd.read_csv(io.BytesIO(content), nrows=0).columns]
    as_text = {at: str for at, name in enumerate(names) if name in facts.text}
    gaps = {at: [""] for at in range(len(names)) if at not in as_text}
    table = pd.read_csv(io.BytesIO(content), dtype=as_text, keep_default_na=False, na_values=gaps)  # type: ignore[arg-type]
    if not content.endswith(b"\n") or facts.rows not in (None, len(table)):
        raise ValueError(f"{path.name} is cut short, or has been edited")
    table.columns = pd.Index(names)
    for at in as_text:
        read = _subset if names[at] in facts.subsets else _unquote
        table.isetitem(at, table.iloc[:, at].map(read).array)
    return table


def _written(column: "pd.Series[Any]", digits: int | None) -> list[Any]:
    if column.dtype.kind != "f":
        # pandas has several spellings of a missing cell, and the csv module knows None.
        whole = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu"
        plain: Any = column
        return column.tolist() if whole else [*map(_quote, plain.to_numpy(object, na_value=None))]
    numbers = column.to_numpy(float)
    cells = [*map(repr if digits is None else f"%.{digits}g".__mod__, numbers.tolist())]
    for at in np.flatnonzero(np.isnan(numbers)):
        cells[at] = ""
    return cells


def _quote(cell: Any) -> Any:
    if not isinstance(cell, str):
        return " ".join(map(str, cell)) if isinstance(cell, tuple) else cell
    if "\r" in cell:  # the csv module would leave it outside quotes, where it ends the row
        cell = re.sub(r"\r\n?", "\n", cell)
    return f"'{cell}" if _NEEDS_QUOTE.match(cell) else cell


def _unquote(cell: str) -> str:
    return cell[1:] if _WAS_QUOTED.match(cell) else cell


def _subset(cell: str) -> tuple[int, ...]:
    return tuple(map(int, cell.split()))
