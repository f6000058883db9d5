"""Which columns name the rows, or comment on them, rather than describe them."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Floats
from mlsom_cli.data.inference.spelling import name_key
from mlsom_cli.data.readers.cells import Cells

NEARLY_ALL = 0.9
_ID_NAME = re.compile(
    r"(?i:(?:^|[\W_])(?:id|uuid|guid|identifier)\W*$|^id[\W_])|[a-z]I[Dd]$|^(?:id|Id|ID)[A-Z][a-z]"
)
# These may name a measurement too, so the cells must agree.
_ROW_NAMES = {"index", "row", "rownames", "rownumber", "no", "nr", "key", "#", "unnamed0"}


def named_as_id(name: str) -> bool:
    """`id`, `patient_id` and `PassengerId`, but not `acid`."""
    return ("d" in name or "D" in name) and bool(_ID_NAME.search(name))


def named_as_rows(name: str, header: bool) -> bool:
    """`index`, or the nameless first column that pandas and R write."""
    return name_key(name) in _ROW_NAMES or (header and name == "column1")


def counts_rows(numbers: Floats) -> bool:
    """Consecutive whole numbers, in any order; in a very short table, only 1, 2, 3 or 0, 1, 2."""
    if len(numbers) < 10:
        counted = numbers - np.arange(len(numbers))
        return len(numbers) > 2 and bool((counted == 0).all() or (counted == 1).all())
    ordered = np.sort(numbers)
    return bool(ordered[0] % 1 == 0 and (np.diff(ordered) == 1).all())


def distinct_whole_numbers(numbers: Floats) -> bool:
    return bool((numbers % 1 == 0).all()) and nearly_all(len(np.unique(numbers)), len(numbers))


def nearly_all(distinct: int, cells: int) -> bool:
    return distinct > 2 and distinct >= NEARLY_ALL * cells


def is_free_text(words: set[str], cells: int) -> bool:
    """Phrases, too many and too seldom repeated to be categories."""
    if len(words) <= 20 or len(words) < cells / 5:
        return False
    return sum(word.count(" ") + 1 for word in words) >= 3 * len(words)


def spelled_ids(cells: Cells, column: int) -> NDArray[Any]:
    """(rows,) of strings."""
    words, codes = cells.distinct(column)
    return np.asarray(np.array(list(map(str.strip, words)), dtype=object)[codes])
