import io
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

import mlsom_cli
from mlsom_cli.config.mlsom import MethodName
from mlsom_cli.experiments.mlsom.models import load_model
from mlsom_cli.storage.archive import write_archive
from mlsom_cli.storage.formats import LABEL_MODEL

TRAIN = "mlsom train --dataset shop.csv --labels big,red --set split.runs=1 --save model.npz"


@pytest.fixture
def shop(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "id": [f"{number:03}" for number in random.permutation(90)],
            "size": (random.integers(2, size=90) * 10 + random.random(90)).round(2),
            "colour": random.choice(["red", "green", "blue"], 90),
        }
    )
    table = table.assign(big=(table["size"] > 5) * 1, red=(table["colour"] == "red") * 1)
    table.to_csv(tmp_path / "shop.csv", index=False)
    return table


def predicted(cli, arguments):
    return pd.read_csv(io.StringIO(cli(f"mlsom predict {arguments}").stdout), dtype={"id": str})


@pytest.mark.parametrize("method", get_args(MethodName))
def test_every_method_saves_and_predicts_by_column_name(cli, shop, method):
    cli(f"{TRAIN} --method {method}")
    shop[["colour", "size", "id"]][::-1].to_csv("new.csv", index=False)
    new = predicted(cli, "model.npz new.csv")
    assert list(new) == ["id", "big", "red"]
    assert new[::-1].reset_index(drop=True).equals(predicted(cli, "model.npz shop.csv"))
    assert new["id"].tolist() == shop["id"].tolist()[::-1]
    if method not in ("constant", "bpmll"):  # which learns nothing from a row with every label
        assert (new["big"].to_numpy() == shop["big"].to_numpy()[::-1])[shop["red"][::-1] == 1].all()


def test_scores_a_new_category_and_a_missing_column(cli, shop):
    cli(TRAIN)
    Path("new.csv").write_text("id,size,colour\nA,10.5,mauve\nB,0.5,red\n")
    assert "mauve" in cli("mlsom predict model.npz new.csv --scores --out out.csv").stderr
    out = pd.read_csv("out.csv")
    assert list(out) == ["id", "big", "red", "big_score", "red_score"]
    assert out["big"].tolist() == [1, 0]
    Path("new.csv").write_text("id,colour\nA,red\n")
    assert "size" in cli("mlsom predict model.npz new.csv --out out.csv", code=2).stderr
    assert pd.read_csv("out.csv").equals(out)


def test_no_input_is_overwritten(cli, shop):
    cli(TRAIN)
    before = Path("shop.csv").read_bytes(), Path("model.npz").read_bytes()
    Path("link.csv").symlink_to("shop.csv")
    for target in ("shop.csv", "link.csv", "model.npz"):
        output = cli(f"mlsom predict model.npz shop.csv --out {target}", code=2)
        assert "is an input" in output.stderr
    assert "is an input" in cli(f"{TRAIN} --save shop.csv", code=2).stderr
    assert (Path("shop.csv").read_bytes(), Path("model.npz").read_bytes()) == before


def test_other_files_are_not_lost_to_a_slip(cli, shop):
    shop.to_csv("precious.csv", index=False)
    for _ in range(2):
        cli(f"{TRAIN} --out study")
        cli("mlsom predict model.npz shop.csv --out out.csv")
    assert "is not a model" in cli(f"{TRAIN} --save precious.csv", code=2).stderr
    assert "its own files" in cli(f"{TRAIN} --save study/scores.npz", code=2).stderr
    assert "as CSV" in cli("mlsom predict model.npz shop.csv --out out.xlsx", code=2).stderr
    assert Path("precious.csv").read_bytes() == Path("shop.csv").read_bytes()


def test_only_an_untouched_output_is_replaced(cli, shop):
    cli(TRAIN)
    cli("kflann cluster --dataset shop.csv --target big --save clusters.npz")
    for command in ("mlsom predict model.npz shop.csv", "kflann assign clusters.npz shop.csv"):
        Path("out.csv").write_text("")
        for _ in range(2):
            cli(f"{command} --out out.csv")
        corrected = Path("out.csv").read_text().replace(",1", ",0", 1)
        titled = "Survey 2024\n\n" + Path("shop.csv").read_text()
        for precious in (corrected, titled):
            Path("out.csv").write_text(precious)
            assert "--overwrite" in cli(f"{command} --out out.csv", code=2).stderr
            assert Path("out.csv").read_text() == precious
        cli(f"{command} --out out.csv --overwrite")
        assert len(pd.read_csv("out.csv")) == len(shop)
    assert "not a model of this command" in cli(f"{TRAIN} --save clusters.npz", code=2).stderr


def test_a_blank_row_gives_a_blank_row(cli, shop):
    cli(TRAIN)
    Path("new.csv").write_text("size,colour\n10.5,red\n,\n0.5,red\n?,?\n\n0.5,blue\n\n")
    lines = cli("mlsom predict model.npz new.csv").stdout.splitlines()
    assert [line == "," for line in lines[1:]] == [False, True, False, False, True, False]
    assert "Row 3 is given red" in cli("mlsom explain model.npz new.csv --row 3").stdout
    assert "is blank" in cli("mlsom explain model.npz new.csv --row 2", code=2).stderr


def test_values_in_other_units_are_reported(cli, shop):
    cli(TRAIN)
    assert "far outside" not in cli("mlsom predict model.npz shop.csv").stderr
    Path("new.csv").write_text("size,colour\n1050,red\n")
    assert "1 value of 'size' lay far outside" in cli("mlsom predict model.npz new.csv").stderr


def test_a_damaged_model(cli, shop):
    cli(TRAIN)
    model = load_model(Path("model.npz"))
    write_archive(Path("odd.npz"), LABEL_MODEL, replace(model, label_names=("one",)))
    Path("cut.npz").write_bytes(Path("model.npz").read_bytes()[:-40])
    for file in ("odd.npz", "cut.npz", "shop.csv"):
        assert "damaged" in cli(f"mlsom predict {file} shop.csv", code=2).stderr


@pytest.mark.parametrize(
    ("method", "estimator"),
    [("ml-som", "MLSOMClassifier"), ("som-ensemble", "SOMEnsembleClassifier")],
)
@pytest.mark.parametrize("threshold", ["auto", 0.2])
def test_the_estimator_gives_the_commands_numbers(cli, method, estimator, threshold):
    file = Path(__file__).parents[2] / "datasets" / "emotions.csv"
    settings = f"--set split.runs=1 --set classifier.threshold={threshold}"
    cli(f"mlsom train --dataset emotions --method {method} {settings} --save model.npz")
    table = pd.read_csv(file)
    features, labels = table.iloc[:, :-6], table.iloc[:, -6:]
    pipeline = make_pipeline(MinMaxScaler(), getattr(mlsom_cli, estimator)(threshold=threshold))
    expected = pipeline.fit(features, labels).predict(features)
    np.testing.assert_array_equal(predicted(cli, f"model.npz {file}"), expected)


def test_a_configs_threshold_is_for_its_own_method(cli):
    output = cli(
        "mlsom train --config flags.yaml --method som-ensemble --set split.runs=1 --details"
    )
    assert "top-k" in output.stdout and "classifier.threshold" in output.stderr
