from dataclasses import replace
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlsom_cli.common.shipped import shipped_folder
from mlsom_cli.experiments.kflann.facts import ClusterFacts, SelectFacts
from mlsom_cli.experiments.kflann.models import load_model
from mlsom_cli.report.kflann.cluster import summarize_cluster
from mlsom_cli.report.kflann.select import summarize_select
from mlsom_cli.report.render.console import show_summary
from mlsom_cli.storage.archive import write_archive
from mlsom_cli.storage.formats import CLUSTER_MODEL
from mlsom_cli.storage.results import read_result

WINE = pd.read_csv(shipped_folder("datasets") / "wine.csv")
OWN = "--dataset own.csv --target class"


def words(result):
    return " ".join(result.stdout.split())


def table(name, folder="out"):
    return pd.read_csv(f"{folder}/{name}.csv", dtype={"features": str})


@pytest.fixture
def own(cli):
    """A user's file: an id, a category, a number with gaps, noise, a constant, unknown classes."""
    random = np.random.default_rng(0)
    classes = np.arange(120) % 3
    frame = pd.DataFrame(
        {
            "id": [f"00{row}" for row in range(120)],
            "[red]zone": np.array(["north", "south", "west"])[
                np.where(random.random(120) < 0.9, classes, 0)
            ],
            "=size": np.where(
                np.arange(120) % 20, (4 * classes + random.normal(size=120)).round(2), np.nan
            ),
            "cluster": random.integers(100, size=120),
            "constant": 1,
            "class": np.where(np.arange(120) < 115, np.array(["10", "20", "30"])[classes], ""),
        }
    )
    frame.to_csv("own.csv", index=False)
    return frame


def test_the_headline_command(cli):
    shown = cli("kflann select --details --dataset wine --search exhaustive --out out")
    assert max(map(len, shown.stdout.splitlines())) <= 80
    assert "measured on the rows that chose the subset" in words(shown)
    assert "With no clusters at all it is 60.11%" in words(shown)
    subsets, holdout = table("subsets"), table("holdout")
    assert ",".join(subsets) == "rank,features,names,size,clusters,error_rate,balanced_error_rate"
    assert ",".join(holdout).startswith(
        "fold,features,train_error_rate,error_rate,all_features_error_rate"
    )
    assert len(subsets) == 8191 and len(holdout) == 5
    assert holdout["train_error_rate"].mean() < holdout["error_rate"].mean() < 6
    fall = 100 * 2 / 3 - subsets["balanced_error_rate"][subsets["size"] == 13].item()
    assert table("features")["shapley"].sum() == pytest.approx(fall)
    chosen = table("summary")["names"][0].split(", ")
    pd.testing.assert_frame_equal(
        table("selected").drop(columns="cluster"), WINE[[*chosen, "class"]], check_dtype=False
    )


@pytest.mark.parametrize(
    "data",
    [
        "--config wine.yaml",
        "--dataset wine --set kflann.vigilance=auto",
        "--dataset wine --no-target --clusters 3",
    ],
)
def test_cluster_agrees_with_the_search(cli, data):
    cli(f"kflann select {data} --max-features 3 --holdout 0 --out out")
    for _, row in table("subsets").iloc[[0, 100, 376]].iterrows():
        features = repr(row["features"])
        cli(f"kflann cluster {data} --features {features} --out one --overwrite")
        pd.testing.assert_series_equal(
            table("subsets", "one").iloc[0][1:], row[1:], check_names=False
        )


def test_the_papers_config(cli):
    cli("kflann select --config wine.yaml --holdout 0 --out out")
    assert (table("subsets")["error_rate"] * 1.78).round().sum() == 296363


@pytest.mark.parametrize("target", ["--target class", "--no-target --ignore class"])
def test_shuffling_the_rows_changes_nothing(cli, target):
    for name, frame in [("plain", WINE), ("shuffled", WINE.sample(frac=1, random_state=0))]:
        frame.iloc[:, 4:].to_csv(f"{name}.csv", index=False)
        cli(f"kflann select --dataset {name}.csv {target} --out {name}")
    for name in ("subsets", "features", "holdout", "summary"):
        assert Path(f"plain/{name}.csv").read_bytes() == Path(f"shuffled/{name}.csv").read_bytes()


