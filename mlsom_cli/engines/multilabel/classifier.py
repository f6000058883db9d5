"""What every multi-label method takes and gives."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.folds import make_folds


@dataclass(frozen=True)
class TrainingRows:
    """Rows to learn from. One whose labels are not all known may shape a map, but never votes."""

    features: Floats  # (rows, features), encoded and scaled
    labels: Bools  # (rows, labels)
    known: Bools  # (rows,)
    groups: Ints | None = None  # (rows,) whatever is held out, a group is held out whole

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

    def classify(self, features: Floats) -> Prediction: ...
