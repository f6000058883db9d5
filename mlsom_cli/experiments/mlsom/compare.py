"""`mlsom compare`: several methods on the same splits of several data sets."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Floats
from mlsom_cli.config.mlsom import CompareSettings, Setup
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.splits import make_splits
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom import evaluation
from mlsom_cli.experiments.mlsom.evaluation import Evaluation
from mlsom_cli.experiments.mlsom.facts import DataFacts, Friedman, StudyFacts, sign_of
from mlsom_cli.experiments.mlsom.trials import Trial, shape_of
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.methods.fitting import rule_for
from mlsom_cli.methods.table import CANNOT_TAKE, CONSTANT, METHODS, PAPER_METHODS, Method
from mlsom_cli.storage.results import Result

PAPER_REFERENCE = "som-mll"
ALWAYS = ("som-ensemble", "logistic")
IF_QUICK = ("extra-trees", "svm-rbf", "mlknn")
SLOW_ON_TEXT = ("svm-rbf",)  # far beyond its estimate, and no better there than `logistic`
QUICK_SECONDS = 2  # for one fit, or else three times the ensemble's


def compare(
    settings: CompareSettings,
    datasets: Sequence[Dataset],
    runner: Runner,
    more: Sequence[Method] = (),
) -> Result[StudyFacts]:
    named = (name for choice in settings.methods for name in _named(choice, settings, datasets))
    # A user's estimator takes the place of a built-in method of its name.
    methods = [
        *({name: METHODS[name] for name in named} | {own.name: own for own in more}).values()
    ]
    if not methods:
        raise InputError("There is no method to compare. Name some with --method.")
    trials = []
    for setup, dataset in zip(settings.datasets, distinctly_named(datasets), strict=True):
        splits = make_splits(dataset, setup.split)
        trials += [
            Trial(dataset, splits, method, _setup_of(method, setup, settings), ranking=True)
            for method in methods
        ]
    measure = evaluation.common_measure(trials)
    evaluations, summary = evaluation.evaluate_with_latest("Comparing", trials, runner, go_on=True)

    summary["failure"] = [each.failure for each in evaluations]
    by_dataset = [evaluations[at : at + len(methods)] for at in range(0, len(trials), len(methods))]
    ranks, friedman = _ranks(by_dataset, measure)
    data = [evaluation.describe_data(each[0].trial, measure) for each in by_dataset]
    tables = {
        "summary": summary,
        "runs": evaluation.runs_table(evaluations),
        "labels": evaluation.labels_table(evaluations),
        "tests": pd.concat(list(map(_tests, by_dataset, data)), ignore_index=True),
        "ranks": ranks,
        **evaluation.confusion_tables(evaluations),
    }
    facts = StudyFacts(data, evaluation.describe_times(evaluations), friedman, _rules(trials))
    failed = [
        each for each in evaluations if each.failure and not each.failure.startswith(CANNOT_TAKE)
    ]
    failures = ["{method} on {dataset}: ".format(**each.names) + each.failure for each in failed]
    return Result("compare", tables, facts, failures=tuple(failures))


def _named(choice: str, settings: CompareSettings, datasets: Sequence[Dataset]) -> Sequence[str]:
    if choice != "auto":
        return {"all": [*METHODS], "paper": [*PAPER_METHODS, CONSTANT.name]}.get(choice, [choice])

    def is_quick(method: Method, setup: Setup, dataset: Dataset) -> bool:
        if method.name in SLOW_ON_TEXT and dataset.bags:
            return False
        shape = shape_of(dataset, len(dataset.known))
        most = max(QUICK_SECONDS, 3 * METHODS[ALWAYS[0]].seconds(shape, setup))
        return method.seconds(shape, setup) <= most and not method.refusal(dataset)

    sets = list(zip(settings.datasets, datasets, strict=True))
    quick = [name for name in IF_QUICK if all(is_quick(METHODS[name], *each) for each in sets)]
    return [*ALWAYS, *quick, CONSTANT.name]


def _setup_of(method: Method, setup: Setup, settings: CompareSettings) -> Setup:
    """Left to their own cut-offs, methods would be compared by those as much as by their scores."""
    given = setup.classifier
    if settings.rules == "own" or not given.leaves_the_rule_open or method is CONSTANT:
        return setup
    pinned = (
        given.threshold != "auto" and method.own_rule == "threshold" and not method.own_threshold
    )
    return setup if pinned else replace(setup, classifier=replace(given, rule="top-k"))


def _rules(trials: Sequence[Trial]) -> str:
    if trials[0].dataset.classes is not None:
        return ""
    users: dict[str | None, dict[str, None]] = {}
    for method, setup in ((t.method, t.setup) for t in trials if t.method is not CONSTANT):
        rule = rule_for(method, setup.classifier) if method.gives_scores else None
        users.setdefault(rule, {})[method.name] = None
    ways = sorted(users, key=lambda rule: -len(users[rule]))
    named = [f"by the {rule} rule" if rule else "in its own way" for rule in ways]
    others = [f"{', '.join(users[rule])} {way}" for rule, way in zip(ways, named, strict=True)][1:]
    but = f", except: {'; '.join(others)}" if others else ""
    return f"From its training rows, each method picks labels {named[0]}{but}." if ways else ""


def distinctly_named(datasets: Sequence[Dataset]) -> list[Dataset]:
    """Two files called data.csv become data and data-2."""
    named: dict[str, Dataset] = {}
    for dataset in datasets:
        spellings = (f"{dataset.name}-{number}" for number in range(2, len(datasets) + 2))
        name = next(name for name in (dataset.name, *spellings) if name not in named)
        named[name] = replace(dataset, name=name)
    return list(named.values())


def _tests(evaluations: Sequence[Evaluation], data: DataFacts) -> pd.DataFrame:
    """On one data set: each method against the best, and against the paper's reference."""
    from mlsom_cli.experiments.mlsom.statistics import holm, paired_t_test

    finished = {each.trial.method.name: each for each in evaluations if each.outcomes}
    trial = evaluations[0].trial
    overlap = float(np.mean([len(split.test) / len(split.train) for split in trial.splits]))

    def gaps(measure: str, name: str, reference: str) -> Floats:
        return np.asarray(finished[name].values(measure) - finished[reference].values(measure))

    def test(gaps: Floats, overlap: float) -> float:
        # Runs on one split differ by their seeds alone, which says nothing of other rows.
        return np.nan if data.is_one_split else paired_t_test(gaps[~np.isnan(gaps)], overlap)

    best = max(
        finished,
        key=lambda name: data.sign * finished[name].values(data.measure).mean(),
        default="",
    )
    columns = [
        "dataset",
        "method",
        "against",
        "role",
        f"{data.measure}_difference",
        "p",
        "p_corrected",
    ]
    families = []
    for role, reference in (("best", best), ("reference", PAPER_REFERENCE)):
        differences = {
            name: gaps(data.measure, name, reference)
            for name in finished
            if name != reference in finished
        }
        rows = [
            (data.name, name, reference, role, gap.mean(), test(gap, 0), test(gap, overlap))
            for name, gap in differences.items()
        ]
        family = pd.DataFrame(rows, columns=columns)
        family["p_holm"] = holm(family["p_corrected"].to_numpy(float))
        if any(twins.any() for twins in trial.twins):
            unseen = f"{data.row_measure}_without_twins"
            rest = [test(gaps(unseen, name, reference), overlap) for name in differences]
            family["p_holm_without_twins"] = holm(np.array(rest))
        families.append(family)
    return pd.concat([family for family in families if len(family)] or families[:1])


def _ranks(
    by_dataset: Sequence[Sequence[Evaluation]], measure: str
) -> tuple[pd.DataFrame, Friedman | None]:
    """Mean ranks of the methods that finished everywhere."""
    from mlsom_cli.experiments.mlsom.statistics import rank_methods

    whole = [runs for runs in zip(*by_dataset, strict=True) if all(each.outcomes for each in runs)]
    if len(whole) < 2:
        return pd.DataFrame(columns=["method", "mean_rank", measure]), None
    means = np.array([[each.values(measure).mean() for each in runs] for runs in whole])
    ranking = rank_methods(sign_of(measure) * means.T.round(12))
    names = [runs[0].trial.method.name for runs in whole]
    table = pd.DataFrame(
        {"method": names, "mean_rank": ranking.mean_ranks, measure: means.mean(axis=1)}
    )
    facts = Friedman(ranking.p, ranking.critical_difference)
    return table.sort_values("mean_rank", kind="stable"), facts if len(by_dataset) > 1 else None
