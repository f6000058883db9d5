from pathlib import Path

import pandas as pd

QUICK = (
    "--set split.runs=2 --set som.epochs=2 --set baselines.bpmll_epochs=1 "
    "--set baselines.extra_trees=3 --jobs 1 --out paper"
)


def files():
    return {file.name: file.read_bytes() for file in Path("paper").iterdir()}


def test_the_study_gives_the_same_bytes_twice(cli):
    command = f"mlsom tables --dataset flags.yaml --dataset emotions.yaml {QUICK}"
    assert "Table 3" in cli(command).stdout
    first = files()
    assert len(first) == 6 * 3 + 2
    cli(command)
    assert files() == first
    f1 = pd.read_csv("paper/table3.csv")
    assert list(f1) == ["method", "flags", "emotions", "mean"]
    assert len(f1) == 12
    assert pd.read_csv("paper/t-tests.csv")["published_p"].tolist() == [0.065792, 0.000522]


def test_a_users_file_gets_no_published_figure_by_its_name(cli):
    Path("flags.csv").write_bytes((Path(__file__).parents[2] / "datasets/flags.csv").read_bytes())
    cli(f"mlsom tables t-tests --dataset flags.csv --labels last:7 {QUICK}")
    assert pd.read_csv("paper/t-tests.csv")["published_p"].isna().all()


def test_a_set_that_cannot_be_had_leaves_the_tables_whole(cli, monkeypatch):
    monkeypatch.delenv("MLSOM_DATA", raising=False)
    Path("paper").mkdir()
    Path("paper/table3.csv").write_text("committed")
    command = f"mlsom tables table3 --dataset flags.yaml --dataset cal500.yaml {QUICK}"
    assert "--overwrite" in cli(command, code=2).stderr
    output = cli(f"{command} --overwrite", code=1)
    assert files() == {"table3.csv": b"committed"}
    assert "flags" in output.stdout
    assert "MLSOM_DATA" in output.stderr
