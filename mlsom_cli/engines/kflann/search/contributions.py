"""What each feature adds, from the leaderboard of a search."""

from dataclasses import dataclass
from math import comb

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.engines.kflann.search.leaderboard import Leaderboard
from mlsom_cli.engines.kflann.search.panel import resampled_panels
from mlsom_cli.engines.kflann.search.planning import Plan
from mlsom_cli.engines.kflann.search.problem import Limits, Problem
from mlsom_cli.engines.kflann.search.scoring import Scores

BEST_SHARE, FEWEST_BEST, MOST_BEST = 0.1, 5, 100  # which subsets count as the best ones


@dataclass(frozen=True)
class Contributions:
    """One entry for each feature; NaN where the search cannot tell."""

    among: int  # the number of best subsets
    frequency: Floats  # the share of them that hold the feature
    best_with: Floats  # the loss of the best subset that holds it
    best_without: Floats
    shapley: Floats


def measure_contributions(problem: Problem, plan: Plan, leaderboard: Leaderboard) -> Contributions:
    best, limits = leaderboard.best, problem.limits
    among = min(len(best), int(np.clip(BEST_SHARE * leaderboard.count, FEWEST_BEST, MOST_BEST)))
    shapley = np.full(len(limits.free), np.nan)
    all_subsets = 2 ** int(limits.free.sum()) - (not limits.kept.any())
    if plan.mode == "exhaustive" and leaderboard.count == all_subsets and limits.free.any():
        shapley = _shapley_values(leaderboard, limits, problem.scorer.without_clusters()[2])
    frequency = best.members[:among].mean(axis=0)
    with_it, without = _best_loss(best, best.members), _best_loss(best, ~best.members)
    return Contributions(among, frequency, with_it, without, shapley)


def measure_recurrence(problem: Problem, plan: Plan, size: int) -> Floats:
    """For each feature, the share of resamples in which it is among the leading ones.

    Those are twice as many as `size`, the recommended subset's.
    """
    if plan.mode == "panel":
        return np.asarray(resampled_panels(problem, 2 * size).mean(axis=0))
    return np.asarray((problem.ranking.resampled < 2 * size).mean(axis=0))


def _best_loss(ranked: Scores, marks: Bools) -> Floats:
    """For each column of (subsets, features) `marks`, the loss of the best marked subset."""
    return np.where(marks.any(axis=0), ranked.loss[marks.argmax(axis=0)], np.nan)


def _shapley_values(leaderboard: Leaderboard, limits: Limits, loss_of_nothing: float) -> Floats:
    """Each free feature's mean fall in loss when it joins, over every order of joining.

    A subset's weight depends on its size alone, so totals by size are all that is needed.
    """
    players, start = int(limits.free.sum()), int(limits.kept.sum())
    losses = leaderboard.losses[start:].copy()
    if not start:
        losses[0, -1] = loss_of_nothing
    holding, lacking = losses[:, :-1], losses[:, -1:] - losses[:, :-1]
    weights = np.array([1 / (players * comb(players - 1, size)) for size in range(players)])
    falls = weights[:, None] * (lacking[:-1] - holding[1:])
    return np.where(limits.free, falls.sum(axis=0), np.nan)
