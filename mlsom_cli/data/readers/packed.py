"""A table that is compressed, or alone in a zip archive."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

from mlsom_cli.common.wording import listed
from mlsom_cli.errors import InputError

# Tables of little but zeros shrink about 300 times; zip's own limit, and a bomb's, is 1000.
MAX_UNZIP_RATIO = 500
MAX_UNZIPPED_BYTES = 4 << 30
SMALL_UNZIPPED_BYTES = 32 << 20
ZIP = b"PK\x03\x04"

_STREAMS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, RuntimeError, lzma.LZMAError, zipfile.BadZipFile, zlib.error)


def unpacked_name(path: Path) -> Path:
    """`songs.csv`, for `songs.csv.gz`."""
    return Path(re.sub(r"(?i)(?<=.)\.(gz|bz2|xz|zip)$", "", path.name))


class Unpacker:
    """Opens the table's bytes, and refuses a bomb as soon as it shows itself."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with self._path.open("rb") as raw:
            self._raw, start = raw, raw.peek(10)
            unpack = next((_STREAMS[mark] for mark in _STREAMS if re.match(mark, start)), None)
            if start.startswith(ZIP):
                unpack = partial(_only_member, self._path)
            if unpack is None:
                yield raw
                return
            try:
                with unpack(raw) as stream:
                    yield stream
            except _DAMAGE as error:
                raise InputError(
                    f"{self._path} is damaged or cut short, or has a password. Copy or zip it "
                    "again."
                ) from error

    def check_length(self, size: int) -> None:
        """Given the bytes that have come out of it so far."""
        check_unzipped(self._path, size, self._raw.tell())


def check_unzipped(path: Path, size: int, packed: int, ratio: int = MAX_UNZIP_RATIO) -> None:
    """Refuse a bomb, given the `size` that `packed` bytes of it have unzipped to."""
    allowed = min(max(packed * ratio, SMALL_UNZIPPED_BYTES), MAX_UNZIPPED_BYTES)
    if size > max(allowed, packed):
        raise InputError(
            f"{path} unzips to more than {ratio} times its size, or to more than "
            f"{MAX_UNZIPPED_BYTES >> 30} GB, which are the limits. If it really is a table, give "
            "it as plain CSV."
        )


def _only_member(path: Path, raw: IO[bytes]) -> IO[bytes]:
    """Folders, hidden files and a README do not count."""
    archive = zipfile.ZipFile(raw)
    aside = re.compile(r"(?i)/$|(^|/)(\.[^./]|__MACOSX|readme|licen[cs]e)")
    names = [name for name in archive.namelist() if not aside.search(name)]
    if len(names) != 1:
        held = listed(names) or "no table"
        raise InputError(f"{path} holds {held}. Unzip it, and give the file with the table.")
    return archive.open(names[0])
