"""One class a row, the forms of a prediction, and saved models in Python."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from mlsom_cli import MLSOMClassifier, SOMEnsembleClassifier, load_model
from mlsom_cli.errors import InputError

ONCE = "--set split.runs=1 --out run --overwrite"
TICKETS = Path(__file__).parents[2] / "datasets" / "tickets.csv"


@pytest.fixture
def cars(tmp_path):
    random = np.random.default_rng(0)
    origin = random.choice(3, 240, p=[0.6, 0.25, 0.15])
    table = pd.DataFrame(
        {"id": np.arange(240) + 1, "mpg": 20 + 5 * origin + random.normal(0, 3, 240)}
    )
    table["made"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        random.integers(900, size=240), "D"
    )
    table["body"] = random.choice(["van", "coupé", None], 240)
    table["origin"] = np.array(["usa", "europe", "japan"])[origin]
    table.to_csv(tmp_path / "cars.csv", index=False)
    return table


def written(cli, command):
    return pd.read_csv(io.StringIO(cli(command).stdout), skip_blank_lines=False)


@pytest.mark.parametrize("method", ["som-ensemble", "ml-som", "svm-lp", "logistic", "constant"])
def test_a_row_gets_exactly_one_class(cli, cars, method):
    cli(f"mlsom train --dataset cars.csv --target origin --method {method} {ONCE} --save m.npz")
    found = written(cli, "mlsom predict m.npz cars.csv")
    assert list(found) == ["id", "origin"] and found["origin"].isin(cars["origin"]).all()
    assert (found["origin"] == cars["origin"]).mean() > 0.55
    assert pd.read_csv("run/confusion.csv", index_col=0).to_numpy().sum() == 72


def test_the_scores_are_those_of_the_confusion_matrix(cli, cars):
    printed = cli(f"mlsom train --dataset cars.csv --target origin {ONCE} --report").stdout
    counts = pd.read_csv("run/confusion.csv", index_col="true").stack()
    truth, given = (counts.index.get_level_values(at).repeat(counts) for at in (0, 1))
    line = pd.read_csv("run/summary.csv").iloc[0]
    assert line[["accuracy", "balanced_accuracy", "macro_f1"]].tolist() == pytest.approx(
        [
            metrics.accuracy_score(truth, given),
            metrics.balanced_accuracy_score(truth, given),
            metrics.f1_score(truth, given, average="macro"),
        ]
    )
    assert f"an accuracy of {line['accuracy']:.3f}" in printed


def test_classes_are_compared_and_swept(cli, cars):
    given = "--dataset cars.csv --target origin --set split.runs=2 --report"
    assert "best accuracy" in cli(f"mlsom compare {given} --method mlknn,constant").stdout
    assert "test accuracy" in cli(f"mlsom sweep {given} --set som.epochs=2").stdout
    assert "apart" in cli("mlsom compare --dataset iris --dataset flags", code=2).stderr


def test_the_config_of_a_target_serves_both_programs(cli, cars):
    cli("mlsom init cars.csv --target origin")
    assert "accuracy" in cli(f"mlsom train --config cars.yaml {ONCE}").stdout
    cli("kflann cluster --config cars.yaml")


@pytest.mark.parametrize("flag", ["--target mpg", "--labels tags:mpg"])
def test_a_continuous_column_is_refused(cli, cars, flag):
    assert "mlsom map --color mpg" in cli(f"mlsom train --dataset cars.csv {flag}", code=2).stderr


def test_tags_that_are_classes_get_a_hint(cli, cars):
    assert "--target" in cli("mlsom datasets show cars.csv --labels tags:origin").stderr


@pytest.mark.parametrize("estimator", [MLSOMClassifier, SOMEnsembleClassifier])
@pytest.mark.parametrize("absent", [None, np.nan])
def test_in_python_a_row_can_have_no_class(cars, estimator, absent):
    classes = [absent if at % 3 == 0 else own for at, own in enumerate(cars["origin"])]
    fitted = estimator().fit(cars[["mpg"]], classes)
    assert fitted.classes_.tolist() == ["europe", "japan", "usa"]
    assert fitted.score(cars[["mpg"]], classes) > 0.6
    numbered = estimator().fit(cars[["mpg"]], pd.Series(classes).map({"usa": 10, "japan": 20}))
    assert numbered.classes_.tolist() == [10, 20]


def test_tags_and_the_top_labels(cli):
    cli(f"mlsom train --dataset {TICKETS} --labels tags:tags {ONCE} --save m.npz")
    predict = f"mlsom predict m.npz {TICKETS}"
    plain = written(cli, f"{predict} --scores").set_index("id")
    scores = plain.filter(like="_score").rename(columns=lambda name: name.removesuffix("_score"))
    tags, top = written(cli, f"{predict} --tags"), written(cli, f"{predict} --tags --top 2")
    assert list(tags) == ["id", "labels"]
    for (row, own), given, best in zip(
        scores.iterrows(), tags["labels"], top["labels"], strict=True
    ):
        assert {*given.split("; ")} == {name for name in own.index if plain.loc[row, name]}
        assert own[given.split("; ")].is_monotonic_decreasing
        assert own[best.split("; ")].tolist() == own.nlargest(2).tolist()
    assert (written(cli, f"{predict} --top 3").iloc[:, 1:].sum(axis=1) == 3).all()
    assert (written(cli, f"{predict} --top 99").iloc[:, 1:] == 1).all(axis=None)


@pytest.mark.filterwarnings("ignore:Filled", "ignore:Rows that matched")
@pytest.mark.parametrize(
    ("train", "predict"),
    [
        (f"mlsom train --target origin {ONCE}", "mlsom predict"),
        (f"mlsom train --labels tags:origin {ONCE}", "mlsom predict"),
        ("kflann cluster --target origin", "kflann assign"),
    ],
)
def test_a_loaded_model_gives_the_commands_table(cli, cars, train, predict):
    cli(f"{train} --dataset cars.csv --save m.npz")
    model, expected = load_model("m.npz"), written(cli, f"{predict} m.npz cars.csv")
    for frame in (cars, pd.read_csv("cars.csv"), cars.convert_dtypes()):
        backwards = frame.iloc[::-1, ::-1]
        pd.testing.assert_frame_equal(model.predict(backwards)[::-1], expected, check_dtype=False)
    with_gap = model.predict(cars.reindex([0, 999, 1]))
    assert with_gap.isna().all(axis=1).tolist() == [False, True, False]
    with pytest.raises(InputError, match="lacks the column 'mpg'"):
        model.predict(cars.drop(columns="mpg"))


def test_lines_of_plain_text_are_new_rows(cli):
    pd.read_csv(TICKETS)[["text", "tags"]].to_csv("texts.csv", index=False)
    cli(f"mlsom train --dataset texts.csv --labels tags:tags {ONCE} --save m.npz")
    Path("new.txt").write_text("I forgot my password, help\n\nthe screen is cracked; why\n")
    printed = cli("mlsom predict m.npz new.txt --tags --top 1").stdout
    assert re.fullmatch(r"(text,)?labels\n.*login\n.*\n.*damage\n", printed)


def test_durations_are_shown_explained_and_mapped(cli, cars):
    cars.assign(lap=[f"{at % 7}:{at % 50 + 10}" for at in range(240)]).to_csv(
        "cars.csv", index=False
    )
    assert "0:00:10 to" in cli("mlsom datasets show cars.csv").stdout
    cli(f"mlsom train --dataset cars.csv --target origin {ONCE} --save m.npz")
    cli("mlsom explain m.npz cars.csv --row 1")
    cli("mlsom map --dataset cars.csv --report")


def test_a_chain_keeps_a_label_of_one_value(cli, cars):
    cars.assign(never=0, always=1, big=cars["mpg"] > 22).to_csv("cars.csv", index=False)
    cli(f"mlsom train --dataset cars.csv --labels last:3 --method chains {ONCE} --save m.npz")
    found = written(cli, "mlsom predict m.npz cars.csv")
    assert not found["never"].any() and found["always"].all()
