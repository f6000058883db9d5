"""How well predicted label sets match the true ones.

Empty sets follow Mulan: precision, recall and F1 are 1 where nothing is true and nothing is
predicted, and 0 where only one side is empty. A label that no row has is another matter: it counts
as 0 in the macro F1, as in scikit-learn. Otherwise never predicting rare labels would score well.
"""

from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.config.classifier import Measure

Counts = Ints | np.integer[Any]


def measure(truth: Bools, predicted: Bools) -> dict[str, float]:
    """Every measure, from two (rows, labels) tables. The first three are means over the rows."""
    by_row = _counts(truth, predicted, axis=1)
    label_hits, label_true, label_chosen = _counts(truth, predicted, axis=0)
    hits, true, chosen = by_row
    mistakes = true + chosen - 2 * hits
    return {
        **{name: float(values.mean()) for name, values in _retrieval(*by_row).items()},
        "micro_f1": float(f1_from_counts(hits.sum(), true.sum(), chosen.sum())),
        "macro_f1": float(label_f1(label_hits, label_true, label_chosen).mean()),
        "hamming_loss": float(mistakes.sum() / truth.size),
        "subset_accuracy": float((mistakes == 0).mean()),
    }


def class_measures(confusion: Ints) -> dict[str, float]:
    """From counts (true classes, predicted classes), as scikit-learn has them."""
    hits, true, chosen = confusion.diagonal(), confusion.sum(axis=1), confusion.sum(axis=0)
    return {
        "accuracy": float(hits.sum() / true.sum()),
        "balanced_accuracy": float((hits[true > 0] / true[true > 0]).mean()),
        "macro_f1": float(label_f1(hits, true, chosen)[true + chosen > 0].mean()),
    }


def merit(truth: Bools, predicted: Bools, name: Measure) -> float:
    """The named measure, signed so that more is better."""
    value = measure(truth, predicted)[name.replace("-", "_")]
    return -value if name == "hamming-loss" else value


def row_f1(truth: Bools, predicted: Bools) -> Floats:
    """The F1 of each row, (rows,)."""
    return f1_from_counts(*_counts(truth, predicted, axis=1))


def f1_from_counts(hits: Counts, true: Counts, chosen: Counts) -> Floats:
    """F1 from the sizes of the intersection, the true set and the predicted set."""
    total = true + chosen
    return np.where(total == 0, 1.0, 2 * hits / np.maximum(total, 1))


def label_f1(hits: Counts, true: Counts, chosen: Counts) -> Floats:
    return np.asarray(2 * hits / np.maximum(true + chosen, 1))


def _counts(truth: Bools, predicted: Bools, axis: int) -> tuple[Ints, Ints, Ints]:
    return (truth & predicted).sum(axis), truth.sum(axis), predicted.sum(axis)


def _retrieval(hits: Ints, true: Ints, chosen: Ints) -> dict[str, Floats]:
    both_empty = true + chosen == 0
    return {
        "precision": np.where(both_empty, 1.0, hits / np.maximum(chosen, 1)),
        "recall": np.where(both_empty, 1.0, hits / np.maximum(true, 1)),
        "f1": f1_from_counts(hits, true, chosen),
    }
