"""The pages, in a real browser."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mlsom_cli.methods import scikit_learn as baselines
from tests.report.browser import CHROMIUM, start_browser

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")

LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text()
MARKUP = ["<script>alert(1)</script>", "$x_{$"]
LONG = [
    "Température moyenne de l'été à la station météorologique n°1 (°C)",
    "Größe_der_landwirtschaftlich_genutzten_Fläche_in_Quadratmetern",
    "降水量の年間合計と\x01季節ごとの変動",
]
QUICK = "--set split.runs=2 --set som.epochs=3 --jobs 1"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with start_browser(tmp_path_factory.mktemp("profile")) as started:
        yield started


@pytest.fixture
def awkward(tmp_path):
    """The same awkward names as features, as labels, and as classes."""
    random = np.random.default_rng(0)
    names, group = [*MARKUP, *LONG], random.integers(5, size=150)
    numbers = random.normal(size=(150, 5)) + 4 * np.eye(5)[group]
    labels = np.eye(5, dtype=int)[group]
    features = pd.DataFrame(numbers * [1, 1e-3, 1, 1e7, 1], columns=names)
    features.assign(yes=group % 2, no=1 - group % 2).to_csv(tmp_path / "features.csv", index=False)
    features.assign(kind=np.array(names)[group]).to_csv(tmp_path / "classes.csv", index=False)
    both = pd.concat(
        [pd.DataFrame(numbers).add_prefix("x"), pd.DataFrame(labels, columns=names)], axis=1
    )
    both.to_csv(tmp_path / "labels.csv", index=False)


def faults(browser, page):
    """What is wrong with a page: requests, errors, scripts and its layout."""
    browser.open(page)
    requests = [event["request"]["url"] for event in browser.seen("Network.requestWillBeSent")]
    assert requests[0] == Path(page).resolve().as_uri()
    return [
        *(f"requests {url}" for url in requests[1:] if not url.startswith("data:")),
        *(event["entry"]["text"] for event in browser.seen("Log.entryAdded")),  # a blocked request
        *["has a script"] * browser.evaluate("document.scripts.length"),
        *browser.evaluate(LAYOUT_FAULTS),
    ]


def texts(browser, selector):
    return browser.evaluate(f"[...document.querySelectorAll('{selector}')].map(e => e.textContent)")


def test_the_checks_find_what_is_wrong(browser, tmp_path):
    (tmp_path / "bad.html").write_text(
        "<img src='absent.png'><script></script><div style='width:5000px'>wide</div><figure id=f>"
        "<svg width=99 height=50><text x=5 y=20>one</text><text x=9 y=22>two</text>"
        "<text x=90 y=40>three</text></svg></figure>"
    )
    found = "\n".join(faults(browser, tmp_path / "bad.html"))
    for fault in ("absent.png", "a script", "'two' overlaps 'one'", "'three' is cut", "too wide"):
        assert fault in found


@pytest.mark.parametrize(
    "command",
    [
        f"mlsom train --dataset labels.csv --labels last:5 {QUICK}",
        f"mlsom train --dataset features.csv --labels yes,no {QUICK} --set som.topology=hexagonal",
        "kflann select --dataset classes.csv --target kind --search forward --holdout 2 --jobs 1",
        "kflann cluster --dataset classes.csv --target kind --features 1,2",
    ],
)
def test_names_stay_text_and_nothing_is_fetched(cli, browser, awkward, command):
    cli(f"{command} --report --out out")
    assert faults(browser, "out/report.html") == []
    for name in MARKUP:
        assert any(name in text for text in texts(browser, "figure text"))
        if "features.csv" not in command:  # train has no table of features
            assert any(name in text for text in texts(browser, "td"))


@pytest.mark.parametrize(
    ("rows", "columns", "topology"),
    [(11, 7, "hexagonal"), (7, 11, "hexagonal"), (1, 30, "rectangular"), (50, 45, "hexagonal")],
)
def test_maps_of_any_shape(cli, browser, rows, columns, topology):
    shape = f"--set som.rows={rows} --set som.columns={columns} --set som.topology={topology}"
    cli(f"mlsom train --dataset flags {QUICK} {shape} --report --out out")
    assert faults(browser, "out/report.html") == []
    assert f"{rows}×{columns}" in texts(browser, "#main-labels figcaption")[0]


@pytest.mark.parametrize("name", ["cal500", "genbase"])
def test_many_labels_and_many_features(cli, browser, shared, name):
    cli(f"mlsom train --dataset {name} {QUICK} --report --out out")
    assert faults(browser, "out/report.html") == []
    labels = pd.read_csv("out/labels.csv")["label"]
    assert set(labels) <= set(texts(browser, "td"))
    planes = [text for text in texts(browser, "[id^=label-planes] text") if text[:5] == "up to"]
    assert len(planes) == len(labels)


def test_a_comparison_with_a_failed_method(cli, browser, monkeypatch):
    def broken(*arguments):
        raise RuntimeError("<b>no luck</b>")

    monkeypatch.setattr(baselines, "fit_baseline", broken)
    methods = "--method svm-br,mlknn,ml-som,constant"
    command = f"mlsom compare --dataset flags --dataset emotions {methods} {QUICK}"
    cli(f"{command} --report --out out", code=1)
    assert faults(browser, "out/report.html") == []
    assert texts(browser, "#scores text").count("failed") == 2
    assert "<b>no luck</b>" in texts(browser, ".failure")[0]
    assert not any("svm-br" in text for text in texts(browser, "#critical-difference text"))


@pytest.mark.parametrize("mode", ["one-at-a-time", "grid"])
def test_sweeps(cli, browser, mode):
    rules = "classifier.rule: [threshold, per-label, fixed-count, top-k, gfm, auto]"
    values = f"{{{rules}, classifier.threshold: [0.2, 0.4, auto]}}"
    plan = f"--set sweep.mode={mode} --set sweep.recommend=false --set 'sweep.values={values}'"
    cli(f"mlsom sweep --dataset flags {QUICK} {plan} --report --out out")
    assert faults(browser, "out/report.html") == []
    assert {"fixed-count", "auto", "0.4"} <= set(texts(browser, "#sweep text"))
