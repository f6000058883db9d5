"""Which table to read, what its columns are for, and how to split its rows."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mlsom_cli.config.section import Auto, Range, Section, Seed

Scale = Literal["minmax", "standard", "robust", "none"]
Separator = Literal["comma", "semicolon", "tab", "bar", "space"]
DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class DatasetSettings(Section):
    """The `dataset` section. `dataset: emotions` is short for `dataset: {path: emotions}`."""

    path: str  # a file, or a name in the catalogue
    labels: str | tuple[str, ...] | None = None
    target: str | None = None
    no_target: bool = False
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()  # features, although they look like ids
    text: tuple[str, ...] = ()  # columns of free text, whatever they look like
    lists: tuple[str, ...] = ()  # columns whose cells list several items
    group: str | None = None  # by default an id that repeats; `none` for no groups
    test: str | None = None  # a second file, which holds the test rows
    missing: tuple[str, ...] = ()  # further spellings of a missing cell, such as -999
    blank_label_is_zero: bool = False
    # The rest is found from the file, and need be given only where the file is ambiguous.
    header: bool | None = None
    skip_lines: Annotated[int, Range(ge=0, le=10_000)] | None = None
    separator: Separator | None = None
    tag_separator: Separator | None = None
    decimal: DecimalMark | None = None
    day_first: bool | None = None
    sheet: str | None = None
    transpose: bool = False  # the features are in rows


@dataclass(frozen=True)
class DatasetOnly(Section):
    """The settings of a command that reads a file and runs no experiment."""

    dataset: DatasetSettings


@dataclass(frozen=True)
class SplitSettings(Section):
    """The `split` section. With `folds`, each of the runs is a whole cross-validation."""

    test_size: Annotated[float, Range(gt=0, lt=1)] = 0.3
    runs: Auto | Annotated[int, Range(ge=1, le=1000)] = "auto"  # 10, or fewer for a large table
    folds: Annotated[int, Range(ge=2, le=1000)] | None = None
    stratify: bool = False
    by: Literal["random", "time"] = "random"  # time: the latest rows are scored
    seed: Seed = 0
