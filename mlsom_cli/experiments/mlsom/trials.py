"""Fit methods on training rows and score them on test rows. Train, compare and sweep share this."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.config.mlsom import Setup
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.matrix import MOST_LEVELS
from mlsom_cli.data.encoders.table import encode, fit_table, form_for
from mlsom_cli.data.encoders.vocabulary import SMALL_TABLE
from mlsom_cli.data.sparse import SparseNumbers
from mlsom_cli.data.splits import Split
from mlsom_cli.engines.multilabel.classifier import Prediction, TrainingRows
from mlsom_cli.engines.multilabel.measures import class_measures, measure, row_f1
from mlsom_cli.experiments.mlsom.models import Encoded, LabelModel, pack_model
from mlsom_cli.experiments.mlsom.ranking import ranking_measures
from mlsom_cli.experiments.runner.tasks import Cost
from mlsom_cli.experiments.runner.workers import with_one_thread
from mlsom_cli.methods.costs import Shape
from mlsom_cli.methods.fitting import Fitted, fit_method
from mlsom_cli.methods.table import Fitting, Method

# A task should be long enough to repay its overhead, and short enough to lose to a kill.
TASK_SECONDS = 0.3
STACK_SECONDS = 0.7
STACK_LEAST = 10  # models, if they fit in the cells below and in a task of STACK_MOST_SECONDS
STACK_MOST_SECONDS = 20
STACK_CELLS = 2**23
KEPT_SCORES = 2**22  # cells of the first run's test scores


@dataclass(frozen=True)
class Trial:
    """One method with one setting, on each split of a data set."""

    dataset: Dataset
    splits: Sequence[Split]
    method: Method
    setup: Setup
    ranking: bool = False  # also measure how the scores rank the labels
    keep_first: bool = False  # keep the first run's model and test scores
    columns: dict[str, Any] = field(default_factory=dict)  # more for its rows in the tables
    twins: Sequence[Bools] = ()  # for each split; `evaluate` finds them

    @property
    def row_measure(self) -> str:
        return "f1" if self.dataset.classes is None else "accuracy"

    @property
    def measure(self) -> str:
        """The column that the user's choice stands for."""
        chosen = self.setup.classifier.measure.replace("-", "_")
        return chosen if self.dataset.classes is None or chosen == "macro_f1" else "accuracy"


@dataclass(frozen=True)
class FirstRun:
    model: LabelModel
    rows: Ints  # (test rows,) their numbers in the file, from 0
    truth: Bools  # (test rows, labels)
    scores: Floats | None


@dataclass(frozen=True)
class Outcome:
    """One trial on one split."""

    measures: dict[str, float]
    label_counts: Ints  # (3, labels): test rows that have it, that are given it, and both
    choices: str  # what the fit settled on
    seconds: float
    first: FirstRun | None = None
    confusion: Ints | None = None  # (true classes, predicted classes)


@dataclass(frozen=True)
class TrialGroup:
    """A task: (trial, split) pairs of one data set and method."""

    pairs: tuple[tuple[int, int], ...]


def labels_of(dataset: Dataset) -> Bools:
    assert dataset.labels is not None, "the data set was loaded for its labels"
    return dataset.labels


def for_data(setup: Setup, dataset: Dataset) -> Setup:
    """A row gets exactly one class."""
    if dataset.classes is None:
        return setup
    return replace(setup, classifier=setup.classifier.for_classes())


