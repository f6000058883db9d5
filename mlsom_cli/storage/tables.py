"""Tables as CSV, in which users' text stays text when a spreadsheet opens it."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

# A leading sign is harmless in a plain number, and ids such as -5 must stay as they are.
_FORMULA = r"(?![+-]\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?\Z)'*\s*[=+\-@\t\r]"
_NEEDS_QUOTE = re.compile(_FORMULA)
_WAS_QUOTED = re.compile(f"'{_FORMULA}")


def csv_bytes(table: pd.DataFrame, *, header: bool = True, digits: int | None = 8) -> bytes:
    """`digits` are significant ones; None keeps them all, as users' own values need."""
    safe = _map_text(table, _quote)
    float_format = None if digits is None else f"%.{digits}g"
    text = safe.to_csv(index=False, header=header, float_format=float_format, lineterminator="\n")
    return text.encode()


def read_table(path: Path, text_columns: list[str]) -> pd.DataFrame:
    """A table that `csv_bytes` wrote. A label called `1` or `NA` comes back as that text."""
    # By position, since the header in the file may be quoted.
    names = [_unquote(name) for name in pd.read_csv(path, nrows=0).columns]
    as_text = {at: str for at, name in enumerate(names) if name in text_columns}
    return _map_text(pd.read_csv(path, converters=as_text), _unquote)  # type: ignore[arg-type]


def text_columns(table: pd.DataFrame) -> list[str]:
    return [str(name) for name, dtype in table.dtypes.items() if dtype.kind not in "biuf"]


def _map_text(table: pd.DataFrame, change: Any) -> pd.DataFrame:
    changed = table.rename(columns=change)
    for at, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            changed.isetitem(at, table.iloc[:, at].map(change).array)
    return changed


def _quote(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and _NEEDS_QUOTE.match(cell) else cell


def _unquote(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and _WAS_QUOTED.match(cell) else cell
