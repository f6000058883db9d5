from dataclasses import asdict, replace
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_rand_score

from mlsom_cli.engines.kflann.search import selection
from mlsom_cli.engines.kflann.search.agreement import adjusted_rand_index, one_to_one_error
from mlsom_cli.engines.kflann.search.contributions import measure_contributions
from mlsom_cli.engines.kflann.search.criteria import count_classes, error_rates
from mlsom_cli.engines.kflann.search.leaderboard import best_of_each_size
from mlsom_cli.engines.kflann.search.planning import make_plan
from tests.engines.kflann.search.helpers import bundled, problem_of
from tests.oracles import kflann as oracle


@given(st.integers(1, 8), st.integers(1, 8), st.integers(2, 60), st.integers(0, 10**6))
def test_measures_equal_their_references(clusters, kinds, rows, seed):
    random = np.random.default_rng(seed)
    labels, classes = random.integers(clusters, size=rows), random.integers(-1, kinds, size=rows)
    classes[0] = 0
    known = labels[classes >= 0], classes[classes >= 0]
    error, _ = error_rates(labels[None], classes, balanced=False)
    _, balanced = error_rates(labels[None], classes, balanced=True)
    assert error[0] == pytest.approx(oracle.misplaced(*known) / len(known[0]))
    assert balanced[0] == pytest.approx(oracle.balanced_error(*known))
    counts = count_classes(labels[None], classes)[0]
    assert adjusted_rand_index(counts) == pytest.approx(adjusted_rand_score(*known))
    right = counts[linear_sum_assignment(counts, maximize=True)].sum()
    assert one_to_one_error(counts) == pytest.approx(1 - right / counts.sum())


def test_unexplained_variance_is_the_mean_share_within_clusters():
    values, classes = bundled("iris")
    within = sum(values[classes == each].var(axis=0) / 3 for each in range(3))
    loss = problem_of(values, None, screen=False).scorer.measure(classes[None])[2]
    assert loss[0] == pytest.approx(np.mean(within / values.var(axis=0)), abs=1e-4)


@pytest.mark.parametrize("kept", [(), (1,)])
def test_shapley_values_are_the_mean_gains_over_all_orders(kept):
    problem = problem_of(*bundled("new-thyroid"), kept=kept)
    plan = make_plan(problem)
    leaderboard = selection.Search(problem, plan).run().leaderboard
    losses = {
        frozenset(np.flatnonzero(m)): v
        for m, v in zip(leaderboard.best.members, leaderboard.best.loss, strict=True)
    }
    losses[frozenset()] = 2 / 3
    free = [feature for feature in range(5) if feature not in kept]
    gains = {feature: [] for feature in free}
    for order in permutations(free):
        for at, feature in enumerate(order):
            before = frozenset([*kept, *order[:at]])
            gains[feature].append(losses[before] - losses[before | {feature}])
    shapley = measure_contributions(problem, plan, leaderboard).shapley
    assert shapley[free] == pytest.approx([np.mean(gains[feature]) for feature in free])


def test_streaming_loses_nothing_that_is_reported(monkeypatch):
    values, classes = bundled("wine")
    noise = np.random.default_rng(0).normal(size=(178, 2))
    problem = problem_of(np.hstack([values[:, :10], noise]), classes)
    plan = make_plan(problem)
    whole = selection.Search(problem, plan).run()
    monkeypatch.setattr(selection, "TASK_SECONDS", 100 * plan.subset_seconds)
    streamed = selection.Search(problem, replace(plan, listed=100)).run()
    assert streamed.leaderboard.count == 4095 and len(streamed.leaderboard.best) < 150

    def reported(found):
        shares = asdict(measure_contributions(problem, plan, found.leaderboard))
        best = found.leaderboard.best
        subsets = (
            best.members[:100],
            best_of_each_size(best).members,
            found.recommended.fit.scores.members,
        )
        return [*shares.values(), *subsets]

    for ours, theirs in zip(reported(streamed), reported(whole), strict=True):
        np.testing.assert_allclose(ours, theirs)
