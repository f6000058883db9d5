"""Which rows train and which are scored."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.folds import make_folds
from mlsom_cli.common.seeds import generator
from mlsom_cli.config.dataset import SplitSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.errors import InputError

MAX_SPLIT_ROWS = 250_000_000  # rows × runs × folds: 1 GB of row numbers
USUAL_RUNS = 10
LARGE = 10_000  # rows
MAX_SPLITS = 100_000
SIZE_TOLERANCE = 0.02  # of a part's size: coming nearer is not worth upsetting the strata
MANY_GROUPS = 20  # more than this are moved at once


@dataclass(frozen=True)
class Split:
    """Row numbers, each side in the file's order."""

    train: Ints
    test: Ints


def make_splits(dataset: Dataset, settings: SplitSettings) -> list[Split]:
    """One split for each run, or for each fold of each run. Rows that are not known only train."""
    runs = count_runs(dataset, settings)
    if dataset.test_rows:
        return [_ready_made(dataset, settings)] * runs
    if settings.by == "time":
        return [_by_time(dataset, settings)] * runs
    known = np.flatnonzero(dataset.known)
    units = np.arange(len(known))  # what stays together: a row, or a group
    if dataset.groups is not None:
        units = np.unique(dataset.groups[known], return_inverse=True)[1]
    sizes = np.bincount(units)
    _check_counts(dataset, settings, len(sizes))
    strata = _strata(dataset, known, units, settings)
    splits = []
    for run in range(runs):
        random = generator(settings.seed, run, "split")
        if not settings.stratify:
            folds = _at_random(sizes, settings, random)
        else:
            folds = (_by_labels if strata.ndim == 2 else _by_class)(strata, settings, random)
        if sizes.max() > 1:
            _even_out(folds, sizes, strata, settings, random)
        parts = np.full(len(dataset.known), -1)
        parts[known] = folds[units]
        splits += [_split(parts == fold, dataset.groups) for fold in range(settings.folds or 1)]
    return splits


def count_runs(dataset: Dataset, settings: SplitSettings) -> int:
    """Scores on many rows hardly vary from split to split, and less still from seed to seed."""
    if settings.runs != "auto":
        return settings.runs
    if (rows := len(dataset.known)) <= LARGE:
        return USUAL_RUNS
    one_is_enough = dataset.test_rows or settings.by == "time" or settings.folds
    return 1 if one_is_enough or rows > 10 * LARGE else 3


def _strata(dataset: Dataset, known: Ints, units: Ints, settings: SplitSettings) -> NDArray[Any]:
    """What stratifying spreads evenly: (units, labels) of bools, or (units,) of classes."""
    count = units.max() + 1
    if settings.stratify and dataset.labels is not None and dataset.classes is None:
        labels = np.zeros((count, dataset.labels.shape[1]), dtype=bool)
        np.logical_or.at(labels, units, dataset.labels[known])
        return labels
    classes = np.zeros(count, dtype=np.intp)
    if settings.stratify and dataset.classes is not None:
        classes[units] = dataset.classes[known]
    return classes


def _split(test: Bools, groups: Ints | None) -> Split:
    # A row that cannot be scored must still not train if its group is being tested.
    held_out = test if groups is None else np.isin(groups, groups[test])
    return Split(np.flatnonzero(~held_out).astype(np.int32), np.flatnonzero(test).astype(np.int32))


def _ready_made(dataset: Dataset, settings: SplitSettings) -> Split:
    if settings.folds or settings.by == "time":
        key = "split.folds" if settings.folds else "split.by"
        raise InputError(f"A test file and {key} both say which rows to score. Give only one.")
    first = len(dataset.known) - dataset.test_rows
    return Split(np.arange(first), first + np.flatnonzero(dataset.known[first:]))


def _by_time(dataset: Dataset, settings: SplitSettings) -> Split:
    """The latest rows are scored. A date stays whole, and a group goes by its first date."""
    if settings.folds:
        raise InputError("split.by=time and split.folds both say which rows to score. Give one.")
    if dataset.days is None:
        raise InputError(f"split.by is time, but {dataset.name} has no column of dates.")
    days = np.nan_to_num(dataset.days, nan=-np.inf)  # a row without a date only trains
    if dataset.groups is not None:
        firsts = np.full(dataset.groups.max() + 1, np.inf)
        np.minimum.at(firsts, dataset.groups, days)
        days = firsts[dataset.groups]
    dates, counts = np.unique(days[dataset.known], return_counts=True)
    if len(dates) < 2:
        raise InputError(
            f"All rows{'' if dataset.groups is None else ', by their groups,'} have the same date "
            f"in '{dataset.days_name}', so none are later. Set split.by=random, or "
            "dataset.group=none."
        )
    later = counts[::-1].cumsum()[-2::-1]  # the rows from each date on, but the first
    is_later = days >= dates[1 + np.abs(later - _test_count(counts.sum(), settings)).argmin()]
    return Split(np.flatnonzero(~is_later), np.flatnonzero(is_later & dataset.known))


def split_off_latest(dataset: Dataset, settings: SplitSettings) -> list[Split]:
    """For a file that runs by date, and is split at random: one more split, by time."""
    if not dataset.in_date_order or settings.by == "time":
        return []
    for groups in (dataset.groups, None):  # groups that last throughout leave no later rows
        with suppress(InputError):
            split = _by_time(replace(dataset, groups=groups), replace(settings, folds=None))
            if groups is None or len(split.test) > settings.test_size * dataset.known.sum() / 2:
                return [split]
    return []


