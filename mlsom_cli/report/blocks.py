"""What a report is made of, whether it goes to the terminal, a page or a paper.

All of it is plain text, never markup: each medium escapes it in its own way.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Text:
    text: str


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    left: Collection[int] = (0,)  # the columns of words; the others hold numbers
    strong: Collection[tuple[int, int]] = ()  # (row, column) of the cells to stress


Block = Text | Table


@dataclass(frozen=True)
class Summary:
    finding: str  # a sentence or two: it opens a page, and ends the terminal's output
    blocks: Sequence[Block]
