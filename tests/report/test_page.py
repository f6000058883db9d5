"""`mlsom report` and `kflann report`: their figures, and their files."""

import html
import re
from pathlib import Path

import matplotlib
import pytest

from mlsom_cli.experiments.mlsom.facts import SweepFacts
from mlsom_cli.report.mlsom.figures.sweep import write_sweep_figure
from mlsom_cli.storage.report_files import remove_report
from mlsom_cli.storage.results import read_result

QUICK = "--dataset flags --set split.runs=2 --set som.epochs=3 --jobs 1"
CLUSTER = "kflann cluster --dataset iris --features 3,4 --out out"
MAP = {"main-labels", "u-matrix-and-rows", "label-planes", "feature-planes"}
SCORES = {"scores", "precision-recall"}
SEARCH = {"error-by-size", "best-subsets", "contributions", "profiles", "clusters"}
COMPARISON = {"scores", "critical-difference", "accuracy-time"}


def contents(folder="out"):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("command", "figures"),
    [
        (f"mlsom train {QUICK} --method growing-som", {*MAP, *SCORES, "threshold"}),
        (f"mlsom train {QUICK} --method som-ensemble", {*MAP, *SCORES, "threshold"}),
        (f"mlsom train {QUICK} --set som.rows=1 --set som.columns=1", {*MAP, *SCORES, "threshold"}),
        (f"mlsom train {QUICK} --method knn-br", {*SCORES, "threshold"}),
        (f"mlsom train {QUICK} --method svm-lp", SCORES),
        (f"mlsom compare {QUICK} --method mlknn,constant", COMPARISON),
        (f"mlsom compare {QUICK} --method constant --set split.runs=1", {"scores"}),
        ("kflann select --dataset iris --search forward", {*SEARCH, "search-path"}),
        ("kflann select --dataset wine --holdout 0", {*SEARCH, "clusters-projected"}),
        ("kflann cluster --dataset iris --no-target --features 3", {"profiles", "clusters"}),
    ],
)
def test_the_page_has_the_terminals_words_and_each_figure(cli, command, figures):
    printed = cli(f"{command} --out out").stdout
    program, kind = command.split()[:2]
    assert "out/report.html" in cli(f"{program} report out").stderr
    names = {path.name for path in Path("out/figures").iterdir()}
    assert names == {f"{name}.{suffix}" for name in figures for suffix in ("png", "svg")}
    page = html.unescape(Path("out/report.html").read_text("utf-8"))
    finding = " ".join(printed.split("\n\n")[0].split())
    assert page.index(finding) < page.index("<table") < page.index("<svg")
    assert page.count("<svg") == len(figures)
    assert set(re.findall(r"\d\.\d{3}", printed)) <= set(re.findall(r"\d\.\d{3}", page))
    assert f"{program} {kind} --config config.yaml" in page
    assert ("one of the ensemble's" in page) == ("som-ensemble" in command)


def test_the_settings_on_the_page_repeat_the_run(cli):
    cli(f"{CLUSTER} --report")
    shown = re.search(r'(?s)<pre class="config">(.*?)</pre>', Path("out/report.html").read_text())
    Path("config.yaml").write_text(html.unescape(re.sub("</?span>", "", shown[1])))
    cli("kflann cluster --config config.yaml --out again")
    assert Path("again/clusters.csv").read_bytes() == Path("out/clusters.csv").read_bytes()


def test_a_report_repeats_whatever_the_users_matplotlib_settings(cli):
    cli(f"{CLUSTER} --report")
    before = contents()
    with matplotlib.rc_context({"text.usetex": True, "savefig.bbox": "tight", "font.size": 30}):
        cli("kflann report out")
    assert contents() == before


@pytest.mark.parametrize("name", ["report.html", "figures/clusters.svg"])
@pytest.mark.parametrize("earlier", ["", "--report"])
def test_a_file_that_the_user_made_or_edited_is_kept(cli, name, earlier):
    cli(f"{CLUSTER} {earlier}")
    Path("out/figures").mkdir(exist_ok=True)
    with Path("out", name).open("a") as file:
        file.write("<!-- mine -->")
    before = contents()
    assert f"out/{name} was not written by a report" in cli("kflann report out", code=2).stderr
    assert contents() == before


def test_an_outdated_report_goes_but_for_the_users_files(cli):
    cli("kflann cluster --dataset iris --report --out out")
    Path("out/figures/mine.png").write_text("mine")
    cli(f"{CLUSTER} --overwrite --report")
    assert {path.stem for path in Path("out/figures").iterdir()} == {"profiles", "clusters", "mine"}
    remove_report(Path("out"))
    assert [path.name for path in Path("out/figures").iterdir()] == ["mine.png"]
    assert not Path("out/report.html").exists()


def test_a_folder_that_is_no_result_or_was_edited(cli):
    assert "not a result folder" in cli("mlsom report nowhere", code=2).stderr
    cli(CLUSTER)
    Path("out/nodes.csv").write_text("a,b\n1,2\n")
    assert "its experiment again" in cli("kflann report out", code=2).stderr
    assert not Path("out/report.html").exists()


def test_the_papers_figure_has_four_panels_and_repeats(cli):
    cli(f"mlsom sweep --config paper-sweep.yaml {QUICK} --out out")
    result = read_result(Path("out"), {"sweep": SweepFacts}).result
    for folder in ("one", "two"):
        write_sweep_figure(result, Path(folder, "figure1"))
    assert sorted(contents("one").values()) == sorted(contents("two").values())
    svg = Path("one/figure1.svg").read_text("utf-8")
    assert svg.count(">test F1<") == 4
    assert svg.index(">SOM-MLL<") > svg.index(">learning rate")
    assert Path("one/figure1.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("table", ["summary", "labels", "runs"])
@pytest.mark.parametrize("whole_lines", [True, False])
def test_a_table_that_is_cut_short_is_named(cli, table, whole_lines):
    cli("mlsom train --dataset flags --set split.runs=2 --out out")
    lines = Path(f"out/{table}.csv").read_text().splitlines(keepends=True)
    Path(f"out/{table}.csv").write_text("".join(lines[:-1]) + lines[-1][:-3] * (not whole_lines))
    assert f"{table}.csv is cut short" in cli("mlsom report out", code=2).stderr


def test_the_page_is_written_though_nobody_reads_the_output_and_shows_no_folder(start, tmp_path):
    data = tmp_path / "my data.csv"
    data.write_bytes((Path(__file__).parents[2] / "datasets" / "flags.csv").read_bytes())
    flags = f"--dataset '{data}' --set 'dataset.test={data}' --labels last:7 --out={tmp_path}/out"
    process = start(f"mlsom train {flags} --set split.runs=1 --report")
    process.stdout.close()
    assert "Traceback" not in process.stderr.read()
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert "my data.csv" in page and tmp_path.name not in page
