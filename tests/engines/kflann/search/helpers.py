from functools import cache

import numpy as np

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.kflann import NetworkSettings, SearchSettings
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.engines.kflann.network.table import make_table
from mlsom_cli.engines.kflann.search.planning import make_plan
from mlsom_cli.engines.kflann.search.problem import make_limits, make_problem
from mlsom_cli.engines.kflann.search.selection import Search

DEFAULTS = NetworkSettings()
PAPER = {
    "network": NetworkSettings(
        clusters=3, vigilance=1.0, tuning="bisect", order="file", outliers="keep"
    ),
    "criterion": "error",
    "exact_clusters": False,
    "screen": False,
}


@cache
def bundled(name):
    dataset = load_dataset(DatasetSettings(name), "target")
    return dataset.values, dataset.classes


def problem_of(values, classes, network=DEFAULTS, kept=(), sources=None, **search):
    sources = np.arange(values.shape[1]) if sources is None else sources
    table, search = make_table(values, sources, network.outliers), SearchSettings(**search)
    limits = make_limits(table.varying, np.isin(np.arange(table.features), kept), search)
    return make_problem(table, classes, limits, network, search)


def search(*arguments, **settings):
    problem = problem_of(*arguments, **settings)
    return Search(problem, make_plan(problem)).run()


def numbers(member):
    return (np.flatnonzero(member) + 1).tolist()


def recommended(selection):
    return numbers(selection.recommended.fit.scores.members[0])
