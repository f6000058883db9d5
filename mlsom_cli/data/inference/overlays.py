"""Columns to lay over a map: a class, a number, or tags."""

from dataclasses import replace

import numpy as np

from mlsom_cli.common.wording import quoted
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.dataset import Overlay
from mlsom_cli.data.encoders.lists import Option
from mlsom_cli.data.inference.features import find_features
from mlsom_cli.data.inference.outputs import read_tags
from mlsom_cli.data.inference.roles import Roles
from mlsom_cli.data.readers.cells import Cells
from mlsom_cli.data.spelling import spell_number
from mlsom_cli.errors import InputError

MOST_NUMBERED_CLASSES = 10  # a column of so few whole numbers is shown as classes


def read_overlays(cells: Cells, roles: Roles, settings: DatasetSettings) -> tuple[Overlay, ...]:
    """Several columns of 0 and 1 together are tags."""
    overlays = [_overlay(cells, roles, settings, at) for at in roles.colors]
    flags = [each for each in overlays if each.kind == "class" and {*each.names} <= {"0", "1"}]
    if len(flags) < 2:
        return tuple(overlays)
    ones = [np.array([*map(float, each.names), np.nan])[each.values] for each in flags]
    tags = Overlay("labels", "tags", tuple(each.name for each in flags), np.column_stack(ones))
    return (tags, *(each for each in overlays if each.name not in tags.names))


def _overlay(cells: Cells, roles: Roles, settings: DatasetSettings, at: int) -> Overlay:
    alone = replace(roles, free=[at], keep=frozenset([at]), ignored=[], group=None)
    found, name = find_features(cells, alone, settings, bags=True), roles.names[at]
    if found.faults or not found.features:
        raise InputError([*found.faults, f"{quoted(name)} is empty. Give --color another."][0])
    feature, _, own = found.features[0]
    if (
        at == roles.tags
        or feature.kind == "items"
        or (isinstance(feature, Option) and feature.separator)
    ):
        tags = read_tags(roles.column(cells, at), settings, [])
        return Overlay(name, "tags", tags.names, np.where(tags.known[:, None], tags.values, np.nan))
    if feature.kind == "text":
        raise InputError(
            f"{quoted(name)} is free text. --color takes classes, numbers or tags; for a column of "
            "tags, write --color tags:COLUMN."
        )
    values = own() if own else np.array(cells.numbers[:, at])
    present = ~np.isnan(values)
    if feature.categories:
        return Overlay(name, "class", feature.categories, np.where(present, values, -1).astype(int))
    distinct = np.unique(values[present])
    if len(distinct) > MOST_NUMBERED_CLASSES or (distinct % 1).any() or feature.kind == "date":
        return Overlay(name, "number", (name,), values[:, None], feature)
    codes = np.where(present, distinct.searchsorted(values), -1)
    return Overlay(name, "class", tuple(map(spell_number, distinct.tolist())), codes)
