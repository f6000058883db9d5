import json
from dataclasses import replace
from pathlib import Path

import pytest

from mlsom_cli.config.kflann import KflannSettings
from mlsom_cli.config.loading import load_settings
from mlsom_cli.config.mlsom import TrainSettings


@pytest.fixture
def songs(tmp_path):
    rows = [f"s{at},{at * at / 9},{at % 7},{at % 2},{at // 2 % 2}\n" for at in range(40)]
    (tmp_path / "my songs.csv").write_text("name,[bold]x,#: y,null,no\n" + "".join(rows))
    return "'my songs.csv'"


def test_list_and_fetch(cli):
    assert "new-thyroid" in cli("mlsom datasets list").stdout
    assert Path(cli("mlsom datasets fetch iris").stdout.strip()).is_file()
    assert "Did you mean 'scene'" in cli("mlsom datasets fetch scenes", 2).stderr


def test_show_as_json(cli):
    emotions = json.loads(cli("mlsom datasets show emotions --json").stdout)
    keys = ("rows", "features", "labels", "label_sum", "missing")
    assert [emotions[key] for key in keys] == [593, 72, 6, 1108, 0]
    assert json.loads(cli("mlsom datasets show wine --json").stdout)["classes"] == 3


def test_show_keeps_names_as_text_and_suggests_the_flag(cli, songs):
    shown = cli(f"mlsom datasets show {songs}")
    assert "[bold]x" in shown.stdout and "--labels last:2" in shown.stderr
    assert "2 labels" in cli(f"mlsom datasets show {songs} --labels last:2").stdout


def test_init_writes_the_defaults_in_a_config_that_runs(cli, songs):
    cli(f"mlsom init {songs} --labels null,no --ignore '#: y' --out configs/songs.yaml")
    assert '"../my songs.csv"' in Path("configs/songs.yaml").read_text()
    settings = load_settings(TrainSettings, "configs/songs.yaml")
    assert settings == TrainSettings(settings.dataset)
    assert (settings.dataset.labels, settings.dataset.ignore) == ("null,no", ("#: y",))
    cli("mlsom train --config configs/songs.yaml --set split.runs=1")


def test_init_for_kflann(cli, songs):
    assert "kflann select" in cli(f"mlsom init {songs} --target null").stderr
    settings = load_settings(KflannSettings, "my songs.yaml")
    assert settings == KflannSettings(replace(settings.dataset, target="null"))
    cli("kflann select --config 'my songs.yaml'")


def test_init_only_suggests_labels_and_never_overwrites(cli, songs):
    cli(f"mlsom init {songs}")
    config = Path("my songs.yaml")
    assert load_settings(TrainSettings, str(config)).dataset.labels is None
    config.write_text(config.read_text().replace("# labels:", "labels:"))
    assert "exists" in cli(f"mlsom init {songs}", 2).stderr
    assert load_settings(TrainSettings, str(config)).dataset.labels == "last:2"
