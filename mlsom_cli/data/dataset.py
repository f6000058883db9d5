"""A table once it has been read, whatever its format was."""

from dataclasses import dataclass, field
from typing import Any, Literal

from numpy.typing import NDArray

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.bags import Bag


@dataclass(frozen=True)
class Overlay:
    """A column that a map shows, and does not train on."""

    name: str
    kind: Literal["class", "number", "tags"]
    names: tuple[str, ...]  # of the classes or the tags
    values: NDArray[Any]  # (rows,) of classes, −1 if missing; or else (rows, names), NaN if missing
    feature: Feature | None = None  # to spell a number


@dataclass(frozen=True)
class Dataset:
    """Rows in the file's order, with labels (for mlsom), classes (for kflann) or neither."""

    name: str
    checksum: str  # of the content that experiments see, not of the file's name or spelling
    features: tuple[Feature, ...]
    # (rows, features); a category is its index, and a missing cell is NaN. It is an array or, from
    # a sparse file and for mlsom only, SparseNumbers.
    values: Any
    known: Bools  # (rows,) whether the row's class, or each of its labels, is known
    labels: Bools | None = None  # (rows, labels)
    bags: dict[int, Bag] = field(default_factory=dict)  # of each feature that is text or a list
    label_names: tuple[str, ...] = ()
    classes: Ints | None = None  # (rows,) indices into class_names; -1 where unknown
    class_names: tuple[str, ...] = ()
    target_name: str | None = None
    ids: dict[str, NDArray[Any]] = field(default_factory=dict)  # as the file spells them
    overlays: tuple[Overlay, ...] = ()
    groups: Ints | None = None  # (rows,)
    group_name: str = ""
    days: Floats | None = None  # (rows,) of the column that tells which rows are the latest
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
