"""A text file, gzipped or not, as blocks of whole lines."""

import gzip
import io
import os
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar, cast

import numpy as np

from mlsom_cli.common.chunking import blocks
from mlsom_cli.errors import InputError

T = TypeVar("T")

BLOCK_BYTES = 1 << 23
MOST_THREADS = 4  # each holds a block and its cells
MAX_LINE_BYTES = 1 << 24
MAX_QUOTED_LINES = 1000
# Tables of little but zeros shrink about 300 times; zip's own limit, and a bomb's, is 1000.
MAX_UNZIP_RATIO = 500
MAX_UNZIPPED_BYTES = 4 << 30
SMALL_UNZIPPED_BYTES = 32 << 20


@dataclass(frozen=True)
class Block:
    """Whole lines in UTF-8, each ended by a line feed with perhaps a carriage return before it."""

    first_line: int
    encoded: bytes
    last: bool = False

    @cached_property
    def text(self) -> str:
        return self.encoded.decode()

    @cached_property
    def lines(self) -> int:
        return count_of("\n", self.encoded) + (not self.encoded.endswith(b"\n"))

    def holds(self, character: str) -> bool:
        return character.encode() in self.encoded


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    lines: int  # at most
    ready: bool  # whether it is ASCII with the line ends of a Block, and so needs no decoding

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        with self._open(as_text=True) as stream:
            for number, line in enumerate(self._lines(stream), 1):
                yield number, line.decode()

    def blocks(self, first_line: int, quote: str = "") -> Iterator[Block]:
        """`quote` is the one that may hold line ends, which must not end a block."""
        with self._open(as_text=not self.ready) as stream:
            for _ in range(first_line - 1):
                stream.readline()
            encoded = self._block(stream, quote)
            while encoded:
                following = self._block(stream, quote)
                if len(following) < BLOCK_BYTES // 8:  # so that a footer is never cut
                    encoded, following = encoded + following, b""
                block = Block(first_line, encoded, last=not following)
                yield block
                first_line, encoded = first_line + block.lines, following

    @contextmanager
    def _open(self, as_text: bool) -> Iterator[IO[Any]]:
        with _open_bytes(self.path) as raw, io.TextIOWrapper(raw, self.encoding) as text:
            yield text if as_text else raw

    def _block(self, stream: IO[Any], quote: str) -> bytes:
        encoded = _utf8(stream.read(BLOCK_BYTES)) + next(self._lines(stream), b"")
        if quote and quote.encode() in encoded and count_of(quote, encoded) % 2:
            rest = []
            for line in islice(self._lines(stream), MAX_QUOTED_LINES):
                rest.append(line)
                if line.count(quote.encode()) % 2:
                    break
            encoded += b"".join(rest)
        return encoded

    def _lines(self, stream: IO[Any]) -> Iterator[bytes]:
        while line := stream.readline(MAX_LINE_BYTES):
            if len(line) == MAX_LINE_BYTES:
                raise InputError(
                    f"{self.path} has a line of over {MAX_LINE_BYTES >> 20} MB, which is the "
                    "limit. Save the table with one row to a line."
                )
            yield _utf8(line)


def parse_each(parse: Callable[[Block], T], pieces: Iterator[Block]) -> Iterator[T]:
    """In order, a few blocks ahead on as many threads, since pandas parses outside the GIL."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads, first = min(cores or 1, MOST_THREADS), next(pieces, None)
    if first is None:
        return
    if first.last or threads == 1:
        yield from map(parse, chain([first], pieces))
        return
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(threads) as pool:
        waiting = deque([pool.submit(parse, first)])
        for block in pieces:
            waiting.append(pool.submit(parse, block))
            if len(waiting) > threads:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _utf8(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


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
            unended = not block.endswith(b"\n")
            feeds += count_of("\n", block)
            if b"\r" in block:
                letters = np.frombuffer(block, np.uint8)
                after = letters[1:][letters[:-1] == ord("\r")]
                returns += int(np.count_nonzero(after != ord("\n")))
            check_unzipped(path, size, packed=os.lseek(raw.fileno(), 0, os.SEEK_CUR))
    if not size:
        raise InputError(f"{path} is empty. Save or export it again.")
    return TextFile(
        path, _encoding(path, sample), feeds + returns + unended, ready=not sample and not returns
    )


def check_unzipped(path: Path, size: int, packed: int, ratio: int = MAX_UNZIP_RATIO) -> None:
    """Refuse a bomb, given the `size` that `packed` bytes of it have unzipped to."""
    allowed = min(max(packed * ratio, SMALL_UNZIPPED_BYTES), MAX_UNZIPPED_BYTES)
    if size > max(allowed, packed):
        raise InputError(
            f"{path} unzips to more than {ratio} times its size, or to more than "
            f"{MAX_UNZIPPED_BYTES >> 30} GB, which are the limits. If it really is a table, give "
            "it as plain CSV."
        )


def count_of(character: str, text: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    letters = np.frombuffer(text, np.uint8)
    return sum(int(np.count_nonzero(letters[at] == ord(character))) for at in blocks(len(text), 1))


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
