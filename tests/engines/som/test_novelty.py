import tracemalloc

import numpy as np
import pytest

from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.novelty import fit_novelty_scale, profile_map


def percentiles(survey, rows):
    return np.array([survey.percentile(survey.distance(row)) for row in rows])


def two_clumps(random, rows, columns):
    return random.normal(size=(rows, columns)) + 20 * random.integers(2, size=(rows, 1))


@pytest.mark.parametrize(("rows", "columns"), [(300, 3), (300, 200), (5000, 10)])
def test_new_rows_of_the_same_kind_rank_like_the_training_rows(rows, columns):
    random = np.random.default_rng(0)
    training = two_clumps(random, rows, columns)
    survey = fit_novelty_scale(training)
    assert survey.deviation == pytest.approx(training.std(axis=0))
    assert percentiles(survey, training).max() < 100
    new = percentiles(survey, two_clumps(random, 1000, columns))
    assert 35 < np.median(new) < 62
    assert (new >= 99).mean() < 0.04


def test_a_row_in_the_gap_between_clumps_is_far():
    survey = fit_novelty_scale(two_clumps(np.random.default_rng(0), 300, 3))
    assert percentiles(survey, [survey.mean]) == [100]


def test_no_landmark_is_a_training_row():
    rows = np.random.default_rng(0).standard_cauchy((200, 2))
    gaps = np.abs(fit_novelty_scale(rows).landmarks[:, None] - rows).max(axis=2)
    assert gaps.min() > 1e-6


@pytest.mark.parametrize("rows", [1, 2, 50])
def test_equal_rows(rows):
    survey = fit_novelty_scale(np.full((rows, 2), 0.1))
    assert percentiles(survey, np.array([[0.1, 0.1], [0.1, 0.2]])).tolist() == [0, 100]


def test_a_long_table_is_not_copied():
    table = np.random.default_rng(0).random((100_000, 50))
    tracemalloc.start()
    fit_novelty_scale(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.nbytes / 5


def test_a_profile_has_the_nearby_rows_mean_or_else_the_overall_one():
    profile = profile_map(Grid(1, 41), np.array([0, 0, 40]), np.array([[1.0], [3.0], [8.0]]))
    assert profile[[0, 1, 20, 40], 0] == pytest.approx([2, 2, 4, 8])