@pytest.mark.parametrize("seed", range(3))
def test_with_shuffled_classes_nothing_is_found(cli, seed):
    shuffled = np.random.default_rng(seed).permutation(WINE["class"])
    WINE.assign(**{"class": shuffled}).to_csv("own.csv", index=False)
    assert "Nothing was found" in words(cli(f"kflann select {OWN} --search floating --out out"))
    assert table("holdout")["balanced_error_rate"].mean() == pytest.approx(66.7, abs=10)
    assert "Nothing was found" in words(cli(f"kflann select {OWN} --holdout 0"))


def test_a_users_file_from_selecting_to_assigning(cli, own):
    shown = cli(f"kflann select {OWN} --keep 1,=size --min-features 3 --save model.npz --out out")
    assert "[red]zone" in shown.stdout and "Rows without a class (5)" in shown.stdout
    assert table("subsets")["features"].tolist() == ["1 2 3"]  # a category is one; no constant
    selected = pd.read_csv("out/selected.csv", dtype={"id": str})
    assert list(selected) == ["id", "[red]zone", "'=size", "cluster", "class", "cluster_"]
    assert selected.iloc[:, :4].to_csv(header=False) == own.iloc[:, :4].to_csv(header=False)

    new = own[["cluster", "=size", "id", "[red]zone"]].iloc[::-1]
    pd.concat([new, new.head(1).assign(**{"[red]zone": "east"})]).to_csv("new.csv", index=False)
    assigned = pd.read_csv(StringIO(cli("kflann assign model.npz new.csv").stdout), dtype=str)
    assert list(assigned) == ["id", "cluster", "matched", "class"]
    assert assigned["id"][:120].tolist() == new["id"].tolist()
    assert assigned["cluster"][:120].astype(int).tolist() == selected["cluster_"][::-1].tolist()
    assert set(assigned["class"]) == {"10", "20", "30"}

    new.drop(columns="=size").to_csv("new.csv", index=False)
    assert "=size" in cli("kflann assign model.npz new.csv", code=2).stderr


@pytest.mark.parametrize(
    "command",
    [
        f"select {OWN}",
        "select --dataset own.csv --no-target --search genetic",
        "select --dataset wine --search backward --holdout 0",
        f"cluster {OWN}",
        "cluster --dataset iris --no-target --features 1",
    ],
)
def test_the_folder_gives_the_same_summary_and_repeats_the_run(cli, own, capsys, command):
    shown = cli(f"kflann {command} --out out")
    result = read_result(Path("out"), {"select": SelectFacts, "cluster": ClusterFacts}).result
    show_summary({"select": summarize_select, "cluster": summarize_cluster}[result.kind](result))
    assert capsys.readouterr().out == shown.stdout
    assert cli(f"kflann {result.kind} --config out/config.yaml --out again").stdout == shown.stdout


def test_held_out_rows_have_no_say_in_the_search(cli):
    train, test = WINE.iloc[::2], WINE.iloc[1::2]
    train.to_csv("own.csv", index=False)
    test.assign(proline=1e5, **{"class": test["class"].to_numpy()[::-1]}).to_csv(
        "test.csv", index=False
    )
    cli(f"kflann select {OWN} --search forward --holdout 0 --out alone")
    cli(f"kflann select {OWN} --search forward --set dataset.test=test.csv --out out")
    fold, alone = table("holdout").iloc[0], table("summary", "alone").iloc[0]
    assert (fold["features"], fold["train_error_rate"]) == (alone["features"], alone["error_rate"])


def test_groups_stay_on_one_side(cli):
    # Each group has a class of its own, so a group that is held out can only be wrong.
    groups = np.arange(60) % 4
    pd.DataFrame({"x": groups + np.arange(60) / 600, "g": groups, "class": groups}).to_csv(
        "own.csv", index=False
    )
    cli(f"kflann select {OWN} --set dataset.group=g --out out")
    assert table("holdout")["error_rate"].tolist() == [100] * 4


