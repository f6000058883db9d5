import numpy as np
import pytest
from sklearn.metrics import f1_score

from mlsom_cli.engines.multilabel.measures import measure, merit

# Rows: partly right; both empty; nothing predicted; nothing true. The last label never occurs.
TRUTH = np.array([[1, 1, 0, 0], [0, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 0]], dtype=bool)
PREDICTED = np.array([[1, 1, 1, 0], [0, 0, 0, 0], [0, 0, 0, 0], [1, 0, 0, 0]], dtype=bool)


def test_measures_equal_values_worked_by_hand():
    assert measure(TRUTH, PREDICTED) == pytest.approx(
        {
            "precision": (2 / 3 + 1 + 0 + 0) / 4,
            "recall": (1 + 1 + 0 + 0) / 4,
            "f1": (4 / 5 + 1 + 0 + 0) / 4,
            "micro_f1": 2 * 2 / (3 + 4),
            "macro_f1": (2 / 3 + 2 / 3 + 0 + 0) / 4,
            "hamming_loss": 3 / 16,
            "subset_accuracy": 1 / 4,
        }
    )


def test_predicting_nothing_where_nothing_is_true_is_perfect():
    nothing = np.zeros((3, 2), dtype=bool)
    measures = measure(nothing, nothing)
    assert measures.pop("hamming_loss") == 0
    assert measures.pop("macro_f1") == 0  # no label was there to be found
    assert set(measures.values()) == {1}


@pytest.mark.parametrize("name", ["f1", "micro-f1", "macro-f1", "hamming-loss"])
def test_merit_prefers_the_truth(name):
    assert merit(TRUTH, TRUTH, name) > merit(TRUTH, PREDICTED, name)


@pytest.mark.parametrize(
    ("name", "average"), [("f1", "samples"), ("micro_f1", "micro"), ("macro_f1", "macro")]
)
def test_f1_is_scikit_learns(name, average):
    expected = f1_score(TRUTH, PREDICTED, average=average, zero_division=int(average != "macro"))
    assert measure(TRUTH, PREDICTED)[name] == pytest.approx(expected)
