"""Cells that list several items, such as tags and the answers to a multi-select question."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import Literal

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.data.encoders.column import Column, Encoder, Reading
from mlsom_cli.data.spelling import LABEL_TRUTH, tidy, truth_of, word_key

Splitter = Callable[[str], list[str]]


@dataclass(frozen=True, kw_only=True)
class Option(Encoder):
    """Whether a cell names this option. A blank one does not."""

    kind: Literal["option"] = "option"
    option: str
    separator: str = ""  # none in a column of its own, which is ticked with the option's text
    compounds: tuple[str, ...] = ()  # the column's options that hold the separator

    def read(self, column: Column, reading: Reading) -> Floats:
        key = word_key(self.option)
        if self.separator:
            split = splitter(self.separator, self.compounds)
            return np.array([key in map(word_key, split(word)) for word in column.words], float)
        words = [word_key(tidy(word)) for word in column.words]
        values = np.where(column.no_number, 0, truth_of(words, LABEL_TRUTH | {"1": 1, "0": 0}))
        values[[word == key for word in words]] = 1
        if new := [column.words[at] for at in np.flatnonzero(np.isnan(values))]:
            reading.new.setdefault(self.name, new)
        return values


@lru_cache(maxsize=16)
def splitter(separator: str, compounds: tuple[str, ...] = ()) -> Splitter:
    """A separator does not count within brackets, or within one of the compounds."""
    mark = re.escape(separator)
    known = "".join(f"{re.escape(each)}|" for each in sorted(compounds, key=len, reverse=True))
    item = re.compile(rf"(?i) *({known}(?:\([^()]*\)|[^{mark}])+) *(?:{mark}|$)")
    listed = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,'"][^,]*)""")

    def split(cell: str) -> list[str]:
        cell = tidy(cell)
        if cell[:1] + cell[-1:] in ("[]", "{}"):  # as Python, JSON and SQL write them
            cell = cell[1:-1]
            if separator == ",":
                return [own for parts in listed.findall(cell) if (own := "".join(parts).strip())]
            return [own for part in cell.split(separator) if (own := part.strip(" '\""))]
        parts = item.findall(cell) if compounds or "(" in cell else cell.split(separator)
        return [own for part in parts if (own := part.strip())]

    return split


def find_separator(cells: Sequence[str]) -> str:
    """Empty if there is none. A semicolon or a bar is chosen by those whose items hold commas."""
    whole = "".join(cells)
    counts = {mark: mark in whole and sum(mark in cell for cell in cells) for mark in ";|,"}
    if counts[";"] or counts["|"]:
        return max(";|", key=counts.__getitem__)
    return "," if counts[","] else ""


def find_compounds(cells: Collection[str]) -> tuple[str, ...]:
    """The items with a comma of their own, such as `Yes, often`, among distinct cells.

    What follows such a comma never begins a cell, and never stands apart from what goes before.
    It is also written unlike the items: after a space where they have none, or in lower case.
    """
    cells = [cell for cell in map(tidy, cells) if cell[:1] not in "[{"]
    lists = [splitter(",")(cell) for cell in cells]
    leading = {items[0].casefold() for items in lists if items}
    before, after = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    pairs: Counter[tuple[str, str]] = Counter()
    for cell, items in zip(cells, lists, strict=True):
        for one, other in pairwise(["", *items, ""]):
            after[one].add(other)
            before[other].add(one)
            pairs[one, other] += bool(one and other) and f"{one}, {other}" in cell
    spaced = {pair for pair, count in pairs.items() if count}
    tight = len(pairs) - len(spaced) - len(after[""]) - len(before[""]) > 0
    capitals = not any(item[:1].islower() for item in after[""])
    lowered = {pair for pair in spaced if capitals and pair[1][0].islower()}
    inner: set[tuple[str, str]] = set()
    # A style counts only if it holds throughout, and there are commas without it.
    for styled, is_marked in ((spaced, tight), (lowered, lowered < spaced)):
        if is_marked and not any(other.casefold() in leading for _, other in styled):
            inner |= styled
    inner |= {(a, b) for a, b in spaced if after[a] == {b} and before[b] == {a} and pairs[a, b] > 1}
    found = set()
    for items in lists if inner else ():
        marks = [", " if pair in inner else "\n" for pair in pairwise(items)]
        found.update("".join(chain(*zip(items, [*marks, ""], strict=False))).split("\n"))
    return tuple(sorted(item for item in found if len(splitter(",")(item)) > 1))