def test_remarks_on_isolated_values_and_overflow(cli):
    frame = pd.DataFrame(np.random.default_rng(0).integers(2, size=(300, 8))).add_prefix("bit")
    frame.assign(x=[1e6, *np.arange(299) / 2], **{"class": frame["bit0"]}).to_csv(
        "own.csv", index=False
    )
    strict = f"{OWN} --set kflann.vigilance=1"
    shown = words(cli(f"kflann select {strict} --holdout 0 --out out"))
    assert "pulled in to the rest: 1 in x" in shown and "A lower vigilance helps" in shown
    assert table("subsets")["clusters"].iloc[[0, -1]].tolist() == [2, 33]
    assert "A lower vigilance helps" in cli(f"kflann cluster {strict}", code=2).stderr


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("select --dataset wine --search exaustive", "Did you mean 'exhaustive'"),
        ("select --dataset wine --set kflann.vigilance=0", "kflann.vigilance"),
        ("select --dataset wine --set kflann.vigilence=1", "Did you mean 'kflann.vigilance'"),
        ("select --dataset wine --holdout 1", "search.holdout"),
        ("select --dataset wine --min-features 14", "only 13 vary"),
        ("select --dataset wine --keep 1,2,3 --max-features 2", "need at least 3"),
        ("select --dataset wine --keep alcohl", "Did you mean 'alcohol'"),
        ("select --dataset wine --set search.max_subsets=100", "8,191 subsets"),
        ("select --dataset wien", "wine"),
        ("select --dataset own.csv", "--target"),
        ("cluster --dataset iris --features 0", "from 1 to 4"),
        ("cluster --dataset iris --features 5", "from 1 to 4"),
        ("cluster --dataset iris --clusters 0", "kflann.clusters"),
        (f"cluster {OWN} --save own.csv", "is an input"),
        ("assign own.csv own.csv", "not a kflann model"),
    ],
)
def test_bad_input(cli, own, command, message):
    assert message in cli(f"kflann {command}", code=2).stderr
    assert not Path("results").exists()


def test_a_model_whose_parts_do_not_fit_is_refused(cli, own):
    cli(f"kflann cluster {OWN} --save model.npz")
    model = load_model(Path("model.npz"))
    for network in (
        replace(model.network, reach=np.ones(9)),
        replace(model.network, sources=np.array([10**12])),
    ):
        write_archive(Path("model.npz"), CLUSTER_MODEL, replace(model, network=network))
        assert "damaged" in cli("kflann assign model.npz own.csv", code=2).stderr


@pytest.fixture
def halves(cli):
    WINE.iloc[::2].to_csv("own.csv", index=False)
    WINE.iloc[1::2].to_csv("test.csv", index=False)


@pytest.mark.parametrize("command", ["select --search forward", "cluster --features 1,7"])
def test_a_test_file_only_scores_and_the_scored_model_is_saved(cli, halves, command):
    cli(f"kflann {command} {OWN} --out alone")
    cli(f"kflann {command} {OWN} --test test.csv --save model.npz --out out")
    for name in ("subsets", "clusters", "nodes"):
        assert Path(f"out/{name}.csv").read_bytes() == Path(f"alone/{name}.csv").read_bytes()
    own = table("summary").iloc[0]
    assigned = pd.read_csv(StringIO(cli("kflann assign model.npz test.csv").stdout))
    wrong = assigned["class"].to_numpy() != WINE["class"][1::2]
    assert own["held_out_error_rate"] == pytest.approx(100 * wrong.mean())


def test_a_test_file_is_scored_even_without_folds(cli, halves):
    cli(f"kflann select {OWN} --search forward --test test.csv --holdout 0 --out out")
    assert len(table("holdout")) == 1
    assert "only one" in cli(f"kflann select {OWN} --test test.csv --holdout 3", code=2).stderr


