"""Features that copy what is to be predicted, and so may give it away."""

from collections.abc import Iterator

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.sparse import count_cells, take_rows

AGREEMENT = 0.95  # the least overlap of the rows that each of the two marks
FEWEST_ROWS = 5  # on the rarer side; fewer may agree by chance
SAMPLE_ROWS = 5000
MOST_VALUES = 64


def find_label_copies(dataset: Dataset) -> list[tuple[str, str]]:
    """Each feature of which one value goes with a label, and that label."""
    assert dataset.labels is not None
    rows = _sample(dataset)
    truth = _rarer_side(dataset.labels[rows])
    found: dict[str, str] = {}
    for owners, marks in _marks(dataset, rows):
        both = marks.T @ truth
        either = marks.sum(axis=0)[:, None] + truth.sum(axis=0) - both
        for mark, label in np.argwhere((both >= AGREEMENT * either) & (both >= FEWEST_ROWS)):
            found.setdefault(dataset.features[owners[mark]].name, dataset.label_names[label])
    return list(found.items())


def find_class_copies(dataset: Dataset) -> list[str]:
    """The features that have one value for each class."""
    if dataset.classes is None or len(rows := _sample(dataset)) < 2 * FEWEST_ROWS:
        return []
    classes, values, found = dataset.classes[rows], dataset.values[rows], []
    distinct = 1 + (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
    for at in np.flatnonzero(distinct <= len(dataset.class_names) + 1):
        codes = np.unique(values[:, at], return_inverse=True)[1]
        counts = np.zeros((codes.max() + 1, classes.max() + 1))
        np.add.at(counts, (codes, classes), 1)
        either = counts.sum(axis=0) + counts.sum(axis=1, keepdims=True) - counts
        if (counts >= AGREEMENT * either).any(axis=0).all():
            found.append(dataset.features[at].name)
    return found


def _sample(dataset: Dataset) -> Ints:
    known = np.flatnonzero(dataset.known)
    return known[:: len(known) // SAMPLE_ROWS + 1]


def _marks(dataset: Dataset, rows: Ints) -> Iterator[tuple[Ints, Floats]]:
    """Columns (rows, marks) that mark one value each, with the feature of each."""
    sample = take_rows(dataset.values, rows)
    owners = np.flatnonzero(count_cells(sample, lambda cells: cells != 0) >= FEWEST_ROWS)
    for block in blocks(len(owners), len(rows)):
        values = sample.take(owners[block], axis=1)[:]
        yield owners[block], _rarer_side(values > np.fmin.reduce(values))
    for at, feature in enumerate(dataset.features):
        if 2 < (count := len(feature.categories)) <= MOST_VALUES:
            yield np.full(count, at), _rarer_side(sample[:, at][:, None] == np.arange(count))


def _rarer_side(marks: Bools) -> Floats:
    """So that a column and its opposite are alike. Of equal sides, that without the first row."""
    common = 2 * marks.sum(axis=0) + marks[0] > len(marks) + 0.5
    return np.asarray(marks ^ common, np.float32)
