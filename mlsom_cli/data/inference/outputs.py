"""What is to be predicted: labels in 0/1 columns or as tags, or a column of classes."""

import re
import shlex
from collections import Counter
from dataclasses import dataclass
from itertools import chain, compress, pairwise

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.wording import counted, listed, quoted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.encoders.categories import find_categories, usual_spellings
from mlsom_cli.data.encoders.column import Column, agreed, is_in
from mlsom_cli.data.encoders.lists import find_compounds, find_separator, is_quoted_list, splitter
from mlsom_cli.data.inference.features import blank_numbers
from mlsom_cli.data.inference.identifiers import nearly_all
from mlsom_cli.data.inference.roles import Roles
from mlsom_cli.data.limits import check_size
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.sparse import take_rows
from mlsom_cli.data.spelling import (
    LABEL_TRUTH,
    SEPARATORS,
    SYMBOLS,
    name_key,
    natural_order,
    tidy,
    truth_of,
    word_key,
)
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


def read_labels(cells: Cells, roles: Roles, settings: DatasetSettings) -> Labels:
    """From a column for each label."""
    columns = roles.labels
    names = tuple(roles.names[column] for column in columns)
    worded = {at: roles.column(cells, c) for at, c in enumerate(columns) if c in cells.text}
    truths = {at: _truths(column, settings) for at, column in worded.items()}
    values = np.empty((len(cells.numbers), len(columns)), dtype=bool)
    unknown, minus, other = (np.empty_like(values) for _ in range(3))
    for block in blocks(*values.shape):
        numbers = take_rows(cells.numbers, block).take(columns, axis=1)[:]
        blank_numbers(numbers, roles.missing)
        for at, column in worded.items():
            numbers[:, at] = truths[at][column.codes[block]]
        values[block], unknown[block], minus[block] = numbers == 1, np.isnan(numbers), numbers == -1
        other[block] = (numbers != 0) & ~values[block] & ~unknown[block]
    if (values | unknown | other).all():  # without a 0, -1 means no
        other &= ~minus
    if other.any():
        row, label = np.argwhere(other)[0]
        raise _not_binary(roles.column(cells, columns[label]), row)
    missing = int(np.count_nonzero(unknown))
    if missing and not settings.blank_label_is_zero:
        _refuse_ticks(cells, names, values, unknown)
    return Labels(names, values, np.count_nonzero(unknown, axis=1) == 0, missing)


def _truths(column: Column, settings: DatasetSettings) -> Floats:
    """For each distinct cell, its number or NaN. Infinity stands for any other word."""
    truths = np.fmin(truth_of(column.words, LABEL_TRUTH), agreed(column.amounts))
    truths[column.no_number] = np.nan
    blank, words = is_in(column.words, [""]), np.isnan(truths) & ~column.no_number
    spellings = {word_key(tidy(column.words[at])) for at in np.flatnonzero(words)}
    # Survey tools tick a box with its option's own text, and leave the others blank.
    ticked = len(spellings) == 1 and not (truths == 1).any()
    ticked = ticked and (bool(blank.any()) or name_key(min(spellings)) in name_key(column.name))
    truths[words] = 1 if ticked else np.inf
    if ticked or settings.blank_label_is_zero:
        truths[blank] = 0
    return truths


def _refuse_ticks(cells: Cells, names: tuple[str, ...], values: Bools, unknown: Bools) -> None:
    """A label that is never 0 in a file would be 1 in every row that counts."""
    for start, stop in pairwise([*cells.files, len(values)]):
        ticks, blanks = values[start:stop].sum(axis=0), unknown[start:stop].sum(axis=0)
        by_chance = 2 if start else 0  # a test file may have only a few rows
        ticked = np.flatnonzero(
            (ticks > 0) & (blanks > by_chance) & (ticks + blanks == stop - start)
        )
        if len(ticked):
            raise InputError(
                f"In {cells.files[start]}, the cells of {listed([names[at] for at in ticked])} "
                "are ticked or blank, and never 0. If a blank means no, rather than unknown, add "
                "--set dataset.blank_label_is_zero=true."
            )


def _not_binary(column: Column, row: int) -> InputError:
    place, word = column.first(np.arange(len(column.words)) == column.codes[row])
    remedy = (
        "If it means unknown, add --set dataset.missing=-1."
        if word == "'-1'"
        else "Mend the cell, or name other columns with --labels. For one column of tags or "
        "classes, use --labels tags:COLUMN."
    )
    return InputError(
        f"{place}: a label must be 0/1, yes/no or true/false, but this is {word}. {remedy}"
    )


