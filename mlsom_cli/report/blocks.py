"""What a report is made of, whether it goes to the terminal, a page or a paper.

All of it is plain text, never markup: each medium escapes it in its own way.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from string import ascii_uppercase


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


@dataclass(frozen=True)
class LabelMap:
    """A map: rows of cells, each of which has a name or a mark."""

    title: str
    cells: Sequence[Sequence[int | str]]  # an index into `names`, or a mark of one character
    names: Sequence[str]  # the most widespread first
    staggered: bool  # whether the odd rows sit half a cell to the right
    note: str
    plain: bool = False  # whether the names are so short that they need no key

    @property
    def key(self) -> dict[str, str]:
        """Letters for the names, where a cell has no room for more."""
        key = dict(zip(ascii_uppercase, self.names, strict=False))
        return key | ({"+": "others"} if len(self.names) > len(key) else {})

    def letter(self, cell: int | str) -> str:
        return cell if isinstance(cell, str) else ascii_uppercase[cell : cell + 1] or "+"


Block = Text | Table | LabelMap


@dataclass(frozen=True)
class Summary:
    finding: str  # a sentence or two: it comes first
    blocks: Sequence[Block]  # the one or two tables that support it
    details: Sequence[Block] = ()  # for a page, and for --details
