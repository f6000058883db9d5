"""`mlsom train`, `compare` and `sweep`, as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from mlsom_cli.config.mlsom import MethodName
from mlsom_cli.experiments.mlsom.facts import StudyFacts
from mlsom_cli.methods import scikit_learn as baselines

QUICK = "--set split.runs=3 --set som.epochs=5 --set baselines.bpmll_epochs=3 --jobs 1"


@pytest.fixture
def awkward(tmp_path):
    """A label that is never set, one that always is, one set once, and names that are markup."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.random((60, 3)).round(3), columns=["x", "y", "z"])
    table = table.assign(never=0, always=1, once=(table.index == 7) * 1)
    table["[red]=x[/]"], table["=y"] = (table["x"] > 0.5) * 1, (table["y"] > 0.5) * 1
    table.to_csv(tmp_path / "awkward.csv", index=False)
    return "--dataset awkward.csv --labels last:5"


def summary(folder="out"):
    return pd.read_csv(f"{folder}/summary.csv")


@pytest.mark.parametrize(
    ("name", "f1", "spread"),
    [
        ("flags", 0.710, 0.021),
        ("emotions", 0.600, 0.036),
        ("yeast", 0.593, 0.007),
        ("cal500", 0.328, 0.010),
        ("genbase", 0.829, 0.061),
    ],
)
def test_each_shipped_config_gives_the_f1_of_the_literal_protocol(cli, request, name, f1, spread):
    if name in ("cal500", "genbase"):
        request.getfixturevalue("shared")
    cli(f"mlsom train --config {name}.yaml --out out")
    assert summary()["method"].tolist() == ["ml-som", "constant"]
    assert 0 < summary()["topographic_error"][0] < 1
    assert summary()["f1"][0] == pytest.approx(f1, abs=3 * spread * (1 / 10 + 1 / 30) ** 0.5)


def test_the_result_folder_repeats_its_experiment(cli, awkward):
    output = cli(f"mlsom train {awkward} {QUICK}")
    assert "[red]=x[/]" in output.stdout
    assert max(map(len, output.stdout.splitlines())) <= 80
    assert "--method som-ensemble" in output.stderr
    (folder,) = Path("results").iterdir()
    assert "'=y" in (folder / "labels.csv").read_text()
    assert list(summary(folder))[:5] == ["dataset", "method", "precision", "recall", "f1"]
    assert json.loads((folder / "run.json").read_text())["data"].keys() == {"awkward"}

    cli(f"mlsom train --config {folder}/config.yaml --out again")
    assert Path("again/runs.csv").read_bytes() == (folder / "runs.csv").read_bytes()
    cli(f"mlsom train --config {folder}/config.yaml")
    assert len(list(Path("results").iterdir())) == 1
    cli(f"mlsom train --config {folder}/config.yaml --set split.seed=1")
    assert len(list(Path("results").iterdir())) == 2


@pytest.mark.parametrize("method", ["ml-som", "som-ensemble", "growing-som", "extra-trees"])
def test_test_rows_have_no_say_in_the_model(cli, awkward, method):
    rows = pd.read_csv("awkward.csv")
    rows[:40].to_csv("train.csv", index=False)
    rows[40:].to_csv("a.csv", index=False)
    other = rows[40:].assign(**{"=y": 1 - rows["=y"]})
    pd.concat([other, other.assign(x=1000.0)]).to_csv("b.csv", index=False)
    for name in "ab":
        files = f"--dataset train.csv --labels last:5 --test {name}.csv --out {name}"
        cli(f"mlsom train {files} --method {method} {QUICK}")
    from mlsom_cli.storage.results import read_result

    a, b = (read_result(Path(name), {"train": StudyFacts}).result for name in "ab")
    scores = [result.archives["scores"].value["scores"][:20] for result in (a, b)]
    np.testing.assert_allclose(*scores, atol=1e-5)
    assert a.tables["runs"]["choices"].tolist() == b.tables["runs"]["choices"].tolist()


