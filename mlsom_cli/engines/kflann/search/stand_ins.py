"""Which features could take the place of a recommended one."""

import numpy as np

from mlsom_cli.common.arrays import Ints
from mlsom_cli.engines.kflann.network.table import by_feature, sample_rows
from mlsom_cli.engines.kflann.search.problem import Problem
from mlsom_cli.engines.kflann.search.recommendation import standard_error
from mlsom_cli.engines.kflann.search.scoring import Scores
from mlsom_cli.engines.kflann.segments.centroids import standardize

LEAST_CORRELATION = 0.6
MOST_TRIED = 3  # for each feature
SAMPLE_ROWS = 2000


def find_stand_ins(problem: Problem, chosen: Scores) -> dict[int, Ints]:
    """For each feature of this one subset, the most alike first.

    A stand-in is correlated with the feature, and the exchange costs at most a standard error.
    """
    scorer, table, member = problem.scorer, problem.scorer.table, chosen.members[0]
    rows = sample_rows(table, SAMPLE_ROWS)
    columns = standardize(table.points[:, rows].T, np.arange(len(table.points)))
    bar = chosen.cost[0] + standard_error(scorer, max(chosen.loss[0], 1 / table.rows))
    stand_ins = {}
    for feature in np.flatnonzero(member).tolist():
        products = np.abs(columns[:, table.sources == feature].T @ columns).max(axis=0)
        likeness = by_feature(products / len(rows), table.sources).round(9)
        likeness *= problem.limits.free & ~member
        alike = np.argsort(-likeness, kind="stable")[:MOST_TRIED]
        alike = alike[likeness[alike] >= LEAST_CORRELATION]
        exchanged = member | (np.arange(table.features) == alike[:, None])
        exchanged[:, feature] = False
        stand_ins[feature] = alike[scorer.score(exchanged).cost <= bar] if len(alike) else alike
    return stand_ins
