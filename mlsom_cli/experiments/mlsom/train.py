"""`mlsom train`: one method on one data set, beside the constant baseline."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mlsom_cli.config.classifier import ClassifierSettings
from mlsom_cli.config.mlsom import TrainSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.splits import Split, make_splits
from mlsom_cli.experiments.mlsom import evaluation
from mlsom_cli.experiments.mlsom.facts import StudyFacts
from mlsom_cli.experiments.mlsom.trials import FirstRun, Trial
from mlsom_cli.experiments.mlsom.unused_settings import unused_keys
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.methods.table import CONSTANT, METHODS
from mlsom_cli.storage.archive import write_archive
from mlsom_cli.storage.formats import LABEL_MODEL, TEST_SCORES
from mlsom_cli.storage.results import Archive, Result


def train(
    settings: TrainSettings, dataset: Dataset, runner: Runner, save: Path | None = None
) -> Result[StudyFacts]:
    splits = make_splits(dataset, settings.split)
    method = METHODS[settings.method]
    trials = [Trial(dataset, splits, method, settings, ranking=True, keep_first=True)]
    if method is not CONSTANT:
        trials.append(_baseline(trials[0]))
    # The model to save is one more run, on all the rows, so that it needs no wait of its own.
    whole = Split(np.arange(len(dataset.known)), splits[0].test[:1])
    saved = [Trial(dataset, [whole], method, settings, keep_first=True)] if save else []
    evaluations, summary = evaluation.evaluate_with_latest(
        f"Training {method.name}", trials, runner, aside=saved
    )
    if save:
        write_archive(save, LABEL_MODEL, _first_run(evaluations.pop()).model)

    first = _first_run(evaluations[0])
    scores = {"rows": first.rows, "truth": first.truth, "scores": first.scores}
    archives = {"scores": Archive(TEST_SCORES, scores)}
    if method.stored_as:
        archives["model"] = Archive(LABEL_MODEL, first.model)
    tables = {
        "summary": summary,
        "runs": evaluation.runs_table(evaluations),
        "labels": evaluation.labels_table(evaluations[:1]),
        **evaluation.confusion_tables(evaluations[:1]),
    }
    data = evaluation.describe_data(evaluations[0].trial)
    facts = StudyFacts([data], evaluation.describe_times(evaluations))
    return Result("train", tables, facts, archives)


def remarks(settings: TrainSettings, save: Path | None) -> list[str]:
    """What the user may not expect of these settings."""
    method, found = METHODS[settings.method], []
    if unused := unused_keys(settings):
        found.append(f"With these settings, {method.name} does not read {', '.join(unused)}.")
    if "classifier.threshold" in unused and method.gives_scores:
        found.append("To have the threshold pick the labels, add --set classifier.rule=threshold.")
    if save and method.holds_rows:
        found.append(
            f"A saved {method.name} model holds the training rows. Share it as you would them."
        )
    return found


def _baseline(trial: Trial) -> Trial:
    """The best single label set for the same measure, whatever rule the method has."""
    dataset, measure = trial.dataset, trial.setup.classifier.measure
    # It reads no feature, and encoding them all again would double the time on a large table.
    narrow = replace(dataset, features=dataset.features[:1], values=dataset.values[:, :1], bags={})
    setup = replace(trial.setup, classifier=ClassifierSettings(measure=measure))
    return Trial(narrow, trial.splits, CONSTANT, setup, ranking=True)


def _first_run(found: evaluation.Evaluation) -> FirstRun:
    first = found.outcomes[0].first
    assert first, "the trial keeps its first run"
    return first
