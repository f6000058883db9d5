"""Run trials, and gather their outcomes into the tables of a result."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.data.catalogue.entries import CATALOGUE
from mlsom_cli.data.copies import find_label_copies
from mlsom_cli.data.duplicates import find_twins
from mlsom_cli.data.splits import USUAL_RUNS, count_runs, split_off_latest
from mlsom_cli.engines.multilabel.expected_f1 import best_label_set
from mlsom_cli.engines.multilabel.measures import row_f1
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom.facts import DataFacts, Timing
from mlsom_cli.experiments.mlsom.trials import Outcome, Trial, labels_of, plan, run_group, shape_of
from mlsom_cli.experiments.runner.recording import Interrupted
from mlsom_cli.experiments.runner.tasks import Failure, Runner
from mlsom_cli.storage.results import Result
from mlsom_cli.storage.tables import with_columns


@dataclass
class Evaluation:
    """A trial with its outcomes, by the split's number. One that failed anywhere has none."""

    trial: Trial
    outcomes: dict[int, Outcome] = field(default_factory=dict)
    failure: str = ""

    def values(self, measure: str) -> np.ndarray[Any, Any]:
        return np.array([outcome.measures[measure] for outcome in self.outcomes.values()])

    @property
    def names(self) -> dict[str, str]:
        return {"dataset": self.trial.dataset.name, "method": self.trial.method.name}


def evaluate(
    label: str,
    trials: Sequence[Trial],
    runner: Runner,
    *,
    aside: Sequence[Trial] = (),
    go_on: bool = False,
) -> list[Evaluation]:
    """With `go_on`, a trial that raises an error is marked as failed, and the others finish.

    The trials `aside` come last, and are left out of what Ctrl-C shows.
    """
    shown, trials = len(trials), [*trials, *aside]
    refusals = [trial.method.refusal(trial.dataset) for trial in trials]
    for trial, refusal in zip(trials, refusals, strict=True):
        if refusal and not go_on:
            raise InputError(f"{trial.method.name} {refusal}. Use som-ensemble, or --ignore them.")
        trial.method.check(trial.setup)
        if not refusal:
            shape = shape_of(trial.dataset, len(trial.splits[0].train))
            trial.method.check_size(trial.setup, shape)
    first_on = {id(trial.splits): trial for trial in reversed(trials)}
    twins = {key: find_twins(trial.dataset, trial.splits) for key, trial in first_on.items()}
    trials = [replace(trial, twins=twins[id(trial.splits)]) for trial in trials]
    evaluations = [Evaluation(t, failure=why) for t, why in zip(trials, refusals, strict=True)]
    groups, cost = plan({at: trial for at, trial in enumerate(trials) if not refusals[at]})
    results = (runner.attempt if go_on else runner.run)(label, run_group, trials, groups, cost)
    try:
        for group, result in zip(groups, results, strict=True):
            for place, (at, run) in enumerate(group.pairs):
                if isinstance(result, Failure):
                    evaluations[at] = Evaluation(trials[at], failure=result.message)
                elif not evaluations[at].failure:
                    evaluations[at].outcomes[run] = result[place]
    except KeyboardInterrupt:
        if begun := [each for each in evaluations[:shown] if each.outcomes]:
            summary = summary_table(begun).assign(runs=[len(each.outcomes) for each in begun])
            raise Interrupted(Result("partial", {"summary": summary}, None)) from None
        raise
    return evaluations


def evaluate_with_latest(
    label: str,
    trials: Sequence[Trial],
    runner: Runner,
    *,
    aside: Sequence[Trial] = (),
    go_on: bool = False,
) -> tuple[list[Evaluation], pd.DataFrame]:
    """Also the summary. If a file runs by date, that has the F1 on its latest rows too."""
    latest = {id(t.splits): t for t in trials}
    splits = {key: split_off_latest(t.dataset, t.setup.split) for key, t in latest.items()}
    dated = [at for at, trial in enumerate(trials) if splits[id(trial.splits)]]
    more = [
        replace(trials[at], splits=splits[id(trials[at].splits)], ranking=False, keep_first=False)
        for at in dated
    ]
    evaluations = evaluate(label, trials, runner, aside=[*aside, *more], go_on=go_on)
    asked = len(trials) + len(aside)
    evaluations, later = evaluations[:asked], evaluations[asked:]
    summary = summary_table(evaluations[: len(trials)])
    if later:
        measure = trials[0].row_measure
        summary[f"{measure}_on_latest_rows"] = summary_table(later)[measure].set_axis(dated)
    return evaluations, summary


def runs_table(evaluations: Sequence[Evaluation]) -> pd.DataFrame:
    measures = _measure_names(evaluations)
    return pd.DataFrame(
        {
            **each.names,
            "run": run + 1,
            **{name: outcome.measures.get(name, np.nan) for name in measures},
            "test_rows": len(each.trial.splits[run].test),
            "twins": int(each.trial.twins[run].sum()),
            "choices": outcome.choices,
            **each.trial.columns,
        }
        for each in evaluations
        for run, outcome in each.outcomes.items()
    )


