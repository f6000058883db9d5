"""Columns whose cells are bags of terms: free text, and long lists such as a film's cast."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, count
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.wording import counted
from mlsom_cli.data.encoders.column import Column, Encoder, Reading
from mlsom_cli.data.encoders.lists import splitter
from mlsom_cli.data.limits import check_stored
from mlsom_cli.data.sparse import csr, joined

# Chinese and Japanese have no spaces. A character counts as a word, so the pairs are bigrams.
IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0002ffff"
# Nor have Thai, Lao, Burmese and Khmer, whose letters mean little alone. Fragments serve them.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
# Accents and vowel signs, which Python does not count as letters.
_SIGNS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"

BAG_KINDS = ("text", "items")
FRAGMENT = "\t"  # begins a term that is four letters out of a word
FRAGMENT_LENGTH = 4
PAIR_WEIGHT, FRAGMENT_WEIGHT = 0.6, 0.5  # against a whole word's


@dataclass(frozen=True)
class Bag:
    """The terms of a column's rows. Each distinct cell is counted once."""

    terms: NDArray[Any]  # (terms,) of strings
    counts: Any  # sparse, (distinct cells, terms)
    codes: Ints  # (rows,) of the distinct cells
    hashes: Ints  # (distinct cells,) which tell the rows that are the same

    def take(self, rows: slice | Ints) -> "Bag":
        return replace(self, codes=self.codes[rows])


@dataclass(frozen=True)
class BagEncoder(Encoder):
    """As a number, a cell is its size. Its terms are in a `Bag` beside the numbers."""

    def bag(self, column: Column, *, whole_file: bool = False) -> Bag:
        """Of a whole file, what occurs only once may be left out, as no model can use it."""
        cells = _filled(column)
        terms, counts = self._count(cells, column.counts > 1 if whole_file else None)
        hashes = pd.util.hash_array(np.array(cells, object), categorize=False)
        return Bag(np.array(terms, object), counts, column.codes, hashes)

    def _count(self, cells: list[str], repeated: Bools | None) -> tuple[list[str], Any]:
        raise NotImplementedError

    def emphasis(self, terms: Sequence[str]) -> Floats:
        """How much each term counts, other things being equal."""
        return np.ones(len(terms))

    def pieces(self, terms: Sequence[str]) -> dict[str, list[int]]:
        """Each word or item of one cell's terms, with the terms that it takes part in."""
        return {term: [at] for at, term in enumerate(terms)}


@dataclass(frozen=True, kw_only=True)
class Items(BagEncoder):
    kind: Literal["items"] = "items"
    separator: str
    unused: str = ""  # as in `Option`

    def read(self, column: Column, reading: Reading) -> Floats:
        return np.array([len(items) for items in map(self._split, _filled(column))], float)

    def spell(self, value: float) -> str:
        return counted(round(value), "item")

    def _split(self, cell: str) -> list[str]:
        return splitter(self.separator, (), self.unused)(cell.casefold())

    def _count(self, cells: list[str], repeated: Bools | None) -> tuple[list[str], Any]:
        items, sequence, starts = _numbered(cells, self._split)
        return items, _counts(sequence, starts, len(items))


@dataclass(frozen=True, kw_only=True)
class Text(BagEncoder):
    """Its terms are words, marks of punctuation, pairs of these, and perhaps fragments of words."""

    kind: Literal["text"] = "text"
    fragments: bool

    def read(self, column: Column, reading: Reading) -> Floats:
        return np.fromiter(map(len, _filled(column)), float)

    def spell(self, value: float) -> str:
        return counted(round(value), "character")

    def emphasis(self, terms: Sequence[str]) -> Floats:
        return np.array(
            [FRAGMENT_WEIGHT if t[0] == FRAGMENT else PAIR_WEIGHT if " " in t else 1 for t in terms]
        )

    def pieces(self, terms: Sequence[str]) -> dict[str, list[int]]:
        places, found = (
            {term: at for at, term in enumerate(terms)},
            defaultdict[str, list[int]](list),
        )
        for at, term in enumerate(terms):
            for word in term.split(" ") if term[0] != FRAGMENT else ():
                found[word].append(at)
        for word, own in found.items() if self.fragments else ():
            own += [places[fragment] for fragment in _fragments(word)]
        return found

    def _count(self, cells: list[str], repeated: Bools | None) -> tuple[list[str], Any]:
        words, sequence, starts = _words(cells)
        pairs, pair_counts = _pairs(words, sequence, starts, repeated)
        terms, counts = words + pairs, [_counts(sequence, starts, len(words)), pair_counts]
        if self.fragments:
            fragments, in_words, firsts = _numbered(words, _fragments)
            terms += fragments
            counts.append(counts[0] @ _counts(in_words, firsts, len(fragments)))
        return terms, joined(counts, axis=1)


