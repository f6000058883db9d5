"""How wide a text is, and how to make a user's name fit its place. Sizes are in points."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from itertools import accumulate

from matplotlib.font_manager import FontProperties, fontManager
from matplotlib.textpath import text_to_path

SIZE = 8.5
SMALL = 7.5
LEADING = 1.25  # from one line to the next, as a share of the size
BOLD = 1.15  # how much wider bold text is

_FONT = "DejaVu Sans"  # comes with matplotlib
# For scripts that it lacks, where the computer has them.
_FALLBACKS = ("Noto Sans CJK JP", "Arial Unicode MS", "Microsoft YaHei", "Malgun Gothic")


def font_families() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    return [_FONT, *(name for name in _FALLBACKS if name in installed), "sans-serif"]


def width(text: str, size: float = SIZE) -> float:
    return size * sum(map(_advance, text))


def widest(texts: Iterable[str], most: float, size: float = SIZE) -> float:
    """The room that these texts need, up to `most`."""
    return min(max((width(_one_line(text), size) for text in texts), default=0) + 1, most)


def shorten(text: str, room: float, size: float = SIZE) -> str:
    """One line. The middle gives way, since names often differ only at their end."""
    text = _one_line(text)
    if width(text, size) <= room:
        return text
    room -= width("…", size)
    head = _fitting(text, 0.55 * room, size)
    tail = _fitting(text[::-1], room - width(head, size), size)[::-1]
    return f"{head.rstrip()}…{tail.lstrip()}"


def wrap(text: str, room: float, lines: int, size: float = SIZE) -> list[str]:
    """At most this many lines, broken after a space or a sign where there is one."""
    text = _one_line(text)
    if lines == 1 or width(text, size) <= room:
        return [shorten(text, room, size)]
    head = _fitting(text, room, size)
    cut = max(map(head.rfind, " -_/.=")) + 1
    if cut < len(head) / 3:
        cut = len(head)
    return [text[:cut].rstrip(), *wrap(text[cut:], room, lines - 1, size)]


def _fitting(text: str, room: float, size: float) -> str:
    return text[: bisect_right([*accumulate(map(_advance, text))], room / size)]


def _one_line(text: str) -> str:
    """Without line breaks, and without the control characters that XML forbids."""
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


@cache
def _advance(character: str) -> float:
    """As a share of the font's size. To measure whole texts would cost a millisecond each."""
    wide = unicodedata.east_asian_width(character) in "WF"
    return max(_ink(f"|{character}|") - _ink("||"), 1.25 if wide else 0)


@cache
def _ink(text: str) -> float:
    font = FontProperties(family=_FONT, size=1)
    return float(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0])
