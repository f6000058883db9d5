"""Which columns name the rows, or comment on them, rather than describe them."""

from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Floats
from mlsom_cli.data.encoders.column import Column, agreed
from mlsom_cli.data.spelling import name_key, named_as_id

NEARLY_ALL = 0.9
# Measurements that lie so close would repeat: the chance that none does is about exp(−this).
CROWDING = 10
# These may name a measurement too, so the cells must agree.
_ROW_NAMES = {"index", "row", "rownames", "rownumber", "no", "nr", "key", "#", "unnamed0"}


def named_as_rows(name: str, header: bool) -> bool:
    """`index`, or the nameless first column that pandas and R write."""
    return name_key(name) in _ROW_NAMES or (header and name == "column1")


def numbers_are_ids(numbers: Floats, name: str, header: bool) -> bool:
    """From each row's number."""
    return counts_rows(numbers) or (named_as_rows(name, header) and distinct_whole_numbers(numbers))


def is_id(column: Column, header: bool) -> bool:
    """By its name, or as a counter. `state_ID` may be one of many 0/1 columns."""
    numbers = agreed(column.amounts)
    if named_as_id(column.name):
        return not (np.isin(numbers, (0, 1)) | column.no_number).all()
    plain = (~np.isnan(numbers) & (column.units == "") | column.no_number).all()
    return bool(plain) and numbers_are_ids(numbers[column.codes], column.name, header)


def counts_rows(numbers: Floats) -> bool:
    """Whole numbers that never repeat, though they are close together. They may have gaps."""
    if len(numbers) < 10:  # only 1, 2, 3 or 0, 1, 2
        counted = numbers - np.arange(len(numbers))
        return len(numbers) > 2 and bool((counted == 0).all() or (counted == 1).all())
    present = np.sort(numbers[~np.isnan(numbers)])
    steps = np.diff(present)
    if len(present) < NEARLY_ALL * len(numbers) or (present % 1).any() or steps.min() != 1:
        return False
    return bool(np.mean(steps == 1) >= 0.8 or len(present) > 2 * CROWDING * np.median(steps))


def distinct_whole_numbers(numbers: Floats) -> bool:
    return bool((numbers % 1 == 0).all()) and nearly_all(len(np.unique(numbers)), len(numbers))


def nearly_all(distinct: int, cells: int) -> bool:
    return distinct > 2 and distinct >= NEARLY_ALL * cells


def seldom_repeats(column: Column) -> bool:
    words = set(compress(column.words, (~column.unknown).tolist()))
    return nearly_all(len(words), column.rows(~column.unknown))


def names_rows(column: Column, header: bool) -> bool:
    """Whether a column that is no feature belongs beside the rows' predictions."""
    numbers = agreed(column.amounts)[column.codes]
    if is_id(column, header) or distinct_whole_numbers(numbers):
        return True
    mostly_filled = 2 * column.rows(column.unknown) < len(numbers)
    return 2 * np.isnan(numbers).sum() > len(numbers) and mostly_filled and seldom_repeats(column)


def spelled_ids(column: Column) -> NDArray[Any]:
    """(rows,) of strings."""
    return np.asarray(np.array(column.words, dtype=object)[column.codes])
