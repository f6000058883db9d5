"""A column of words as categories, with the spellings of one category brought together."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.wording import quoted
from mlsom_cli.data.encoders.column import Column, Encoder, Reading, is_in
from mlsom_cli.data.spelling import SYMBOL, natural_order, read_number, spell_number, tidy, word_key

OTHER = -1  # the value of a category that the model does not know


@dataclass(frozen=True, kw_only=True)
class Category(Encoder):
    kind: Literal["category"] = "category"
    new_is_missing: bool = False  # in a model of format 1

    def read(self, column: Column, reading: Reading) -> Floats:
        exact = {category: at for at, category in enumerate(self.categories) if category}
        loose = {_loose_key(category): at for category, at in exact.items()}
        words = list(map(tidy, column.words))
        found = np.array([exact.get(word, loose.get(_loose_key(word), np.nan)) for word in words])
        if (new := np.isnan(found) & ~column.unknown).any():
            strange = sorted((words[at] for at in np.flatnonzero(new)), key=natural_order)
            reading.new.setdefault(self.name, strange)
        return np.where(new & (not self.new_is_missing), OTHER, found)


def find_categories(
    column: Column, notes: list[str], *, keep_case: bool = False
) -> tuple[tuple[str, ...], Ints]:
    """The categories in order, and each distinct cell's index among them (-1 if missing)."""
    words, unknown = list(map(tidy, column.words)), column.unknown
    if not column.literal:
        # 2.0 and 02 are the category 2, since a spreadsheet turns either into the other.
        padded = {_plain(word): word for word in sorted(words, reverse=True) if is_padded(word)}
        words = [padded.get(plain, plain) for plain in map(_plain, words)]
        unknown = unknown | is_in(words, map(_plain, column.missing))
    if keep_case:
        unknown = unknown & ~is_in(words, {"null", "nan", "na"} - {*column.missing})
    counts: Counter[str] = Counter()
    for at in np.flatnonzero(~unknown):
        counts[words[at]] += int(column.counts[at])
    del counts[""]
    apart = keep_case or column.literal
    usual = (
        {word: word for word in counts} if apart else usual_spellings(counts, column.name, notes)
    )
    categories = sorted(set(usual.values()), key=natural_order)
    index = {category: at for at, category in enumerate(categories)}
    return tuple(categories), np.array([index.get(usual.get(word, ""), -1) for word in words])


def usual_spellings(counts: Counter[str], name: str, notes: list[str]) -> dict[str, str]:
    """For each word, the commonest of those that differ from it only in case or a full stop."""
    usual: dict[str, str] = {}
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        usual.setdefault(word_key(word), word)
    spellings = {word: usual[word_key(word)] for word in counts}
    merged = sorted(word for word in counts if spellings[word] != word)
    if merged:
        more = f", and {len(merged) - 1} more likewise" if len(merged) > 1 else ""
        first, meant = quoted(merged[0]), quoted(spellings[merged[0]])
        notes.append(f"In {quoted(name)}, {first} is read as {meant}{more}.")
    return spellings


def is_padded(word: str) -> bool:
    """As 007 is."""
    return word[:1] == "0" and len(word) > 1 and word.isdecimal()


def _loose_key(word: str) -> str:
    """As `word_key`, and equal for 10% and 0.1, which is how a spreadsheet holds it."""
    return (SYMBOL.search(word) and spell_number(read_number(word, None))) or word_key(_plain(word))


def _plain(word: str) -> str:
    if len(word) > 15 or word.strip("0123456789.,+-") not in ("", "e", "E"):
        return word
    number = read_number(word, None)
    return word if math.isnan(number) or word.endswith("-") else spell_number(number)
