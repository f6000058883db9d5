"""The columns that have no other role: which are features, and their values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.config.dataset import DatasetSettings, DecimalMark
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.bags import BAG_KINDS
from mlsom_cli.data.encoders.column import Column, Reading, agreed
from mlsom_cli.data.encoders.dates import Date
from mlsom_cli.data.encoders.numbers import Number, choose_decimal
from mlsom_cli.data.inference.identifiers import (
    named_as_rows,
    names_rows,
    numbers_are_ids,
    seldom_repeats,
)
from mlsom_cli.data.inference.kinds import TextColumn
from mlsom_cli.data.inference.roles import MOST_SPELLED, Roles
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.readers.names import positional_name
from mlsom_cli.data.sparse import Numbers, SparseNumbers, column_ends, stored_cells, with_columns
from mlsom_cli.data.spelling import read_number
from mlsom_cli.errors import InputError

DISORDER = 0.01  # the share of the rows that may be out of order in a file that runs by date


@dataclass
class Findings:
    """Columns are by their index in the file."""

    reading: Reading
    # Each with its column, and its rows' values unless they are that column's own numbers.
    features: list[tuple[Feature, int, Callable[[], Any] | None]] = field(default_factory=list)
    ids: list[int] = field(default_factory=list)
    left_out: dict[int, str] = field(default_factory=dict)  # others, with what they are
    days: dict[int, Floats] = field(default_factory=dict)  # (rows,) of each column of dates
    faults: list[str] = field(default_factory=list)  # of the columns that could not be read


def find_features(cells: Cells, roles: Roles, settings: DatasetSettings, bags: bool) -> Findings:
    """Text and long lists are features only if `bags` can be used."""
    found = Findings(Reading(settings))
    blank_numbers(cells.numbers, roles.missing)
    lowest, highest = column_ends(cells.numbers)
    largest = np.nan_to_num(np.fmax(highest, -lowest)).tolist()
    may_count = ((lowest % 1 == 0) & (highest - lowest >= 0.9 * len(cells.numbers) - 1)).tolist()
    texts = {at: _text_column(cells, at, roles, bags) for at in roles.free if at in cells.text}
    plain = [at for at in roles.free if at not in texts]
    # Most columns are plain numbers, and a wide table cannot afford a closer look at each.
    counters = {
        at
        for at in set(plain) - roles.keep
        if (may_count[at] or named_as_rows(roles.names[at], roles.named))
        and numbers_are_ids(cells.numbers[:, at], roles.names[at], roles.named)
    }
    amounts = [text.column for text in texts.values() if text.kind in ("number", "mixed")]
    measured = sum(largest[at] > 1 for at in plain if at not in counters)
    decimal = settings.decimal or cells.decimal
    try:
        decimal = decimal or choose_decimal(amounts, measured)
    except InputError as error:
        found.faults.append(str(error))
    if decimal is None and _has_fractions(cells, plain, amounts):
        decimal = "point"  # of a file that holds its numbers typed

    for at in roles.free:
        name = roles.names[at]
        if at in texts and not bags and texts[at].kind in BAG_KINDS:
            found.left_out[at] = "text or lists, which kflann does not use"
            found.ids += [at] * texts[at].could_name_rows
        elif at in texts:
            _add_text(found, texts[at], at, decimal, cells)
        elif at in counters:
            found.ids.append(at)
        elif lowest[at] == highest[at] == 1 and np.isnan(cells.numbers[:, at]).any():
            _add_text(
                found, _text_column(cells, at, roles, bags), at, decimal, cells
            )  # maybe ticks
        elif not (np.isnan(lowest[at]) and roles.named and name == positional_name(at)):  # a gap
            number = Number(name, missing=roles.missing, decimal=decimal, largest=largest[at])
            found.features.append((number, at, None))
    unused = roles.ignored[:MOST_SPELLED] + ([] if roles.group is None else [roles.group])
    found.ids += [at for at in unused if names_rows(roles.column(cells, at), roles.named)]
    if not found.ids:  # then a title or the text itself tells which row a prediction is for
        found.ids = [at for at, t in texts.items() if t.kind == "text" and t.could_name_rows][:1]
    found.ids.sort()
    return found


def _text_column(cells: Cells, at: int, roles: Roles, bags: bool) -> TextColumn:
    declared, told = at in roles.categorical or at in roles.nominal, roles.told.get(at)
    certain = told is not None or at in roles.keep
    return TextColumn(roles.column(cells, at), roles.named, declared, certain, told, bags)


def _add_text(
    found: Findings, text: TextColumn, at: int, decimal: DecimalMark | None, cells: Cells
) -> None:
    column = text.column
    if text.kind == "id":
        found.ids.append(at)
        return
    if text.kind == "serial":
        found.left_out[at] = "codes or names that seldom repeat"
        return
    try:
        fitted = text.fit(decimal, found.reading, cells.notes)
    except InputError as error:
        found.faults.append(str(error))
        return
    for feature, values in fitted:
        if isinstance(feature, Date):
            found.days[at] = values[column.codes]
            declared = text.certain or column.literal
            if not declared and seldom_repeats(column) and is_in_order(found.days[at]):
                found.ids.append(at)  # it only orders the rows
                continue
        found.features.append((feature, at, partial(values.take, column.codes)))


def is_in_order(days: Floats) -> bool:
    """Rising or falling from row to row."""
    steps = np.diff(days[~np.isnan(days)])
    return bool(steps.any() and min((steps < 0).sum(), (steps > 0).sum()) <= DISORDER * len(steps))


def _has_fractions(cells: Cells, plain: list[int], amounts: list[Column]) -> bool:
    parts = (cells.numbers[block] for block in blocks(*cells.numbers.shape, cells=SMALL_BLOCK))
    numbers = chain((part[:, plain] for part in parts), (agreed(each.amounts) for each in amounts))
    return any((part > np.floor(part)).any() for part in numbers)


def blank_numbers(table: Numbers, missing: tuple[str, ...]) -> None:
    """Make the user's own marks, such as -999, missing in place."""
    numbers = stored_cells(table)
    for block in blocks(*numbers.shape) if missing else ():
        numbers[block][np.isin(numbers[block], [read_number(w, None) for w in missing])] = np.nan


def feature_values(cells: Cells, found: Findings) -> Numbers:
    """(rows, features). It takes over the memory of `cells`, which is spoilt."""
    columns = np.array([at for _, at, _ in found.features], np.intp)
    rows, width = cells.numbers.shape
    values = cells.numbers
    if (
        isinstance(values, SparseNumbers)
        or 2 * len(columns) < width
        or (np.diff(columns) <= 0).any()
    ):
        values = values.take(columns, axis=1)
    elif len(columns) < width:
        values = values.reshape(-1)[: rows * len(columns)].reshape(rows, len(columns))
        together = columns[-1] - columns[0] + 1 == len(columns)
        which = slice(columns[0], columns[-1] + 1) if together else columns
        for block in blocks(rows, width, cells=SMALL_BLOCK):
            values[block] = cells.numbers[block, which]
    return with_columns(values, ((at, own()) for at, (*_, own) in enumerate(found.features) if own))