def test_one_class_is_refused(cli):
    WINE.assign(**{"class": "a"}).to_csv("own.csv", index=False)
    assert "same class" in cli(f"kflann select --details {OWN}", code=2).stderr
    assert "1 class." in words(cli(f"kflann cluster --details {OWN} --features 1"))


def test_lucky_folds_alone_are_no_finding(cli, monkeypatch):
    monkeypatch.setattr(
        "mlsom_cli.engines.kflann.search.held_out.HeldOut.beats_chance", lambda *_: True
    )
    shuffled = np.random.default_rng(0).permutation(WINE["class"])
    WINE.assign(**{"class": shuffled}).to_csv("own.csv", index=False)
    assert "Nothing was found" in words(cli(f"kflann select {OWN} --search forward"))


def test_repeated_rows_are_counted_and_scored_apart(cli):
    train, test = WINE.iloc[::2], WINE.iloc[1::2]
    train.to_csv("own.csv", index=False)
    test.to_csv("new.csv", index=False)
    pd.concat([test, train[:20]]).to_csv("test.csv", index=False)
    cli(f"kflann select --details {OWN} --search forward --test new.csv --out out")
    error = table("holdout")["error_rate"].item()
    shown = words(cli(f"kflann select --details {OWN} --search forward --test test.csv"))
    assert f"features: 20; without them the error is {error:.2f}%" in shown


def test_clusters_in_noise_are_called_arbitrary(cli):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 3))).add_prefix("x")
    noise.to_csv("own.csv", index=False)
    assert "arbitrary" in words(cli("kflann cluster --dataset own.csv --no-target"))
    assert "arbitrary" not in words(cli("kflann cluster --dataset iris --no-target"))


@pytest.mark.parametrize(
    ("command", "sentence"),
    [
        ("--dataset new-thyroid --no-target", "Each chose 4 clusters too"),
        ("--dataset new-thyroid --set kflann.outliers=clip", "It wins only by balanced error"),
        ("--dataset new-thyroid", "Skewed amounts were put on a logarithmic scale"),
        ("--dataset iris --max-features 1 --keep 2 --holdout 0", "all features, which do better"),
        ("--dataset iris --set features=1,2", "does not bound this search"),
        ("--dataset iris --search backward --max-features 1", "subsets within your limits"),
    ],
)
def test_figures_that_could_mislead_are_explained(cli, command, sentence):
    assert sentence in words(cli(f"kflann select --details {command}"))


def test_tables_of_many_features_and_long_classes_fit_80_columns(cli):
    random, classes = np.random.default_rng(0), np.arange(90) % 3
    frame = pd.DataFrame(random.normal(size=(90, 150)) + classes[:, None]).add_prefix("x")
    frame["class"] = [f"a class with a long name, {number}" for number in classes]
    frame.to_csv("own.csv", index=False)
    for command in ("select --search backward --min-features 20 --holdout 0", "cluster"):
        assert max(map(len, cli(f"kflann {command} {OWN}").stdout.splitlines())) <= 80


def test_the_variance_is_said_to_leave_out_noise(cli):
    values = np.random.default_rng(0).normal(size=(200, 3))
    values[:100, 0] += 10
    pd.DataFrame(values).add_prefix("x").to_csv("own.csv", index=False)
    for command in ("select", "cluster"):
        assert "over 1 feature of 3" in words(
            cli(f"kflann {command} --dataset own.csv --no-target --details")
        )


def test_a_name_with_a_comma_is_asked_for_by_number(cli):
    WINE.rename(columns={"ash": "ash, dry"}).to_csv("own.csv", index=False)
    assert "its number, 3" in cli(f"kflann cluster {OWN} --features 'ash, dry'", code=2).stderr


def test_selected_dates_stay_dates(cli):
    days = ["", *pd.date_range("2024-01-01", periods=29).strftime("%Y-%m-%d").repeat(2)]
    pd.DataFrame({"day": days, "class": np.arange(59) // 30}).to_csv("own.csv", index=False)
    cli(f"kflann select {OWN} --out out --report")
    assert table("selected")["day"].fillna("").tolist() == days
    assert set(table("nodes")["day"].fillna("")) <= set(days)
