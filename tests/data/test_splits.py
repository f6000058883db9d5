from dataclasses import replace

import numpy as np
import pytest

from mlsom_cli.config.dataset import SplitSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.duplicates import find_twins
from mlsom_cli.data.splits import Split, make_splits
from mlsom_cli.errors import InputError

ROWS = np.arange(110)
LABELS = np.column_stack([ROWS % 10 == 0, ROWS % 2 == 1])
BARE = Dataset("d", "", (), np.zeros((110, 1)), known=ROWS < 100)
KINDS = {
    "labels": replace(BARE, labels=LABELS),
    "classes": replace(BARE, classes=(ROWS % 10 == 0).astype(int)),
    "groups": replace(BARE, labels=LABELS, groups=np.sqrt(ROWS * 9).astype(int)),
}


def scored(dataset, **settings):
    return [split.test.tolist() for split in make_splits(dataset, SplitSettings(**settings))]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("stratify", [False, True])
@pytest.mark.parametrize("folds", [None, 5])
def test_splits_divide_the_rows_and_follow_the_seed(kind, stratify, folds):
    dataset, settings = KINDS[kind], {"runs": 2, "folds": folds, "stratify": stratify}
    splits = make_splits(dataset, SplitSettings(**settings))
    assert len(splits) == 2 * (folds or 1)
    for split in splits:
        assert sorted([*split.train, *split.test])[:100] == list(range(100))
        assert split.test.max() < 100 and (kind == "groups" or split.train.max() == 109)
        assert abs(len(split.test) - (20 if folds else 30)) <= (10 if kind == "groups" else 1)
        if kind == "groups":
            assert not set(dataset.groups[split.test]) & set(dataset.groups[split.train])
        elif stratify:
            assert (split.test % 10 == 0).sum() == (2 if folds else 3)
    tests = scored(dataset, **settings)
    if folds:
        assert sorted(row for test in tests[:5] for row in test) == list(range(100))
    assert tests[0] != tests[folds or 1]
    assert tests == scored(dataset, **settings) != scored(dataset, **settings, seed=1)
    assert tests[0] == scored(dataset, **settings | {"runs": 1})[0]


@pytest.mark.parametrize("kind", ["labels", "classes"])
@pytest.mark.parametrize("stratify", [False, True])
@pytest.mark.parametrize("groups", [ROWS // 5, ROWS], ids=["few", "many"])
def test_uneven_groups_come_as_near_the_share_as_they_can(groups, stratify, kind):
    dataset = replace(KINDS[kind], groups=np.where(ROWS < 60, 0, groups))
    tests = scored(dataset, stratify=stratify)
    assert {len(test) for test in tests} == {30} and len(set(map(tuple, tests))) > 1
    assert sorted(map(len, scored(dataset, stratify=stratify, runs=1, folds=3))) == [20, 20, 60]


def test_many_small_groups_even_out_a_giant_one():
    rows = np.arange(3000)
    groups = np.where(rows < 1800, 0, rows)
    dataset = Dataset(
        "d", "", (), np.zeros((3000, 1)), rows >= 0, classes=groups % 3, groups=groups
    )
    assert all(abs(len(test) - 900) <= 18 for test in scored(dataset, stratify=True))
    tests = scored(dataset, stratify=True, runs=1, folds=4)
    assert sorted(map(len, tests)) == [400, 400, 400, 1800]


def test_a_group_with_an_unknown_row_stays_on_one_side():
    dataset = replace(BARE, groups=ROWS % 10)
    for split in make_splits(dataset, SplitSettings()):
        assert not set(dataset.groups[split.test]) & set(dataset.groups[split.train])


def test_with_a_test_file_every_run_has_its_split_and_none_of_its_rows_trains():
    dataset = replace(BARE, test_rows=30)
    splits = make_splits(dataset, SplitSettings(runs=3))
    assert [(split.train.tolist(), split.test.tolist()) for split in splits] == [
        (list(range(80)), list(range(80, 100)))
    ] * 3
    with pytest.raises(InputError, match="only one"):
        scored(dataset, folds=5)


def test_too_few_rows_or_too_many_splits_are_refused():
    with pytest.raises(InputError, match=r"too few groups \(2\) for 3 folds"):
        scored(replace(BARE, groups=ROWS % 2), folds=3)
    many = Dataset("d", "", (), np.zeros((2000, 1)), known=np.ones(2000, dtype=bool))
    with pytest.raises(InputError, match="1,000,000 splits are too many"):
        scored(many, folds=1000, runs=1000)


def test_twins_have_the_very_same_features():
    values = [[1, 0], [np.nan, 2], [1, -0.0], [np.nan, 2], [0, 1], [-1, 0], [2, 0], [0, 1]]
    dataset = replace(BARE, values=np.array(values))
    (found,) = find_twins(dataset, [Split(np.arange(2), np.arange(2, 8))])
    assert found.tolist() == [True, True, False, False, False, False]
