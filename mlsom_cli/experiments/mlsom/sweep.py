"""`mlsom sweep`: how the test scores move with the settings, and which setting to use."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.seeds import generator
from mlsom_cli.config.dataset import SplitSettings
from mlsom_cli.config.loading import replace_keys
from mlsom_cli.config.mlsom import PAPER_SWEEP, SweepPlan, SweepSettings, TrainSettings
from mlsom_cli.config.validation import key_name
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.splits import Split, make_splits
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom import evaluation
from mlsom_cli.experiments.mlsom.compare import distinctly_named
from mlsom_cli.experiments.mlsom.evaluation import Evaluation
from mlsom_cli.experiments.mlsom.facts import SweepFacts, sign_of
from mlsom_cli.experiments.mlsom.trials import Trial
from mlsom_cli.experiments.mlsom.unused_settings import reads
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.methods.table import METHODS
from mlsom_cli.storage.results import Result

MAX_POINTS = 10_000
BASE = "base"  # the point that is the config as it stands


@dataclass(frozen=True)
class Point:
    varied: str  # BASE, a key, or "grid"
    changes: dict[str, Any]
    settings: TrainSettings


def sweep(
    settings: SweepSettings, datasets: Sequence[Dataset], runner: Runner
) -> Result[SweepFacts]:
    values = _values(settings.sweep)
    if not settings.sweep.values and datasets[0].classes is not None:
        values = {key: own for key, own in values.items() if key != "classifier.threshold"}
    outer: list[Trial] = []
    skipped: dict[str, None] = {}
    for base, dataset in zip(settings.datasets, distinctly_named(datasets), strict=True):
        own = _read_values(base, values, settings.sweep, skipped)
        points = _possible(_points(base, own, settings.sweep), skipped)
        outer += _trials(dataset, points, list(values))
    # Points that split the rows differently have no common training rows to choose on.
    choose = settings.sweep.recommend and not any(key.startswith("split.") for key in values)
    measure = evaluation.common_measure(outer)
    both = evaluation.evaluate(
        "Sweeping", outer, runner, aside=_inner_trials(outer) if choose else ()
    )
    tested, inner = both[: len(outer)], both[len(outer) :]
    tables = {"summary": evaluation.summary_table(tested), "runs": evaluation.runs_table(tested)}
    if choose:
        tables["recommended"] = _recommend(tested, inner)
    bases = [each.trial for each in tested if each.trial.columns["varied"] == BASE]
    facts = SweepFacts(
        [evaluation.describe_data(trial, measure) for trial in bases],
        settings.sweep.mode,
        [key for key in values if any(f"{key}=" in trial.columns["setting"] for trial in outer)],
        list(skipped) if settings.sweep.values else [],
    )
    return Result("sweep", tables, facts)


def _values(plan: SweepPlan) -> dict[str, list[Any]]:
    values = dict(_dotted(plan.values)) or PAPER_SWEEP
    sizes = [len(listed) for listed in values.values()]
    count = math.prod(sizes) if plan.mode == "grid" else sum(sizes)
    if count > MAX_POINTS:
        raise InputError(
            f"This sweep has {count:,} points, and the limit is {MAX_POINTS:,}. "
            "List fewer values, or set sweep.mode=one-at-a-time."
        )
    return values


def _dotted(nested: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    for name, listed in nested.items():
        key = prefix + key_name(name)
        if key.startswith("dataset"):
            raise InputError(f"A sweep cannot vary '{key}'. List each variant under 'datasets'.")
        if isinstance(listed, dict):
            yield from _dotted(listed, f"{key}.")
        elif isinstance(listed, list | tuple) and listed and not isinstance(listed[0], dict):
            yield key, list(listed)
        else:
            raise InputError(f"sweep.values: '{key}' needs a list of values, such as [1, 2, 3].")


def _read_values(
    base: TrainSettings, values: dict[str, list[Any]], plan: SweepPlan, skipped: dict[str, None]
) -> dict[str, list[Any]]:
    """Without the keys that no point reads, whose flat curves would pass for a finding."""
    points = [point for point in _points(base, values, plan) if point.changes]
    read = {key for point in points for key in point.changes if reads(point.settings, key)}
    if not read & values.keys():
        raise InputError(
            f"{base.method} reads none of {', '.join(values)}. List other keys in sweep.values."
        )
    skipped |= {f"{base.method} does not read {key}.": None for key in values if key not in read}
    return {key: listed for key, listed in values.items() if key in read}


def _points(base: TrainSettings, values: dict[str, list[Any]], plan: SweepPlan) -> Iterator[Point]:
    yield Point(BASE, {}, base)
    if plan.mode == "grid":
        cells = product(*values.values())
        changes = [("grid", dict(zip(values, cell, strict=True))) for cell in cells]
    else:
        changes = [(key, {key: value}) for key, listed in values.items() for value in listed]
    for varied, change in changes:
        settings = replace_keys(base, change)
        threshold = "classifier.threshold"
        if (
            threshold in change
            and settings.classifier.rule == "auto"
            and not reads(settings, threshold)
        ):
            change = {**change, "classifier.rule": "threshold"}
            settings = replace_keys(base, change)
        yield Point(varied, {key: _get(settings, key) for key in change}, settings)


def _possible(points: Iterator[Point], skipped: dict[str, None]) -> Iterator[Point]:
    """Leave out what cannot be, such as 6 neighbours on a rectangular grid, and note why."""
    for point in points:
        try:
            METHODS[point.settings.method].check(point.settings)
        except InputError as error:
            if point.varied == BASE:
                raise
            skipped[str(error)] = None
        else:
            yield point


def _get(settings: TrainSettings, key: str) -> Any:
    return reduce(getattr, key.split("."), settings)


def _trials(dataset: Dataset, points: Iterator[Point], keys: list[str]) -> Iterator[Trial]:
    splits: dict[SplitSettings, list[Split]] = {}
    for point in points:
        settings = point.settings
        if settings.split not in splits:
            splits[settings.split] = make_splits(dataset, settings.split)
        setting = " ".join(f"{key}={value}" for key, value in point.changes.items())
        columns = {"varied": point.varied, "setting": setting}
        columns |= {key: str(_get(settings, key)) for key in keys}
        method = METHODS[settings.method]
        yield Trial(dataset, splits[settings.split], method, settings, columns=columns)


def _inner_trials(outer: Sequence[Trial]) -> list[Trial]:
    distinct = {id(trial.splits): trial for trial in outer}
    splits = {key: list(_inner_splits(trial)) for key, trial in distinct.items()}
    return [replace(trial, splits=splits[id(trial.splits)]) for trial in outer]


def _inner_splits(trial: Trial) -> Iterator[Split]:
    """Each split's training rows, split again. Its test rows take no part."""
    for run, outer in enumerate(trial.splits):
        known = trial.dataset.known.copy()
        known[outer.test] = False
        seed = int(generator(trial.setup.split.seed, run, "inner split").integers(2**31))
        settings = replace(trial.setup.split, runs=1, folds=None, seed=seed)
        (inner,) = make_splits(replace(trial.dataset, known=known, test_rows=0), settings)
        yield Split(np.intersect1d(inner.train, outer.train), inner.test)


def _recommend(tested: Sequence[Evaluation], inner: Sequence[Evaluation]) -> pd.DataFrame:
    """For each data set, the best point on the inner splits, and what choosing so is worth.

    One run's inner rows are another's test rows, so the worth is measured with each run choosing
    for itself.
    """
    rows = []
    for name in dict.fromkeys(each.trial.dataset.name for each in tested):
        points = [at for at, each in enumerate(tested) if each.trial.dataset.name == name]
        base = tested[points[0]].trial
        measure, sign = base.measure, sign_of(base.measure)
        inside = np.array([inner[at].values(measure) for at in points])
        outside = np.array([tested[at].values(measure) for at in points])
        best = (sign * inside.mean(axis=1)).argmax()
        chosen = outside[(sign * inside).argmax(axis=0), np.arange(len(base.splits))]
        rows.append(
            {
                "dataset": name,
                "setting": tested[points[best]].trial.columns["setting"],
                "measure": measure,
                "inner_score": inside[best].mean(),
                "test_score_when_each_run_chooses": chosen.mean(),
                "test_score_of_base": outside[0].mean(),
            }
        )
    return pd.DataFrame(rows)
