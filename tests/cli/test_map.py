"""`mlsom map`."""

import html
import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from mlsom_cli import SOM, load_model

TICKETS = Path(__file__).parents[2] / "datasets" / "tickets.csv"
MAP = "mlsom map --dataset shop.csv --out out --overwrite"


@pytest.fixture
def shop(tmp_path):
    random = np.random.default_rng(0)
    kind = np.arange(300) % 3
    table = pd.DataFrame({"id": [f"<b>C{at}" for at in range(300)]})
    table["spend"] = (1000 * kind + 500 + random.normal(0, 60, 300)).round(2)
    table["visits"] = (np.array([9, 2, 5])[kind] + random.normal(0, 0.3, 300)).round(2)
    table["since"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(
        400 * kind + random.integers(60, size=300), "D"
    )
    table["town"] = np.array(["Oslo", "Lima", "Pune"])[kind]
    table["kind"] = np.array(["a", "b", "c"])[kind]
    table.to_csv(tmp_path / "shop.csv", index=False)
    return table


def read(name):
    return pd.read_csv(f"out/{name}.csv")


def test_the_segments_are_found_and_described_in_the_files_units(cli, shop):
    printed = cli(f"{MAP} --color kind").stdout
    rows, neurons = read("rows"), read("neurons")
    assert list(rows) == ["id", "neuron", "grid_row", "grid_column", "distance", "segment"]
    assert (
        len({*zip(rows["segment"], shop["kind"], strict=True)})
        == 3
        == read("summary")["segments"][0]
    )
    assert np.abs(neurons["spend"][rows["neuron"]].to_numpy() - shop["spend"]).median() < 60
    assert neurons["since"].str.match("202").all() and neurons["rows"].sum() == 300
    assert read("summary")["quantization_error"][0] == pytest.approx(rows["distance"].mean())
    assert (
        "'kind' in 100% of cases" in " ".join(printed.split())
        and "What sets each segment" in printed
    )
    assert {*read("profiles")["name"]} == {"spend", "visits", "since", "town"}


def test_a_colour_has_no_say_in_the_map(cli, shop):
    cli(f"{MAP} --ignore kind,visits")
    without = read("rows")
    cli(f"{MAP} --color kind --color visits")
    assert read("rows").equals(without)
    means = shop["visits"].groupby(without["neuron"]).mean()
    np.testing.assert_allclose(read("colors")["visits"][means.index], means, rtol=1e-6)


def test_one_wild_cell_stands_out_and_spoils_nothing(cli, shop):
    shop.loc[7, "spend"] = 1e12
    shop.to_csv("shop.csv", index=False)
    printed = cli(f"{MAP} --ignore kind,town,since").stdout
    rows = read("rows")
    assert rows["distance"].idxmax() == 7 and re.search(r"<b>C7 .* spend", printed)
    assert shop["spend"].drop(7).groupby(rows["neuron"]).std().median() < 50


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
def test_the_saved_map_is_the_drawn_one(cli, shop, topology):
    grid = f"--set som.topology={topology} --set som.rows=5 --set som.columns=8"
    cli(f"{MAP} {grid} --color kind --color spend --save map.npz --report")
    assert cli("mlsom predict map.npz shop.csv").stdout == Path("out/rows.csv").read_text()
    pd.testing.assert_frame_equal(
        load_model("map.npz").predict(shop), read("rows"), check_dtype=False
    )
    shop[:2].assign(visits=[9, 90]).to_csv("new.csv", index=False)
    done = cli("mlsom predict map.npz new.csv")
    assert pd.read_csv(io.StringIO(done.stdout))["distance"][1] > 3 * read("rows")["distance"].max()
    assert "1 of 2 rows" in done.stderr
    page = Path("out/report.html").read_text("utf-8")
    assert "<script" not in page and "<b>C" not in page
    tips = [html.unescape(tip) for tip in re.findall(r"(?s)<title>(Neuron.*?)</title>", page)]
    for row in read("rows").groupby("neuron")["distance"].idxmin():
        assert shop["id"][row] in tips[read("rows")["neuron"][row]].splitlines()
    assert "no labels" in cli("mlsom predict map.npz shop.csv --tags", code=2).stderr


def test_text_and_tags(cli):
    printed = cli(f"mlsom map --dataset {TICKETS} --color tags:tags --out out --report").stdout
    assert "telling words" in printed and "tags=urgent" in read("colors")
    assert {"region-words.svg", "color-1.svg"} <= {
        path.name for path in Path("out/figures").iterdir()
    }


def test_a_files_own_labels_are_shown_and_not_trained_on(cli):
    cli("mlsom map --dataset flags --out out --set segments=2")
    assert "labels=red" in read("colors") and "red" not in read("neurons")
    assert read("rows")["segment"].nunique() == 2


@pytest.mark.parametrize("cells", ["x\n1\n1\n1\n1\n", "x,y\n1.5,a\n2.5,a\n7,\n3,b\n,b\n"])
def test_tiny_and_constant_tables(cli, cells):
    Path("shop.csv").write_text(cells)
    cli(f"{MAP} --report")
    assert read("rows")["distance"].notna().all()


def test_the_estimator_gives_and_draws_the_u_matrix_and_the_hits():
    rows = np.random.default_rng(0).random((90, 3))
    som = SOM(3, 4, epochs=3).fit(rows)
    gaps = np.linalg.norm(som.weights_[[1, 4]] - som.weights_[0], axis=1)
    assert som.u_matrix().shape == (3, 4) and som.u_matrix()[0, 0] == pytest.approx(gaps.mean())
    assert som.hits().ravel().tolist() == np.bincount(som.predict(rows), minlength=12).tolist()
    assert som.hits(rows[:5]).sum() == 5
    drawn = som.plot(som.hits(), ax=Figure().subplots()).collections[-1]
    assert drawn.get_array().tolist() == som.hits().ravel().tolist()
