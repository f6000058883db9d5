"""From the ranked subsets to one: the smallest that is as good as the best, within the noise."""

from dataclasses import dataclass
from math import comb

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.kflann.search.agreement import adjusted_rand_index
from mlsom_cli.engines.kflann.search.criteria import count_classes, vote
from mlsom_cli.engines.kflann.search.fitting import Fit, fit_subset
from mlsom_cli.engines.kflann.search.leaderboard import Leaderboard, best_of_each_size
from mlsom_cli.engines.kflann.search.panel import panel_order
from mlsom_cli.engines.kflann.search.planning import Plan
from mlsom_cli.engines.kflann.search.problem import Problem
from mlsom_cli.engines.kflann.search.scoring import BATCH_CELLS, Scorer, Scores
from mlsom_cli.engines.kflann.search.screening import beats_luck

WIDEST_MARGIN = 0.005  # of loss that a smaller subset may cost; a wider one hurts on new rows
CLEAR_LEAD = 4  # standard errors by which features that failed the screen must win
BRIER_ERRORS, NEGLIGIBLE = 0.5, 1e-4  # the Brier score may rise by standard errors, and by this
PANEL_ROWS = 1.5  # by which a panel may err more than the best; a single row is luck
WIDE = 10  # of more features than this, at most half are recommended for segments
AS_FAITHFUL, FAR_MORE_FAITHFUL = 0.02, 0.25  # differences in the adjusted Rand index
RETRIED_CELLS, FEWEST_RETRIED, MOST_RETRIED = 2**18, 20, 300  # subsets × rows, and subsets


@dataclass(frozen=True)
class Recommendation:
    fit: Fit
    margin: float  # a loss this near the best counts as no worse
    beats_luck: bool  # whether noise alone would be unlikely to give as good a subset


def recommend(problem: Problem, plan: Plan, leaderboard: Leaderboard) -> Recommendation:
    scorer = problem.scorer
    if plan.mode == "panel":
        margin = PANEL_ROWS / scorer.table.rows
        fit = fit_subset(scorer, _first_panel_as_good(problem, plan, leaderboard.best, margin))
    else:
        ranked = _contenders(problem, leaderboard.best)
        # Of subsets that tie, that whose features are the strongest on their own comes first.
        weakness = ranked.members @ problem.ranking.places
        ranked = ranked.take(np.lexsort((weakness, ranked.sizes, ranked.cost)))
        margin = min(standard_error(scorer, ranked.loss[0]), WIDEST_MARGIN)
        if scorer.classes is None:
            fit = fit_subset(scorer, _smallest_as_faithful(problem, ranked, margin))
        else:
            fit = _smallest_as_sure(scorer, scorer.classes, ranked, margin)
    if scorer.classes is None:
        return Recommendation(fit, margin, bool(problem.relevant.any()))
    rivals = _rivals(problem, int(fit.scores.sizes[0]), leaderboard.count)
    return Recommendation(fit, margin, beats_luck(fit.labels, scorer.classes, rivals))


def _first_panel_as_good(problem: Problem, plan: Plan, ranked: Scores, margin: float) -> Bools:
    """Of the full panels near the best, that of the most wanted features."""
    full = ranked.take(ranked.sizes == ranked.sizes.max())
    near = full.members[full.cost <= full.cost[0] + margin]
    order = panel_order(problem, plan.limits)
    return np.asarray(near[(near[:, order] @ np.arange(len(order))).argmin()])


def _smallest_as_faithful(problem: Problem, ranked: Scores, margin: float) -> Bools:
    """Without classes: of the best subsets, the smallest whose clusters are those that repeat."""
    scorer, segments = problem.scorer, problem.segments
    assert segments is not None
    features = scorer.table.features
    most = features // 2 if features > WIDE and scorer.search.max_features is None else features
    count = np.clip(RETRIED_CELLS // scorer.table.rows, FEWEST_RETRIED, MOST_RETRIED)
    retried = (ranked.sizes <= most) & (np.cumsum(ranked.sizes <= most) <= count)
    retried[np.unique(ranked.sizes, return_index=True)[1]] = True
    # A cost beyond its loss is for missing the wanted clusters.
    misses = np.rint(ranked.cost - ranked.loss)
    tried = ranked.take(retried & (misses <= misses[0]))
    if segments.clusters == scorer.clusters:
        faith = np.array(
            [
                adjusted_rand_index(counts)
                for part in blocks(len(tried), scorer.table.rows, cells=BATCH_CELLS)
                for counts in count_classes(
                    scorer.cluster(tried.members[part], tried.slack[part]).labels, segments.labels
                )
            ]
        )
        faith -= FAR_MORE_FAITHFUL * (tried.sizes > most)
        near = faith >= faith.max() - AS_FAITHFUL
    else:  # a number of clusters was given that the resamples do not try
        faith, near = -tried.cost, tried.cost <= tried.cost[0] + margin
    # A cut through one column is weak evidence of clusters, so two are preferred.
    order = np.lexsort((-faith, tried.sizes, tried.sizes == 1, ~near))
    return np.asarray(tried.members[order[0]])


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
        ranked if lead > CLEAR_LEAD * standard_error(problem.scorer, trusted.loss[0]) else trusted
    )


def standard_error(scorer: Scorer, loss: float) -> float:
    """Of a share of the rows. Where every class weighs alike, small classes make it larger."""
    rows: float = scorer.table.rows
    if scorer.classes is not None:
        sizes = np.unique(scorer.classes[scorer.classes >= 0], return_counts=True)[1]
        balanced = scorer.is_balanced
        rows = float(len(sizes) ** 2 / (1 / sizes).sum() if balanced else sizes.sum())
    return float(np.sqrt(loss * (1 - loss) / rows))


def _smallest_as_sure(scorer: Scorer, classes: Ints, ranked: Scores, margin: float) -> Fit:
    """The smallest subset within the margin whose Brier score is within the noise of the best's.

    A count of errors is too coarse to tell that a useful feature is gone. This is paired by row.
    """
    best, by_size = fit_subset(scorer, ranked.members[0]), best_of_each_size(ranked)
    near = (by_size.cost <= ranked.cost[0] + margin) & (by_size.sizes < ranked.sizes[0])
    if len(smaller := by_size.take(near)):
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
