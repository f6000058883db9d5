"""A search among the strongest features alone, for tables with more features than rows.

There, hundreds of subsets make no error on the rows that choose them, and a free search picks
among them by luck. A panel of features that are each strong repeats, and errs less on new rows.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from mlsom_cli.common.arrays import Bools, Ints
from mlsom_cli.engines.kflann.search.problem import Limits, Problem
from mlsom_cli.engines.kflann.search.stepwise import Costs
from mlsom_cli.engines.kflann.segments.centroids import centroids, standardize

PANEL = 10  # features, or one for each cluster if that is more
SPARES = 3  # further ones, which may take the place of any that K-FLANN does badly with
MOST_WITH_SPARES = 25
SHORTLIST = 60  # features that are strongest on their own, from which a panel is made
SHARED_NOISE = 0.1  # of the covariances within classes that is believed; few rows tell them badly


def suits_a_panel(problem: Problem) -> bool:
    """Where only a few features stand out, the rest of a panel would be noise."""
    scorer = problem.scorer
    return bool(
        scorer.classes is not None
        and scorer.search.screen
        and problem.limits.features.sum() > np.count_nonzero(scorer.classes >= 0)
        and problem.likely.sum() >= PANEL + SPARES
    )


def panel_limits(problem: Problem) -> Limits:
    """The features that may be in the panel; its size is their `largest`."""
    limits = problem.limits
    size = min(max(PANEL, problem.scorer.clusters, limits.smallest), limits.largest)
    count = size - int(limits.kept.sum()) + SPARES * (size <= MOST_WITH_SPARES)
    shortlist = problem.ranking.strongest(limits.free, max(SHORTLIST, count))
    free = np.isin(np.arange(len(limits.free)), _most_parting(problem, shortlist, count))
    return replace(limits, free=free, largest=size)


def panel(costs: Costs, limits: Limits, problem: Problem) -> Iterator[Bools]:
    """Add the free features in their order, and then try every panel of the full size."""
    order = panel_order(problem, limits)
    wanted = limits.largest - int(limits.kept.sum())
    places = np.arange(len(limits.free))
    firsts = range(not limits.kept.any(), wanted + 1)
    growing = np.array([limits.kept | np.isin(places, order[:count]) for count in firsts])
    costs(growing)
    yield from growing
    costs(np.array([limits.kept | np.isin(places, each) for each in combinations(order, wanted)]))


def panel_order(problem: Problem, limits: Limits) -> Ints:
    """The free features of `panel_limits`, the most wanted first."""
    return _most_parting(problem, np.flatnonzero(limits.free), int(limits.free.sum()))


def resampled_panels(problem: Problem, size: int) -> Bools:
    """(resamples, features) the most wanted features, with shortlist and order made anew."""
    ranking = problem.ranking
    panels = np.zeros(ranking.resampled.shape, bool)
    for panel, places, drawn in zip(panels, ranking.resampled, ranking.drawn, strict=True):
        shortlist = np.flatnonzero(places < max(SHORTLIST, size))
        panel[_most_parting(problem, shortlist, size, drawn)] = True
    return panels


def _most_parting(
    problem: Problem, features: Ints, count: int, drawn: Bools | slice = slice(None)
) -> Ints:
    """Each next feature is the one that does most for the pairs of classes that are least apart.

    Two classes are as far apart as the square of their centroids' distance, over the variance of
    their rows along the line between the centroids.
    """
    table, classes, rows = problem.scorer.table, problem.groups, problem.ranking.rows[drawn]
    if not len(features) or not len(rows):
        return features[:count]
    columns = np.flatnonzero(np.isin(table.sources, features))
    points = standardize(table.points[np.ix_(columns, rows)].T, np.arange(len(columns)))
    labels = np.unique(classes[rows], return_inverse=True)[1]
    means, _ = centroids(points, labels)
    noise = points - means[labels]
    variances = noise.var(axis=0)
    variances += 0.1 * np.median(variances) + 1e-9  # one that is near 0 is so by luck
    one, other = np.triu_indices(len(means), 1)
    gaps = means[one] - means[other]  # (pairs, columns)
    distances, spreads = np.zeros((2, len(gaps), 1))
    shared, taken = np.zeros_like(gaps), list[int]()
    for _ in range(min(count, len(features))):
        farther = distances + gaps**2
        wider = spreads + gaps**2 * variances + 2 * SHARED_NOISE * gaps * shared
        closeness = ((1 + farther**2 / np.maximum(wider, 1e-12)) ** -2).sum(axis=0)
        closeness[np.isin(table.sources[columns], taken)] = np.inf
        best = int(closeness.argmin())
        taken.append(table.sources[columns[best]])
        distances, spreads = farther[:, [best]], wider[:, [best]]
        shared += gaps[:, [best]] * (noise[:, best] @ noise / len(rows))
    return np.array(taken, np.intp)
