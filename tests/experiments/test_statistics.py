import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from mlsom_cli.experiments.mlsom.ranking import ranking_measures
from mlsom_cli.experiments.mlsom.statistics import holm, paired_t_test, rank_methods
from mlsom_cli.report.mlsom.phrases import RANKING_MEASURES


def test_the_plain_test_is_scipys_and_the_corrected_one_is_worked_by_hand():
    gaps = np.array([0.01, 0.03, 0.02, 0.06])
    assert paired_t_test(gaps) == pytest.approx(stats.ttest_1samp(gaps, 0).pvalue)
    t = 0.03 / np.sqrt((1 / 4 + 3 / 7) * 0.0014 / 3)
    assert paired_t_test(gaps, 3 / 7) == pytest.approx(2 * stats.t.sf(t, 3))


def test_runs_that_do_not_vary_prove_nothing():
    assert np.isnan(paired_t_test(np.full(10, 0.1)))
    assert np.isnan(paired_t_test(np.array([0.1])))
    assert paired_t_test(np.zeros(10)) == 1


def test_holm():
    adjusted = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.9]))
    np.testing.assert_allclose(adjusted, [0.09, np.nan, 0.04, 0.09, 0.9])


def test_friedman_with_ties_and_the_critical_difference():
    scores = np.random.default_rng(0).integers(5, size=(14, 4)) / 5
    ranking = rank_methods(scores)
    assert ranking.p == pytest.approx(stats.friedmanchisquare(*scores.T).pvalue)
    assert ranking.critical_difference == pytest.approx(2.569 * np.sqrt(20 / 84), abs=1e-3)
    assert rank_methods(np.array([[0.9, 0.1], [0.8, 0.8]])).mean_ranks.tolist() == [1.25, 1.75]


@settings(max_examples=25)
@given(st.integers(0, 10_000))
def test_ranking_measures_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    truth, scores = random.random((12, 4)) < 0.5, random.integers(4, size=(12, 4)) / 3
    truth[0], truth[1] = True, False
    some = truth.any(axis=1)  # rows with nothing to rank are left out
    both = some & ~truth.all(axis=1)
    found = ranking_measures(truth, scores)
    assert {name: found[name] for name in RANKING_MEASURES} == pytest.approx(
        {
            "ranking_loss": metrics.label_ranking_loss(truth[both], scores[both]),
            "average_precision": metrics.label_ranking_average_precision_score(
                truth[some], scores[some]
            ),
            "auc": metrics.roc_auc_score(truth, scores),
            "micro_auc": metrics.roc_auc_score(truth, scores, average="micro"),
            "coverage": metrics.coverage_error(truth[some], scores[some]) - 1,  # Mulan's is from 0
        }
    )
    untied = random.random(truth.shape)
    assert ranking_measures(truth, untied)["ndcg_at_3"] == pytest.approx(
        metrics.ndcg_score(truth[some], untied[some], k=3)
    )


def test_the_top_labels_worked_by_hand():
    truth = np.array([[1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]]) > 0
    found = ranking_measures(truth, np.array([[0.9, 0.8, 0.1, 0.2], [0.7, 0.6, 0.5, 0.1], [1] * 4]))
    expected = {"one_error": 1 / 2, "coverage": (3 + 1) / 2, "precision_at_1": 1 / 2}
    expected |= {"precision_at_3": 1 / 3, "precision_at_5": (2 / 5 + 1 / 5) / 2}
    assert {name: found[name] for name in expected} == pytest.approx(expected)
