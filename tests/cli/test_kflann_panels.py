"""With classes: panels, what is said of each feature, and the checks beside the recommendation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import f_classif
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mlsom_cli import KFLANNSelector
from mlsom_cli.engines.kflann.network.table import make_table
from mlsom_cli.engines.kflann.search.screening import screen
from tests.cli.test_kflann import WINE, table, words

SELECT = "kflann select --dataset own.csv --target class --out out"


def write(values, classes):
    frame = pd.DataFrame(values).round(3).add_prefix("g").assign(**{"class": classes})
    frame.to_csv("own.csv", index=False)
    return frame


def genes(shifts, rows=60, columns=300):
    """The first genes are higher in the tumours, by these amounts."""
    tumour, values = np.arange(rows) % 2, np.random.default_rng(0).normal(size=(rows, columns))
    values[:, : len(shifts)] += np.outer(tumour, shifts)
    return write(values, np.array(["normal", "tumour"])[tumour])


def recommended():
    return table("features").query("recommended == 1")


def passed(values, classes):
    return screen(make_table(values, np.arange(values.shape[1]), "clip"), classes).passed


def test_a_wide_table_gets_a_panel_of_its_strongest_features(cli):
    frame = genes([3] * 5 + [-3] * 5 + [1.3] * 20)
    shown = cli(f"{SELECT} --details")
    assert max(map(len, shown.stdout.splitlines())) <= 80
    assert "features outnumber the rows" in words(shown) and "not repeat" not in words(shown)
    assert recommended()["feature"].tolist() == [*range(1, 11)]
    assert recommended()["direction"].tolist() == ["high in tumour"] * 5 + ["high in normal"] * 5
    assert recommended()["recurrence"].min() == 100 and recommended()["chosen_in_folds"].min() == 5
    selector = KFLANNSelector().fit(frame.iloc[:, :-1], frame["class"])
    assert selector.search_ == "panel" and selector.support_[:10].all()
    assert 100 * selector.recurrence_ == pytest.approx(table("features")["recurrence"])


@pytest.mark.parametrize("holdout", [5, 0])
def test_a_panel_among_many_equals_is_said_not_to_repeat(cli, holdout):
    genes([1.5] * 600, columns=700)
    assert "This choice does not repeat" in words(cli(f"{SELECT} --holdout {holdout}"))


@pytest.mark.parametrize(
    ("flags", "size"),
    [
        ("--max-features 4", 4),
        ("--min-features 30", 30),
        ("--keep g299", 10),
        ("--keep 1 --max-features 1", 1),
    ],
)
def test_a_panel_keeps_to_the_limits(cli, flags, size):
    genes([2] * 40)
    cli(f"{SELECT} --holdout 0 {flags}")
    assert len(recommended()) == size and ("g299" in {*recommended()["name"]}) == ("g299" in flags)


def test_a_few_strong_features_are_not_padded_with_noise(cli):
    genes([3] * 3)
    cli(f"{SELECT} --holdout 0")
    assert {*recommended()["feature"]} <= {1, 2, 3}


def test_of_tied_features_the_stronger_is_chosen_and_the_other_stands_in(cli):
    genes([8, 16], columns=4)
    cli(SELECT)
    assert recommended()[["name", "stand_ins"]].to_numpy().tolist() == [["g1", "g0"]]


# A small class could owe its mean to one wild value, which the screen allows for.
@pytest.mark.parametrize(("count", "share"), [(2, 1), (3, 0.9), (8, 0.7)])
def test_the_screen_beside_the_f_test_and_in_shuffles(count, share):
    random, classes = np.random.default_rng(0), np.arange(56) % count
    values = random.normal(size=(56, 1000))
    values[:, :100] += 0.8 * random.normal(size=(count, 100))[classes]
    by_f = f_classif(values, classes)[1] < 0.05 / 1000
    found = passed(values, classes)
    assert by_f.sum() > 10 and found.sum() >= share * by_f.sum() and found[100:].sum() <= 1
    assert not any(passed(values[:, :200], random.permutation(classes)).any() for _ in range(40))


def test_the_screen_on_colon(shared):
    frame = pd.read_csv(shared / "datasets/genes/colon.csv.gz")
    assert passed(frame.iloc[:, :-1].to_numpy(float), pd.factorize(frame["class"])[0]).sum() >= 16


def test_more_clusters_are_suggested_only_where_they_help(cli):
    random = np.random.default_rng(0)
    places, values = random.integers(3, size=400), random.normal(size=(400, 3))
    write(values + np.outer(places, [8, 0, 0]), places == 1)
    shown = words(cli(SELECT))
    assert "More clusters are clearly better" in shown and "Try --clusters 12" in shown
    before = table("summary")["held_out_balanced_error_rate"][0]
    assert "More clusters" not in words(cli(f"{SELECT} --clusters 12 --overwrite"))
    assert table("summary")["held_out_balanced_error_rate"][0] < before - 10
    write(values + np.outer(places == 1, [1.5, 0, 0]), places == 1)
    assert "More clusters" not in words(cli(f"{SELECT} --overwrite"))


def test_two_blank_cells_change_nothing(cli):
    random = np.random.default_rng(0)
    classes = random.integers(2, size=300)
    port = np.array(["C", "Q", "S", "S", "S"], object)[random.integers(5, size=300)]
    frame = write(random.normal(classes[:, None], 1, (300, 2)), classes).assign(port=port)
    frame.to_csv("own.csv", index=False)
    cli(f"{SELECT} --holdout 0")
    whole = table("subsets")
    frame.loc[np.flatnonzero(port == "S")[:2], "port"] = ""
    frame.to_csv("own.csv", index=False)
    cli(f"{SELECT} --holdout 0 --overwrite")
    pd.testing.assert_frame_equal(table("subsets"), whole)


def test_the_reference_is_the_nearest_centroid(cli):
    train, test = WINE.iloc[::2], WINE.iloc[1::2]
    train.to_csv("own.csv", index=False)
    test = test.clip(train.min(), train.max(), axis=1)  # as K-FLANN takes new rows
    test.to_csv("test.csv", index=False)
    shown = cli(f"{SELECT} --search forward --test test.csv --set kflann.outliers=keep")
    peer = make_pipeline(StandardScaler(), NearestCentroid()).fit(
        train.iloc[:, :-1], train["class"]
    )
    errors = [100 - 100 * peer.score(rows.iloc[:, :-1], rows["class"]) for rows in (train, test)]
    line = table("summary").set_index("subset").loc["nearest centroid"]
    assert [line["error_rate"], line["held_out_error_rate"]] == pytest.approx(errors)
    assert f"on all features, has an error of {errors[1]:.2f}%" in words(shown)
