from pathlib import Path

import pandas as pd

from mlsom_cli.common.shipped import shipped_folder

COMMITTED = Path(__file__).parents[2] / "results" / "paper" / "kflann"


def files(folder):
    return {file.name: file.read_bytes() for file in Path(folder).iterdir()}


def test_the_committed_tables_are_what_the_command_writes(cli):
    shown = cli("kflann tables --out out").stdout
    assert max(map(len, shown.splitlines())) <= 80
    assert all(f"Table {number}." in shown for number in range(1, 6))
    assert files("out") == files(COMMITTED)


def test_one_table_with_the_published_cells_in_their_own_columns(cli):
    cli("kflann tables table1 --out out")
    assert sorted(files("out")) == ["table1.csv", "table1.md", "table1.tex"]
    row = pd.read_csv("out/table1.csv").set_index("features").loc["1 4"]
    assert (row["clusters"], row["published_clusters"], row["published_error_rate"]) == (
        3,
        1,
        44.666,
    )


def test_other_data_gets_no_published_cells_whatever_its_name(cli):
    pd.read_csv(shipped_folder("datasets") / "iris.csv").head(100).to_csv("iris.csv", index=False)
    cli("kflann tables --dataset iris.csv --target class --out out")
    tables = [pd.read_csv(file) for file in Path("out").glob("*.csv")]
    assert len(tables) == 5
    assert all(table.filter(like="published").isna().all(axis=None) for table in tables)
    assert pd.read_csv("out/table5.csv")["clusters"].tolist() == [2, 2]


def test_an_unknown_table(cli):
    assert "Did you mean" in cli("kflann tables table6", code=2).stderr
