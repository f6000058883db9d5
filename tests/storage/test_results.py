import json

import pandas as pd
import pytest

from mlsom_cli.errors import InputError
from mlsom_cli.storage.files import atomic_file
from mlsom_cli.storage.formats import TASK
from mlsom_cli.storage.results import Archive, Result, ResultFolder, read_result


def write(folder, table="summary"):
    result = Result("train", {table: pd.DataFrame({"label": ["1"], "f1": [0.5]})}, {"rows": 3})
    result.archives["model"] = Archive(TASK, {"size": 2})
    with folder.claimed():
        folder.write(result, "dataset: a\n", {"command": "mlsom"})


def names(path):
    return sorted(file.name for file in path.iterdir())


def test_a_result_reads_back_and_can_be_written_again(tmp_path):
    for _ in range(2):
        write(ResultFolder(tmp_path, "one"))
    assert names(tmp_path) == ["config.yaml", "model.npz", "run.json", "summary.csv"]
    result = read_result(tmp_path, {"train": dict[str, int]}).result
    assert result.tables["summary"].to_dict("records") == [{"label": "1", "f1": 0.5}]
    assert (result.facts, result.archives["model"].value) == ({"rows": 3}, {"size": 2})


def test_other_results_are_replaced_only_on_request_and_other_files_never(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    write(ResultFolder(tmp_path, "one"))
    with pytest.raises(InputError, match="results of another experiment"):
        write(ResultFolder(tmp_path, "two"))
    assert read_result(tmp_path, {"train": dict[str, int]}).run["identity"] == "one"
    write(ResultFolder(tmp_path, "two", overwrite=True), table="subsets")
    assert names(tmp_path) == ["config.yaml", "model.npz", "notes.txt", "run.json", "subsets.csv"]


@pytest.mark.parametrize("name", ["config.yaml", "summary.csv", "run.json"])
def test_a_users_file_of_the_same_name_is_kept(tmp_path, name):
    (tmp_path / name).write_text('{"files": ["run.json"]}')
    with pytest.raises(InputError, match="is not a result"):
        write(ResultFolder(tmp_path, "one"))
    with pytest.raises(InputError, match="is an input"):
        write(ResultFolder(tmp_path, "one", overwrite=True, inputs=(str(tmp_path / name),)))
    assert names(tmp_path) == [name]


def test_a_second_experiment_gives_way_to_one_that_is_running(tmp_path):
    with ResultFolder(tmp_path, "one").claimed(), pytest.raises(InputError, match="unfinished"):
        write(ResultFolder(tmp_path, "two"))


def test_a_run_that_fails_at_once_leaves_no_folder(tmp_path):
    with pytest.raises(KeyError), ResultFolder(tmp_path / "a" / "b", "one").claimed():
        raise KeyError
    assert names(tmp_path) == []


def test_a_list_of_files_cannot_reach_outside_the_folder(tmp_path):
    (tmp_path / "precious").write_text("mine")
    write(ResultFolder(tmp_path / "out", "one"))
    run = json.loads((tmp_path / "out/run.json").read_text())
    run["files"] += ["../precious", ".."]
    (tmp_path / "out/run.json").write_text(json.dumps(run))
    write(ResultFolder(tmp_path / "out", "two", overwrite=True))
    assert (tmp_path / "precious").exists()


def test_a_missing_table_and_a_newer_format_are_named(tmp_path):
    write(ResultFolder(tmp_path, "one"))
    (tmp_path / "summary.csv").unlink()
    with pytest.raises(InputError, match="damaged"):
        read_result(tmp_path, {"train": dict[str, int]})
    run = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(run | {"format": 99}))
    with pytest.raises(InputError, match="newer mlsom"):
        read_result(tmp_path, {"train": dict[str, int]})


def test_a_failed_write_keeps_the_old_file(tmp_path):
    (tmp_path / "table.csv").write_text("old")
    with pytest.raises(OSError, match="full"), atomic_file(tmp_path / "table.csv") as file:
        file.write(b"half")
        raise OSError("full")
    assert names(tmp_path) == ["table.csv"]
    assert (tmp_path / "table.csv").read_text() == "old"
