"""How many clusters rows without classes have."""

from dataclasses import replace

import numpy as np

from mlsom_cli.common.arrays import Bools
from mlsom_cli.common.seeds import generator
from mlsom_cli.engines.kflann.network.table import ScaledTable, make_table
from mlsom_cli.engines.kflann.search.criteria import measure_variance
from mlsom_cli.engines.kflann.search.scoring import Scorer

MOST_CLUSTERS = 12
LOOK_AHEAD = 2  # further clusters that are tried, to see that they add little
TRIALS = 16  # subsets on which each number is tried, beside the whole
TRIAL_ROWS = 5000


def choose_clusters(scorer: Scorer, features: Bools) -> int:
    """The elbow: the cluster whose gain most exceeds that of any later one.

    A gain is the fall in the logarithm of the unexplained variance of these features.
    """
    if not features.any():
        return 1
    if scorer.table.rows > TRIAL_ROWS:
        sample = _sample(scorer.table)
        scorer = replace(scorer, table=sample, variance=measure_variance(sample, features))
    most = max(2, min(MOST_CLUSTERS, scorer.table.rows // 4)) + LOOK_AHEAD
    trials = _trials(features)
    least = np.ones(most + 1)  # the unexplained variance, by the number of clusters
    for wanted in range(2, most + 1):
        scores = replace(scorer, clusters=wanted).score(trials)
        within = scores.clusters <= most
        np.minimum.at(least, scores.clusters[within], scores.loss[within])
    # The small terms keep a perfect fit, or a flat end, from dividing by nothing.
    gains = -np.diff(np.log(np.minimum.accumulate(least[1:]) + 0.001))
    later = np.maximum.accumulate(gains[::-1])[::-1]
    return 2 + int(np.argmax(gains[:-LOOK_AHEAD] / (later[1 : 1 - LOOK_AHEAD] + 0.01)))


def _trials(features: Bools) -> Bools:
    """All the features, and subsets that each lack a few: one K-FLANN run may be unlucky."""
    trials = np.tile(features, (min(TRIALS, int(features.sum())) + 1, 1))
    for at, trial in enumerate(trials[1:]):
        trial[np.flatnonzero(features)[at::TRIALS]] = False
    return trials.compress(trials.any(axis=1), axis=0)


def _sample(table: ScaledTable) -> ScaledTable:
    """Rows evenly spaced along an arbitrary direction, so that their order does not matter."""
    direction = generator(0, 0, "sample").integers(2**20, size=len(table.points))
    order = np.argsort(direction.astype(np.float64) @ table.points)
    rows = order[np.linspace(0, table.rows - 1, TRIAL_ROWS).astype(np.intp)]
    return make_table(table.points[:, rows].T.astype(np.float64), table.sources, "keep")
