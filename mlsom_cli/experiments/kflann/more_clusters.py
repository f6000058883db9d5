"""Whether the classes are told apart clearly better when each may have several clusters."""

from dataclasses import dataclass, replace

import numpy as np

from mlsom_cli.config.dataset import SplitSettings
from mlsom_cli.config.kflann import MAX_CLUSTERS, KflannSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.splits import Split
from mlsom_cli.engines.kflann.network.table import sample_rows
from mlsom_cli.engines.kflann.search.held_out import pool
from mlsom_cli.engines.kflann.search.problem import Limits, Problem
from mlsom_cli.experiments.kflann.facts import MoreClusters
from mlsom_cli.experiments.kflann.frames import subset_of
from mlsom_cli.experiments.kflann.holdout import Fold, folds_by_value, search_in_split
from mlsom_cli.experiments.runner.tasks import Cost, Runner

CLUSTERS_A_CLASS, MOST_CLUSTERS = 6, 24
ROWS_A_CLUSTER = 12  # in each half of the rows
SAMPLE_ROWS = 3000
MOST_FEATURES = 6  # of a subset; many clusters can tile only a few dimensions
CLEAR_ERRORS, LEAST_GAIN = 2.5, 0.03  # standard errors, and loss
ROW_SECONDS = 4e-5  # for each cluster


@dataclass(frozen=True)
class _Trial:
    settings: KflannSettings
    dataset: Dataset
    limits: Limits
    halves: list[Split]


def try_more_clusters(
    settings: KflannSettings, dataset: Dataset, problem: Problem, loss: float, runner: Runner
) -> MoreClusters | None:
    """Search on each half of the rows with both numbers, and score on the other half.

    Only one larger number is tried, so the rows that score it do not choose it. `loss` is that of
    the recommendation. None if more clusters are not clearly better, or cannot be.
    """
    scorer, search = problem.scorer, settings.search
    if scorer.classes is None or settings.kflann.clusters != "auto" or search.holdout == 0:
        return None
    rows = sample_rows(scorer.table, SAMPLE_ROWS, scorer.classes)
    usual = scorer.clusters
    more = min(CLUSTERS_A_CLASS * usual, max(MOST_CLUSTERS, 2 * usual), MAX_CLUSTERS)
    more = min(more, len(rows) // (2 * ROWS_A_CLUSTER))
    is_one_group = dataset.groups is not None and len(np.unique(dataset.groups[rows])) < 2
    if more < 2 * usual or loss < 2 * LEAST_GAIN or is_one_group:
        return None

    sampled = replace(dataset, known=np.isin(np.arange(scorer.table.rows), rows))
    halves = folds_by_value(
        sampled, SplitSettings(runs=1, folds=2, stratify=True, seed=search.seed)
    )
    halves = [Split(np.intersect1d(half.train, rows), half.test) for half in halves]
    trial = _Trial(settings, dataset, problem.limits, halves)
    tasks = [(clusters, half) for clusters in (more, usual) for half in range(2)]
    cost = Cost([ROW_SECONDS * len(rows) * clusters for clusters, _ in tasks])
    folds = list(runner.run("Trying more clusters", _half, trial, tasks, cost))
    before, after = (pool([fold.chosen for fold in pair]) for pair in (folds[2:], folds[:2]))
    weights = 1 / np.bincount(before.classes)[before.classes] ** scorer.is_balanced
    weights /= weights.mean()
    wrong = [weights * (each.predicted != each.classes) for each in (before, after)]
    gains = wrong[0] - wrong[1]
    if gains.mean() < max(LEAST_GAIN, CLEAR_ERRORS * gains.std() / np.sqrt(len(gains))):
        return None
    features = subset_of(folds[0].member & folds[1].member)
    return MoreClusters(more, 100 * wrong[0].mean(), 100 * wrong[1].mean(), features)


def _half(trial: _Trial, task: tuple[int, int]) -> Fold:
    settings, limits = trial.settings, trial.limits
    network = replace(settings.kflann, clusters=task[0])
    search = replace(settings.search, mode="floating", list_all=False)
    if task[0] > len(trial.dataset.class_names):
        limits = replace(limits, largest=min(limits.largest, max(limits.smallest, MOST_FEATURES)))
    settings = replace(settings, kflann=network, search=search)
    return search_in_split(settings, trial.dataset, limits, trial.halves[task[1]])
