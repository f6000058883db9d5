"""A column of words as categories, with the spellings of one category brought together."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from mlsom_cli.common.arrays import Ints
from mlsom_cli.common.wording import quoted
from mlsom_cli.data.inference.spelling import (
    SYMBOL,
    UNKNOWN,
    natural_order,
    read_number,
    spell_number,
    tidy,
    word_key,
)
from mlsom_cli.data.readers.cells import Cells


def read_categories(
    cells: Cells, column: int, name: str, *, exact: bool
) -> tuple[tuple[str, ...], Ints]:
    """The categories in order, and each row's index (-1 if missing). `exact` keeps case apart."""
    words, codes = _tidy_words(cells, column)
    unknown = unknown_words(words, cells.missing, exact=exact)
    counts: Counter[str] = Counter()
    for word, count in zip(words, np.bincount(codes).tolist(), strict=True):
        if word not in unknown:
            counts[word] += count
    usual = {word: word for word in counts} if exact else usual_spellings(counts, name, cells.notes)
    categories = sorted(set(usual.values()), key=natural_order)
    index = {category: at for at, category in enumerate(categories)}
    return tuple(categories), np.array([index.get(usual.get(word, ""), -1) for word in words])[
        codes
    ]


def match_categories(
    cells: Cells, column: int, categories: Sequence[str]
) -> tuple[Ints, list[str]]:
    """Each row's index among known categories (-1 if none), and the words that are new."""
    words, codes = _tidy_words(cells, column)
    index = {_loose_key(category): at for at, category in enumerate(categories)}
    index |= {category: at for at, category in enumerate(categories)}
    found = [index.get(word, index.get(_loose_key(word), -1)) for word in words]
    strange = {word for word, at in zip(words, found, strict=True) if at < 0}
    new = strange - unknown_words(strange, cells.missing, exact=False)
    return np.array(found)[codes], sorted(new, key=natural_order)


def _loose_key(word: str) -> str:
    """As `word_key`, and equal for 10% and 0.1, which is how a spreadsheet holds it."""
    return (SYMBOL.search(word) and spell_number(read_number(word, None))) or word_key(word)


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


def unknown_words(words: Iterable[str], missing: Sequence[str], *, exact: bool) -> set[str]:
    """Those that mean a missing cell. Among codes such as EU and AS, NA is one of them."""
    words = set(words)
    absent = UNKNOWN | {word.lower() for word in missing}
    unknown = {word for word in words if word.lower() in absent}
    rest = words - unknown
    if rest and all(len(word) == 2 and word.isalpha() for word in rest if word.lower() != "no"):
        unknown -= {"NA", "Na"} - set(missing)
    return unknown - ({"null", "nan", "na"} - set(missing) if exact else set())


def _tidy_words(cells: Cells, column: int) -> tuple[list[str], Ints]:
    words, codes = cells.distinct(column)
    return [_plain(tidy(word)) for word in words], codes


def _plain(word: str) -> str:
    """2.0 and 02 are the category 2, since a spreadsheet turns either into the other."""
    if len(word) > 15 or word.strip("0123456789.,+-") not in ("", "e", "E"):
        return word
    number = read_number(word, None)
    return word if math.isnan(number) or word.endswith("-") else spell_number(number)
