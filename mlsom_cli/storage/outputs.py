"""Files that the user names. One replaces only what a command wrote there, and nobody changed.

A table of true labels looks just like one of predicted labels, so the content cannot tell. A
checksum of each output is kept in the cache instead.
"""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from mlsom_cli.data.catalogue.downloads import cache_folder
from mlsom_cli.errors import InputError
from mlsom_cli.storage.files import atomic_file, check_output, write_text


def check_replaceable(path: Path, inputs: Iterable[str | Path], overwrite: bool) -> None:
    check_output(path, inputs)
    if overwrite or not path.is_file() or not path.stat().st_size:
        return
    with suppress(OSError), path.open("rb") as file:
        if _receipt(path).read_text() == hashlib.file_digest(file, "sha256").hexdigest():
            return
    raise InputError(
        f"{path} exists, and is not an earlier output of this command as it was written. Give "
        "--out another name, or add --overwrite."
    )


def write_output(path: Path, parts: Iterable[bytes]) -> None:
    checksum = hashlib.sha256()
    with atomic_file(path) as file:
        for part in parts:
            checksum.update(part)
            file.write(part)
    with suppress(OSError):  # without a cache, the next run asks for --overwrite
        write_text(_receipt(path), checksum.hexdigest())


def _receipt(path: Path) -> Path:
    return cache_folder() / "outputs" / hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]
