"""Which table to read, what its columns are for, and how to split its rows."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mlsom_cli.config.section import Range, Section, Seed

Scale = Literal["minmax", "standard", "none"]


@dataclass(frozen=True)
class DatasetSettings(Section):
    """The `dataset` section. `dataset: emotions` is short for `dataset: {path: emotions}`."""

    path: str  # a file, or a name in the catalogue
    labels: str | tuple[str, ...] | None = None
    target: str | None = None
    no_target: bool = False
    ignore: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    group: str | None = None
    test: str | None = None  # a second file, which holds the test rows


@dataclass(frozen=True)
class SplitSettings(Section):
    """The `split` section. With `folds`, each of the runs is a whole cross-validation."""

    test_size: Annotated[float, Range(gt=0, lt=1)] = 0.3
    runs: Annotated[int, Range(ge=1, le=1000)] = 10
    folds: Annotated[int, Range(ge=2, le=1000)] | None = None
    stratify: bool = False
    seed: Seed = 0
