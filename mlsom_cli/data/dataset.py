"""A table once it has been read, whatever its format was."""

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.config.dataset import DecimalMark


@dataclass(frozen=True)
class Feature:
    """A column before encoding. It is numeric unless it has categories."""

    name: str
    categories: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()  # the user's spellings of a missing cell, for new rows too
    is_date: bool = False  # its numbers are days, which `dates.spell_date` writes out
    # How the training file wrote its cells, for new rows that do not show it themselves.
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    unit: str = ""
    largest: float = 0.0  # in size, which tells whether 71% was written 0.71 or 71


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
    missing: int = 0  # cells of the features, the labels and the target
    test_rows: int = 0  # with a test file: its rows are the last this many
    columns: tuple[str, ...] = ()  # all of the file's, to place those of a file with no header
    files: tuple[str, ...] = ()  # what was read, so that no command overwrites it
    notes: tuple[str, ...] = ()  # what the reading found and did, for the user
    likely_labels: str | None = None  # a value to suggest for --labels, if none were named
    credit: str = ""
