"""Cells that a file holds with their types, as workbooks, JSON and Parquet do, to columns."""

import datetime
import json
import numbers
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Ints
from mlsom_cli.data.readers.cells import Cells, Words
from mlsom_cli.data.spelling import LARGEST, spell_duration, spell_number

_NUMBERS = {float, int, bool, Decimal, type(None)}


def typed_cells(columns: Sequence[Any], text: frozenset[int], lines: Ints, path: Path) -> Cells:
    """Each of `columns` is an array of numbers, or a sequence of any values. None is a blank."""
    cells = Cells(np.full((len(columns), len(lines)), np.nan).T, {}, lines, {0: path})
    for at, column in enumerate(columns):
        is_array = isinstance(column, np.ndarray) and column.dtype.kind in "fiub"
        if at not in text and (is_array or set(map(type, column)) <= _NUMBERS):
            plain = np.asarray(column, float)
            if not (np.abs(plain) > LARGEST).any():
                cells.numbers[:, at] = plain
                continue
        spelled = list(map(spell, column))
        pairs = zip(spelled, column, strict=True)
        typed = {word for word, cell in pairs if word and isinstance(cell, float | Decimal)}
        cells.text[at] = Words.of(spelled, typed)
    return cells


def spell(cell: Any) -> str:
    """In a form that can be read in only one way. A list is spelled as in JSON."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | tuple | set | np.ndarray):
        items = sorted(map(spell, cell)) if isinstance(cell, set) else list(map(spell, cell))
        return json.dumps(items, ensure_ascii=False) if items else ""
    if cell is None or cell is pd.NaT or cell is pd.NA:
        return ""
    if isinstance(cell, numbers.Integral):
        return str(cell)
    if isinstance(cell, numbers.Real | Decimal):
        return spell_number(float(cell))
    if isinstance(cell, datetime.timedelta):
        return spell_duration(cell.total_seconds())
    return str(cell).removesuffix(" 00:00:00")
