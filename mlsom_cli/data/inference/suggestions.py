"""The columns that a user probably means as labels or target. They are suggested, never used."""

import re
import shlex

import numpy as np

from mlsom_cli.common.wording import listed, quoted
from mlsom_cli.data.encoders.column import is_in
from mlsom_cli.data.inference.outputs import MAX_NUMBERED_CLASSES
from mlsom_cli.data.inference.roles import Roles
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.spelling import LABEL_TRUTH, NO_NUMBER, name_key, truth_of

SAMPLE_ROWS = 500
_TARGET_NAMES = {"class", "target", "label", "y", "species", "type", "diagnosis", "outcome"}
_TAG_LIST = re.compile(r"\w\s*['\"]?[,;|]\s*['\"]?\w")


def suggest_labels(cells: Cells, roles: Roles) -> tuple[str | None, str]:
    """A value for --labels, if any is likely, and the advice in words."""
    numbers = cells.numbers[:SAMPLE_ROWS].copy()
    for at, words in cells.text.items():
        codes, own = np.unique(words.codes[:SAMPLE_ROWS], return_inverse=True)
        spelled = [words.distinct[code] for code in codes]
        truths = truth_of(spelled, LABEL_TRUTH | {"0": 0, "1": 1})
        truths[np.isnan(truths) & ~is_in(map(str.lower, spelled), NO_NUMBER)] = np.inf
        numbers[:, at] = truths[own]
    absent = np.isnan(numbers)
    binary = ((numbers == 0) | (numbers == 1) | absent).all(axis=0) & ~absent.all(axis=0)
    columns = [column for column in roles.free if binary[column]]
    tags = [column for column in roles.free if len(columns) < 2 and _holds_tags(cells, column)]
    if tags:
        choice = f"tags:{roles.names[tags[-1]]}"
        found = f"{quoted(roles.names[tags[-1]])} looks like a column of tags."
    elif columns:
        choice = _choice(columns, roles)
        found = f"Columns of 0/1 or yes/no: {listed([roles.names[at] for at in columns], 8)}."
    else:
        return None, (
            "No column holds only 0/1, yes/no or true/false. For one column of tags, add "
            "--labels tags:COLUMN, and for one of classes --target COLUMN. 'mlsom map' needs "
            "neither."
        )
    return choice, f"{found} Name the labels, as in --labels {shlex.quote(choice)}."


def _choice(columns: list[int], roles: Roles) -> str:
    """The run of columns at either end, or else the first few."""
    width = len(roles.names)
    last = sum(column == width - 1 - at for at, column in enumerate(reversed(columns)))
    first = sum(column == at for at, column in enumerate(columns))
    if 1 < max(first, last) < width:
        return f"last:{last}" if last >= first else f"first:{first}"
    if len(columns) > 8 and columns[-1] - columns[0] + 1 == len(columns):
        return f"{columns[0] + 1}-{columns[-1] + 1}"
    return ",".join(roles.names[column] for column in columns[-8:])


def _holds_tags(cells: Cells, column: int) -> bool:
    words = set(cells.text[column].distinct[:SAMPLE_ROWS] if column in cells.text else ())
    if not any(map(_TAG_LIST.search, words)):
        return False
    parts = [part.strip() for word in words for part in re.split("[,;|]", word)]
    return 2 * len(set(parts)) <= len(parts)


def suggest_target(cells: Cells, roles: Roles) -> str:
    step = len(cells.numbers) // SAMPLE_ROWS + 1
    sample = cells.numbers[::step].copy()
    for at, words in cells.text.items():
        sample[:, at] = words.codes[::step]
    sample.sort(axis=0)
    distinct = 1 + (np.diff(sample, axis=0) > 0).sum(axis=0)
    few = (distinct > 1) & (distinct <= min(MAX_NUMBERED_CLASSES, len(sample) / 2))
    few &= ~(sample % 1 > 0).any(axis=0)
    columns = sorted(
        (column for column in roles.free if few[column]),
        key=lambda column: (
            name_key(roles.names[column]) not in _TARGET_NAMES,
            column != len(roles.names) - 1,
            distinct[column],
        ),
    )
    if not columns:
        return "No column looks like classes. To go on without, add --no-target."
    names = [roles.names[column] for column in columns]
    likeliest = shlex.quote(names[0]) if roles.named else columns[0] + 1
    return (
        f"Columns with few values: {listed(names, 6)}. Name the class, as in --target {likeliest}, "
        "or add --no-target."
    )
