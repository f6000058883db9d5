"""`mlsom compare`: several methods on the same splits of several data sets."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.config.mlsom import CompareSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.splits import make_splits
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom import evaluation
from mlsom_cli.experiments.mlsom.evaluation import Evaluation
from mlsom_cli.experiments.mlsom.trials import Trial
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.methods.table import METHODS, Method
from mlsom_cli.storage.results import Result

PAPER_REFERENCE = "som-mll"
_TEST_COLUMNS = ["dataset", "method", "against", "role", "f1_difference", "p", "p_corrected"]


def compare(
    settings: CompareSettings,
    datasets: Sequence[Dataset],
    runner: Runner,
    more: Sequence[Method] = (),
) -> Result:
    methods = [*(METHODS[name] for name in dict.fromkeys(settings.methods)), *more]
    if not methods:
        raise InputError("There is no method to compare. Name some with --method.")
    trials = []
    for setup, dataset in zip(settings.datasets, distinctly_named(datasets), strict=True):
        splits = make_splits(dataset, setup.split)
        trials += [Trial(dataset, splits, method, setup, ranking=True) for method in methods]
    evaluations = evaluation.evaluate("Comparing", trials, runner, go_on=True)

    summary = pd.DataFrame(evaluation.summary_table(evaluations))
    summary["failure"] = [each.failure for each in evaluations]
    by_dataset = [evaluations[at : at + len(methods)] for at in range(0, len(trials), len(methods))]
    ranks, friedman = _ranks(by_dataset)
    tables = {
        "summary": summary,
        "runs": pd.DataFrame(evaluation.runs_table(evaluations)),
        "labels": pd.DataFrame(evaluation.labels_table(evaluations)),
        "tests": pd.concat([_tests(each) for each in by_dataset], ignore_index=True),
        "ranks": ranks,
    }
    facts = {
        "datasets": [evaluation.describe_data(each[0].trial) for each in by_dataset],
        "times": evaluation.describe_times(evaluations),
        "friedman": friedman,
    }
    failed = [each for each in evaluations if each.failure]
    failures = ["{method} on {dataset}: ".format(**each.names) + each.failure for each in failed]
    return Result("compare", tables, facts, failures=tuple(failures))


def distinctly_named(datasets: Sequence[Dataset]) -> list[Dataset]:
    """Two files called data.csv become data and data-2."""
    named: dict[str, Dataset] = {}
    for dataset in datasets:
        spellings = (f"{dataset.name}-{number}" for number in range(2, len(datasets) + 2))
        name = next(name for name in (dataset.name, *spellings) if name not in named)
        named[name] = replace(dataset, name=name)
    return list(named.values())


def _tests(evaluations: Sequence[Evaluation]) -> pd.DataFrame:
    """F1 on one data set: each method against the best, and against the paper's reference."""
    from mlsom_cli.experiments.mlsom.statistics import holm, paired_t_test

    f1 = {each.trial.method.name: each.values("f1") for each in evaluations if each.outcomes}
    trial = evaluations[0].trial
    overlap = float(np.mean([len(split.test) / len(split.train) for split in trial.splits]))
    best = max(f1, key=lambda name: f1[name].mean(), default="")
    families = []
    for role, reference in (("best", best), ("reference", PAPER_REFERENCE)):
        gaps = {name: f1[name] - f1[reference] for name in f1 if name != reference in f1}
        rows = [
            (
                *(trial.dataset.name, name, reference, role, gap.mean()),
                *(paired_t_test(gap), paired_t_test(gap, overlap)),
            )
            for name, gap in gaps.items()
        ]
        family = pd.DataFrame(rows, columns=_TEST_COLUMNS)
        family["p_holm"] = holm(family["p_corrected"].to_numpy(float))
        families.append(family)
    return pd.concat([family for family in families if len(family)] or families[:1])


def _ranks(by_dataset: Sequence[Sequence[Evaluation]]) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Mean ranks by F1, of the methods that finished everywhere."""
    from mlsom_cli.experiments.mlsom.statistics import rank_methods

    whole = [runs for runs in zip(*by_dataset, strict=True) if all(each.outcomes for each in runs)]
    if len(whole) < 2:
        return pd.DataFrame(columns=["method", "mean_rank", "f1"]), {}
    f1 = np.array([[each.values("f1").mean() for each in runs] for runs in whole])
    ranking = rank_methods(f1.T.round(12))
    names = [runs[0].trial.method.name for runs in whole]
    table = pd.DataFrame({"method": names, "mean_rank": ranking.mean_ranks, "f1": f1.mean(axis=1)})
    facts = {"p": ranking.p, "critical_difference": ranking.critical_difference}
    return table.sort_values("mean_rank", kind="stable"), facts if len(by_dataset) > 1 else {}
