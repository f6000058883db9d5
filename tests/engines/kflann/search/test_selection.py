from dataclasses import replace

import numpy as np
import pytest

from benchmarks.clusters import KINDS, hidden_clusters
from mlsom_cli.engines.kflann.search.fitting import fit_subset
from mlsom_cli.engines.kflann.search.held_out import try_on_new_rows
from tests.engines.kflann.search.helpers import (
    DEFAULTS,
    bundled,
    numbers,
    problem_of,
    recommended,
    search,
)


def one_informative(rows, minority, gap=10):
    """The second of four features tells a class of `minority` rows from the rest."""
    values = np.random.default_rng(0).normal(size=(rows, 4))
    classes = (np.arange(rows) < minority).astype(int)
    values[:, 1] += gap * classes
    return values, classes


@pytest.mark.parametrize("screen", [True, False])
@pytest.mark.parametrize(
    ("rows", "minority", "gap", "typo"), [(200, 100, 10, 1e6), (2000, 16, 30, 0), (400, 20, 8, 0)]
)
def test_the_informative_feature_is_found(rows, minority, gap, typo, screen):
    values, classes = one_informative(rows, minority, gap)
    values[7, 1] += typo
    found = search(values, classes, screen=screen)
    assert numbers(found.leaderboard.best.members[0]) == recommended(found) == [2]
    assert found.recommended.fit.scores.balanced_error[0] < 0.01 and found.recommended.beats_luck


@pytest.mark.parametrize("kind", KINDS)
def test_noise_columns_stay_out(kind):
    clean, blind, excess = 0, 0, []
    for seed in range(10):
        values, classes, informative = hidden_clusters(kind, seed, 3000)
        problem = problem_of(values[:1000], classes[:1000])
        fits = (
            search(values[:1000], classes[:1000]).recommended.fit,
            fit_subset(problem.scorer, informative),
        )
        chosen, five = (
            try_on_new_rows(problem.scorer, f, values[1000:], classes[1000:]) for f in fits
        )
        excess.append(chosen.error - five.error)
        clean += not fits[0].scores.members[0, ~informative].any()
        blind += (
            not search(values[:1000], None).recommended.fit.scores.members[0, ~informative].any()
        )
    assert clean >= 9 and blind >= 8 and np.sum(np.array(excess) > 0.01) <= 1


def test_features_that_matter_only_together_are_found():
    random = np.random.default_rng(0)
    corners, values = random.integers(2, size=(400, 2)), random.normal(size=(400, 5))
    values[:, :2] += 8 * corners
    classes = corners[:, 0] ^ corners[:, 1]
    values[:, 4] += 0.6 * classes  # passes the screen, but helps little
    found = search(values, classes, replace(DEFAULTS, clusters=4))
    assert recommended(found) == [1, 2] and found.recommended.beats_luck


@pytest.mark.parametrize("seed", range(5))
def test_noise_alone_does_not_beat_luck(seed):
    random = np.random.default_rng(seed)
    values = np.hstack([random.normal(size=(200, 4)), random.integers(7, size=(200, 2))])
    values = np.hstack([values, random.random((200, 3)) < 0.02, random.lognormal(size=(200, 2))])
    assert not search(values, random.integers(3, size=200)).recommended.beats_luck
    assert not search(values, None, max_features=2).recommended.beats_luck


def test_without_classes_wine_gets_three_clusters_that_follow_them():
    values, classes = bundled("wine")
    fit = search(values, None).recommended.fit
    assert fit.scores.clusters[0] == 3 and fit.scores.sizes[0] >= 3
    assert problem_of(values, classes).scorer.measure(fit.labels[None])[0] < 0.12


@pytest.mark.parametrize(("clusters", "features", "rows"), [(2, 1, 300), (4, 5, 300), (7, 8, 6000)])
def test_the_number_of_clusters_is_chosen(clusters, features, rows):
    random = np.random.default_rng(1)
    centres = 8 * np.array([random.permutation(clusters) for _ in range(features)]).T
    values = centres[np.arange(rows) % clusters] + random.normal(size=(rows, features))
    assert problem_of(values, None).scorer.clusters == clusters


def test_binary_features_work_together():
    random = np.random.default_rng(0)
    classes = np.arange(600) % 2
    values = random.random((600, 10)) < np.where(
        np.arange(10) < 7, 0.2 + 0.6 * classes[:, None], 0.5
    )
    fit = search(values * 1.0, classes).recommended.fit
    assert set(numbers(fit.scores.members[0])) <= set(range(1, 8))
    assert fit.scores.error[0] < 0.08 and fit.vigilance < 1  # any one feature errs on a fifth


def test_searching_the_vigilance_never_hurts_and_agrees_with_a_single_fit():
    values, classes = bundled("wine")
    fixed = problem_of(values, classes).scorer
    searched = problem_of(values, classes, replace(DEFAULTS, vigilance="auto")).scorer
    members = np.random.default_rng(0).random((200, 13)) < 0.6
    before, after = fixed.score(members), searched.score(members)
    assert (after.cost <= before.cost).all()
    improved = np.flatnonzero(after.cost < before.cost)
    assert len(improved) > 20
    fit = fit_subset(searched, members[improved[0]])
    assert fit.vigilance < 1 and fit.scores.cost[0] == after.cost[improved[0]]


def test_the_recommendation_is_the_smallest_within_the_margin():
    found = search(*bundled("wine"))
    best, own = found.leaderboard.best, found.recommended.fit.scores
    assert own.sizes[0] < best.sizes[0]
    assert own.sizes[0] == best.sizes[best.cost <= best.cost[0] + found.recommended.margin].min()


@pytest.mark.parametrize("minority", [8, 16])
def test_without_classes_a_small_far_cluster_is_found(minority):
    values, classes = one_informative(2000, minority, gap=30)
    found = search(values, None)
    assert recommended(found) == [2] and found.recommended.beats_luck
    assert problem_of(values, classes).scorer.measure(found.recommended.fit.labels[None])[1] == 0


def test_heavy_tails_and_rare_flags_are_no_far_cluster():
    random = np.random.default_rng(0)
    tails = [random.standard_cauchy((500, 50)), random.lognormal(0, 2, (500, 50))]
    assert not problem_of(np.hstack([*tails, random.random((500, 5)) < 0.03]), None).relevant.any()


@pytest.mark.parametrize("mode", ["exhaustive", "forward", "backward", "floating", "genetic"])
def test_features_that_make_up_the_least_size_are_searched_for(mode):
    random, classes = np.random.default_rng(0), np.arange(300) % 3
    values = random.normal(size=(300, 8))
    values[:, :2] += 4 * classes[:, None]
    found = search(values, classes, mode=mode, min_features=4)
    assert found.leaderboard.count > 1 and len(recommended(found)) == 4
    assert found.recommended.fit.scores.error[0] < 0.05
