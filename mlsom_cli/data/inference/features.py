"""What each of the remaining columns is: numbers, categories, an id or free text."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.wording import listed
from mlsom_cli.data.dataset import Feature
from mlsom_cli.data.inference.categories import read_categories, unknown_words
from mlsom_cli.data.inference.identifiers import (
    counts_rows,
    distinct_whole_numbers,
    is_free_text,
    named_as_id,
    named_as_rows,
    nearly_all,
)
from mlsom_cli.data.inference.numeric import (
    Strays,
    are_strays,
    as_dates,
    check_decimal_mark,
    convert_truths,
)
from mlsom_cli.data.inference.roles import Roles
from mlsom_cli.data.inference.spelling import is_word
from mlsom_cli.data.inference.units import read_units
from mlsom_cli.data.readers.cells import WORD, Cells
from mlsom_cli.data.readers.names import positional_name
from mlsom_cli.data.readers.table import count_missing
from mlsom_cli.errors import InputError

MAX_CODES = 20  # more different numbers than this, beside words, are not codes of categories
TEXT_SAMPLE = 20_000  # rows enough to tell ids and free text from categories


@dataclass
class Columns:
    """The outcome, by column."""

    features: dict[int, Feature] = field(default_factory=dict)
    ids: list[int] = field(default_factory=list)
    texts: list[int] = field(default_factory=list)
    constant: list[int] = field(default_factory=list)  # with one value, or none
    missing: int = 0  # cells
    strays: Strays = field(default_factory=Strays)


def read_features(table: Cells, roles: Roles, day_first: bool | None) -> Columns:
    """Sort the free columns, and turn the features' cells into numbers and indices, in place."""
    found = Columns()
    lowest, highest = np.fmin.reduce(table.values), np.fmax.reduce(table.values)
    worded = {column for column in roles.free if highest[column] >= WORD or table.missing}
    truths = convert_truths(table, sorted(worded - roles.categorical), highest)
    may_count = (lowest % 1 == 0) & (highest - lowest >= len(table.values) - 1)
    # Most columns are plain numbers, and a wide table cannot afford a closer look at each.
    suspect = ((worded | set(np.flatnonzero(may_count))) - truths) | roles.categorical
    largest = np.nan_to_num(np.fmax(highest, -lowest))
    largest[list(truths)] = 1
    for column in roles.free:
        name = roles.names[column]
        if np.isnan(lowest[column]) and roles.named and name == positional_name(column):
            continue  # a gap between two blocks of columns
        feature = Feature(
            name,
            missing=table.missing,
            is_date=column in roles.dates,
            decimal=table.decimal,
            day_first=day_first,
            largest=float(largest[column]),
        )
        if column in suspect or named_as_id(name) or named_as_rows(name, roles.named):
            _read_column(table, column, roles, feature, found)
        else:
            found.features[column] = feature
    found.ids = sorted({*found.ids, *_unused_ids(table, roles)})
    numeric = [column for column, feature in found.features.items() if not feature.categories]
    varied = highest > lowest
    _update_varied(varied, table.values, sorted(worded.intersection(numeric)))
    found.constant = [
        column
        for column, feature in found.features.items()
        if len(feature.categories) == 1 or not varied[column]
    ]
    found.missing = int(count_missing(table.values)[list(found.features)].sum())
    return found


def _update_varied(varied: Bools, values: Floats, columns: list[int]) -> None:
    for block in blocks(len(columns), len(values)):
        cells = values.T[columns[block]]
        varied[columns[block]] = np.fmax.reduce(cells, axis=1) > np.fmin.reduce(cells, axis=1)


