"""A table once it has been read, whatever its format was."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.data.encoders import Feature


@dataclass(frozen=True)
class Dataset:
    """Rows in the file's order, with labels (for mlsom), classes (for kflann) or neither."""

    name: str
    checksum: str  # of the content that experiments see, not of the file's name or spelling
    features: tuple[Feature, ...]
    values: Floats  # (rows, features); a category is its index, a missing cell is NaN
    known: Bools  # (rows,) whether the row's class, or each of its labels, is known
    labels: Bools | None = None  # (rows, labels)
    label_names: tuple[str, ...] = ()
    classes: Ints | None = None  # (rows,) indices into class_names; -1 where unknown
    class_names: tuple[str, ...] = ()
    target_name: str | None = None
    ids: dict[str, NDArray[Any]] = field(default_factory=dict)  # as the file spells them
    groups: Ints | None = None  # (rows,)
    group_name: str = ""
    days: Floats | None = (
        None  # (rows,) of the column of dates that tells which rows are the latest
    )
    days_name: str = ""
    in_date_order: bool = False  # whether the file runs by that column
    missing: int = 0  # cells of the features, the labels and the target
    test_rows: int = 0  # with a test file: its rows are the last this many
    columns: tuple[str, ...] = ()  # all of the file's, to place those of a file with no header
    files: tuple[str, ...] = ()  # what was read, so that no command overwrites it
    notes: tuple[str, ...] = ()  # what the reading found and did, for the user
    faults: tuple[str, ...] = ()  # why columns could not be read; only `datasets show` goes on
    likely_labels: str | None = None  # a value to suggest for --labels, if none were named
    credit: str = ""


def count_missing(values: Floats) -> Ints:
    """In each column."""
    counts = np.zeros(values.shape[1], dtype=np.intp)
    for block in blocks(*values.shape, cells=SMALL_BLOCK):
        if (missing := np.isnan(values[block])).any():
            counts += missing.sum(axis=0)
    return counts
