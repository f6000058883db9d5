import numpy as np
import pytest

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.data.new_rows import read_new_rows


@pytest.fixture
def write(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return str(tmp_path / name)

    return write


@pytest.fixture
def load(write):
    """`load(content, labels=...)` reads a file that it writes first."""

    def load(content, name="table.csv", job="any", **settings):
        return load_dataset(DatasetSettings(write(content, name), **settings), job)

    return load


@pytest.fixture
def read_new(write):
    """`read_new(content, dataset)` gives the values, ids and notes of new rows for a data set."""

    def read_new(content, dataset, name="new.csv", **settings):
        path = write(content, name)
        outputs = (*dataset.label_names, dataset.target_name or "")
        form = DatasetSettings(path, **settings)
        arguments = (dataset.features, tuple(dataset.ids), form, dataset.columns, outputs)
        chunks = list(read_new_rows(path, *arguments))
        ids = {key: [one for chunk in chunks for one in chunk.ids[key]] for key in chunks[0].ids}
        notes = " ".join(note for chunk in chunks for note in chunk.notes)
        return np.vstack([chunk.values[:] for chunk in chunks]), ids, notes

    return read_new


@pytest.fixture(params=["one block", "many blocks"])
def block_size(request, monkeypatch):
    if request.param == "many blocks":
        monkeypatch.setattr("mlsom_cli.data.readers.text.BLOCK_BYTES", 400)
