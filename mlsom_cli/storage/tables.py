"""Tables as CSV, in which users' text stays text when a spreadsheet opens it."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

# A leading sign is harmless in a plain number, and ids such as -5 must stay as they are.
_FORMULA = r"(?![+-]\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?\Z)'*\s*[=+\-@\t]"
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
    gaps = {at: [""] for at in range(len(names)) if at not in as_text}
    table = pd.read_csv(path, dtype=as_text, keep_default_na=False, na_values=gaps)  # type: ignore[arg-type]
    return _map_text(table, _unquote)


def text_columns(table: pd.DataFrame) -> list[str]:
    return [str(name) for name, dtype in table.dtypes.items() if dtype.kind not in "biuf"]


def _map_text(table: pd.DataFrame, change: Any) -> pd.DataFrame:
    changed = table.rename(columns=change)
    for at, dtype in enumerate(table.dtypes):
        if dtype.kind not in "biuf":
            changed.isetitem(at, np.array([*map(change, table.iloc[:, at].tolist())], object))
    return changed


def _quote(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    if "\r" in cell:  # the csv module would leave it outside quotes, where it ends the row
        cell = re.sub(r"\r\n?", "\n", cell)
    return f"'{cell}" if _NEEDS_QUOTE.match(cell) else cell


def _unquote(cell: Any) -> Any:
    return cell[1:] if isinstance(cell, str) and _WAS_QUOTED.match(cell) else cell
