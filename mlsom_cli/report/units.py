"""Encoded numbers in the user's own units."""

import math

from mlsom_cli.data.encoding import NUMERIC, Encoding
from mlsom_cli.experiments.models import SavedModel

MOST_DECIMALS = 7


def in_units(model: SavedModel, column: int, encoded: float) -> str:
    """With three digits of the column's deviation. A category's column gives a share."""
    value = decode(model.encoding, column, encoded)
    if model.encoding.levels[column] != NUMERIC:
        return f"{min(max(value, 0), 1):.0%}"
    deviation = model.survey.deviation[column] * model.encoding.spread[column].clip(max=1e300)
    decimals = 2 - math.floor(math.log10(deviation)) if deviation > 0 else math.inf
    if decimals > MOST_DECIMALS or abs(value) >= 1e15:
        return f"{value:.6g}"
    return f"{value:z,.{max(decimals, 0)}f}"


def as_read(encoding: Encoding, column: int, value: float) -> str:
    """A cell of the column's feature, as in `Dataset.values`."""
    categories = encoding.features[encoding.sources[column]].categories
    if not math.isfinite(value):
        return "missing"
    return categories[int(value)] if categories else f"{value:.12g}"


def decode(encoding: Encoding, column: int, encoded: float) -> float:
    spread = encoding.spread[column]
    return float(encoding.offset[column] + (encoded * spread if math.isfinite(spread) else 0))
