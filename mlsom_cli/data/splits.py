"""Which rows train and which are scored."""

import heapq
import math
from dataclasses import dataclass

import numpy as np

from mlsom_cli.config.dataset import SplitSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.engines.arrays import Bools, Ints
from mlsom_cli.engines.seeds import generator
from mlsom_cli.errors import InputError

MAX_SPLIT_ROWS = 250_000_000  # rows × runs × folds: 1 GB of row numbers
MAX_SPLITS = 100_000


@dataclass(frozen=True)
class Split:
    """Row numbers, each side in the file's order."""

    train: Ints
    test: Ints


def make_splits(dataset: Dataset, settings: SplitSettings) -> list[Split]:
    """One split for each run, or for each fold of each run. Rows that are not known only train."""
    if dataset.test_rows:
        return [_ready_made(dataset, settings)] * settings.runs
    known = np.flatnonzero(dataset.known)
    units = np.arange(len(known))  # what stays together: a row, or a group
    if dataset.groups is not None:
        units = np.unique(dataset.groups[known], return_inverse=True)[1]
    sizes = np.bincount(units)
    _check_counts(dataset, settings, len(sizes))
    splits = []
    for run in range(settings.runs):
        random = generator(settings.seed, run, "split")
        parts = np.full(len(dataset.known), -1)
        if not settings.stratify:
            parts[known] = _at_random(sizes, settings, random)[units]
        elif dataset.labels is not None:
            labels = np.zeros((len(sizes), dataset.labels.shape[1]), dtype=bool)
            np.logical_or.at(labels, units, dataset.labels[known])
            parts[known] = _by_labels(labels, settings, random)[units]
        else:
            classes = np.zeros(len(sizes), dtype=np.intp)
            if dataset.classes is not None:
                classes[units] = dataset.classes[known]
            parts[known] = _by_class(classes, settings, random)[units]
        splits += [_split(parts == fold, dataset.groups) for fold in range(settings.folds or 1)]
    return splits


def _split(test: Bools, groups: Ints | None) -> Split:
    # A row that cannot be scored must still not train if its group is being tested.
    held_out = test if groups is None else np.isin(groups, groups[test])
    return Split(np.flatnonzero(~held_out).astype(np.int32), np.flatnonzero(test).astype(np.int32))


def _ready_made(dataset: Dataset, settings: SplitSettings) -> Split:
    if settings.folds:
        raise InputError("A test file and split.folds both say which rows to score. Give only one.")
    first = len(dataset.known) - dataset.test_rows
    return Split(np.arange(first), first + np.flatnonzero(dataset.known[first:]))


def _check_counts(dataset: Dataset, settings: SplitSettings, units: int) -> None:
    if units < (settings.folds or 2):
        kind = "rows that can be scored" if dataset.groups is None else "groups"
        task = f"{settings.folds} folds" if settings.folds else "a training and a test set"
        remedy = "Lower split.folds." if settings.folds and units > 1 else "Add more rows."
        raise InputError(f"{dataset.name} has too few {kind} ({units}) for {task}. {remedy}")
    count = settings.runs * (settings.folds or 1)
    most = min(MAX_SPLITS, MAX_SPLIT_ROWS // len(dataset.known))
    if count > most:
        raise InputError(
            f"{count:,} splits are too many: the limit for {len(dataset.known):,} rows is "
            f"{most:,}. Lower split.runs or split.folds."
        )


# Each of the next three gives every unit its fold. A single test set is fold 0.


def _at_random(sizes: Ints, settings: SplitSettings, random: np.random.Generator) -> Ints:
    order = random.permutation(len(sizes))
    folds = np.ones(len(sizes), dtype=np.intp)
    if not settings.folds:
        wanted = _test_count(int(sizes.sum()), settings)
        folds[order[: np.abs(np.cumsum(sizes[order])[:-1] - wanted).argmin() + 1]] = 0
    elif sizes.max() == 1:
        folds[order] = np.arange(len(sizes)) % settings.folds
    else:
        loads = [(0, fold) for fold in range(settings.folds)]
        for unit in order:
            load, folds[unit] = loads[0]
            heapq.heapreplace(loads, (load + int(sizes[unit]), loads[0][1]))
    return folds


def _by_class(classes: Ints, settings: SplitSettings, random: np.random.Generator) -> Ints:
    order = random.permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    folds = np.ones(len(classes), dtype=np.intp)
    if settings.folds:
        folds[order] = np.arange(len(classes)) % settings.folds
    else:
        count = _test_count(len(classes), settings)
        folds[order[(np.arange(count) * len(order) + random.integers(len(order))) // count]] = 0
    return folds


def _by_labels(labels: Bools, settings: SplitSettings, random: np.random.Generator) -> Ints:
    """Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011)."""
    from iterstrat.ml_stratifiers import IterativeStratification  # loads scikit-learn

    shares = np.array([settings.test_size, 1 - settings.test_size])
    if settings.folds:
        shares = np.full(settings.folds, 1 / settings.folds)
    order = random.permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.intp)
    folds[order] = IterativeStratification(labels[order], shares, random)
    if len(np.unique(folds)) < len(shares):
        raise InputError(
            "There are too few rows to stratify: a part came out empty. Set split.stratify=false."
        )
    return folds


def _test_count(rows: int, settings: SplitSettings) -> int:
    return min(max(math.ceil(round(rows * settings.test_size, 6)), 1), rows - 1)