def summary_table(evaluations: Sequence[Evaluation]) -> pd.DataFrame:
    """The mean of each measure over the runs, and its standard deviation."""
    measures = _measure_names(evaluations)
    rows = []
    for each in evaluations:
        runs = [[one.measures.get(m, np.nan) for m in measures] for one in each.outcomes.values()]
        table = np.array(runs).reshape(-1, len(measures))
        present = [column[~np.isnan(column)] for column in table.T]
        named = list(zip(measures, present, strict=True))
        means = {m: values.mean() if len(values) else np.nan for m, values in named}
        spreads = {f"{m}_sd": _spread(values) for m, values in named}
        rows.append({**each.names, **means, **spreads, **each.trial.columns})
    return pd.DataFrame(rows)


def labels_table(evaluations: Sequence[Evaluation]) -> pd.DataFrame:
    """Each label's measures over the test rows of all runs together. 0 / 0 is left empty.

    `rows` counts the label in the whole data set, and `test_rows` in those test rows.
    """
    rows = []
    for each in evaluations:
        dataset = each.trial.dataset
        counts = np.zeros((3, len(dataset.label_names)))
        true, given, hits = sum((one.label_counts for one in each.outcomes.values()), counts)
        with np.errstate(invalid="ignore"):
            rates = {"precision": hits / given, "recall": hits / true}
            rates["f1"] = np.where(true > 0, 2 * hits / (true + given), np.nan)
        columns = {"rows": labels_of(dataset)[dataset.known].sum(axis=0), **rates}
        columns["test_rows"] = true.astype(int)
        rows += [
            {**each.names, "label": label, **{key: cells[at] for key, cells in columns.items()}}
            for at, label in enumerate(dataset.label_names)
        ]
    return pd.DataFrame(rows)


def confusion_tables(evaluations: Sequence[Evaluation]) -> dict[str, pd.DataFrame]:
    """With classes: a row for each true one, and a column for each predicted one, over all runs."""
    parts = []
    for each in evaluations:
        counts = [one.confusion for one in each.outcomes.values() if one.confusion is not None]
        if counts:
            names = each.trial.dataset.class_names
            first = (each.names if len(evaluations) > 1 else {}) | {"true": names}
            parts.append(with_columns(first, zip(names, np.sum(counts, axis=0).T, strict=True)))
    return {"confusion": pd.concat(parts, ignore_index=True)} if parts else {}


def common_measure(trials: Sequence[Trial]) -> str:
    """What a study of several data sets is judged by."""
    if len({trial.row_measure for trial in trials}) > 1:
        raise InputError(
            "Some of these data sets have labels and others classes, and their scores do not "
            "compare. Run the two kinds apart."
        )
    chosen = {trial.measure for trial in trials}
    return chosen.pop() if len(chosen) == 1 else trials[0].row_measure


def describe_data(trial: Trial, measure: str = "") -> DataFacts:
    """Of a trial that has been evaluated."""
    dataset, split = trial.dataset, trial.setup.split
    tested = [len(each.test) for each in trial.splits]
    return DataFacts(
        name=dataset.name,
        from_catalogue=trial.setup.dataset.path in CATALOGUE,
        rows=len(dataset.known),
        features=len(dataset.features),
        labels=len(dataset.label_names),
        runs=count_runs(dataset, split),
        fewer_runs=split.runs == "auto" and count_runs(dataset, split) < USUAL_RUNS,
        folds=split.folds,
        test_size=split.test_size,
        test_rows=(min(tested), max(tested)),
        stratified=split.stratify,
        grouped=dataset.groups is not None,
        test_file_rows=dataset.test_rows,
        group=dataset.group_name,
        dates=dataset.days_name,
        by_time=split.by == "time",
        copies=find_label_copies(dataset),
        constant_f1_without_twins=_constant_f1_without_twins(trial),
        target=dataset.target_name or "",
        measure=measure or trial.measure,
    )


def describe_times(evaluations: Sequence[Evaluation]) -> list[Timing]:
    return [
        Timing(
            **each.names, seconds=float(np.mean([one.seconds for one in each.outcomes.values()]))
        )
        for each in evaluations
        if each.outcomes
    ]


def _constant_f1_without_twins(trial: Trial) -> float | None:
    """What a method must beat on those rows, though that guess may not be among the trials."""
    if not any(twins.any() for twins in trial.twins):
        return None
    labels, known, scores = labels_of(trial.dataset), trial.dataset.known, []
    for split, twins in zip(trial.splits, trial.twins, strict=True):
        if not twins.all():
            truth, guess = (
                labels[split.test[~twins]],
                best_label_set(labels[split.train[known[split.train]]]),
            )
            scores.append(row_f1(truth, np.broadcast_to(guess, truth.shape)).mean())
    return float(np.mean(scores)) if scores else None


def _spread(values: np.ndarray[Any, Any]) -> float:
    return float(values.std(ddof=1).round(12)) if len(values) > 1 else np.nan


def _measure_names(evaluations: Sequence[Evaluation]) -> list[str]:
    outcomes = (outcome for each in evaluations for outcome in each.outcomes.values())
    names = dict.fromkeys(name for outcome in outcomes for name in outcome.measures)
    return list(names) or [
        *dict.fromkeys(
            m for each in evaluations for m in (each.trial.row_measure, each.trial.measure)
        )
    ]
