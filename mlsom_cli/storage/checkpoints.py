"""Finished tasks, kept so that an interrupted experiment goes on where it stopped."""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mlsom_cli.storage.archive import read_archive, write_archive
from mlsom_cli.storage.formats import TASK
from mlsom_cli.storage.records import to_record


def digest(value: Any) -> str:
    """A short hash of dataclasses, plain values and arrays."""

    def of_array(array: np.ndarray[Any, Any]) -> list[Any]:
        return [array.shape, array.dtype.str, hashlib.sha256(array.tobytes()).hexdigest()]

    return hashlib.sha256(json.dumps(to_record(value), default=of_array).encode()).hexdigest()[:20]


@cache
def code_version() -> str:
    """Changes with any edit to the package, which a version number would not."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    return digest([file.read_text("utf-8") for file in files])


@dataclass(frozen=True)
class Checkpoints:
    """The folder belongs to one experiment, so its name already covers the data and settings."""

    folder: Path
    environment: str  # the versions of the code and of the libraries that compute

    def path(self, key: Any) -> Path:
        return self.folder / f"{digest([self.environment, key])}.npz"

    def has(self, key: Any) -> bool:
        return self.path(key).exists()

    def read(self, key: Any, hint: Any) -> Any:
        return read_archive(self.path(key), TASK, hint)

    def write(self, key: Any, value: Any) -> None:
        # Another run of the same experiment may finish and clear the folder at any moment.
        with suppress(FileNotFoundError):
            write_archive(self.path(key), TASK, value)
