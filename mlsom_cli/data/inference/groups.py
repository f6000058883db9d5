"""Rows that belong together, and must stay on one side of a split."""

from dataclasses import replace

import numpy as np

from mlsom_cli.common.arrays import Ints
from mlsom_cli.common.wording import counted, listed, quoted
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.categories import find_categories
from mlsom_cli.data.encoders.column import Column
from mlsom_cli.data.inference.identifiers import nearly_all
from mlsom_cli.errors import InputError

FEWEST_GROUPS = 5  # fewer are sources, such as a survey's collectors, more than subjects


def named_groups(column: Column, dataset: Dataset, notes: list[str]) -> Ints:
    """Of the column that the user has named."""
    names, groups = find_categories(column, notes)
    if (alone := groups < 0).any():
        raise InputError(
            f"{column.first(alone)[0]}: the row has no group "
            f"({counted(column.rows(alone), 'such row')} in all), so it could be split from its "
            "own. If cells are merged, or a group is named only in its first row, unmerge them and "
            "fill it down. Give a row that stands alone a group of its own."
        )
    if len(shared := _in_both_files(groups[column.codes], dataset)):
        raise InputError(
            f"The groups {listed([names[group] for group in shared])} have rows in both the "
            "training and the test file. Move each group to one file, or set dataset.group=none."
        )
    return groups[column.codes]


def with_likely_groups(dataset: Dataset, ids: list[Column], notes: list[str]) -> Dataset:
    """Grouped by an id that repeats: of several, the finest that is more than a row's own."""
    training = slice(len(dataset.known) - dataset.test_rows)
    choices = []
    for column in ids:
        if column.counts.max(initial=0, where=~column.unknown) < 2:
            continue
        groups = find_categories(column, [])[1][column.codes]
        own = groups[training]
        count, filled = len(np.unique(own[own >= 0])), int((own >= 0).sum())
        # An id of the class itself would keep every class out of its own training rows.
        if FEWEST_GROUPS <= count < filled and not _names_classes(groups, dataset):
            choices.append((not nearly_all(count, filled), count, column.name, groups))
    if not choices:
        return dataset
    _, count, name, groups = max(choices, key=lambda choice: choice[:2])
    groups = np.where(groups < 0, groups.max() + (groups < 0).cumsum(), groups)  # each by itself
    notes.append(
        f"{quoted(name)} repeats, so its {count:,} values are groups, and the rows of each stay on "
        "one side of every split. --set dataset.group=none splits by row."
    )
    if shared := len(_in_both_files(groups, dataset)):
        notes.append(f"The test file shares {shared:,} of them, which flatters its scores.")
    return replace(dataset, groups=groups, group_name=name)


def _names_classes(groups: Ints, dataset: Dataset) -> bool:
    if dataset.classes is None:
        return False
    pairs = np.unique(np.column_stack([groups, dataset.classes])[dataset.known], axis=0)
    return len(pairs) == len(dataset.class_names)


def _in_both_files(groups: Ints, dataset: Dataset) -> Ints:
    training, test = np.split(groups, [len(groups) - dataset.test_rows])
    return np.intersect1d(training, test)
