import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlsom_cli.data.new_rows import NewRows
from mlsom_cli.experiments.mlsom.explain import find_row

LABELS = ["big", "red", "lucky"]
TRAIN = "mlsom train --dataset shop.csv --labels last:3 --set split.runs=1 --save model.npz"
HEADER = "id,grams,colour,made,shelf\n"


@pytest.fixture
def shop(tmp_path):
    random = np.random.default_rng(0)
    big = random.integers(2, size=120)
    table = pd.DataFrame(
        {
            "id": [f"P{number:03}" for number in range(120)],
            "grams": (1000 + 4000 * big + random.normal(0, 50, 120)).round(1),
            "colour": random.choice(["red", "green", "blue"], 120),
            "made": [f"2020-{1 + 6 * each:02}-{random.integers(10, 28)}" for each in big],
            "shelf": 7,
        }
    )
    table = table.assign(big=big, red=(table["colour"] == "red") * 1)
    table = table.assign(lucky=random.integers(2, size=120))
    table.to_csv(tmp_path / "shop.csv", index=False)
    return table


def line(printed, start):
    return re.search(rf"(?m)^{start} .*", printed)[0].split()


def explained(cli, cells):
    Path("new.csv").write_text(HEADER + cells)
    return " ".join(cli("mlsom explain model.npz new.csv --row 1").stdout.split())


@pytest.mark.parametrize("method", ["ml-som", "som-mll", "growing-som", "som-ensemble", "mlknn"])
def test_labels_and_scores_are_those_of_predict(cli, shop, method):
    cli(f"{TRAIN} --method {method}")
    predicted = pd.read_csv(io.StringIO(cli("mlsom predict model.npz shop.csv --scores").stdout))
    for number in (1, 2, 57, 120):
        printed = cli(f"mlsom explain model.npz shop.csv --row {number}").stdout
        row = predicted.iloc[number - 1]
        assert f"Row {number} (id {row['id']})" in printed
        assert ("has no map" in printed) == (method == "mlknn")
        assert ("one of the ensemble's" in printed) == (method == "som-ensemble")
        assert "far from all" not in " ".join(printed.split())
        for label in LABELS:
            _, given, score, *votes = line(printed, label)
            assert given == ["no", "yes"][row[label]]
            assert float(score) == pytest.approx(row[f"{label}_score"], abs=0.000501)
            if method not in ("mlknn", "som-ensemble"):
                assert int(votes[0]) / int(votes[2]) == pytest.approx(float(score), abs=0.000501)


def test_the_neurons_rows_add_up_to_the_vote(cli, shop):
    cli(f"{TRAIN} --set classifier.neighbors=8")
    printed = cli("mlsom explain model.npz shop.csv --row 3").stdout
    neurons = re.findall(r"(?m)^(?:winner|neighbour) +(\d),(\d) +(\d+)", printed)
    places, rows = np.hsplit(np.array(neurons, int), [2])
    assert (np.abs(places[1:] - places[0]).max(axis=1) == 1).all()
    assert rows.sum() == int(line(printed, "big")[-1])


@pytest.mark.parametrize(
    "flag", ["--set scale=minmax", "--set scale=standard", "--method som-ensemble"]
)
def test_features_are_in_the_files_own_units(cli, shop, flag):
    cli(f"{TRAIN} {flag}")
    row = shop.query("big == 1 and red == 1").iloc[0]
    printed = cli(f"mlsom explain model.npz shop.csv --row {row.name + 1}").stdout
    own, winner, mean = (float(cell.replace(",", "")) for cell in line(printed, "grams")[1:4])
    assert own == row["grams"]
    assert winner == pytest.approx(5000, rel=0.1)
    assert mean == pytest.approx(shop["grams"].mean(), abs=0.5)
    assert line(printed, "made")[1] == row["made"]
    assert line(printed, "made")[2].startswith("2020-0")
    assert line(printed, "colour=red")[1] == "red"
    assert line(printed, "colour=red")[3] == f"{shop['red'].mean():.0%}"


@pytest.mark.parametrize("method", ["ml-som", "som-ensemble", "svm-lp"])
def test_a_row_far_from_the_training_rows(cli, shop, method):
    cli(f"{TRAIN} --method {method}")
    usual = explained(cli, "A,5000,red,2020-07-18,7")
    assert "is not far" in usual and "Outside" not in usual
    wild = explained(cli, "A,50000,red,2020-07-18,8")
    assert "far from all training data" in wild
    assert f"grams is 50000 (in training, {shop['grams'].min()} to {shop['grams'].max()})" in wild
    assert "shelf is 8 (in training, 7)" in wild
    assert ("gives no scores" in wild) == (method == "svm-lp")


def test_missing_cells_are_named(cli, shop):
    cli(TRAIN)
    printed = explained(cli, "A,,mauve,,7")
    assert "more usual: grams, made." in printed
    printed = explained(cli, "A,,,,7")
    assert "Most of the row's features are missing" in printed


def test_a_winner_without_rows_gives_way(cli, shop):
    cli(f"{TRAIN} --set som.rows=1 --set som.columns=60 --set classifier.neighbors=0")
    between = [f"A,{grams},red,2020-04-15,7" for grams in (2000, 3000, 4000)]
    assert any("no labelled rows to vote" in explained(cli, cells) for cells in between)


def test_rows_that_do_not_exist(cli, shop):
    cli(TRAIN)
    assert "has 120 rows" in cli("mlsom explain model.npz shop.csv --row 121", code=2).stderr
    assert "--row" in cli("mlsom explain model.npz shop.csv --row 0", code=2).stderr


def test_a_row_is_found_in_a_later_chunk_and_no_more_is_read():
    chunks = (
        NewRows(np.arange(start, start + 3.0)[:, None], {}, {}, np.zeros(3, bool))
        for start in (1, 4, 7)
    )
    assert find_row(chunks, 4).values == [4]
    assert next(chunks).values[0] == [7]
