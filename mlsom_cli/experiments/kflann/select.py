"""`kflann select`: search the subsets of the features, and say how sure the answer is."""

from dataclasses import dataclass
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Ints
from mlsom_cli.config.kflann import KflannSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.duplicates import find_twins
from mlsom_cli.data.splits import Split
from mlsom_cli.engines.kflann.network.lockstep import node_limit
from mlsom_cli.engines.kflann.search.contributions import measure_contributions, measure_recurrence
from mlsom_cli.engines.kflann.search.fitting import fit_subset, refuse_overflow
from mlsom_cli.engines.kflann.search.held_out import pool
from mlsom_cli.engines.kflann.search.leaderboard import best_of_each_size
from mlsom_cli.engines.kflann.search.planning import Plan, make_plan
from mlsom_cli.engines.kflann.search.problem import (
    Problem,
    make_limits,
    make_problem,
    refuse_one_class,
)
from mlsom_cli.engines.kflann.search.reference import nearest_centroid
from mlsom_cli.engines.kflann.search.scoring import LAST
from mlsom_cli.engines.kflann.search.selection import Selection
from mlsom_cli.engines.kflann.search.stand_ins import find_stand_ins
from mlsom_cli.experiments.kflann import frames
from mlsom_cli.experiments.kflann.cluster import describe_clusters, saved
from mlsom_cli.experiments.kflann.directions import describe_directions
from mlsom_cli.experiments.kflann.facts import ClusterFacts, Lowest, MoreClusters, SelectFacts
from mlsom_cli.experiments.kflann.holdout import Fold, hold_out, plan_splits, try_subset
from mlsom_cli.experiments.kflann.more_clusters import try_more_clusters
from mlsom_cli.experiments.kflann.rows import (
    encode,
    find_features,
    remarks_on_rows,
    without_test_file,
)
from mlsom_cli.experiments.kflann.searching import Unfinished, run_search
from mlsom_cli.experiments.runner.recording import Interrupted
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.storage.results import Result


@dataclass(frozen=True)
class _Findings:
    settings: KflannSettings
    whole: Dataset
    dataset: Dataset  # without the rows of a test file
    problem: Problem
    plan: Plan
    selection: Selection
    splits: list[Split]
    folds: list[Fold]  # one for each split; none if interrupted
    more_clusters: MoreClusters | None = None
    stand_ins: dict[int, Ints] | None = None  # with classes, unless interrupted


def select(
    settings: KflannSettings, whole: Dataset, runner: Runner, save: Path | None = None
) -> Result[SelectFacts]:
    dataset = without_test_file(whole)
    kept = find_features(dataset, settings.search.keep)
    with runner.progress("Preparing the features", 0):
        encoding, table = encode(dataset, settings.kflann.outliers)
        limits = make_limits(table.varying, kept, settings.search)
        refuse_one_class(dataset.classes)
        problem = make_problem(table, dataset.classes, limits, settings.kflann, settings.search)
    plan = make_plan(problem)
    splits = plan_splits(settings, whole, plan)
    exhaustive = plan.mode == "exhaustive"
    label = f"Scoring {plan.subsets:,} subsets" if exhaustive else f"{plan.mode.title()} search"
    findings = partial(_Findings, settings, whole, dataset, problem, plan)
    selection = None
    try:
        selection = run_search(problem, plan, runner, label)
        fit = selection.recommended.fit
        refuse_overflow(fit, problem.scorer)
        if whole.test_rows:
            folds = [try_subset(whole, splits[0], encoding, problem.scorer, fit)]
        else:
            folds = hold_out(settings, dataset, problem, plan, splits, runner) if splits else []
        more = try_more_clusters(settings, dataset, problem, fit.scores.loss[0], runner)
        stand_ins = None if dataset.classes is None else find_stand_ins(problem, fit.scores)
    except KeyboardInterrupt as stop:
        selection = selection or (stop.selection if isinstance(stop, Unfinished) else None)
        if selection is None:
            raise
        raise Interrupted(_result(findings(selection, splits, []))) from None
    return saved(_result(findings(selection, splits, folds, more, stand_ins)), save)


def _result(found: _Findings) -> Result[SelectFacts]:
    dataset, scorer, selection = found.dataset, found.problem.scorer, found.selection
    fit, best = selection.recommended.fit, selection.leaderboard.best
    remarks = remarks_on_rows(dataset, scorer.table, found.problem.limits.features)
    result = describe_clusters(
        found.settings, dataset, scorer, fit, remarks, found.problem.segments
    )
    fits = {
        "recommended": fit,
        "best": fit_subset(scorer, best.members[0]),
        "all features": fit_subset(scorer, np.ones(len(dataset.features), bool)),
    }
    contributions, among = _features_frame(found)
    listed = frames.subsets_frame(best.take(slice(found.plan.listed)), dataset, scorer)
    result.tables.update(
        subsets=frames.numbered(listed, "rank"),
        sizes=frames.subsets_frame(best_of_each_size(best), dataset, scorer),
        features=contributions,
        summary=frames.summary_frame(fits, dataset, scorer),
        selected=frames.rows_frame(dataset, fit.scores.members[0], fit.labels),
    )
    if scorer.classes is not None:
        reference = nearest_centroid(scorer.table, scorer.classes)
        summary = frames.with_reference(result.tables["summary"], reference, len(dataset.features))
        result.tables["summary"] = summary
    if selection.path is not None:
        path = frames.subsets_frame(selection.path, dataset, scorer)
        result.tables["path"] = frames.numbered(path, "step")
    if found.folds:
        _add_holdout(result.tables, found)
    facts = _facts(found, result.facts, among)
    return Result("select", result.tables, facts, result.archives, result.verbatim)


