"""From the ranked subsets to one: the smallest that is as good as the best, within the noise."""

from dataclasses import dataclass
from math import comb

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.kflann.search.criteria import count_classes, vote
from mlsom_cli.engines.kflann.search.fitting import Fit, fit_subset
from mlsom_cli.engines.kflann.search.leaderboard import Leaderboard, best_of_each_size
from mlsom_cli.engines.kflann.search.problem import Problem
from mlsom_cli.engines.kflann.search.scoring import Scorer, Scores
from mlsom_cli.engines.kflann.search.screening import beats_luck

WIDEST_MARGIN = 0.005  # of loss that a smaller subset may cost; a wider one hurts on new rows
CLEAR_LEAD = 4  # standard errors by which features that failed the screen must win
BRIER_ERRORS, NEGLIGIBLE = 0.5, 1e-4  # the Brier score may rise by standard errors, and by this


@dataclass(frozen=True)
class Recommendation:
    fit: Fit
    margin: float  # a loss this near the best counts as no worse
    beats_luck: bool  # whether noise alone would be unlikely to give as good a subset


def recommend(problem: Problem, leaderboard: Leaderboard) -> Recommendation:
    scorer, ranked = problem.scorer, _contenders(problem, leaderboard.best)
    margin = min(_standard_error(scorer, ranked.loss[0]), WIDEST_MARGIN)
    by_size = best_of_each_size(ranked)
    near = by_size.take(by_size.cost <= ranked.cost[0] + margin)
    if scorer.classes is None:
        # A cut through one column is weak evidence of clusters, so two are preferred.
        lone = len(near) > 1 and near.sizes[0] == 1
        fit = fit_subset(scorer, near.members[int(lone)])
        return Recommendation(fit, margin, bool(problem.relevant.any()))
    best = fit_subset(scorer, ranked.members[0])
    fit = _smallest_as_sure(scorer, scorer.classes, best, near.take(near.sizes < ranked.sizes[0]))
    rivals = _rivals(problem, int(fit.scores.sizes[0]), leaderboard.count)
    return Recommendation(fit, margin, beats_luck(fit.labels, scorer.classes, rivals))


def _contenders(problem: Problem, ranked: Scores) -> Scores:
    """The subsets of screened features, unless another wins clearly.

    Features may matter only together, which the screen cannot see.
    """
    members, candidates = ranked.members, problem.candidates
    trusted = ranked.take(candidates.allow(members) & ~(members @ ~candidates.features))
    if not len(trusted):
        return ranked
    lead = trusted.loss[0] - ranked.loss[0]
    return (
        ranked if lead > CLEAR_LEAD * _standard_error(problem.scorer, trusted.loss[0]) else trusted
    )


def _standard_error(scorer: Scorer, loss: float) -> float:
    """Of a share of the rows. Where every class weighs alike, small classes make it larger."""
    rows: float = scorer.table.rows
    if scorer.classes is not None:
        sizes = np.unique(scorer.classes[scorer.classes >= 0], return_counts=True)[1]
        balanced = scorer.is_balanced
        rows = float(len(sizes) ** 2 / (1 / sizes).sum() if balanced else sizes.sum())
    return float(np.sqrt(loss * (1 - loss) / rows))


def _smallest_as_sure(scorer: Scorer, classes: Ints, best: Fit, smaller: Scores) -> Fit:
    """The first of the smaller subsets whose Brier score is within the noise of the best's.

    A count of errors is too coarse to tell that a useful feature is gone. This is paired by row.
    """
    if len(smaller):
        reference = _brier_scores(scorer, classes, best)
    for member in smaller.members:
        fit = fit_subset(scorer, member)
        excess = _brier_scores(scorer, classes, fit) - reference
        if excess.mean() <= BRIER_ERRORS * excess.std() / np.sqrt(len(excess)) + NEGLIGIBLE:
            return fit
    return best


def _brier_scores(scorer: Scorer, classes: Ints, fit: Fit) -> Floats:
    """For each row with a class, when shared among the nodes by a Gaussian of its distance."""
    points = scorer.table.points[fit.scores.members[0][scorer.table.sources]].astype(np.float64)
    weights = points[:, fit.nodes]
    variance = np.mean(np.square(points - weights[:, fit.labels])) + 1
    counts = count_classes(fit.labels[None], classes)[0]
    balanced = scorer.is_balanced
    speaks_for = np.eye(counts.shape[1])[vote(counts, balanced)].T
    scores = np.empty(len(classes))
    for block in blocks(len(classes), sum(counts.shape)):
        closeness = weights.T @ points[:, block] - np.square(weights).sum(axis=0)[:, None] / 2
        shares = np.exp((closeness - closeness.max(axis=0)) / variance)
        truth = np.arange(counts.shape[1])[:, None] == classes[block]
        scores[block] = np.square(speaks_for @ shares / shares.sum(axis=0) - truth).sum(axis=0)
    known = classes >= 0
    importance = 1 / counts.sum(axis=0)[classes[known]] if balanced else np.ones(1)
    return np.asarray(scores[known] * importance / importance.mean())


def _rivals(problem: Problem, size: int, scored: int) -> int:
    """How many subsets had a chance to be lucky.

    A search that steers itself can be as lucky as one that tries everything. That bound is
    needlessly harsh where the screen has already found several features.
    """
    if problem.scorer.search.screen and problem.relevant.sum() > 1:
        return scored
    return size * comb(problem.scorer.table.features, size)
