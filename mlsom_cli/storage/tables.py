"""Tables as CSV, in which users' text stays text when a spreadsheet opens it."""

import csv
import io
import re
from collections import UserDict
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

# A leading sign is harmless in a plain number, and ids such as -5 must stay as they are.
_FORMULA = r"(?![+-]\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?\Z)'*\s*[=+\-@\t]"
_NEEDS_QUOTE = re.compile(_FORMULA)
_WAS_QUOTED = re.compile(f"'{_FORMULA}")


class Columns(Protocol):
    """A table by its columns: a dict of lists or arrays, or a DataFrame."""

    def items(self) -> Iterable[tuple[Any, Any]]: ...


class RowTables(UserDict[str, Any]):
    """Tables that are lists of rows with the same keys, and DataFrames only to those who ask.

    pandas takes nearly as long to import as `mlsom train` takes to run.
    """

    def __getitem__(self, name: str) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.data[name])

    def columns(self, name: str) -> Columns:
        rows = self.data[name]
        return {key: [row[key] for row in rows] for key in rows[0]}


def rows_of(table: Columns) -> list[Row]:
    columns = {name: _cells(column) for name, column in table.items()}
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def csv_bytes(table: Columns, *, header: bool = True, digits: int | None = 8) -> bytes:
    """`digits` are significant ones; None keeps them all, as users' own values need."""
    named = list(table.items())
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    if header:
        writer.writerow(_quote(name) for name, _ in named)
    writer.writerows(zip(*(_written(column, digits) for _, column in named), strict=True))
    return text.getvalue().encode()


def read_table(path: Path, text_columns: list[str]) -> "pd.DataFrame":
    """A table that `csv_bytes` wrote. A label called `1` or `NA` comes back as that text."""
    import pandas as pd

    # By position, since the header in the file may be quoted.
    names = [_unquote(name) for name in pd.read_csv(path, nrows=0).columns]
    as_text = {at: str for at, name in enumerate(names) if name in text_columns}
    gaps = {at: [""] for at in range(len(names)) if at not in as_text}
    table = pd.read_csv(path, dtype=as_text, keep_default_na=False, na_values=gaps)  # type: ignore[arg-type]
    table.columns = pd.Index(names)
    for at in as_text:
        table.isetitem(at, table.iloc[:, at].map(_unquote).array)
    return table


def text_columns(table: Columns) -> list[str]:
    return [str(name) for name, column in table.items() if _kind(column) not in "biuf"]


def _kind(column: Any) -> str:
    if hasattr(column, "dtype"):
        return str(column.dtype.kind)
    return "O" if any(isinstance(cell, str) for cell in column) else np.asarray(column).dtype.kind


def _cells(column: Any) -> list[Any]:
    return list(column.tolist() if hasattr(column, "tolist") else column)


def _written(column: Any, digits: int | None) -> list[Any]:
    kind = _kind(column)
    if kind != "f":
        # pandas has several spellings of a missing cell, and the csv module knows None.
        plain = column.to_numpy(object, na_value=None) if hasattr(column, "isna") else column
        return _cells(plain) if kind in "biu" else [*map(_quote, _cells(plain))]
    numbers = np.asarray(column, dtype=float)
    cells = [*map(repr if digits is None else f"%.{digits}g".__mod__, numbers.tolist())]
    for at in np.flatnonzero(np.isnan(numbers)):
        cells[at] = ""
    return cells


def _quote(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    if "\r" in cell:  # the csv module would leave it outside quotes, where it ends the row
        cell = re.sub(r"\r\n?", "\n", cell)
    return f"'{cell}" if _NEEDS_QUOTE.match(cell) else cell


def _unquote(cell: str) -> str:
    return cell[1:] if _WAS_QUOTED.match(cell) else cell