def test_twins_are_counted_and_left_out(cli, awkward):
    rows = pd.read_csv("awkward.csv")
    rows[:40].to_csv("train.csv", index=False)
    rows[30:].to_csv("mixed.csv", index=False)
    rows[40:].to_csv("new.csv", index=False)
    command = f"mlsom train --dataset train.csv --labels last:5 {QUICK}"
    output = cli(f"{command} --test mixed.csv --out mixed --details")
    assert "10.0 of train's 30 test rows have a twin" in " ".join(output.stdout.split())
    cli(f"{command} --test new.csv --out new")
    assert summary("mixed")["f1_without_twins"].tolist() == summary("new")["f1"].tolist()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--dataset flags --set som.epoch=3", "Did you mean 'som.epochs'"),
        ("--dataset flags --set classifier.threshold=2", "at most 1"),
        ("--dataset flags --set classifier.neighbors=6", "rectangular grid does not have"),
        ("--dataset flags --set som.rows", "has no value"),
        ("--dataset flags --method forest", "'method' is 'forest'"),
        ("--dataset missing.csv", "missing.csv"),
        ("--dataset emotion", "Did you mean 'emotions'"),
        ("--config emotion.yaml", "Did you mean 'emotions.yaml'"),
        ("--config paper-compare.yaml", "mlsom compare"),
        ("--dataset flags --out out --save out/model.npz", "its own files"),
        ("--dataset flags --out out --save out", "its own files"),
        ("--dataset flags --labels red --labels blue", "--labels a,b"),
        ("--dataset flags --set classifier.count=9", "number of labels is 7"),
        ("", "No data set"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(cli, arguments, message):
    output = cli(f"mlsom train {arguments}", code=2)
    assert message in output.stderr
    assert (output.stderr.count("Error"), output.stdout) == (1, "")
    assert not list(Path().iterdir())


@pytest.mark.parametrize("rule", ["auto", "per-label"])
def test_every_method_survives_labels_of_one_value(cli, awkward, rule):
    output = cli(
        f"mlsom compare {awkward} {QUICK} --method all --set classifier.rule={rule} --out out"
    )
    table = summary().set_index("method")
    assert sorted(table.index) == sorted(get_args(MethodName))
    assert table["f1"].between(0.4, 1).all()
    assert table["auc"].drop("svm-lp").notna().all()
    assert max(map(len, output.stdout.splitlines())) <= 80


def test_a_method_scores_the_same_alone_and_in_a_comparison(cli):
    cli(f"mlsom train --dataset flags {QUICK} --out alone")
    methods = "--method constant --method ml-som --set rules=own"
    cli(f"mlsom compare --dataset emotions --dataset flags {methods} {QUICK} --out out")
    assert summary()["f1"].tolist()[2:] == summary("alone")["f1"].tolist()[::-1]


def test_the_baselines_agree_with_their_known_figures(cli):
    known = {"constant": 0.464, "svm-br": 0.592, "svm-lp": 0.661, "tree-br": 0.536}
    known |= {"tree-lp": 0.517, "knn-br": 0.613, "knn-lp": 0.619, "mlknn": 0.624}
    methods = f"--method {','.join(known)} --set rules=own"
    cli(f"mlsom compare --dataset emotions {methods} --jobs 1 --out out")
    assert summary().set_index("method")["f1"].to_dict() == pytest.approx(known, abs=0.025)


def test_a_method_that_fails_is_reported_and_the_others_finish(cli, monkeypatch):
    def broken(*arguments):
        raise RuntimeError("no luck")

    command = f"mlsom compare --dataset flags --method svm-br --method mlknn {QUICK} --out out"
    with monkeypatch.context() as patch:
        patch.setattr(baselines, "fit_baseline", broken)
        output = cli(command, code=1)
    assert "svm-br on flags: RuntimeError: no luck" in output.stderr
    assert "failed" in output.stdout
    assert summary()["f1"].isna().tolist() == [True, False]
    cli(command)
    assert summary()["f1"].notna().all()


def test_each_point_of_a_sweep_equals_its_own_experiment(cli):
    values = "{som.radius: [0.5, 2], classifier.neighbors: [0, 6], scale: [standard]}"
    sweep = f"mlsom sweep --dataset flags {QUICK} --set 'sweep.values={values}'"
    output = cli(f"{sweep} --set sweep.mode=grid --out out")
    assert "Left out: classifier.neighbors is 6" in output.stdout
    points = summary().query("varied == 'grid'")
    assert len(points) == 2
    for setting, f1 in zip(points["setting"], points["f1"], strict=True):
        changes = " ".join(f"--set {change}" for change in setting.split())
        cli(f"mlsom train --dataset flags {QUICK} {changes} --out one --overwrite")
        assert summary("one")["f1"][0] == f1


def test_a_sweep_recommends_without_looking_at_the_test_rows(cli, awkward):
    rows = pd.read_csv("awkward.csv")
    rows[:45].to_csv("train.csv", index=False)
    for name, value in (("full", 1), ("empty", 0)):
        rows[45:].assign(**dict.fromkeys(rows.columns[3:], value)).to_csv("test.csv", index=False)
        data = "--dataset train.csv --labels last:5 --set dataset.test=test.csv"
        cli(f"mlsom sweep --config emotions-sweep.yaml {data} {QUICK} --out {name}")
    full, empty = (pd.read_csv(f"{name}/recommended.csv") for name in ("full", "empty"))
    assert full[["setting", "inner_score"]].equals(empty[["setting", "inner_score"]])
    assert full["test_score_of_base"][0] > empty["test_score_of_base"][0]


def test_settings_that_are_not_read_are_named(cli):
    output = cli(f"mlsom train --config flags.yaml --method mlknn {QUICK}")
    assert "mlknn does not read som.epochs, som.learning_rate, classifier.n" in output.stderr
    sweep = f"mlsom sweep --config emotions-sweep.yaml --dataset flags --method mlknn {QUICK}"
    output = cli(
        f"{sweep} --set 'sweep.values={{som.rows: [2], classifier.threshold: [0.1, 0.9]}}'"
    )
    assert "mlknn does not read som.rows" in output.stdout
    assert "against som." not in output.stdout
    assert "reads none" in cli(f"{sweep} --set 'sweep.values={{som.rows: [2]}}'", code=2).stderr


def test_a_file_and_a_catalogue_set_are_compared_together(cli, awkward):
    cli(f"mlsom compare {awkward} --dataset flags --method constant {QUICK} --out out")
    cli("mlsom compare --config out/config.yaml --dataset emotions --out more")
    assert summary()["dataset"].tolist() == ["awkward", "flags"]
    assert len(pd.read_csv("more/runs.csv")) == 3


def test_one_run_gives_no_verdict(cli):
    output = cli("mlsom compare --dataset flags --method mlknn,constant --set split.runs=1")
    assert "No test is possible" in " ".join(output.stdout.split())
    assert "cannot tell" not in " ".join(output.stdout.split())


def test_serving_macro_f1_raises_it_where_labels_are_rare(cli, shared):
    for measure in ("f1", "macro-f1"):
        cli(f"mlsom train --dataset genbase --set classifier.measure={measure} --out {measure}")
    assert (summary("macro-f1")["macro_f1"] > summary("f1")["macro_f1"]).all()


def test_a_sweep_past_the_limit_is_refused(cli):
    many = list(range(1, 31))
    values = f"{{som.rows: {many}, som.columns: {many}, som.epochs: {many}}}"
    command = f"mlsom sweep --dataset flags --set sweep.mode=grid --set 'sweep.values={values}'"
    assert "27,000 points" in cli(command, code=2).stderr


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("mlsom --help", {"numpy", "pandas", "pydantic"}),
        ("kflann --help", {"numpy", "pandas", "pydantic"}),
        ("mlsom train --dataset flags", {"sklearn", "scipy", "matplotlib", "joblib"}),
        ("kflann select --dataset iris", {"sklearn", "scipy", "matplotlib", "joblib"}),
    ],
)
def test_slow_imports_are_avoided(tmp_path, command, unwanted):
    program, *arguments = command.split()
    script = (
        f"import sys; from mlsom_cli.cli.{program} import app\n"
        f"app({arguments}, standalone_mode=False); print(*sys.modules)"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    loaded = set(output.splitlines()[-1].split())
    assert "typer" in loaded
    assert not loaded & unwanted


def test_every_method_that_gives_scores_gets_the_same_rule(cli):
    methods = "--method mlknn,svm-br,svm-lp,ml-som"
    printed = cli(f"mlsom compare --dataset emotions {methods} {QUICK} --out out").stdout
    cli(f"mlsom compare --dataset emotions {methods} {QUICK} --set rules=own --out own")
    runs = pd.read_csv("out/runs.csv").fillna("").drop_duplicates("method")
    assert runs["choices"].str.contains("top-k").tolist() == [True, True, False, True]
    assert "by the top-k rule, except: svm-lp in its own way" in " ".join(printed.split())
    assert (summary()["f1"] - summary("own")["f1"])[:2].min() > 0.02
    assert "som-mll" not in printed


@pytest.mark.parametrize(
    ("measure", "title", "ascending"),
    [("macro-f1", "macro F1", False), ("hamming-loss", "Hamming loss", True)],
)
def test_the_chosen_measure_is_shown_ranked_and_tested(cli, measure, title, ascending):
    chosen, column = f"{QUICK} --set classifier.measure={measure}", measure.replace("-", "_")
    assert f"has a {title} of" in cli(f"mlsom train --dataset flags {chosen}").stdout
    command = f"mlsom compare --dataset emotions --method mlknn,constant,logistic {chosen}"
    printed = cli(f"{command} --out out --report").stdout
    best = summary().sort_values(column, ascending=ascending).iloc[0]
    assert f"{best['method']} has the best {title}, {best[column]:.3f}" in printed
    assert pd.read_csv("out/ranks.csv")["method"][0] == best["method"]
    assert f"{column}_difference" in pd.read_csv("out/tests.csv")
    assert f"**{best[column]:.3f} " in Path("out/tables.md").read_text("utf-8")
    assert f"\\textbf{{{best[column]:.3f} " in Path("out/tables.tex").read_text("utf-8")


def test_the_tuned_baselines_learn(cli):
    methods = "logistic,svm-rbf,boosting,chains,rakel"
    cli(f"mlsom compare --dataset emotions --method {methods} --set split.runs=1 --out out")
    assert summary()["f1"].between(0.62, 0.75).all()


def test_the_headline_command_prints_little_and_the_finding_first(cli):
    lines = cli("mlsom train --config emotions.yaml").output.splitlines()
    assert lines[0].startswith("On emotions, ml-som has an F1 of") and len(lines) <= 30
