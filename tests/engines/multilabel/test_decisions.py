import numpy as np
import pytest

from mlsom_cli.config.classifier import ClassifierSettings
from mlsom_cli.engines.multilabel import expected_f1
from mlsom_cli.engines.multilabel.decisions import Decision, choose_rule, fit_decision
from mlsom_cli.engines.multilabel.expected_f1 import best_label_set, independent_f1
from mlsom_cli.engines.multilabel.measures import merit
from mlsom_cli.errors import InputError
from tests.oracles import labelling

MEASURES = ["f1", "micro-f1", "macro-f1", "hamming-loss"]
RULES = ["threshold", "per-label", "fixed-count", "top-k", "gfm"]


def scored_rows(seed, rows=60, labels=5):
    """Labels drawn by their scores, with ties, empty rows and a label that never occurs."""
    generator = np.random.default_rng(seed)
    scores = (generator.random((rows, labels)) * np.linspace(0, 1, labels)).round(2)
    return generator.random(scores.shape) < scores, scores


def fit(truth, scores, **settings):
    return fit_decision(ClassifierSettings(**settings), "threshold", truth, lambda: scores)


def test_a_score_equal_to_the_threshold_counts_despite_rounding():
    decision = fit(np.ones((1, 2), dtype=bool), None, threshold=0.8)
    assert decision.apply(np.array([[0.7 + 0.1, 0.79999]])).tolist() == [[True, False]]


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", MEASURES)
def test_no_threshold_beats_the_tuned_one(name, seed):
    truth, scores = scored_rows(seed)
    best = max(merit(truth, scores >= step / 100, name) for step in range(1, 101))
    tuned = fit(truth, scores, rule="threshold", measure=name)
    assert merit(truth, tuned.apply(scores), name) == pytest.approx(best)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("name", MEASURES)
def test_label_thresholds_improve_on_one_and_the_last_is_at_its_best(name, seed):
    truth, scores = scored_rows(seed)
    predicted = fit(truth, scores, rule="per-label", measure=name).apply(scores)
    reached = merit(truth, predicted, name) + 1e-9
    common = fit(truth, scores, rule="threshold", measure=name)
    assert reached >= merit(truth, common.apply(scores), name)
    for step in range(1, 101):
        predicted[:, -1] = scores[:, -1] >= step / 100
        assert reached >= merit(truth, predicted, name)


@pytest.mark.parametrize("name", MEASURES)
def test_no_count_beats_the_tuned_one(name):
    truth, scores = scored_rows(0)
    merits = [merit(truth, fit(truth, None, count=k).apply(scores), name) for k in range(1, 6)]
    assert fit(truth, scores, rule="fixed-count", measure=name).count == np.argmax(merits) + 1


def test_a_fixed_count_gives_ties_to_the_earlier_label():
    scores = np.array([[0.5, 0.9, 0.5, 0.5], [0, 0, 0, 0]])
    predicted = fit(scores > 0, None, count=2).apply(scores)
    assert predicted.tolist() == [[True, True, False, False]] * 2


def test_a_count_above_the_number_of_labels_is_refused():
    with pytest.raises(InputError, match="count is 6, but the number of labels is 5"):
        fit(*scored_rows(0), count=6)


def test_top_k_worked_by_hand():
    # Σp = 1.6, so one to four labels expect 1.6/2.6, 2.6/3.6, 3.0/4.6 and 3.2/5.6.
    predicted = Decision("top-k").apply(np.array([[0.2, 0.8, 0.1, 0.5], [0, 0, 0, 0]]))
    assert predicted.tolist() == [[False, True, False, True], [False] * 4]


def test_gfm_on_scores_finds_the_best_of_all_sets():
    scores = np.random.default_rng(0).random((40, 4)) ** 3
    predictions = Decision("gfm", empty_weight=1).apply(scores)
    assert not predictions.any(axis=1).all()
    for chances, predicted in zip(scores, predictions.tolist(), strict=True):
        values = {s: labelling.f1_under_independence(chances, s) for s in labelling.label_sets(4)}
        assert values[tuple(predicted)] == pytest.approx(max(values.values()))


def test_the_quadrature_holds_with_many_certain_labels():
    sizes = np.arange(1, 1001)
    assert independent_f1(np.ones((1, 1000)))[0] == pytest.approx(2 * sizes / (sizes + 1000), 1e-6)


@pytest.mark.parametrize("seed", range(30))
def test_gfm_on_a_pool_finds_the_best_of_all_sets(seed, monkeypatch):
    monkeypatch.setattr(expected_f1, "SIZES_AT_ONCE", 2)
    generator = np.random.default_rng(seed)
    pool = generator.random((generator.integers(1, 9), 5)) < generator.random() ** 2
    best = max(labelling.mean_f1(pool, labels) for labels in labelling.label_sets(5))
    assert labelling.mean_f1(pool, best_label_set(pool).tolist()) == pytest.approx(best)


@pytest.mark.parametrize("rule", ["top-k", "gfm"])
def test_nothing_is_predicted_only_where_empty_rows_make_that_pay(rule):
    unsure = np.full((100, 10), 0.1)
    one_each = np.eye(10, dtype=bool)[np.arange(100) % 10]
    assert fit(one_each, None, rule=rule).apply(unsure).any(axis=1).all()
    one_each[0] = False
    assert fit(one_each, unsure, rule=rule).apply(unsure).any(axis=1).all()
    one_each[:60] = False
    assert not fit(one_each, unsure, rule=rule).apply(unsure).any()


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_copes_with_one_row_and_one_label(rule):
    truth = np.ones((1, 1), dtype=bool)
    assert fit(truth, np.ones((1, 1)), rule=rule).apply(np.ones((2, 1))).all()


@pytest.mark.parametrize(
    ("settings", "own", "rule"),
    [
        ({}, "top-k", "top-k"),
        ({"threshold": 0.4}, "top-k", "top-k"),
        ({"count": 2}, "top-k", "fixed-count"),
        ({"measure": "micro-f1"}, "top-k", "threshold"),
        ({"measure": "hamming-loss"}, "gfm", "threshold"),
        ({"measure": "macro-f1"}, "threshold", "per-label"),
        ({"measure": "macro-f1", "threshold": 0.4}, "threshold", "threshold"),
        ({"measure": "macro-f1", "rule": "gfm"}, "threshold", "gfm"),
    ],
)
def test_the_rule_that_auto_means(settings, own, rule):
    assert choose_rule(ClassifierSettings(**settings), own) == rule


def test_a_decision_describes_itself():
    assert Decision("threshold", np.array([1 - 0.6])).describe() == "threshold 0.4"
    assert Decision("per-label", np.array([0.5, 0.2])).describe() == "thresholds from 0.2 to 0.5"
    assert Decision("fixed-count", count=2).describe() == "the best 2 of the labels"
    assert Decision("gfm").describe() == "the gfm rule"
