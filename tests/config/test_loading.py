from pathlib import Path

import pytest

from mlsom_cli.config.loading import config_text, load_settings, load_study
from mlsom_cli.config.mlsom import CompareSettings, TrainSettings
from mlsom_cli.errors import InputError


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def load(text, *assignments, encoding="utf-8", **flags):
    Path("my.yaml").write_bytes(text.encode(encoding))
    return load_settings(TrainSettings, "my.yaml", assignments, flags)


def test_flags_override_assignments_which_override_the_config():
    settings = load(
        "dataset: flags\nmethod: mlknn\nsom: {rows: 3, columns: 4}",
        "som.rows=9",
        "method=bpmll",
        method="constant",
    )
    assert (settings.som.rows, settings.som.columns, settings.som.epochs) == (9, 4, 100)
    assert settings.method == "constant"


def test_a_config_is_found_as_a_path_then_in_configs_then_among_the_shipped():
    def found():
        return load_settings(TrainSettings, "emotions.yaml").dataset.path

    assert found() == "emotions"
    Path("configs").mkdir()
    Path("configs/emotions.yaml").write_text("dataset: yeast")
    assert found() == "yeast"
    Path("emotions.yaml").write_text("dataset: flags")
    assert found() == "flags"


def test_paths_are_relative_to_their_config_and_flags_to_the_working_folder(tmp_path):
    Path("study").mkdir()
    Path("study/a.yaml").write_text("dataset: {path: a.arff, labels: a.xml, test: b.arff}")
    dataset = load_settings(TrainSettings, "study/a.yaml", ["dataset.test=c.arff"]).dataset
    assert dataset.path == str(tmp_path / "study/a.arff")
    assert dataset.labels == str(tmp_path / "study/a.xml")
    assert dataset.test == str(tmp_path / "c.arff")


def test_values_take_the_type_of_their_setting():
    settings = load("dataset: {path: a, ignore: [no, 010, 1:30]}\nsom: {learning_rate: 1e-3}")
    assert settings.som.learning_rate == 0.001
    assert settings.dataset.ignore == ("no", "010", "1:30")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_config_as_windows_saves_it_and_people_type_it(encoding):
    typed = (
        "# réglages\r\nDataset:\xa0flags\r\nSOM:\r\n\tTopology: Hexagonal\r\n\tlearning-rate: '0.1'"
    )
    clean = "dataset: flags\nsom: {topology: hexagonal, learning_rate: 0.1}"
    assert load(typed, encoding=encoding) == load(clean)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("som: {epoch: 3}", "Unknown key 'som.epoch'. Did you mean 'som.epochs'"),
        ("epochs: 3", "Did you mean 'som.epochs'"),
        ("som:\n  rows: 3\n  rows: 4", "line 4: 'rows' is given twice"),
        ("som: {rows: 0}", "'som.rows' is '0', but must be a whole number that is at least 1"),
        ("som: {rows: true}", "must be a whole number"),
        ("som: {radius: .nan}", "som.radius"),
        ("som: {radius: inf}", "som.radius"),
        ("som: 5", "'som' is a section"),
        ("classifier: {threshold: 1.5}", "must be auto or a number that is at least 0"),
        ("classifier: {neighbors: 5}", "must be auto, 0, 4, 6 or 8"),
        ("method: mlsom", "Did you mean 'ml-som'"),
        ("som: {learning_rate: 0,05}", "decimal point"),
        ("som:\n  learning_rate: 0,05", "decimal point"),
        ("som:\n\trows: 3\n  columns: 3", "It has tabs"),
        ("som: {rows: 3", "not valid YAML"),
        ("som: &loop {rows: *loop}", "past the limits"),
        ("som: " + "[" * 5000, "YAML"),
        ("#" * 2**20, "the limit for a config"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named(text, message):
    with pytest.raises(InputError, match=message):
        load(f"dataset: flags\n{text}")


def test_aliases_cannot_blow_up():
    lines = ["a0: &a0 [x, x]"] + [f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]" for n in range(12)]
    with pytest.raises(InputError, match="aliases expanded"):
        load("\n".join(lines))


def test_tags_are_not_obeyed():
    with pytest.raises(InputError):
        load("dataset: !!python/object/apply:os.mkdir [made]")
    assert not Path("made").exists()


def test_a_study_layers_common_keys_entries_and_flags():
    Path("study.yaml").write_text(
        "datasets: [cal500.yaml, yeast, {dataset: flags, som: {rows: 2}}]\n"
        "som: {rows: 7, epochs: 3}\nmethods: [mlknn]"
    )
    study = load_study(CompareSettings, "study.yaml", assignments=["split.runs=2"])
    assert [setup.som.rows for setup in study.datasets] == [5, 7, 2]
    assert [setup.classifier.threshold for setup in study.datasets] == [0.5, "auto", "auto"]
    assert {setup.split.runs for setup in study.datasets} == {2}

    Path("resolved.yaml").write_text(config_text(study))
    assert load_study(CompareSettings, "resolved.yaml") == study


def test_resolved_settings_load_again():
    settings = load("dataset: {path: a.csv, labels: ['null', 'x, y'], ignore: ['']}")
    assert load(config_text(settings)) == settings
