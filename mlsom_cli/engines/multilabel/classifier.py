"""What every multi-label method takes and gives."""

from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.folds import make_folds


class SparseTable(Protocol):
    """All that the engines ask of a sparse table (rows, terms) in single precision."""

    @property
    def shape(self) -> tuple[int, int]: ...

    @property
    def T(self) -> "SparseTable": ...

    def __matmul__(self, dense: Floats) -> Floats: ...

    def __getitem__(self, rows: slice | Ints) -> "SparseTable": ...

    def power(self, exponent: int) -> "SparseTable": ...


@dataclass(frozen=True)
class MixedTable:
    dense: Floats  # (rows, columns)
    sparse: SparseTable

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: slice | Ints) -> "MixedTable":
        return MixedTable(self.dense[rows], self.sparse[rows])


def dense_part(table: Floats | MixedTable) -> Floats:
    return table.dense if isinstance(table, MixedTable) else table


@dataclass(frozen=True)
class TrainingRows:
    """Rows to learn from. One whose labels are not all known may shape a map, but never votes."""

    features: Floats  # (rows, features), encoded and scaled
    labels: Bools  # (rows, labels)
    known: Bools  # (rows,)
    groups: Ints | None = None  # (rows,) whatever is held out, a group is held out whole
    terms: SparseTable | None = None  # beside the features, for a method that can take them

    @staticmethod
    def of(
        table: Floats | MixedTable, labels: Bools, known: Bools, groups: Ints | None = None
    ) -> "TrainingRows":
        terms = table.sparse if isinstance(table, MixedTable) else None
        return TrainingRows(dense_part(table), labels, known, groups, terms)

    @property
    def table(self) -> Floats | MixedTable:
        return self.features if self.terms is None else MixedTable(self.features, self.terms)

    def folds(self, count: int, generator: np.random.Generator) -> list[Ints]:
        """Of the known rows."""
        return make_folds(generator.permutation(np.flatnonzero(self.known)), count, self.groups)

    def labelled(self) -> tuple[Floats, Bools]:
        """The features and labels of the known rows."""
        if self.known.all():
            return self.features, self.labels
        return self.features[self.known], self.labels[self.known]


@dataclass(frozen=True)
class Prediction:
    labels: Bools  # (rows, labels)
    scores: Floats | None  # (rows, labels) from 0 to 1, if the method gives scores


class Classifier(Protocol):
    """A fitted method."""

    def classify(self, features: Any) -> Prediction:
        """Of a table in the form of `TrainingRows.table`."""
