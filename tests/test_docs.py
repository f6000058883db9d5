"""The manual's examples run, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def examples(page, language):
    return re.findall(rf"(?s)```{language}\n(.*?)```", page.read_text("utf-8"))


def run_commands(page, tmp_path):
    (tmp_path / "datasets").symlink_to(CHECKOUT / "datasets")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    script = "\n".join(examples(CHECKOUT / "docs" / page, "sh"))
    subprocess.run(
        ["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True
    )


def test_the_page_on_maps(tmp_path):
    run_commands("map.md", tmp_path)
    assert (tmp_path / "places.csv").read_text() == (tmp_path / "wines" / "rows.csv").read_text()


def test_the_tutorial_ends_in_predictions(tmp_path):
    run_commands("tutorial.md", tmp_path)
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert predictions.shape == (2, 13)
    assert predictions["login"].tolist() == [0, 1]
    assert (tmp_path / "study" / "report.html").exists()


def test_the_example_of_a_users_estimator(capsys):
    (example,) = examples(CHECKOUT / "docs" / "comparing.md", "python")
    exec(example, {})
    assert "logistic" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
