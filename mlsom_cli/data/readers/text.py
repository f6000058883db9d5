"""A text file, packed or not, as blocks of whole lines."""

import io
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.decoding import find_encoding
from mlsom_cli.errors import InputError

BLOCK_BYTES = 1 << 23
COLUMNS_A_BLOCK = 2000  # a wider table gets larger blocks, since pandas spends time on each column
MAX_LINE_BYTES = 1 << 24
MAX_QUOTED_LINES = 10_000

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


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

    def holds(self, text: str) -> bool:
        return text.encode() in self.encoded


@dataclass(frozen=True)
class TextFile:
    path: Path
    open_bytes: Opener
    encoding: str
    lines: int  # at most
    ready: bool  # whether it is ASCII with the line ends of a Block, and so needs no decoding

    def numbered_lines(self) -> Iterator[tuple[int, str]]:
        with self._open(as_text=True) as stream:
            for number, line in enumerate(self._lines(stream), 1):
                yield number, line.decode()

    def blocks(self, first_line: int, quote: str = "", width: int = 1) -> Iterator[Block]:
        """`quote` is the one that may hold line ends, which must not end a block."""
        size = BLOCK_BYTES * min(width // COLUMNS_A_BLOCK + 1, 8)
        with self._open(as_text=not self.ready) as stream:
            for _ in range(first_line - 1):
                stream.readline()
            encoded = self._block(stream, size, quote)
            while encoded:
                following = self._block(stream, size, quote)
                if len(following) < size // 8:  # so that a footer is never cut
                    encoded, following = encoded + following, b""
                block = Block(first_line, encoded, last=not following)
                yield block
                first_line, encoded = first_line + block.lines, following

    @contextmanager
    def _open(self, as_text: bool) -> Iterator[IO[Any]]:
        # These codecs drop a byte-order mark.
        codec = {"utf-8": "utf-8-sig", "windows-1252": "cp1252"}.get(self.encoding, "utf-16")
        try:
            with self.open_bytes() as raw, io.TextIOWrapper(raw, codec) as text:
                yield text if as_text else raw
        except UnicodeError as error:
            raise _not_text(self.path) from error

    def _block(self, stream: IO[Any], size: int, quote: str) -> bytes:
        encoded = _utf8(stream.read(size)) + next(self._lines(stream), b"")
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


def open_text(path: Path, open_bytes: Opener, check_length: Callable[[int], None]) -> TextFile:
    """One quick pass for the encoding and the size, so that nothing too large is ever parsed."""
    sample, size, feeds, returns, nulls = b"", 0, 0, 0, 0
    with open_bytes() as raw:
        while block := raw.read(1 << 20):
            if not sample and not block.isascii():
                while block[-1] > 127 and len(block) < 1 << 21 and (rest := raw.read(2)):
                    block += rest  # end on a whole character
                sample = block
            size += len(block)
            check_length(size)
            unended, nulls = not block.endswith(b"\n"), nulls + (b"\0" in block and block.count(0))
            feeds += count_of("\n", block)
            if b"\r" in block:
                letters = np.frombuffer(block, np.uint8)
                after = letters[1:][letters[:-1] == ord("\r")]
                returns += int(np.count_nonzero(after != ord("\n"))) + block.endswith(b"\r")
    if not size:
        raise InputError(f"{path} is empty. Save or export it again.")
    encoding = find_encoding(sample)
    if encoding is None or (nulls > size / 10 and not encoding.startswith("utf-16")):
        raise _not_text(path)
    lines = feeds + returns + unended
    return TextFile(path, open_bytes, encoding, lines, ready=not sample and not returns)


def count_of(character: str, text: bytes) -> int:
    """Several times as fast as `bytes.count`."""
    letters = np.frombuffer(text, np.uint8)
    return sum(int(np.count_nonzero(letters[at] == ord(character))) for at in blocks(len(text), 1))


def _utf8(text: str | bytes) -> bytes:
    """Without the null characters that scraped text can have, at which pandas would stop."""
    return (text.encode() if isinstance(text, str) else text).replace(b"\0", b"")


def _not_text(path: Path) -> InputError:
    return InputError(
        f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV in UTF-8, or as xlsx."
    )