def shape_of(dataset: Dataset, rows: int) -> Shape:
    """Of sparse columns, only the cells that a row has count."""
    columns = sum(min(max(len(each.categories), 1), MOST_LEVELS) for each in dataset.features)
    if isinstance(dataset.values, SparseNumbers) and len(dataset.known) * columns > SMALL_TABLE:
        columns = dataset.values.cells.nnz // len(dataset.known) + 1
    terms = sum(bag.counts.nnz // bag.counts.shape[0] for bag in dataset.bags.values())
    return Shape(rows, columns + terms, len(dataset.label_names))


def encode_training(dataset: Dataset, method: Method, setup: Setup, rows: Ints | None) -> Encoded:
    """The encoding is fitted on these rows alone. None means all of them."""
    labels, chosen = labels_of(dataset), slice(None) if rows is None else rows
    form = form_for(method.takes, int(dataset.known[chosen].sum()))
    encoding, terms, own = fit_table(
        dataset.features, dataset, rows, setup.scale, form, labels.shape[1]
    )
    table = terms.join(encoding.apply(dataset.values, rows), own)
    groups = None if dataset.groups is None else dataset.groups[chosen]
    training = TrainingRows.of(table, labels[chosen], dataset.known[chosen], groups)
    return Encoded(encoding, terms, training, own)


def plan(trials: Mapping[int, Trial]) -> tuple[list[TrialGroup], Cost]:
    """Cut the work into tasks, by the data's size alone."""
    alike: dict[Any, dict[Any, list[tuple[int, int]]]] = {}
    for at, trial in trials.items():
        models = alike.setdefault((id(trial.splits), trial.method.name, trial.setup.scale), {})
        for run in range(len(trial.splits)):
            models.setdefault((run, trial.method.trains_on(trial.setup)), []).append((at, run))
    groups, seconds, memory = [], [], 0
    for models in alike.values():
        sharing = list(models.values())
        trial = trials[sharing[0][0][0]]
        # A run's models share its encoding. But a stack is quickest with the runs of one setting.
        if not trial.method.stacks:
            sharing.sort(key=lambda pairs: pairs[0][1])
        shape = shape_of(trial.dataset, len(trial.splits[0].train))
        each = [trial.method.seconds(shape, trials[pairs[0][0]].setup) for pairs in sharing]
        size = _group_size(trial.method, shape, max(each))
        for part in np.array_split(np.arange(len(sharing)), -(-len(sharing) // size)):
            groups.append(TrialGroup(tuple(pair for at in part for pair in sharing[at])))
            seconds.append(sum(each[at] for at in part))
        memory = max(memory, 16 * shape.rows * (shape.features + shape.labels))
    return groups, Cost(seconds, memory)


def _group_size(method: Method, shape: Shape, seconds: float) -> int:
    size = TASK_SECONDS / seconds
    if method.stacks:
        size = min(max(STACK_SECONDS / seconds, STACK_LEAST), STACK_MOST_SECONDS / seconds)
    return max(int(min(size, STACK_CELLS / (shape.rows * shape.features))), 1)


def run_group(trials: Sequence[Trial], group: TrialGroup) -> list[Outcome]:
    if library := trials[group.pairs[0][0]].method.library:
        import_module(library)
        # It brings thread pools that the runner could not limit, and k-NN's ties depend on them.
        return with_one_thread(_run_group, trials, group)
    return _run_group(trials, group)


def _run_group(trials: Sequence[Trial], group: TrialGroup) -> list[Outcome]:
    lead = trials[group.pairs[0][0]]
    dataset, method = lead.dataset, lead.method
    runs = dict.fromkeys(run for _, run in group.pairs)
    encoded = {
        run: encode_training(dataset, method, lead.setup, lead.splits[run].train) for run in runs
    }
    tests = {
        run: encode(encoded[run].encoding, encoded[run].terms, dataset, lead.splits[run].test)
        for run in runs
    }
    fittings = [
        Fitting(encoded[run].training, for_data(trials[at].setup, dataset), run)
        for at, run in group.pairs
    ]

    models, outcomes = fit_method(method, fittings), []
    for (at, run), fitting in zip(group.pairs, fittings, strict=True):
        trial, started = trials[at], time.perf_counter()
        fitted = next(models)
        prediction = fitted.classify(tests[run])
        outcome = _score(trial, run, fitted, prediction, tests[run], time.perf_counter() - started)
        if trial.keep_first and run == 0:
            model = pack_model(method, dataset, encoded[run], fitting, fitted)
            outcome = replace(outcome, first=_first_run(trial, model, prediction))
        outcomes.append(outcome)
    # A stack is trained when its first model is asked for, so its models share the time.
    seconds = sum(outcome.seconds for outcome in outcomes) / len(outcomes)
    return [replace(outcome, seconds=seconds) for outcome in outcomes]


def _score(
    trial: Trial, run: int, fitted: Fitted, prediction: Prediction, features: Any, seconds: float
) -> Outcome:
    truth, given = labels_of(trial.dataset)[trial.splits[run].test], prediction.labels
    measures, confusion = measure(truth, given), None
    if trial.dataset.classes is not None:
        count = truth.shape[1]
        pairs = truth.argmax(axis=1) * count + given.argmax(axis=1)
        confusion = np.bincount(pairs, minlength=count**2).reshape(count, count)
        measures = class_measures(confusion)
    unseen = row_f1(truth, given)[~trial.twins[run]]
    measures[f"{trial.row_measure}_without_twins"] = float(unseen.mean()) if len(unseen) else np.nan
    if trial.ranking and prediction.scores is not None and confusion is None:
        measures |= ranking_measures(truth, prediction.scores)
    further, choices = trial.method.maps.inspect(fitted.classifier, features)
    measures |= further
    choices += [fitted.decision.describe()] if fitted.decision else []
    counts = np.stack([truth, given, truth & given]).sum(axis=1)
    return Outcome(measures, counts, ", ".join(choices), seconds, confusion=confusion)


def _first_run(trial: Trial, model: LabelModel, prediction: Prediction) -> FirstRun:
    kept = slice(None, None, -(-prediction.labels.size // KEPT_SCORES))
    rows = trial.splits[0].test[kept]
    scores = None if prediction.scores is None else prediction.scores[kept]
    return FirstRun(model, rows, labels_of(trial.dataset)[rows], scores)