def _read_column(table: Cells, column: int, roles: Roles, feature: Feature, found: Columns) -> None:
    name, unit = feature.name, ""
    numbers, unread = table.read_numbers(table.values[:, column])
    declared = column in roles.categorical or column in roles.nominal
    certain = column in roles.categorical or column in roles.keep
    if not certain and _numbers_are_ids(numbers, unread, name, roles.named):
        found.ids.append(column)
        return
    if not declared:
        numbers, unread, unit = read_units(table, column, name, numbers, unread, None)
        check_decimal_mark(table, column, unread, name)
    textual = declared or _is_textual(numbers, unread)
    if (
        textual
        and not (certain or unit)
        and (kind := _kind_of_text(table, column, numbers, unread))
    ):
        (found.ids if kind == "id" else found.texts).append(column)
        return
    if textual and not declared:
        if dates := as_dates(table, column, unread, name, feature.day_first):
            (numbers, unread, order), textual = dates, False
            day_first = feature.day_first if order.day_first is None else order.day_first
            feature = replace(feature, is_date=True, day_first=day_first)
        elif not certain and _mostly_measured(numbers, unread):
            raise _mixed(table, column, unread, name)
    if textual:
        categories, codes = read_categories(table, column, name, exact=declared)
        table.values[:, column] = np.where(codes < 0, np.nan, codes)
        found.features[column] = replace(feature, categories=categories, largest=0.0)
    else:
        found.strays.add(table, column, unread, name)
        table.values[:, column] = numbers
        largest = float(np.fmax.reduce(np.abs(numbers), initial=0))
        found.features[column] = replace(feature, unit=unit, largest=largest)


def _is_textual(numbers: Floats, unread: Bools) -> bool:
    words = int(unread.sum())
    return words > 0 and not are_strays(words, int(np.count_nonzero(~np.isnan(numbers))))


def _numbers_are_ids(numbers: Floats, unread: Bools, name: str, header: bool) -> bool:
    if named_as_id(name):  # but `state_ID` may be one of many 0/1 columns
        return bool(unread.any()) or not np.isin(numbers[~np.isnan(numbers)], (0, 1)).all()
    return counts_rows(numbers) or (named_as_rows(name, header) and distinct_whole_numbers(numbers))


def _kind_of_text(
    table: Cells, column: int, numbers: Floats, unread: Bools
) -> Literal["id", "free text"] | None:
    """What a column of text is, if it is not a feature."""
    mixed = _mostly_measured(numbers, unread)
    if mixed and (numbers % 1 > 0).any():
        return None
    spellings, codes = table.distinct(column, TEXT_SAMPLE)
    spellings = list(map(str.strip, spellings))
    words = set(spellings)
    unknown = unknown_words(words, table.missing, exact=False)
    cells = len(codes)
    if unknown:
        cells -= int(np.array([word in unknown for word in spellings])[codes].sum())
    if nearly_all(len(words) - len(unknown), cells):
        return "id" if 2 * cells > len(codes) else "free text"
    # Serial numbers, of which some have letters: 349909 beside A/5 21171.
    serial = mixed and sum(map(is_word, words)) > MAX_CODES
    return "free text" if serial or is_free_text(words - unknown, cells) else None


def _mostly_measured(numbers: Floats, unread: Bools) -> bool:
    """Whether most cells are numbers, and not a few codes as in 2, 3, 4, `5more`."""
    present = numbers[~np.isnan(numbers)]
    if len(present) <= unread.sum():
        return False
    distinct = len(np.unique(present))
    return distinct > MAX_CODES or 2 * distinct > len(present) or bool((present % 1).any())


def _mixed(table: Cells, column: int, unread: Bools, name: str) -> InputError:
    words = [table.spelling(cell) for cell in np.unique(table.values[unread, column])]
    return InputError(
        f"{table.place(int(np.argmax(unread)), name)}: the column holds numbers, but also "
        f"{unread.sum():,} words such as {listed(sorted(set(words)), 3)}. If they mean a missing "
        "cell, name them with --set dataset.missing=WORD; if the column holds categories, use "
        "--set dataset.categorical=COLUMN; or leave it out with --ignore."
    )


def names_rows(table: Cells, column: int, name: str, header: bool) -> bool:
    """Whether a column is an id, by the rules for a training file."""
    numbers, unread = table.read_numbers(table.values[:, column])
    return _numbers_are_ids(numbers, unread, name, header) or (
        _is_textual(numbers, unread) and _kind_of_text(table, column, numbers, unread) == "id"
    )


def _unused_ids(table: Cells, roles: Roles) -> list[int]:
    """Ignored columns, and the group's, that name rows and so belong beside their predictions."""
    unused = roles.ignored + ([] if roles.group is None else [roles.group])
    return [
        column
        for column in unused
        if names_rows(table, column, roles.names[column], roles.named)
        or distinct_whole_numbers(table.read_numbers(table.values[:, column])[0])
    ]