def read_tags(column: Column, settings: DatasetSettings, notes: list[str]) -> Labels:
    """From one column such as `rock; live`. A blank cell has no tags, and `?` unknown ones."""
    name, codes, words = column.name, column.codes, list(map(tidy, column.words))
    unknown = column.unknown & ~is_in(words, [""])
    empty = column.among(_NO_TAGS) & ~unknown
    if empty.any():
        notes.append(
            f"In {quoted(name)}, {listed(sorted(compress(words, empty)))}: read as no tags."
        )
    lists = [
        "" if absent else word for word, absent in zip(column.words, unknown | empty, strict=True)
    ]
    separator = _tag_separator(lists, settings, name, notes)
    compounds = (
        find_compounds(dict(zip(lists, column.counts.tolist(), strict=True)))
        if separator == "," and not settings.tag_separator
        else ()
    )
    if compounds:
        notes.append(
            f"In {quoted(name)}, these are one tag each: {listed(compounds)}. To part tags at "
            "every comma, set dataset.tag_separator=comma."
        )
    tags = list(map(splitter(separator, compounds), lists))
    if {*chain(*tags)} <= {"0", "1"} and max(map(len, tags)) > 2:
        raise InputError(
            f"{quoted(name)} holds lists of 0 and 1, and not tags. Give each label a column of "
            "its own, or list the names of each row's labels."
        )
    whole = chain(
        compounds, *(own for cell, own in zip(lists, tags, strict=True) if is_quoted_list(cell))
    )
    if not settings.tag_separator and (joined := _joined_tags({*chain(*tags)} - {*whole})):
        several = np.array([not joined.isdisjoint(own) for own in tags])
        example = next((word for word in lists if separator in word), None)
        beside = f", but {quoted(example)} has another separator" if example else ""
        raise column.fault(
            several,
            f"looks like several tags{beside}. Separate all tags by the same one of , ; and |. If "
            "it is one tag, name the separator, as in --set dataset.tag_separator="
            f"{next(key for key, mark in SEPARATORS.items() if mark == separator)}.",
        )
    usual = usual_spellings(Counter(chain.from_iterable(tags)), name, notes)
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
    if max(map(len, tags)) == 1 and len(names) > 2 and not column.rows(empty):
        if (agreed(column.amounts) % 1 > 0).any():
            _refuse_continuous(column)
        notes.append(
            f"No row has more than one tag in {quoted(name)}. If these are classes, name the "
            f"column with --target, so that each row gets exactly one."
        )
    return Labels(names, distinct[codes], ~unknown[codes], column.rows(unknown))


def _tag_separator(words: list[str], settings: DatasetSettings, name: str, notes: list[str]) -> str:
    if settings.tag_separator:
        return SEPARATORS[settings.tag_separator]
    if separator := find_separator(words):
        return separator
    # `haze primary` is two tags and `hard rock` one: only the first kind recombines freely.
    phrases = {tidy(word) for word in words if word}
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
    """Those such as `rock, pop`, with a part that is a tag too. `Yes, often` has none."""
    whole = {tag.lower() for tag in tags}
    parts = {tag: set(_TAG_MARKS.split(re.sub(r"\(.*?\)", "", tag.lower()))) - {""} for tag in tags}
    return {tag for tag, own in parts.items() if len(own) > 1 and not own.isdisjoint(whole)}


def read_classes(column: Column, declared: bool, notes: list[str]) -> tuple[tuple[str, ...], Ints]:
    """The classes' names, and each row's index among them (-1 if unknown)."""
    if not declared:
        _refuse_continuous(column)
    names, index = find_categories(column, notes, keep_case=declared)
    classes = index[column.codes]
    if not declared and len(names) > 10 and nearly_all(len(names), int((classes >= 0).sum())):
        raise InputError(
            f"The target {quoted(column.name)} is different in nearly every row "
            f"({listed(names, 2)}), so it names rows, not classes. Name another column with "
            "--target."
        )
    counts = np.bincount(classes[classes >= 0], minlength=len(names))
    lone = np.flatnonzero(counts == 1)
    if 0 < len(lone) <= 3 and counts.sum() > 10 * len(names):  # likely a slip of the pen
        place = column.first(index == lone[0])[0]
        notes.append(f"The class {quoted(names[lone[0]])} has only one row: {place}.")
    return names, classes


def _refuse_continuous(column: Column) -> None:
    numbers, name = np.fmin.reduce(column.amounts), quoted(column.name)
    present = ~np.isnan(numbers) & ~column.no_number & is_in(column.units, ["", *SYMBOLS])
    distinct, rows = np.unique(numbers[present]), column.rows(present)
    most = min(MAX_FRACTIONAL_CLASSES, rows / 2) if (distinct % 1).any() else MAX_NUMBERED_CLASSES
    if len(distinct) > most and rows > column.rows(~present & ~column.no_number):
        raise InputError(
            f"The column {name} is continuous: it has "
            f"{counted(len(distinct), 'different number')}, from {distinct[0]:g} to "
            f"{distinct[-1]:g}. Name a column of classes with --target, or see how it varies with "
            f"'mlsom map --color {shlex.quote(column.name)}'. kflann can also go on with "
            f"--no-target. If these are classes, add --set dataset.categorical={name}."
        )