def _check_counts(dataset: Dataset, settings: SplitSettings, units: int) -> None:
    if units < (settings.folds or 2):
        kind = "rows that can be scored" if dataset.groups is None else "groups"
        task = f"{settings.folds} folds" if settings.folds else "a training and a test set"
        remedy = "Lower split.folds." if settings.folds and units > 1 else "Add more rows."
        remedy += "" if dataset.groups is None else " dataset.group=none splits by row."
        raise InputError(f"{dataset.name} has too few {kind} ({units}) for {task}. {remedy}")
    count = count_runs(dataset, settings) * (settings.folds or 1)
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
        return folds
    return _dealt(order, sizes, settings.folds)


def _dealt(order: Ints, sizes: Ints, count: int) -> Ints:
    """Units that follow each other in the order go to different folds."""
    folds = np.empty(len(order), dtype=np.intp)
    if sizes.max() == 1:
        parts = make_folds(np.concatenate([order[at::count] for at in range(count)]), count)
    else:
        parts = make_folds(order.repeat(sizes[order]), count, np.arange(len(order)))
    for fold, units in enumerate(parts):
        folds[units] = fold
    return folds


def _by_class(classes: Ints, settings: SplitSettings, random: np.random.Generator) -> Ints:
    order = random.permutation(len(classes))
    order = order[np.argsort(classes[order], kind="stable")]
    folds = np.ones(len(classes), dtype=np.intp)
    if settings.folds:
        return _dealt(order, folds, settings.folds)
    count = _test_count(len(classes), settings)
    folds[order[(np.arange(count) * len(order) + random.integers(len(order))) // count]] = 0
    return folds


def _by_labels(labels: Bools, settings: SplitSettings, random: np.random.Generator) -> Ints:
    """Iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011)."""
    from iterstrat.ml_stratifiers import IterativeStratification  # loads scikit-learn

    shares = _shares(settings)
    order = random.permutation(len(labels))
    folds = np.empty(len(labels), dtype=np.intp)
    folds[order] = IterativeStratification(labels[order], shares, random)
    if len(np.unique(folds)) < len(shares):
        raise InputError(
            "There are too few rows to stratify: a part came out empty. Set split.stratify=false."
        )
    return folds


def _even_out(
    folds: Ints,
    sizes: Ints,
    strata: NDArray[Any],
    settings: SplitSettings,
    random: np.random.Generator,
) -> None:
    """Swap and move groups, in place, while that brings the parts nearer their share of rows."""
    wanted = _shares(settings) * sizes.sum()
    # Groups of different strata get keys so far apart that swapping them never seems to help.
    kinds = np.unique(strata, axis=0, return_inverse=True)[1].ravel()
    alike = sizes + 4 * sizes.sum() * (kinds + 1)
    order = random.permutation(len(sizes))
    while True:
        excess = np.bincount(folds, sizes, len(wanted)) - wanted
        if (np.abs(excess) <= SIZE_TOLERANCE * wanted).all():
            return
        taker, givers = int(excess.argmin()), np.argsort(-excess, kind="stable").tolist()
        gaps = excess - excess[taker]
        if not any(
            _move_many(folds, order, sizes, giver, taker, gaps[giver])
            or _exchange(folds, order, keys, giver, taker, gaps[giver])
            for keys in (alike, sizes)
            for giver in givers
        ):
            return


def _move_many(folds: Ints, order: Ints, sizes: Ints, giver: int, taker: int, gap: float) -> bool:
    """Pass enough small groups to halve `gap`, if that takes too many to choose one by one."""
    small = order[(folds[order] == giver) & (sizes[order] <= gap / MANY_GROUPS)]
    small = small[np.cumsum(sizes[small]) <= gap / 2]
    if len(small) > MANY_GROUPS:
        folds[small[1:]] = taker  # all but one, so that no part is left empty
    return len(small) > MANY_GROUPS


def _exchange(folds: Ints, order: Ints, keys: Ints, giver: int, taker: int, gap: float) -> bool:
    """Pass the group, perhaps for one in return, that best halves `gap`. False if none helps."""
    if gap <= 1:
        return False
    given, taken = order[folds[order] == giver], order[folds[order] == taker]
    taken = taken[np.argsort(keys[taken], kind="stable")]
    returned = np.append(0, keys[taken])  # first comes nothing in return
    above = np.searchsorted(returned, keys[given] - gap / 2)
    least = 0 if len(given) > 1 else 1  # no part may be left empty
    partners = np.stack([above - 1, above], axis=1).clip(least, len(taken))
    misses = np.abs(keys[given, None] - returned[partners] - gap / 2)
    best, side = np.unravel_index(misses.argmin(), misses.shape)
    if misses[best, side] > gap / 2 - 0.01:  # a margin for rounding, so that no tie is a gain
        return False
    folds[given[best]] = taker
    if partner := partners[best, side]:
        folds[taken[partner - 1]] = giver
    return True


def _shares(settings: SplitSettings) -> Floats:
    if settings.folds:
        return np.full(settings.folds, 1 / settings.folds)
    return np.array([settings.test_size, 1 - settings.test_size])


def _test_count(rows: int, settings: SplitSettings) -> int:
    return min(max(math.ceil(round(rows * settings.test_size, 6)), 1), rows - 1)
