"""The .npz file of a model or a finished task: a JSON header and plain arrays, with no pickle."""

import json
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from mlsom_cli import __version__
from mlsom_cli.errors import InputError
from mlsom_cli.storage.files import atomic_file
from mlsom_cli.storage.formats import ARCHIVE_STEPS, FORMAT_VERSION, KINDS, upgrade
from mlsom_cli.storage.records import from_record, to_record

MAX_BYTES = 2**31  # unzipped
MAX_HEADER_BYTES = 2**26

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    EOFError,
    LookupError,
    MemoryError,  # an array that claims a size it does not have
    OSError,
    RuntimeError,  # zipfile's word for an encrypted or unsupported entry
    TypeError,
    ValueError,
)


def write_archive(path: Path, kind: str, value: Any) -> None:
    """`value` is made of dataclasses, dicts, lists, plain values and arrays (not of objects)."""
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray[Any, Any]) -> dict[str, str]:
        name = f"array{len(arrays)}"
        arrays[name] = array
        return {"$array": name}

    header = {"format": FORMAT_VERSION, "written_by": __version__, "kind": kind}
    text = json.dumps({**header, "content": to_record(value)}, default=set_aside)
    if sum(array.nbytes for array in arrays.values()) > MAX_BYTES:
        raise InputError(f"{path} would be past the limit of {MAX_BYTES:,} bytes for a model.")
    # Not np.savez, which in some releases prints a traceback when the disk is full.
    with atomic_file(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in {"header": np.frombuffer(text.encode(), np.uint8), **arrays}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array, allow_pickle=False)


def read_archive(path: Path, kind: str, hint: Any) -> Any:
    """The value that `write_archive` wrote, rebuilt as the type `hint`."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. It should be {KINDS[kind]}.")
    try:
        with zipfile.ZipFile(path) as archive:
            return from_record(hint, _read_content(archive, path, kind))
    except InputError:
        raise
    except _DAMAGE:
        raise damaged(path, kind) from None


def is_archive(path: Path, kind: str) -> bool:
    """Whether it begins as `write_archive`'s files of this kind do. The rest may be damaged."""
    with path.open("rb") as file:
        start = file.read(512)
    names = (
        f'"kind": "{name}"'.encode() for name in (kind, KINDS[kind])
    )  # format 1 had the second
    return start.startswith(b"PK") and b"header.npy" in start and any(n in start for n in names)


def damaged(path: Path, kind: str) -> InputError:
    return InputError(
        f"{path} is damaged, or is not {KINDS[kind]}. Copy it again, or make it anew."
    )


def _read_content(archive: zipfile.ZipFile, path: Path, kind: str) -> Any:
    if (
        sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES + MAX_HEADER_BYTES
        or archive.getinfo("header.npy").file_size > MAX_HEADER_BYTES
    ):
        raise InputError(f"{path} unzips to more than a model may: {MAX_BYTES:,} bytes.")
    unread = set(archive.namelist())

    def read(name: str) -> np.ndarray[Any, Any]:
        unread.remove(f"{name}.npy")  # once each, or a small file could fill the memory
        with archive.open(f"{name}.npy") as entry:
            return np.lib.format.read_array(entry, allow_pickle=False)

    text = read("header").tobytes()
    whole = json.loads(text, object_hook=lambda d: read(d["$array"]) if "$array" in d else d)
    upgrade(path, whole, ARCHIVE_STEPS)
    if whole["kind"] != kind:
        raise InputError(f"{path} is {KINDS[whole['kind']]}, but this command needs {KINDS[kind]}.")
    return whole["content"]
