import csv
import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.catalogue import downloads
from mlsom_cli.data.catalogue.entries import CATALOGUE
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.errors import InputError

FILES = {
    "cal500.arff": b"@relation r\n@attribute x real\n@attribute a {0,1}\n@data\n1.5,0\n7,1\n",
    "cal500.xml": b'<labels><label name="a"/></labels>',
}


def named(name, job="any", **settings):
    return load_dataset(DatasetSettings(str(name), **settings), job)


@pytest.mark.parametrize("entry", CATALOGUE.values(), ids=CATALOGUE)
def test_each_set_has_its_listed_size(entry, request):
    if entry.parts:
        request.getfixturevalue("shared")
    dataset = named(entry.name, "target" if entry.target else "labels")
    assert dataset.values.shape == (entry.rows, entry.features)
    assert len(dataset.label_names or dataset.class_names) == entry.outputs
    assert dataset.known.all() and not dataset.test_rows and not dataset.missing


@pytest.mark.parametrize("name", ["emotions", "yeast"])
def test_a_bundled_set_equals_mulans_arff(name, shared):
    assert named(name).checksum == named(shared / f"datasets/mulan/{name}.arff").checksum


def test_outputs_that_are_not_used_never_become_features():
    assert named("wine", "target", no_target=True).values.shape == (178, 13)
    assert named("emotions", "target", no_target=True).values.shape == (593, 72)
    one_label = named("emotions", "target", target="last")
    assert one_label.values.shape == (593, 72) and one_label.class_names == ("0", "1")


def test_a_set_for_the_other_job_is_refused_with_the_way_out():
    assert named("iris", "labels", labels="tags:class").labels.sum() == 150
    with pytest.raises(InputError, match="--no-target"):
        named("emotions", "target")


def test_a_name_means_the_set_and_a_path_the_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "wine").write_text("a,b\n1.5,2\n4,3\n")
    assert len(named("wine").values) == 178
    assert len(named("./wine").values) == 2
    with pytest.raises(InputError, match=r"no file wine.csv"):
        named("wine.csv")
    with pytest.raises(InputError, match="Did you mean 'emotions'"):
        named("emotion")


@pytest.fixture
def server(tmp_path, monkeypatch):
    folder = tmp_path / "served" / "cal500"
    folder.mkdir(parents=True)
    for file, content in FILES.items():
        (folder / file).write_bytes(content)
        monkeypatch.setitem(downloads.SHA256, file, hashlib.sha256(content).hexdigest())
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder.parent)
    ) as served:
        threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(downloads, "ADDRESS", f"http://127.0.0.1:{served.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("MLSOM_DATA", raising=False)
        yield folder
        served.shutdown()


def test_a_set_is_downloaded_once_and_never_into_the_users_folder(server, tmp_path, monkeypatch):
    (own := tmp_path / "own").mkdir()
    monkeypatch.setenv("MLSOM_DATA", str(own))
    assert named("cal500").values.tolist() == [[1.5], [7]]
    (server / "cal500.arff").unlink()
    assert named("cal500").label_names == ("a",)
    assert not list(own.iterdir())


def test_a_wrong_download_is_not_kept(server):
    (server / "cal500.arff").write_text("tampered")
    with pytest.raises(downloads.Unavailable, match="wrong checksum"):
        named("cal500")
    assert not list(downloads.cache_folder().iterdir())


def test_a_failed_download_names_the_file_and_the_folder(server):
    (server / "cal500.arff").unlink()
    with pytest.raises(downloads.Unavailable) as error:
        named("cal500")
    for part in ("cal500.arff", str(downloads.cache_folder()), "MLSOM_DATA"):
        assert part in str(error.value)


def test_the_users_folder_is_checked_too(server, monkeypatch):
    monkeypatch.setenv("MLSOM_DATA", str(server))
    assert len(named("cal500").values) == 2
    assert not downloads.cache_folder().exists()
    (server / "cal500.xml").write_text("<labels/>")
    with pytest.raises(InputError, match="checksum differs"):
        named("cal500")


FLAGS = {
    "breast-cancer-wisconsin.data": {"ignore": ("1",)},
    "music.csv": {"labels": "first:6"},
    "freesound-tags.csv": {"labels": "tags:labels"},
}
REFUSALS = {
    "meka-solar_flare.arff": "must be 0/1",
    "meka-Music_missing_classes.arff": "no row whose labels are all known",
    "freesound-tags.csv": "no features",
    "weka-airline.arff": "no target",
}


def test_real_files_give_their_listed_counts_or_refusals(shared):
    listed = list(csv.DictReader((shared / "files/MANIFEST.csv").read_text().splitlines()))
    assert len(listed) > 20
    for row in listed:
        file, flags = row["file"], dict(FLAGS.get(row["file"], {}))
        if row["label_spec"].startswith("class in column"):
            flags["target"] = row["label_spec"].split()[3]
        job = (
            "target" if "class in" in row["label_spec"] or row["label_spec"] == "none" else "labels"
        )
        if file in REFUSALS:
            with pytest.raises(InputError, match=REFUSALS[file]):
                named(shared / "files" / file, job, **flags)
            continue
        dataset = named(shared / "files" / file, job, **flags)
        if job == "labels":
            total = str(dataset.labels.sum())
            assert str((~dataset.labels.any(axis=1)).sum()) == row["rows_without_labels"], file
        else:
            counts = zip(dataset.class_names, np.bincount(dataset.classes), strict=True)
            total = "; ".join(sorted(f"{name}={count}" for name, count in counts))
        outputs = len(dataset.label_names or dataset.class_names)
        found = [*dataset.values.shape, len(dataset.ids), outputs, dataset.missing]
        keys = ["rows", "feature_columns", "id_columns", "labels_or_classes", "missing_cells"]
        assert found == [int(row[key]) for key in keys], file
        assert sorted(total.split("; ")) == sorted(row["label_sum_or_class_counts"].split("; "))


def test_refused_real_files_serve_their_other_jobs(shared, read_new):
    airline = named(shared / "files/weka-airline.arff", "target", no_target=True)
    assert airline.values.shape == (144, 2)
    music = named(shared / "files/meka-Music-test.arff")
    unlabelled = (shared / "files/meka-Music_missing_classes.arff").read_bytes()
    assert read_new(unlabelled, music, "new.arff")[0].shape == (592, 71)
