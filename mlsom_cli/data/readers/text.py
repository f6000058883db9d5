"""A text file, gzipped or not, as blocks of whole lines."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import IO, cast

import numpy as np

from mlsom_cli.errors import InputError

BLOCK_CHARACTERS = 1 << 23
MAX_LINE_CHARACTERS = 1 << 24
MAX_QUOTED_LINES = 1000
# Tables of little but zeros shrink about 300 times; zip's own limit, and a bomb's, is 1000.
MAX_UNZIP_RATIO = 500
MAX_UNZIPPED_BYTES = 8 << 30
SMALL_UNZIPPED_BYTES = 32 << 20


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    lines: int  # at most

    @contextmanager
    def open(self) -> Iterator[IO[str]]:
        with _open_bytes(self.path) as raw, io.TextIOWrapper(raw, self.encoding) as stream:
            yield stream

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        with self.open() as stream:
            yield from enumerate(iter(lambda: self._line(stream), ""), 1)

    def blocks(self, first_line: int, quote: str = "") -> Iterator[tuple[int, str, bool]]:
        """Each block's first line number, its text, and whether it is the last."""
        with self.open() as stream:
            for _ in range(first_line - 1):
                stream.readline()
            text = self._block(stream, quote)
            while text:
                following = self._block(stream, quote)
                if len(following) < BLOCK_CHARACTERS // 8:  # so that a footer is never cut
                    text, following = text + following, ""
                yield first_line, text, not following
                first_line += count_of("\n", text.encode()) if following else 0
                text = following

    def _block(self, stream: IO[str], quote: str) -> str:
        text = stream.read(BLOCK_CHARACTERS) + self._line(stream)
        if quote and quote in text and text.count(quote) % 2:  # a cell may go on in the next line
            for line in islice(iter(lambda: self._line(stream), ""), MAX_QUOTED_LINES):
                text += line
                if line.count(quote) % 2:
                    break
        return text

    def _line(self, stream: IO[str]) -> str:
        line = stream.readline(MAX_LINE_CHARACTERS)
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(
                f"{self.path} has a line of over {MAX_LINE_CHARACTERS:,} characters, which is the "
                "limit. Save the table with one row to a line."
            )
        return line


def survey(path: Path) -> TextFile:
    """One quick pass for the encoding and the size, so that nothing too large is ever parsed."""
    sample, size, feeds, returns = b"", 0, 0, 0
    with _open_bytes(path) as raw:
        while block := raw.read(1 << 20):
            if not sample and not block.isascii():
                while block[-1] > 127 and len(block) < 1 << 21 and (rest := raw.read(2)):
                    block += rest  # end on a whole character
                sample = block
            size += len(block)
            feeds += count_of("\n", block)
            if b"\r" in block:
                returns += count_of("\r", block) - block.count(b"\r\n")
            check_unzipped(path, size)
    if not size:
        raise InputError(f"{path} is empty. Save or export it again.")
    return TextFile(path, _encoding(path, sample), feeds + returns + 1)


def check_unzipped(path: Path, size: int) -> None:
    packed = path.stat().st_size
    allowed = min(max(packed * MAX_UNZIP_RATIO, SMALL_UNZIPPED_BYTES), MAX_UNZIPPED_BYTES)
    if size > max(allowed, packed):
        raise InputError(
            f"{path} unzips to more than {allowed >> 20:,} MB, the limit for a file of its size. "
            "If it really is a table, unzip it and give that file."
        )


def count_of(character: str, text: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord(character)))


def _encoding(path: Path, sample: bytes) -> str:
    if not sample:
        return "utf_8"
    from charset_normalizer import from_bytes  # most files are ASCII, and need not wait for it

    match = from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise _not_text(path)
    return "utf_8_sig" if match.encoding == "utf_8" else match.encoding


def _not_text(path: Path) -> InputError:
    return InputError(
        f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8, or as xlsx."
    )


@contextmanager
def _open_bytes(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as raw:
            zipped = raw.peek(2).startswith(b"\x1f\x8b")
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if zipped else raw
    except UnicodeError as error:
        raise _not_text(path) from error
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path} is damaged or cut short. Copy or zip it again.") from error
