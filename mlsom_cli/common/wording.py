"""Counts and lists for notes and messages."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{count:,} {noun}{'' if count == 1 else plural}"


def quoted(word: str, longest: int = 40) -> str:
    """Short and printable, whatever the cell held."""
    word = "".join(
        letter if letter.isprintable() else " " for letter in word.strip()[: longest + 1]
    )
    return f"'{word}'" if len(word) <= longest else f"'{word[:longest]}...'"


def listed(words: Sequence[str], most: int = 4) -> str:
    most += len(words) == most + 1  # the last word is no longer than "and 1 more"
    shown = ", ".join(map(quoted, words[:most]))
    return shown if len(words) <= most else f"{shown} and {len(words) - most:,} more"


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."


def significant(number: float, digits: int = 3) -> str:
    """With about so many digits, but 1234 and never 1.23e+03."""
    short = f"{number:.{digits}g}"
    return f"{number:.0f}" if "e+" in short and abs(number) < 1e12 else short
