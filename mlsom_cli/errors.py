"""The error that the user can mend, and help with its wording."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Bad input. The message gives the cause, the place and the remedy; commands exit with 2."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence to append that names the nearest choice, or nothing if none is near."""
    spelling = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(word.casefold(), spelling, n=1)
    return f" Did you mean '{spelling[nearest[0]]}'?" if nearest else ""


def refuse_unknown(kind: str, words: Iterable[str], choices: Collection[str]) -> None:
    for word in words:
        if word not in choices:
            advice = did_you_mean(word, choices) or f" There are {', '.join(choices)}."
            raise InputError(f"There is no {kind} '{word}'.{advice}")
