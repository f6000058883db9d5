"""Text, lists, many categories and sparse files, through the commands."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from scipy import sparse

from mlsom_cli import MLSOMClassifier, SOMEnsembleClassifier

TICKETS = Path(__file__).parents[2] / "datasets" / "tickets.csv"
ONCE = "--set split.runs=1 --out run --overwrite"
TRAIN = f"mlsom train --dataset tickets.csv --labels tags:tags {ONCE} --save model.npz"


@pytest.fixture
def tickets(tmp_path):
    table = pd.read_csv(TICKETS)
    table.loc[0, ["text", "plan"]] = "My name is Rumpelstiltskin and I cannot sign in", "platinum"
    table.to_csv(tmp_path / "tickets.csv", index=False)
    return table


def f1():
    return pd.read_csv("run/summary.csv")["f1"][0]


def predicted(cli, rows, model="model.npz"):
    pd.DataFrame(rows).to_csv("new.csv", index=False)
    return pd.read_csv(io.StringIO(cli(f"mlsom predict {model} new.csv --scores").stdout))


@pytest.mark.parametrize(
    ("method", "least"),
    [("som-ensemble", 0.88), ("ml-som", 0.4), ("growing-som", 0.55), ("svm-br", 0.8)],
)
def test_text_is_learnt_saved_and_explained(cli, tickets, method, least):
    cli(f"{TRAIN} --method {method}")
    assert f1() > least
    together = predicted(cli, tickets[:40])
    alone = predicted(cli, tickets[7:8])
    assert together.iloc[7].equals(alone.iloc[0].rename(7))
    assert "Row 8 (id T1007)" in cli("mlsom explain model.npz tickets.csv --row 8").stdout


def test_a_model_holds_nothing_that_one_row_alone_has(cli, tickets):
    cli(TRAIN)
    stored = Path("model.npz").read_bytes().lower()
    assert b"password" in stored and b"business" in stored
    assert b"rumpel" not in stored and b"mpel" not in stored and b"platinum" not in stored


def test_explain_names_the_rows_own_words(cli, tickets):
    cli(TRAIN)
    predicted(cli, {"plan": ["business"], "text": ["I forgot my password"]})
    printed = cli("mlsom explain model.npz new.csv --row 1").stdout
    reasons = printed.split("What speaks for and against")[1].split("Strongest first")[0]
    assert re.search(r"(?m)^login +'(forgot|password)'", reasons)
    assert re.search(r"(?m)^urgent +plan = business", reasons)
    assert {*re.findall(r"'(\w+)'", reasons)} <= {"i", "forgot", "my", "password"}
    assert "free" not in printed and "plus" not in printed


def test_the_report_has_the_telling_words(cli, tickets):
    printed = cli(f"{TRAIN} --report").stdout
    assert re.search(r"(?m)^refund .*\brefund\b", printed.split("telling words")[1])
    assert "The telling words of each region" in Path("run/report.html").read_text("utf-8")


def test_blank_and_unknown_texts_get_scores(cli, tickets):
    cli(TRAIN)
    scores = predicted(cli, {"plan": "free", "text": ["", "zzzz", "12", "=1+1"]})
    assert len(scores) == 4 and scores.filter(like="_score").notna().all(axis=None)


def test_a_file_of_texts_alone_has_them_beside_the_tags(cli, tickets):
    tickets[["text", "tags"]].drop_duplicates("text").to_csv("tickets.csv", index=False)
    cli(TRAIN)
    texts = ["Hello, the screen is cracked; help", "I forgot my password", "my card was declined"]
    found = predicted(cli, {"text": texts})
    assert found["text"].tolist() == texts
    assert np.diag(found[["damage", "login", "billing"]]).all()


def test_a_baseline_that_takes_no_text_says_so(cli, tickets):
    command = f"--dataset tickets.csv --labels tags:tags {ONCE} --method mlknn"
    printed = cli(f"mlsom compare {command} --method tree-lp --method extra-trees").stdout
    assert re.search(r"(?m)^mlknn +takes no text", printed)
    assert pd.read_csv("run/summary.csv")["f1"].notna().tolist() == [False, True, True]
    cli("mlsom report run")
    assert "mlknn takes no text ('text')" in cli(f"mlsom train {command}", code=2).stderr


def test_the_default_comparison_of_text_has_only_methods_that_suit_it(cli, tickets):
    cli(f"mlsom compare --dataset tickets.csv --labels tags:tags {ONCE}")
    methods = {*pd.read_csv("run/summary.csv")["method"]}
    assert methods == {"som-ensemble", "logistic", "extra-trees", "constant"}


def test_kflann_leaves_text_out(cli, tickets):
    tickets.assign(x=np.arange(len(tickets)) % 2 + 0.5).to_csv("tickets.csv", index=False)
    done = cli("kflann cluster --dataset tickets.csv --no-target --ignore tags")
    assert "'text' (text or lists, which kflann does not use)" in done.stderr


@pytest.mark.parametrize("common", [3, 150])
def test_rare_and_new_categories_share_a_value_apart_from_missing(cli, common):
    makers = [f"m{at % common}" for at in range(600)] + [f"r{at}" for at in range(80)] + [""] * 80
    kinds = ["usual"] * 600 + ["rare"] * 80 + ["blank"] * 80
    noise = np.random.default_rng(0).random(len(kinds))
    pd.DataFrame({"maker": makers, "x": noise, "tags": kinds}).to_csv("tickets.csv", index=False)
    cli(TRAIN)
    found = predicted(cli, {"maker": ["m1", "brand new", "r7", ""], "x": 0.5})
    assert found[["usual", "rare", "blank"]].idxmax(axis=1).tolist() == [
        "usual",
        "rare",
        "rare",
        "blank",
    ]
    assert found.iloc[1].equals(found.iloc[2].rename(1))


@pytest.fixture
def counts():
    random = np.random.default_rng(0)
    table = random.poisson(0.03, (400, 300)).astype(float)
    return table, np.column_stack([table[:, at : at + 20].any(axis=1) for at in (0, 50)])


def test_a_sparse_file_gives_what_the_same_csv_gives(cli, counts):
    table, labels = counts
    names = [f"w{at}" for at in range(300)] + ["a", "b"]
    cells = np.hstack([table, labels]).astype(int)
    pd.DataFrame(cells, columns=names).to_csv("counts.csv", index=False)
    lines = ["@relation r", *(f"@attribute {name} numeric" for name in names), "@data"]
    lines += ["{" + ",".join(f"{at} {row[at]}" for at in row.nonzero()[0]) + "}" for row in cells]
    Path("counts.arff").write_text("\n".join(lines))
    outputs = set()
    for file in ("counts.csv", "counts.arff"):
        cli(f"mlsom train --dataset {file} --labels a,b {ONCE} --save model.npz")
        assert f1() > 0.8
        for new in ("counts.csv", "counts.arff"):
            outputs.add(cli(f"mlsom predict model.npz {new} --scores").stdout)
    assert len(outputs) == 1
    assert re.search(r"w\d+ = 1", cli("mlsom explain model.npz counts.arff --row 2").stdout)


def test_the_estimators_keep_a_sparse_table_sparse(counts):
    table, labels = counts
    dense = SOMEnsembleClassifier().fit(table, labels).predict_proba(table)
    held = sparse.csr_array(table)
    assert np.array_equal(SOMEnsembleClassifier().fit(held, labels).predict_proba(held), dense)
    wide = sparse.hstack([held, sparse.csr_array((400, 700_000))])  # 2.2 GB if it were dense
    assert (SOMEnsembleClassifier().fit(wide, labels).predict(wide) == labels).mean() > 0.95
    assert MLSOMClassifier(epochs=2).fit(wide, labels).predict(wide).shape == labels.shape


@pytest.mark.parametrize(
    ("command", "method"),
    [
        ("train", "som-ensemble"),
        ("train --set classifier.measure=macro-f1", "som-ensemble"),
        ("train --set som.epochs=2", "ml-som"),
        ("train --set classifier.neighbors=4", "ml-som"),
        ("train --set classifier.threshold=0.3", "ml-som"),
        ("sweep", "ml-som"),
        ("sweep --set 'sweep.values={som.epochs: [1]}'", "ml-som"),
        ("sweep --set 'sweep.values={ensemble.maps: [4]}'", "som-ensemble"),
    ],
)
def test_the_default_method(cli, command, method):
    cli(f"mlsom {command} --dataset flags {ONCE}")
    config = yaml.safe_load(Path("run/config.yaml").read_text())
    assert config.get("datasets", [config])[0]["method"] == method


def test_a_large_table_gets_fewer_runs_and_is_told(cli):
    numbers = np.random.default_rng(0).random(10_001)
    pd.DataFrame({"x": numbers, "a": numbers > 0.5}).to_csv("large.csv", index=False)
    printed = cli("mlsom train --dataset large.csv --labels a --method constant").stdout
    assert "3 runs" in printed and "fewer than ten runs" in " ".join(printed.split())
