"""Files that earlier releases wrote must go on opening. Never write these files again."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

FORMAT_1 = Path(__file__).with_name("format-1")


def assert_same_rows(output, expected):
    pd.testing.assert_frame_equal(
        pd.read_csv(io.StringIO(output.stdout)), pd.read_csv(expected), atol=1e-4
    )


@pytest.mark.parametrize("model", sorted(FORMAT_1.glob("*.npz")), ids=lambda path: path.stem)
def test_a_model_predicts_as_it_did(cli, model):
    output = cli(f"mlsom predict {model} {FORMAT_1}/flags-rows.csv --scores")
    assert_same_rows(output, model.with_suffix(".csv"))
    assert "Row 2" in cli(f"mlsom explain {model} {FORMAT_1}/flags-rows.csv --row 2").stdout


def test_clusters_are_assigned_as_they_were(cli):
    output = cli(f"kflann assign {FORMAT_1}/cluster/model.npz {FORMAT_1}/iris-rows.csv")
    assert_same_rows(output, FORMAT_1 / "kflann.csv")


@pytest.mark.parametrize(
    "command", ["mlsom train", "mlsom compare", "mlsom sweep", "kflann select", "kflann cluster"]
)
def test_a_result_folder_is_drawn_and_repeated(cli, command):
    program, kind = command.split()
    shutil.copytree(FORMAT_1 / kind, "old")
    cli(f"{program} report old")
    assert "<svg" in Path("old/report.html").read_text("utf-8")
    cli(f"{command} --config old/config.yaml --out new")
    assert set(pd.read_csv("new/summary.csv")) >= set(pd.read_csv("old/summary.csv"))
