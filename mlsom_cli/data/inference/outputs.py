"""What is to be predicted: labels in 0/1 columns or as tags, or a column of classes."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np

from mlsom_cli.common.arrays import Bools, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.wording import counted, listed, quoted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.inference.categories import read_categories, unknown_words, usual_spellings
from mlsom_cli.data.inference.identifiers import nearly_all
from mlsom_cli.data.inference.roles import Roles
from mlsom_cli.data.inference.spelling import LABEL_TRUTH, SEPARATORS, natural_order, tidy
from mlsom_cli.data.limits import check_size
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.errors import InputError

MAX_NUMBERED_CLASSES = 30
MAX_FRACTIONAL_CLASSES = 10  # such as ratings in half stars
_NO_TAGS = frozenset({"none", "-", "--", "–", "—"})
_TAG_MARKS = re.compile(r"\s*[;|,/]\s*")


@dataclass(frozen=True)
class Labels:
    names: tuple[str, ...]
    values: Bools  # (rows, labels)
    known: Bools  # (rows,)
    missing: int  # cells


def read_labels(table: Cells, roles: Roles, settings: DatasetSettings) -> Labels:
    """From a column for each label."""
    columns = roles.labels
    names = tuple(roles.names[column] for column in columns)
    values = np.empty((len(table.values), len(columns)), dtype=bool)
    unknown = np.empty_like(values)
    minus_is_no = not _has_zero(table, columns)
    for block in blocks(*values.shape):
        cells = np.take(table.values[block], columns, axis=1)
        if settings.blank_label_is_zero:
            cells[np.isnan(cells)] = 0
        numbers, unread = table.read_truths(cells, LABEL_TRUTH)
        values[block], unknown[block] = numbers == 1, np.isnan(numbers)
        no = (numbers == 0) | (minus_is_no & (numbers == -1))
        wrong = unread | ~(values[block] | no | unknown[block])
        if wrong.any():
            row, label = np.argwhere(wrong)[0]
            raise _not_binary(table, block.start + row, columns[label], names[label])
    missing = int(np.count_nonzero(unknown))
    if missing and not settings.blank_label_is_zero:
        _refuse_ticks(table, names, values, unknown)
    return Labels(names, values, np.count_nonzero(unknown, axis=1) == 0, missing)


def _refuse_ticks(table: Cells, names: tuple[str, ...], values: Bools, unknown: Bools) -> None:
    """A label that is never 0 in a file would be 1 in every row that counts."""
    for start, stop in pairwise([*table.files, len(values)]):
        ticks, blanks = values[start:stop].sum(axis=0), unknown[start:stop].sum(axis=0)
        by_chance = 2 if start else 0  # a test file may have only a few rows
        ticked = np.flatnonzero(
            (ticks > 0) & (blanks > by_chance) & (ticks + blanks == stop - start)
        )
        if len(ticked):
            raise InputError(
                f"In {table.files[start]}, the cells of {listed([names[at] for at in ticked])} "
                "are ticked or blank, and never 0. If a blank means no, rather than unknown, add "
                "--set dataset.blank_label_is_zero=true."
            )


def _has_zero(table: Cells, columns: list[int]) -> bool:
    """Without a 0, -1 means no. Beside 0 and 1 it means something else."""
    parts = (table.values[block, columns] for block in blocks(len(table.values), len(columns)))
    return any((table.read_numbers(cells)[0] == 0).any() for cells in parts)


def _not_binary(table: Cells, row: int, column: int, name: str) -> InputError:
    word = table.spelling(table.values[row, column])
    remedy = (
        "If it means unknown, add --set dataset.missing=-1."
        if word == "-1"
        else "Mend the cell, or name other columns with --labels. For one column of tags or "
        "classes, use --labels tags:COLUMN."
    )
    return InputError(
        f"{table.place(row, name)}: a label must be 0/1, yes/no or true/false, but this is "
        f"{quoted(word)}. {remedy}"
    )


def read_tags(table: Cells, column: int, name: str, settings: DatasetSettings) -> Labels:
    """From one column such as `rock; live`. A blank cell has no tags, and `?` unknown ones."""
    words, codes = table.distinct(column)
    words = [tidy(word) for word in words]
    unknown = unknown_words(words, table.missing, exact=False) - {""}
    empty = {word for word in words if word.lower() in _NO_TAGS} - unknown
    if empty:
        table.notes.append(f"In {quoted(name)}, {listed(sorted(empty))}: read as no tags.")
    lists = ["" if word in unknown or word in empty else word for word in words]
    separator = _tag_separator(lists, settings, name, table.notes)
    tags = [_split_tags(word, separator) for word in lists]
    if not settings.tag_separator and (joined := _joined_tags(set(chain.from_iterable(tags)))):
        row = int(np.argmax(np.array([not joined.isdisjoint(own) for own in tags])[codes]))
        example = next((word for word in lists if separator in word), None)
        beside = f", but {quoted(example)} has another separator" if example else ""
        raise InputError(
            f"{table.place(row, name)}: {quoted(min(joined.intersection(tags[codes[row]])))} "
            f"looks like several tags{beside}. Separate all tags by the same one of , ; and |. If "
            "it is one tag, name the separator, as in --set dataset.tag_separator="
            f"{next(key for key, mark in SEPARATORS.items() if mark == separator)}."
        )
    usual = usual_spellings(Counter(chain.from_iterable(tags)), name, table.notes)
    names = tuple(sorted(set(usual.values()), key=natural_order))
    if not names:
        raise InputError(f"The column {quoted(name)} has no tags. Name another with --labels.")
    check_size(
        len(codes), len(names), "The table of labels", f"Is {quoted(name)} the right column?"
    )
    index = {tag: at for at, tag in enumerate(names)}
    distinct = np.zeros((len(words), len(names)), dtype=bool)
    owners = np.repeat(np.arange(len(words)), [len(own) for own in tags])
    distinct[owners, [index[usual[tag]] for tag in chain.from_iterable(tags)]] = True
    known = np.array([word not in unknown for word in words])[codes]
    return Labels(names, distinct[codes], known, int((~known).sum()))


def _tag_separator(words: list[str], settings: DatasetSettings, name: str, notes: list[str]) -> str:
    if settings.tag_separator:
        return SEPARATORS[settings.tag_separator]
    counts = {mark: sum(mark in word for word in words) for mark in ";|,"}
    if counts[";"] or counts["|"]:  # chosen by those whose tags hold commas
        return max(";|", key=counts.__getitem__)
    if counts[","]:
        return ","
    # `haze primary` is two tags and `hard rock` one: only the first kind recombines freely.
    phrases = {word for word in words if word}
    parts = {part for word in phrases for part in word.split()}
    if len(parts) < len(phrases):
        notes.append(f"The tags in {quoted(name)} are taken to be separated by spaces.")
        return " "
    if spaced := sorted(word for word in phrases if " " in word):
        raise InputError(
            f"In the column {quoted(name)}, {quoted(spaced[0])} could be one tag or several. Say "
            "which with --set dataset.tag_separator=comma or --set dataset.tag_separator=space."
        )
    return ","


def _joined_tags(tags: set[str]) -> set[str]:
    """Those such as `rock, pop`, with a part that is met elsewhere too. `AC/DC` has none."""
    parts = {tag: set(_TAG_MARKS.split(tag.lower())) - {""} for tag in tags}
    counts = Counter(chain.from_iterable(set(map(frozenset, parts.values()))))
    return {
        tag for tag, own in parts.items() if len(own) > 1 and any(counts[part] > 1 for part in own)
    }


def _split_tags(word: str, separator: str) -> list[str]:
    as_list = word[:1] + word[-1:] in ("[]", "{}")  # as Python, JSON and SQL write them
    parts = (word[1:-1] if as_list else word).split(separator)
    return [tag for part in parts if (tag := part.strip(" '\"" if as_list else " "))]


def read_classes(table: Cells, column: int, roles: Roles) -> tuple[tuple[str, ...], Ints]:
    """The classes' names, and each row's index among them (-1 if unknown)."""
    name = roles.names[column]
    declared = column in roles.categorical or column in roles.nominal
    if not declared:
        _refuse_continuous(table, column, name)
    names, classes = read_categories(table, column, name, exact=declared)
    if not declared and len(names) > 10 and nearly_all(len(names), int((classes >= 0).sum())):
        raise InputError(
            f"The target {quoted(name)} is different in nearly every row ({listed(names, 2)}), so "
            "it names rows, not classes. Name another column with --target."
        )
    counts = np.bincount(classes[classes >= 0], minlength=len(names))
    lone = np.flatnonzero(counts == 1)
    if 0 < len(lone) <= 3 and counts.sum() > 10 * len(names):  # likely a slip of the pen
        place = table.place(int(np.argmax(classes == lone[0])), name)
        table.notes.append(f"The class {quoted(names[lone[0]])} has only one row: {place}.")
    return names, classes


def _refuse_continuous(table: Cells, column: int, name: str) -> None:
    numbers, unread = table.read_numbers(table.values[:, column])
    present = numbers[~np.isnan(numbers)]
    distinct = np.unique(present)
    fractional = bool((distinct % 1).any())
    most = min(MAX_FRACTIONAL_CLASSES, len(present) / 2) if fractional else MAX_NUMBERED_CLASSES
    if len(distinct) > most and len(present) > unread.sum():
        raise InputError(
            f"The target {quoted(name)} is continuous: it has "
            f"{counted(len(distinct), 'different number')}, from {distinct[0]:g} to "
            f"{distinct[-1]:g}. Name a column of classes with --target, or use --no-target. If "
            f"these are classes, add --set dataset.categorical={quoted(name)}."
        )
