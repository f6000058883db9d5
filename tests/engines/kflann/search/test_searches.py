from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest

from mlsom_cli.engines.kflann.search.exhaustive import count_subsets, list_subsets
from mlsom_cli.engines.kflann.search.planning import make_plan
from mlsom_cli.engines.kflann.search.problem import Limits
from mlsom_cli.engines.kflann.search.scoring import Scorer
from mlsom_cli.errors import InputError
from tests.engines.kflann.search.helpers import (
    PAPER,
    bundled,
    numbers,
    problem_of,
    recommended,
    search,
)

HEURISTICS = ["forward", "backward", "floating", "genetic"]


@pytest.mark.parametrize(
    ("name", "total"), [("iris", 355), ("wine", 296363), ("new-thyroid", 1164)]
)
def test_misplaced_rows_under_the_papers_protocol(name, total):
    values, classes = bundled(name)
    best = search(values, classes, **PAPER).leaderboard.best
    assert len(best) == 2 ** values.shape[1] - 1
    assert round(best.error.sum() * len(values)) == total


@pytest.mark.parametrize(
    ("name", "features", "error"),
    [("iris", [4], 4.0), ("wine", [1, 3, 6, 10, 11, 13], 1.69), ("new-thyroid", [2, 4, 5], 7.44)],
)
def test_best_subset_under_the_defaults(name, features, error):
    best = search(*bundled(name)).leaderboard.best
    assert (numbers(best.members[0]), best.clusters[0]) == (features, 3)
    assert 100 * best.error[0] == pytest.approx(error, abs=0.01)


def test_forward_search_with_halfway_takes_the_papers_path():
    halfway = PAPER | {"network": replace(PAPER["network"], tuning="halfway")}
    path = search(*bundled("wine"), mode="forward", **halfway).path.members
    added = [numbers(after & ~before) for before, after in pairwise([path[0] & False, *path])]
    assert added == [[10], [13], [12], [1], [6], [3], [4]]


@pytest.mark.parametrize("settings", [{}, PAPER], ids=["defaults", "paper"])
@pytest.mark.parametrize("name", ["iris", "wine", "new-thyroid"])
def test_floating_search_reaches_the_optimum(name, settings):
    values, classes = bundled(name)
    whole, part = (
        search(values, classes, mode=m, **settings).leaderboard for m in ("exhaustive", "floating")
    )
    if name == "wine":
        assert round((part.best.error[0] - whole.best.error[0]) * len(values)) <= 1
        assert part.count < 0.05 * whole.count
    else:
        assert part.best.cost[0] == whole.best.cost[0]


@pytest.mark.parametrize("mode", HEURISTICS)
def test_heuristics_come_near_the_optimum_and_score_nothing_twice(mode, monkeypatch):
    seen, score = [], Scorer.score
    monkeypatch.setattr(Scorer, "score", lambda self, m: seen.extend(m) or score(self, m))
    leaderboard = search(*bundled("wine"), mode=mode).leaderboard
    assert len(seen) == len(np.unique(seen, axis=0)) == leaderboard.count
    assert leaderboard.best.error[0] < 0.04


@pytest.mark.parametrize("mode", ["exhaustive", *HEURISTICS])
@pytest.mark.parametrize(
    ("kept", "fewest", "most"), [((4,), 3, 5), ((), 9, 9), ((1, 7), 1, 2), ((), 13, 13), ((), 1, 1)]
)
def test_limits_hold(mode, kept, fewest, most):
    found = search(*bundled("wine"), kept=kept, mode=mode, min_features=fewest, max_features=most)
    for scores in (found.leaderboard.best, found.recommended.fit.scores):
        assert scores.members[:, kept].all()
        assert fewest <= scores.sizes.min() and scores.sizes.max() <= most


@pytest.mark.parametrize("mode", HEURISTICS)
@pytest.mark.parametrize("screen", [True, False])
def test_500_features(mode, screen):
    random = np.random.default_rng(0)
    values, classes = random.normal(size=(60, 500)), np.arange(60) % 2
    values[:, 400] += 20 * classes
    found = search(values, classes, mode=mode, screen=screen)
    assert found.leaderboard.count < 20_000
    if screen or mode in ("forward", "floating"):
        assert recommended(found) == [401]


def test_any_stretch_of_the_subsets_can_be_listed():
    kept, free = np.arange(8) == 2, ~np.isin(np.arange(8), [2, 5])
    limits = Limits(kept, free, 2, 5)
    expected = [
        sorted([3, *rest]) for size in range(1, 5) for rest in combinations(numbers(free), size)
    ]
    assert count_subsets(limits) == len(expected)
    for start, stop in [(0, len(expected)), (0, 1), (5, 9), (20, 50)]:
        assert [*map(numbers, list_subsets(limits, start, stop))] == expected[start:stop]


def test_the_default_search_goes_by_size():
    values, classes = np.random.default_rng(0).normal(size=(200, 16)), np.arange(200) % 2
    assert make_plan(problem_of(values[:, :15], classes)).mode == "exhaustive"
    assert make_plan(problem_of(values, classes)).mode == "floating"
    assert make_plan(problem_of(values, classes, max_features=4)).mode == "exhaustive"


@pytest.mark.parametrize("features", [29, 76, 3000])
def test_a_hopeless_exhaustive_search_is_refused_with_its_cost(features):
    values = np.random.default_rng(0).normal(size=(20, features))
    with pytest.raises(
        InputError, match=r"subsets, and would take roughly .* Use --search floating"
    ):
        search(values, np.arange(20) % 2, mode="exhaustive")
