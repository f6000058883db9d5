"""Whether a column of many different cells holds lists or text, rather than names or codes."""

import re
import zlib
from collections import Counter
from functools import cached_property
from heapq import nsmallest
from itertools import chain, compress

from mlsom_cli.data.encoders.bags import IDEOGRAPHS, UNSPACED
from mlsom_cli.data.encoders.column import Column
from mlsom_cli.data.encoders.lists import find_separator, splitter
from mlsom_cli.data.inference.identifiers import seldom_repeats

SAMPLE_CELLS = 2000
SAMPLE_LENGTH = 1000  # characters of each
FEW_PHRASES = 20  # are categories, unless they never repeat
MANY_PHRASES = 100  # are text, however often they repeat
LONGEST_ITEM = 3.5  # words, on average
SMALL_TEXT = 2_000_000  # characters; a larger text has most forms of its words anyway

_WORD = re.compile(
    rf"[{IDEOGRAPHS}]{{1,2}}|[{UNSPACED}]{{1,5}}|(?<!\S)\W*+[^\W\d_][^\s\d@/_]*+(?!\S)"
)
_PERSON = re.compile(r"(?:(?:[^\W\d_a-z][^\s\d]*|van|von|de|der|da|di|la)(?: +|$)){2,4}(?:<\S+>)?")
_OF_PEOPLE = re.compile(
    r"(?i)^(?:(?:customer|client|patient|person|employee|student|respondent|author|owner|contact"
    r"|user|full)\W?_?(?:name)?)$"
)
_OF_THINGS = re.compile("(?i)title|product|item|article|subject|head|text|descr|comment|summary")


class Phrases:
    def __init__(self, column: Column) -> None:
        self._column = column
        self._cells = list(compress(column.words, (~column.unknown).tolist()))

    @cached_property
    def _sample(self) -> list[str]:
        """The same in whatever order the rows come."""
        chosen = nsmallest(SAMPLE_CELLS, self._cells, key=lambda cell: zlib.crc32(_bytes(cell)))
        return [cell[:SAMPLE_LENGTH] for cell in chosen]

    @cached_property
    def separator(self) -> str:
        """That of a list: a varying number of short items, many of which recur."""
        separator = find_separator(self._sample)
        if not separator or len(self._cells) <= FEW_PHRASES:
            return ""
        lists = list(map(splitter(separator), self._sample))
        items, sizes = Counter(chain.from_iterable(lists)), Counter(map(len, lists))
        in_company = list(chain.from_iterable(own for own in lists if len(own) > 1))
        if len(in_company) < len(lists) / 10 or _mean_words(in_company) > LONGEST_ITEM:
            return ""
        # Names and addresses have commas too, but always as many. Prose has stops, and long parts.
        varied = separator != "," or len(sizes) > 2 or sizes[1] or min(sizes) > 2
        prose = (
            separator == "," and sum(cell[-1] in ".!?" for cell in self._sample) > len(lists) / 4
        )
        recurring = sum(items[item] > 1 for item in in_company) >= len(in_company) / 10
        short = _mean_words(list(items.elements())) <= LONGEST_ITEM
        plain = sizes[1] < 0.8 * len(lists) or not seldom_repeats(self._column)
        return separator if varied and recurring and short and plain and not prose else ""

    def are_text(self, certain: bool, usable: bool) -> bool:
        """If it is `certain` to be a feature, even people's names are.

        Unless text is `usable`, short phrases that repeat are more use as categories.
        """
        unique, count = seldom_repeats(self._column), len(self._cells)
        if not unique and count <= FEW_PHRASES:
            return False
        words = _mean_words(self._sample)
        if not unique and 2 * count < self._column.rows(~self._column.unknown):
            repeats = self._column.rows(~self._column.unknown) / count
            many = count > MANY_PHRASES and words >= (1.5 if usable else 3)
            return (many or (words >= 3 and repeats <= 5)) and not self._are_people
        return words >= 1.5 and (certain or not self._are_people)

    @property
    def want_fragments(self) -> bool:
        unspaced = re.search(f"[{UNSPACED}]", "".join(self._sample))
        return bool(unspaced) or sum(map(len, self._cells)) <= SMALL_TEXT

    @property
    def _are_people(self) -> bool:
        name, words = self._column.name, sum(len(cell.split()) for cell in self._sample)
        if _OF_THINGS.search(name) or max(map(len, self._sample), default=0) > 80:
            return False
        if _OF_PEOPLE.search(name):
            return words < 3.5 * len(self._sample) and sum(map(len, self._sample)) < 40 * len(
                self._sample
            )
        if re.search(f"[{IDEOGRAPHS}{UNSPACED}]", "".join(self._sample)):
            return "name" in name.lower() and max(map(len, self._sample)) <= 7
        names = sum(bool(_PERSON.fullmatch(cell)) for cell in self._sample)
        return names >= 0.9 * len(self._sample) and words < 2.6 * len(self._sample)


def _mean_words(cells: list[str]) -> float:
    """Those with a digit, an @ or a slash are codes, and do not count."""
    return len(_WORD.findall("\n".join(cells))) / max(len(cells), 1)


def _bytes(cell: str) -> bytes:
    return cell.encode(errors="replace")
