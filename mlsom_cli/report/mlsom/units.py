"""Encoded numbers in the user's own units."""

import math

import numpy as np

from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.bags import BagEncoder
from mlsom_cli.data.encoders.dates import Date
from mlsom_cli.data.encoders.durations import Duration
from mlsom_cli.data.encoders.matrix import NUMERIC, Encoding
from mlsom_cli.experiments.mlsom.models import LabelModel

MOST_DECIMALS = 7


def in_units(model: LabelModel, column: int, encoded: float) -> str:
    """A mean, to a hundredth of the column's deviation. That of a category's column is a share."""
    encoding = model.encoding
    value = decode(encoding, column, encoded)
    deviation = decode(encoding, column, encoded + model.novelty.deviation[column]) - value
    if encoding.levels[column] != NUMERIC:
        return f"{min(max(value, 0), 1):.0%}"
    if isinstance(feature := feature_of(encoding, column), Date | Duration | BagEncoder):
        return feature.spell(math.floor(value) if deviation > 1 else value)
    decimals = 2 - math.floor(math.log10(deviation)) if deviation > 0 else math.inf
    if decimals > MOST_DECIMALS or abs(value) >= 1e15:
        return f"{value:.6g}"
    return f"{value:z,.{max(decimals, 0)}f}"


def as_read(feature: Feature, value: float) -> str:
    """A cell, as in `Dataset.values`."""
    return feature.spell(value) if math.isfinite(value) else "missing"


def decode(encoding: Encoding, column: int, encoded: float) -> float:
    return float(encoding.decode(np.full(len(encoding.sources), encoded))[column])


def feature_of(encoding: Encoding, column: int) -> Feature:
    return encoding.features[int(encoding.sources[column])]