def _features_frame(found: _Findings) -> tuple[pd.DataFrame, int]:
    shares = measure_contributions(found.problem, found.plan, found.selection.leaderboard)
    columns: dict[str, Any] = {
        "name": [feature.name for feature in found.dataset.features],
        "recommended": found.selection.recommended.fit.scores.members[0].astype(int),
        "frequency": 100 * shares.frequency,
        "best_with": 100 * shares.best_with,
        "best_without": 100 * shares.best_without,
        "shapley": (100 * shares.shapley).round(8) + 0.0,
        "chosen_in_folds": sum(fold.member.astype(int) for fold in found.folds)
        if len(found.folds) > 1
        else np.nan,
        "passed_screen": found.problem.relevant.astype(int)
        if found.problem.scorer.search.screen
        else np.nan,
    }
    if found.stand_ins is not None:
        columns |= _about_recommended(found, found.stand_ins)
    return frames.numbered(pd.DataFrame(columns), "feature"), shares.among


def _about_recommended(found: _Findings, stand_ins: dict[int, Ints]) -> dict[str, Any]:
    chosen, features = found.selection.recommended.fit.scores, found.dataset.features
    return {
        "recurrence": 100 * measure_recurrence(found.problem, found.plan, int(chosen.sizes[0])),
        "direction": describe_directions(found.dataset, chosen.members[0]),
        "stand_ins": [
            ", ".join(features[other].name for other in stand_ins.get(at, ()))
            for at in range(len(features))
        ],
    }


def _add_holdout(tables: dict[str, pd.DataFrame], found: _Findings) -> None:
    rows = [
        {"features": frames.subset_of(fold.member), "train_error_rate": 100 * fold.train_error}
        | {"error_rate": np.nan, "all_features_error_rate": np.nan}  # these two come first
        | frames.held_out_rates(fold.chosen)
        | frames.held_out_rates(fold.everything, "all_features_")
        | {"wanted_clusters": fold.wanted_clusters}
        | (frames.held_out_rates(fold.reference, "nearest_centroid_") if fold.reference else {})
        for fold in found.folds
    ]
    chosen = pool([fold.chosen for fold in found.folds])
    pooled = {"recommended": chosen, "all features": pool([f.everything for f in found.folds])}
    if references := [fold.reference for fold in found.folds if fold.reference]:
        pooled[frames.REFERENCE] = pool(references)
    tables["holdout"] = frames.numbered(pd.DataFrame(rows), "fold")
    tables["summary"] = frames.with_held_out(tables["summary"], pooled)


def _facts(found: _Findings, clusters: ClusterFacts, frequency_among: int) -> SelectFacts:
    problem, selection, scorer = found.problem, found.selection, found.problem.scorer
    best, is_real = selection.leaderboard.best, selection.recommended.beats_luck
    twinned = wrong = np.zeros(0, bool)
    if found.folds and scorer.classes is not None:
        held_out = pool([fold.chosen for fold in found.folds])
        # Folds share their training rows, so a lucky feature is lucky in all of them.
        has_support = is_real or bool(problem.relevant.any())
        is_real = has_support and held_out.beats_chance(is_real)
        twinned = np.concatenate(find_twins(found.whole, found.splits))
        wrong = (held_out.predicted != held_out.classes)[~twinned]
    pairs = combinations([fold.member for fold in found.folds], 2)
    overlaps = [(one & other).sum() / (one | other).sum() for one, other in pairs]
    at = int(np.where(best.cost < LAST, best.loss, np.inf).argmin())
    return SelectFacts(
        **vars(clusters),
        mode=found.plan.mode,
        mode_chosen=scorer.search.mode == "auto",
        scored=selection.leaderboard.count,
        bounded=problem.limits.smallest > 1 or scorer.search.max_features is not None,
        features_given=bool(found.settings.features),
        searched_features=int(found.plan.limits.features.sum()),
        passed_screen=int(problem.relevant.sum()) if scorer.search.screen else None,
        exact_clusters=scorer.search.exact_clusters,
        lowest=Lowest(
            frames.subset_of(best.members[at]), int(best.clusters[at]), 100 * best.loss[at]
        ),
        overflowed=selection.leaderboard.overflowed,
        node_limit=node_limit(scorer.clusters, scorer.network),
        margin=100 * selection.recommended.margin,
        test_file_rows=found.whole.test_rows,
        found=is_real,
        frequency_among=frequency_among,
        twins=int(twinned.sum()),
        error_without_twins=100 * float(wrong.mean()) if len(wrong) else None,
        overlap=float(np.mean(overlaps)) if overlaps else None,
        more_clusters=found.more_clusters,
    )
