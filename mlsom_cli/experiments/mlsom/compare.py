"""`mlsom compare`: several methods on the same splits of several data sets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Floats
from mlsom_cli.config.mlsom import CompareSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.splits import make_splits
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom import evaluation
from mlsom_cli.experiments.mlsom.evaluation import Evaluation
from mlsom_cli.experiments.mlsom.facts import DataFacts, Friedman, StudyFacts
from mlsom_cli.experiments.mlsom.trials import Trial
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.methods.table import CANNOT_TAKE, METHODS, Method
from mlsom_cli.storage.results import Result

PAPER_REFERENCE = "som-mll"
_TEST_COLUMNS = ["dataset", "method", "against", "role", "f1_difference", "p", "p_corrected"]


def compare(
    settings: CompareSettings,
    datasets: Sequence[Dataset],
    runner: Runner,
    more: Sequence[Method] = (),
) -> Result[StudyFacts]:
    methods = [*(METHODS[name] for name in dict.fromkeys(settings.methods)), *more]
    if not methods:
        raise InputError("There is no method to compare. Name some with --method.")
    trials = []
    for setup, dataset in zip(settings.datasets, distinctly_named(datasets), strict=True):
        splits = make_splits(dataset, setup.split)
        trials += [Trial(dataset, splits, method, setup, ranking=True) for method in methods]
    evaluations, summary = evaluation.evaluate_with_latest("Comparing", trials, runner, go_on=True)

    summary["failure"] = [each.failure for each in evaluations]
    by_dataset = [evaluations[at : at + len(methods)] for at in range(0, len(trials), len(methods))]
    ranks, friedman = _ranks(by_dataset)
    data = [evaluation.describe_data(each[0].trial) for each in by_dataset]
    tables = {
        "summary": summary,
        "runs": evaluation.runs_table(evaluations),
        "labels": evaluation.labels_table(evaluations),
        "tests": pd.concat(list(map(_tests, by_dataset, data)), ignore_index=True),
        "ranks": ranks,
    }
    facts = StudyFacts(data, evaluation.describe_times(evaluations), friedman)
    failed = [
        each for each in evaluations if each.failure and not each.failure.startswith(CANNOT_TAKE)
    ]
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


def _tests(evaluations: Sequence[Evaluation], data: DataFacts) -> pd.DataFrame:
    """F1 on one data set: each method against the best, and against the paper's reference."""
    from mlsom_cli.experiments.mlsom.statistics import holm, paired_t_test

    finished = {each.trial.method.name: each for each in evaluations if each.outcomes}
    trial = evaluations[0].trial
    overlap = float(np.mean([len(split.test) / len(split.train) for split in trial.splits]))

    def gaps(measure: str, name: str, reference: str) -> Floats:
        return np.asarray(finished[name].values(measure) - finished[reference].values(measure))

    def test(gaps: Floats, overlap: float) -> float:
        # Runs on one split differ by their seeds alone, which says nothing of other rows.
        return np.nan if data.is_one_split else paired_t_test(gaps[~np.isnan(gaps)], overlap)

    best = max(finished, key=lambda name: finished[name].values("f1").mean(), default="")
    families = []
    for role, reference in (("best", best), ("reference", PAPER_REFERENCE)):
        f1 = {
            name: gaps("f1", name, reference) for name in finished if name != reference in finished
        }
        rows = [
            (data.name, name, reference, role, gap.mean(), test(gap, 0), test(gap, overlap))
            for name, gap in f1.items()
        ]
        family = pd.DataFrame(rows, columns=_TEST_COLUMNS)
        family["p_holm"] = holm(family["p_corrected"].to_numpy(float))
        if any(twins.any() for twins in trial.twins):
            rest = [test(gaps("f1_without_twins", name, reference), overlap) for name in f1]
            family["p_holm_without_twins"] = holm(np.array(rest))
        families.append(family)
    return pd.concat([family for family in families if len(family)] or families[:1])


def _ranks(by_dataset: Sequence[Sequence[Evaluation]]) -> tuple[pd.DataFrame, Friedman | None]:
    """Mean ranks by F1, of the methods that finished everywhere."""
    from mlsom_cli.experiments.mlsom.statistics import rank_methods

    whole = [runs for runs in zip(*by_dataset, strict=True) if all(each.outcomes for each in runs)]
    if len(whole) < 2:
        return pd.DataFrame(columns=["method", "mean_rank", "f1"]), None
    f1 = np.array([[each.values("f1").mean() for each in runs] for runs in whole])
    ranking = rank_methods(f1.T.round(12))
    names = [runs[0].trial.method.name for runs in whole]
    table = pd.DataFrame({"method": names, "mean_rank": ranking.mean_ranks, "f1": f1.mean(axis=1)})
    facts = Friedman(ranking.p, ranking.critical_difference)
    return table.sort_values("mean_rank", kind="stable"), facts if len(by_dataset) > 1 else None
