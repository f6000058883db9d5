"""Writing files so that they appear whole or not at all, and never in place of an input."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mlsom_cli.errors import InputError


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` once it has been written without an error."""
    if path.exists() and not path.is_file():  # a pipe or a device, such as /dev/stdout
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with atomic_file(path) as file:
        file.write(text.encode())


def check_output(path: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse, before any work, a path that is an input or cannot be written."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file to write.")
    if path.exists() and any(Path(file).exists() and path.samefile(file) for file in inputs):
        raise InputError(f"{path} is an input of this command. Give another name for the output.")
    if not path.exists():
        check_folder(path.parent)


def check_folder(path: Path) -> None:
    """Refuse a folder that cannot be made or written in."""
    nearest = next(folder for folder in (path, *path.absolute().parents) if folder.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file, so it cannot hold the output. Choose a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"You may not write in {nearest.absolute()}. Choose another folder.")
