"""A score that rests on a leak says so, and every figure is that of its model."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

QUICK = "--set split.runs=5"
ENSEMBLE = f"--labels last:3 --method som-ensemble {QUICK}"


def with_labels(features, labels, **first):
    table = pd.DataFrame(features.round(3)).add_prefix("x")
    return pd.concat([pd.DataFrame(first), table, pd.DataFrame(labels * 1).add_prefix("L")], axis=1)


def said(output):
    return " ".join(output.stdout.split())


def finding(output):
    return " ".join(output.stdout.split("\n\n")[0].split())


def rows_of(output):
    return pd.read_csv(io.StringIO(output.stdout))


def patients(seed):
    """Six visits each, with labels that have nothing to do with the features."""
    random = np.random.default_rng(seed)
    features = random.normal(size=(40, 6)).repeat(6, 0) + random.normal(0, 0.03, (240, 6))
    labels = (random.random((40, 3)) < 0.35).repeat(6, 0)
    return with_labels(features, labels, patient_id=[f"P{at // 6}" for at in range(240)])


def test_an_id_that_repeats_is_the_group(cli):
    patients(0).to_csv("visits.csv", index=False)
    output = cli(f"mlsom train --dataset visits.csv {ENSEMBLE} --out a")
    assert "'patient_id' repeats" in output.stderr and "groups of 'patient_id'" in said(output)
    cli(f"mlsom train --dataset visits.csv {ENSEMBLE} --set dataset.group=none --out b")
    grouped, by_row = (pd.read_csv(f"{out}/summary.csv")["f1"][0] for out in "ab")
    assert grouped < 0.55 and by_row > 0.9


@pytest.mark.parametrize("method", ["som-ensemble", "mlknn"])
def test_inner_folds_keep_a_group_whole(cli, method):
    patients(0).to_csv("visits.csv", index=False)
    patients(1).to_csv("new.csv", index=False)
    cli(f"mlsom train --dataset visits.csv --labels last:3 --method {method} {QUICK} --save m.npz")
    scores = rows_of(cli("mlsom predict m.npz new.csv --scores")).filter(like="_score").to_numpy()
    assert np.mean((scores > 0.9) | (scores < 0.1)) < 0.25


def test_a_map_does_not_grow_to_remember_the_groups(cli):
    patients(0).to_csv("visits.csv", index=False)
    command = f"mlsom train --dataset visits.csv --labels last:3 --method growing-som {QUICK}"
    cli(f"{command} --out a")
    cli(f"{command} --set dataset.group=none --out b")
    runs = (pd.read_csv(f"{out}/runs.csv").dropna(subset="choices") for out in "ab")
    sides = (each["choices"].str.extract(r"(\d+)×(\d+)").astype(int) for each in runs)
    grouped, by_row = (each.prod(axis=1).mean() for each in sides)
    assert grouped < by_row


@pytest.fixture
def drifting(tmp_path):
    random = np.random.default_rng(0)
    features = random.normal(0, 0.3, (400, 5)).cumsum(axis=0)
    labels = (random.random((20, 3)) < 0.5).repeat(20, 0)
    days = pd.date_range("2023-01-01", periods=400).astype(str)
    with_labels(features, labels, date=days).to_csv(tmp_path / "days.csv", index=False)


@pytest.mark.parametrize("command", ["train", "compare"])
def test_the_latest_rows_are_scored_too(cli, drifting, command):
    output = cli(f"mlsom {command} --dataset days.csv {ENSEMBLE} --out a")
    line = pd.read_csv("a/summary.csv").iloc[0]
    assert line["f1_on_latest_rows"] < line["f1"] - 0.2
    assert f"the F1 is only {line['f1_on_latest_rows']:.3f}" in finding(output)
    output = cli(f"mlsom {command} --dataset days.csv {ENSEMBLE} --set split.by=time --out b")
    assert "the latest 120 rows, by 'date'" in said(output) and "only" not in finding(output)
    assert pd.read_csv("b/runs.csv")["f1"][0] == line["f1_on_latest_rows"]


def test_a_split_by_time_needs_dates(cli):
    assert "no column of dates" in cli("mlsom train --dataset flags --set split.by=time", 2).stderr


@pytest.mark.parametrize("command", ["train", "compare --method constant"])
def test_repeated_rows_are_not_passed_off_as_learning(cli, command):
    random = np.random.default_rng(0)
    table = with_labels(random.normal(size=(60, 3)), random.random((60, 3)) < 0.4)
    pd.concat([table] * 4).to_csv("dups.csv", index=False)
    text = finding(cli(f"mlsom {command} --dataset dups.csv --labels last:3 --method extra-trees"))
    assert "nothing is learnt beyond the repeated rows" in text and "t-test" not in text


def test_a_feature_that_copies_a_label_is_named(cli):
    random = np.random.default_rng(0)
    labels = random.random((200, 3)) < 0.4
    old = {"old": labels[:, 0] * 1, "opposite": np.where(labels[:, 1], "a", "b")}
    with_labels(random.normal(size=(200, 2)), labels, **old).to_csv("copy.csv", index=False)
    text = finding(cli(f"mlsom train --dataset copy.csv --labels last:3 {QUICK}"))
    assert "'old', 'opposite' copy the labels 'L0', 'L1'" in text
    assert "'old' copies the class" in finding(cli("kflann select --dataset copy.csv --target L0"))


def test_one_test_file_gives_no_p_value(cli):
    random = np.random.default_rng(0)
    for name in ("train", "test"):
        features = random.normal(size=(90, 3))
        with_labels(features, features > 0).to_csv(f"{name}.csv", index=False)
    methods = "--method extra-trees --method tree-br"
    command = f"mlsom compare --dataset train.csv --test test.csv --labels last:3 {methods}"
    assert "Holm" not in cli(f"{command} {QUICK} --out a --report").stdout
    assert pd.read_csv("a/tests.csv").filter(regex="^p").isna().all(axis=None)


def test_a_label_that_is_never_tested_has_no_f1(cli):
    features = np.random.default_rng(0).normal(size=(60, 3))
    with_labels(features, features > 0).to_csv("train.csv", index=False)
    with_labels(features[:20] / 2, features[:20] > [0, 0, 9]).to_csv("test.csv", index=False)
    cli(f"mlsom train --dataset train.csv --test test.csv --labels last:3 {QUICK} --out a")
    labels = pd.read_csv("a/labels.csv")
    assert labels["f1"].isna().tolist() == [False, False, True]
    assert labels["test_rows"].tolist() == [*5 * (features[:20, :2] > 0).sum(axis=0), 0]


@pytest.mark.parametrize("criterion", ["balanced-error", "error"])
def test_the_errors_that_kflann_quotes_are_those_of_its_model(cli, criterion):
    random = np.random.default_rng(0)
    for name in ("train", "test"):
        rare = random.random(400) < 0.15
        table = pd.DataFrame(
            {"x": random.normal(1.5 * rare), "y": random.random(400), "c": rare * 1}
        )
        table.round(3).to_csv(f"{name}.csv", index=False)
    flags = f"--target c --test test.csv --set search.criterion={criterion}"
    cli(f"kflann select --dataset train.csv {flags} --save m.npz --out a")
    quoted = pd.read_csv("a/summary.csv").iloc[0]
    for name, prefix in (("train", ""), ("test", "held_out_")):
        truth = pd.read_csv(f"{name}.csv")["c"]
        wrong = 100 * (rows_of(cli(f"kflann assign m.npz {name}.csv"))["class"] != truth)
        assert quoted[f"{prefix}error_rate"] == pytest.approx(wrong.mean())
        by_class = wrong.groupby(truth).mean().mean()
        assert quoted[f"{prefix}balanced_error_rate"] == pytest.approx(by_class)


@pytest.mark.parametrize("levels", [[1, 2, 3], [1, 2, 3, 4, 5, 6, 7], [0, 10, 11, 12]])
def test_each_level_of_a_rating_can_be_a_cluster(cli, levels):
    Path("a.csv").write_text("grade,kind\n" + "".join(f"{n},k{n}\n" for n in levels * 10))
    cli("kflann cluster --dataset a.csv --target kind --out a")
    line = pd.read_csv("a/summary.csv").iloc[0]
    assert (line["clusters"], line["error_rate"]) == (len(levels), 0)


def test_a_row_that_is_blank_or_far_out_matches_no_node(cli):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {"income": random.integers(15, 138, 99), "age": random.integers(18, 70, 99)}
    )
    table.to_csv("mall.csv", index=False)
    cli("kflann cluster --dataset mall.csv --no-target --clusters 2 --save m.npz")
    Path("new.csv").write_text(
        "id,income,age\na,{},{}\nb,,\n,,\nc,80000,40\n".format(*table.iloc[0])
    )
    rows = rows_of(cli("kflann assign m.npz new.csv"))
    np.testing.assert_array_equal(rows["matched"], [1, 0, np.nan, 0])
