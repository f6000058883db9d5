import io
import json
import zipfile
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from mlsom_cli.common.arrays import Floats
from mlsom_cli.errors import InputError
from mlsom_cli.storage import archive
from mlsom_cli.storage.archive import read_archive, write_archive
from mlsom_cli.storage.formats import LABEL_MODEL, TASK


@dataclass(frozen=True)
class Part:
    weights: Floats
    shape: Literal["round", "flat"]


@dataclass(frozen=True)
class Whole:
    parts: tuple[Part, ...]
    spare: Part | None
    scores: dict[str, float]


@pytest.fixture
def path(tmp_path):
    whole = Whole((Part(np.arange(50.0), "flat"),), None, {"f1": np.float64(0.1)})
    write_archive(tmp_path / "model.npz", TASK, whole)
    return tmp_path / "model.npz"


def rewrite(path, **changes):
    with np.load(path) as stored:
        arrays = dict(stored)
    header = json.loads(arrays["header"].tobytes()) | changes.pop("header", {})
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(path, **arrays | changes)


def test_round_trip(path):
    whole = read_archive(path, TASK, Whole)
    assert (whole.parts[0].shape, whole.spare, whole.scores) == ("flat", None, {"f1": 0.1})
    assert whole.parts[0].weights.tolist() == list(range(50))


def test_no_cut_or_changed_byte_gives_other_values(path):
    content = path.read_bytes()
    flipped = [content[:at] + b"\xee" + content[at + 1 :] for at in range(0, len(content), 3)]
    refused = 0
    for damaged in [content[:at] for at in range(0, len(content), 97)] + flipped:
        path.write_bytes(damaged)
        try:
            whole = read_archive(path, TASK, Whole)
        except InputError:
            refused += 1
        else:
            assert whole.parts[0].weights.tolist() == list(range(50))
    assert refused > len(flipped) / 2


def test_a_newer_format_and_another_kind_are_named(path):
    with pytest.raises(InputError, match="is a finished task, but this command needs an mlsom"):
        read_archive(path, LABEL_MODEL, Whole)
    rewrite(path, header={"format": 99, "written_by": "9.0"})
    with pytest.raises(InputError, match=r"newer mlsom \(9.0"):
        read_archive(path, TASK, Whole)


def test_a_pickle_is_never_loaded(path, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").mkdir, ()

    rewrite(path, array0=np.array([Trap()]))
    with pytest.raises(InputError, match="damaged"):
        read_archive(path, TASK, Whole)
    assert not (tmp_path / "sprung").exists()


def test_an_array_that_claims_terabytes_is_damage(path):
    header = io.BytesIO()
    claim = {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
    np.lib.format.write_array_header_1_0(header, claim)
    with zipfile.ZipFile(path) as old:
        kept = old.read("header.npy")
    with zipfile.ZipFile(path, "w") as new:
        new.writestr("header.npy", kept)
        new.writestr("array0.npy", header.getvalue())
    with pytest.raises(InputError, match="damaged"):
        read_archive(path, TASK, Whole)


def test_the_size_limit_holds_both_ways(path, monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 100)
    monkeypatch.setattr(archive, "MAX_HEADER_BYTES", 500)
    with pytest.raises(InputError, match="unzips to more"):
        read_archive(path, TASK, Whole)
    with pytest.raises(InputError, match="past the limit"):
        write_archive(path, TASK, np.zeros(100))
