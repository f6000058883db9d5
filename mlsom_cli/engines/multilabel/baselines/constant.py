"""The baseline that ignores the features."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.engines.multilabel.classifier import Prediction
from mlsom_cli.engines.multilabel.expected_f1 import best_label_set


@dataclass(frozen=True)
class Constant:
    labels: Bools  # (labels,) the one set with the best F1 on the training rows
    shares: Floats  # (labels,) of the training rows that have each label

    def classify(self, features: Floats) -> Prediction:
        repeats = (len(features), 1)
        return Prediction(np.tile(self.labels, repeats), np.tile(self.shares, repeats))


def fit_constant(labels: Bools) -> Constant:
    return Constant(best_label_set(labels), labels.mean(axis=0))
