"""Encoded numbers in the user's own units."""

import math

from mlsom_cli.data.dataset import Feature
from mlsom_cli.data.encoding import NUMERIC, Encoding
from mlsom_cli.data.inference.dates import spell_date
from mlsom_cli.experiments.mlsom.models import LabelModel

MOST_DECIMALS = 7


def in_units(model: LabelModel, column: int, encoded: float) -> str:
    """A mean, to a hundredth of the column's deviation. That of a category's column is a share."""
    encoding = model.encoding
    value = decode(encoding, column, encoded)
    deviation = decode(encoding, column, encoded + model.survey.deviation[column]) - value
    if encoding.levels[column] != NUMERIC:
        return f"{min(max(value, 0), 1):.0%}"
    if feature_of(encoding, column).is_date:
        return spell_date(math.floor(value) if deviation > 1 else value)
    decimals = 2 - math.floor(math.log10(deviation)) if deviation > 0 else math.inf
    if decimals > MOST_DECIMALS or abs(value) >= 1e15:
        return f"{value:.6g}"
    return f"{value:z,.{max(decimals, 0)}f}"


def as_read(feature: Feature, value: float) -> str:
    """A cell, as in `Dataset.values`."""
    if not math.isfinite(value):
        return "missing"
    if feature.categories:
        return feature.categories[int(value)]
    return spell_date(value) if feature.is_date else f"{value:.12g}"


def decode(encoding: Encoding, column: int, encoded: float) -> float:
    spread = encoding.spread[column]
    return float(encoding.offset[column] + (encoded * spread if math.isfinite(spread) else 0))


def feature_of(encoding: Encoding, column: int) -> Feature:
    return encoding.features[int(encoding.sources[column])]