def _filled(column: Column) -> list[str]:
    return ["" if absent else w for w, absent in zip(column.words, column.unknown, strict=True)]


def _numbered(
    cells: Iterable[str], split: Callable[[str], list[str]]
) -> tuple[list[str], Ints, Ints]:
    """The distinct parts, the numbers of all the cells' parts in a row, and where cells start."""
    numbers, starts = defaultdict[str, int](count().__next__), [0]

    def parts(cell: str) -> list[str]:
        own = split(cell)
        starts.append(starts[-1] + len(own))
        return own

    sequence = map(numbers.__getitem__, chain.from_iterable(map(parts, cells)))
    in_a_row = np.fromiter(sequence, np.int32)
    return list(numbers), in_a_row, np.array(starts, np.int32)


def _words(cells: list[str]) -> tuple[list[str], Ints, Ints]:
    """As `_numbered`. Parting at spaces is quick, and the pattern sees each distinct part once."""
    check_stored(sum(cell.count(" ") for cell in cells), "The text", "Give a sample of its rows.")
    parts, sequence, starts = _numbered(cells, str.split)
    words, in_parts, firsts = _numbered(parts, _split_part)
    sizes = np.diff(firsts)[sequence]
    ends = np.zeros(len(sizes) + 1, np.int32)
    sizes.cumsum(out=ends[1:])
    places = (firsts[sequence] - ends[:-1]).repeat(sizes)
    places += np.arange(len(places), dtype=np.int32)
    return words, in_parts[places], ends[starts]


@cache
def _word_pattern() -> re.Pattern[str]:
    letter = rf"(?:[^\W_{IDEOGRAPHS}]|[{_SIGNS}{UNSPACED}])"
    return re.compile(rf"{letter}{{1,40}}(?:'{letter}{{1,4}}\b)?|\S")


def _split_part(part: str) -> list[str]:
    if part.isascii() and part.isalpha() and len(part) <= 40:
        return [part.lower()]
    plain = unicodedata.normalize("NFKC", part).casefold().replace("\u2019", "'")
    return [word for word in _word_pattern().findall(plain) if word.isprintable()]


def _fragments(word: str) -> list[str]:
    marked = f"<{word}>"
    starts = range(len(marked) - FRAGMENT_LENGTH + 1) if len(word) > 2 else ()
    return [FRAGMENT + marked[start : start + FRAGMENT_LENGTH] for start in starts]


def _pairs(
    words: list[str], sequence: Ints, starts: Ints, repeated: Bools | None
) -> tuple[list[str], Any]:
    """Of words in a row. Given which cells are `repeated`, only the pairs that recur."""
    sizes = np.diff(starts)
    keys = sequence.astype(np.int64)
    keys *= len(words)
    keys[:-1] += sequence[1:]
    keys[starts[1:][sizes > 0] - 1] = -1  # a cell's last word begins no pair
    codes, keys = pd.factorize(keys, size_hint=1024)
    wanted = np.ones(len(keys), bool)
    if repeated is not None:
        wanted = np.bincount(codes, minlength=len(keys)) > 1
        wanted[codes[repeated.repeat(sizes)]] = True
    wanted &= keys >= 0
    kept, spelled = wanted[codes], np.array(words, object)
    numbers = (wanted.cumsum(dtype=np.int32) - 1)[codes][kept]
    del codes
    first, second = np.divmod(keys[wanted], max(len(words), 1))
    pairs = list(map(" ".join, zip(spelled[first], spelled[second], strict=True)))
    kept_before = np.concatenate([np.zeros(1, np.int32), kept.cumsum(dtype=np.int32)])
    return pairs, _counts(numbers, kept_before[starts], len(pairs))


def _counts(sequence: Ints, starts: Ints, width: int) -> Any:
    """Sparse (cells, width). It sorts `sequence` within each cell."""
    ones = np.ones(len(sequence), np.float32)
    counts = csr((ones, sequence, starts.copy()), shape=(len(starts) - 1, width))
    counts.sum_duplicates()
    return counts
