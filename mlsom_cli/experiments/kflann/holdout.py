"""The whole search again inside each fold, scored on rows that it never saw."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mlsom_cli.common.arrays import Bools
from mlsom_cli.config.dataset import SplitSettings
from mlsom_cli.config.kflann import KflannSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.matrix import Encoding
from mlsom_cli.data.splits import Split, make_splits
from mlsom_cli.engines.kflann.search.fitting import Fit, fit_subset
from mlsom_cli.engines.kflann.search.held_out import HeldOut, try_on_new_rows
from mlsom_cli.engines.kflann.search.planning import Plan, make_plan
from mlsom_cli.engines.kflann.search.problem import Limits, Problem, make_problem
from mlsom_cli.engines.kflann.search.reference import nearest_centroid
from mlsom_cli.engines.kflann.search.scoring import Scorer
from mlsom_cli.engines.kflann.search.selection import Search, Selection
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.kflann.rows import encode
from mlsom_cli.experiments.kflann.searching import BYTES_A_CELL, is_short, run_search
from mlsom_cli.experiments.runner.tasks import Cost, Runner

AUTO_FOLDS = 5
AUTO_CELLS = 2**21  # rows × features, up to which a short search has a holdout by default
AUTO_CELLS_WITHOUT_CLASSES = 2**14  # there, resamples already tell what repeats
FEWEST_ROWS = 10
SEGMENTS_SECONDS = 0.3  # to choose the number of clusters


@dataclass(frozen=True)
class Fold:
    member: Bools  # the subset that this fold's search recommends
    wanted_clusters: int
    train_error: float
    chosen: HeldOut
    everything: HeldOut  # with all features
    reference: HeldOut | None  # the nearest centroid, if there are classes


@dataclass(frozen=True)
class _Study:
    settings: KflannSettings
    dataset: Dataset
    limits: Limits
    splits: list[Split]


def plan_splits(settings: KflannSettings, dataset: Dataset, plan: Plan) -> list[Split]:
    """Stratified folds that keep groups whole, or the test file. Maybe none."""
    folds = settings.search.holdout
    if dataset.test_rows:
        if folds not in ("auto", 0):
            raise InputError(
                "A test file and --holdout both say which rows to score. Give only one."
            )
        return [split_at_test_file(dataset)]
    if folds == 0:
        return []
    known = int(dataset.known.sum())
    units = known if dataset.groups is None else len(np.unique(dataset.groups[dataset.known]))
    if folds == "auto":
        most = AUTO_CELLS_WITHOUT_CLASSES if dataset.classes is None else AUTO_CELLS
        if not is_short(plan) or dataset.values.size > most or known < FEWEST_ROWS or units < 2:
            return []
        folds = min(AUTO_FOLDS, units)
    if units < folds:
        kind = "rows that can be scored" if dataset.groups is None else "groups"
        raise InputError(
            f"{dataset.name} has too few {kind} ({units}) for --holdout {folds}. Lower it."
        )
    return folds_by_value(
        dataset, SplitSettings(runs=1, folds=folds, stratify=True, seed=settings.search.seed)
    )


def split_at_test_file(dataset: Dataset) -> Split:
    return make_splits(dataset, SplitSettings(runs=1))[0]


def try_subset(
    dataset: Dataset, split: Split, encoding: Encoding, scorer: Scorer, fit: Fit
) -> Fold:
    """Score on the split's test rows what was made from its training rows."""
    values = encoding.apply(dataset.values, split.test)
    classes = None if dataset.classes is None else dataset.classes[split.test]
    everything = fit_subset(scorer, np.ones(scorer.table.features, bool))
    chosen, unselected = (try_on_new_rows(scorer, f, values, classes) for f in (fit, everything))
    reference = None
    if scorer.classes is not None and classes is not None:
        reference = nearest_centroid(scorer.table, scorer.classes, (values, classes))
    error = float(fit.scores.error[0])
    return Fold(fit.scores.members[0], scorer.clusters, error, chosen, unselected, reference)


def hold_out(
    settings: KflannSettings,
    dataset: Dataset,
    problem: Problem,
    plan: Plan,
    splits: list[Split],
    runner: Runner,
) -> list[Fold]:
    same_search = replace(settings, search=replace(settings.search, mode=plan.mode, list_all=False))
    study, folds = _Study(same_search, dataset, problem.limits, splits), range(len(splits))
    if is_short(plan):
        seconds = plan.seconds + SEGMENTS_SECONDS * (dataset.classes is None)
        cost = Cost([seconds] * len(splits), 2 * BYTES_A_CELL * problem.scorer.table.points.size)
        return list(runner.run("Holding out rows", _whole_fold, study, folds, cost))
    searches = (
        partial(run_search, runner=runner, label=f"Fold {at + 1} of {len(splits)}") for at in folds
    )
    return [
        search_in_split(same_search, dataset, problem.limits, split, search)
        for split, search in zip(splits, searches, strict=True)
    ]


def folds_by_value(dataset: Dataset, settings: SplitSettings) -> list[Split]:
    """Folds of the rows in sorted order, so that shuffling the file changes nothing."""
    classes, groups = dataset.classes, dataset.groups
    order = np.lexsort(dataset.values.T if classes is None else (classes, *dataset.values.T))
    if groups is not None:
        _, first, places = np.unique(groups[order], return_index=True, return_inverse=True)
        groups = first[places]
    classes = None if classes is None else classes[order]
    ordered = replace(dataset, known=dataset.known[order], classes=classes, groups=groups)
    splits = make_splits(ordered, settings)
    return [Split(np.sort(order[split.train]), np.sort(order[split.test])) for split in splits]


def _whole_fold(study: _Study, at: int) -> Fold:
    return search_in_split(study.settings, study.dataset, study.limits, study.splits[at])


def search_in_split(
    settings: KflannSettings,
    dataset: Dataset,
    limits: Limits,
    split: Split,
    search: Callable[[Problem, Plan], Selection] = lambda problem, plan: Search(
        problem, plan
    ).run(),
) -> Fold:
    encoding, table = encode(dataset, settings.kflann.outliers, split.train)
    classes = None if dataset.classes is None else dataset.classes[split.train]
    problem = make_problem(table, classes, limits, settings.kflann, settings.search)
    chosen = search(problem, make_plan(problem)).recommended.fit
    return try_subset(dataset, split, encoding, problem.scorer, chosen)
