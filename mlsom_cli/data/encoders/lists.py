"""Cells that list several items, such as tags and the answers to a multi-select question."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import Literal

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.data.encoders.column import Column, Encoder, Reading
from mlsom_cli.data.spelling import LABEL_TRUTH, tidy, truth_of, word_key

Splitter = Callable[[str], list[str]]

_QUOTED = r"""'((?:[^'\\]|\\.)*+)'|"((?:[^"\\]|\\.)*+)\""""
_LISTED = re.compile(rf"""{_QUOTED}|([^\s,'"][^,]*)""")
_QUOTED_LIST = re.compile(rf"\[\s*+(?:(?:{_QUOTED})\s*+,?\s*+)++\]")


@dataclass(frozen=True, kw_only=True)
class Option(Encoder):
    """Whether a cell names this option. A blank one does not."""

    kind: Literal["option"] = "option"
    option: str
    separator: str = ""  # none in a column of its own, which is ticked with the option's text
    compounds: tuple[str, ...] = ()  # the column's options that hold the separator
    unused: str = ""  # marks that the column never had, so that in new rows they part options

    def read(self, column: Column, reading: Reading) -> Floats:
        key = word_key(self.option)
        if self.separator:
            split = splitter(self.separator, self.compounds, self.unused)
            return np.array([key in map(word_key, split(word)) for word in column.words], float)
        words = [word_key(tidy(word)) for word in column.words]
        values = np.where(column.no_number, 0, truth_of(words, LABEL_TRUTH | {"1": 1, "0": 0}))
        values[[word == key for word in words]] = 1
        if new := [column.words[at] for at in np.flatnonzero(np.isnan(values))]:
            reading.new.setdefault(self.name, new)
        return values


@lru_cache(maxsize=16)
def splitter(separator: str, compounds: tuple[str, ...] = (), unused: str = "") -> Splitter:
    """A separator does not count within brackets, or within one of the compounds.

    A line break parts items too, and so do the `unused` marks, which the training file never had.
    """
    mark = re.escape(separator)
    known = "".join(f"{re.escape(each)}|" for each in sorted(compounds, key=len, reverse=True))
    item = re.compile(rf"(?i) *({known}(?:\([^()]*\)|[^{mark}])+) *(?:{mark}|$)")
    others = str.maketrans(dict.fromkeys(f"\n{unused}", separator))

    def split(cell: str) -> list[str]:
        if is_quoted_list(cell):
            return _listed(tidy(cell)[1:-1])
        cell = tidy(cell.translate(others))
        if cell[:1] + cell[-1:] in ("[]", "{}"):  # as SQL writes them
            cell = cell[1:-1]
            if separator == ",":
                return _listed(cell)
            return [own for part in cell.split(separator) if (own := part.strip(" '\""))]
        parts = item.findall(cell) if compounds or "(" in cell else cell.split(separator)
        return [own for part in parts if (own := part.strip())]

    return split


def is_quoted_list(cell: str) -> bool:
    """As Python and JSON write one. It shows its own items, whatever the column's separator."""
    return cell[:1] == "[" and _QUOTED_LIST.fullmatch(cell) is not None


def _listed(inner: str) -> list[str]:
    items = ("".join(parts).strip() for parts in _LISTED.findall(inner))
    return [re.sub(r"\\(.)", r"\1", own) if "\\" in own else own for own in items if own]


def find_separator(cells: Sequence[str]) -> str:
    """Empty if there is none. A semicolon or a bar is chosen by those whose items hold commas."""
    plain = [cell for cell in cells if not is_quoted_list(cell)]
    whole = "".join(plain)
    counts = {mark: mark in whole and sum(mark in cell for cell in plain) for mark in ";|,\n"}
    if counts[";"] or counts["|"] or counts["\n"] > counts[","]:
        return max(";|", key=counts.__getitem__)
    return "," if counts[","] or len(plain) < len(cells) else ""


def unused_marks(cells: Sequence[str]) -> str:
    parts = (_listed(cell[1:-1]) if is_quoted_list(cell) else [cell] for cell in cells)
    whole = "".join(chain.from_iterable(parts))
    return "".join(mark for mark in ";|," if mark not in whole)


def find_compounds(rows: Mapping[str, int]) -> tuple[str, ...]:
    """The items with a comma of their own, such as `Yes, often`, from each cell's rows.

    What follows such a comma never begins a cell, and never stands apart from what goes before.
    It is also written unlike the items: after a space where they have none, or in lower case.
    """
    counts = [count for cell, count in rows.items() if cell[:1] not in "[{"]
    cells = [tidy(cell.replace("\n", ",")) for cell in rows if cell[:1] not in "[{"]
    lists = [splitter(",")(cell) for cell in cells]
    leading = {items[0].casefold() for items in lists if items}
    before, after = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set)
    pairs: Counter[tuple[str, str]] = Counter()
    met: Counter[tuple[str, str]] = Counter()
    for cell, items, count in zip(cells, lists, counts, strict=True):
        for one, other in pairwise(["", *items, ""]):
            after[one].add(other)
            before[other].add(one)
            met[one, other] += count
            pairs[one, other] += bool(one and other) and f"{one}, {other}" in cell
    spaced = {pair for pair, count in pairs.items() if count}
    tight = len(pairs) - len(spaced) - len(after[""]) - len(before[""]) > 0
    capitals = not any(item[:1].islower() for item in after[""])
    lowered = {pair for pair in spaced if capitals and pair[1][0].islower()}
    inner: set[tuple[str, str]] = set()
    # A style counts only if it holds throughout, and there are commas without it.
    for styled, is_marked in ((spaced, tight), (lowered, lowered < spaced)):
        if is_marked and not any(other.casefold() in leading for _, other in styled):
            # What follows a whole option in one row alone is that respondent's own answer.
            inner |= {pair for pair in styled if met[pair] > 1 or "" not in after[pair[0]]}
    inner |= {(a, b) for a, b in spaced if after[a] == {b} and before[b] == {a} and pairs[a, b] > 1}
    found = set()
    for items in lists if inner else ():
        marks = [", " if pair in inner else "\n" for pair in pairwise(items)]
        found.update("".join(chain(*zip(items, [*marks, ""], strict=False))).split("\n"))
    return tuple(sorted(item for item in found if len(splitter(",")(item)) > 1))
