"""Blank cells of a category, as K-FLANN takes them."""

from dataclasses import replace

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.data.encoders.matrix import Encoding

FEW_BLANKS = 0.05  # of the rows


def fill_few_blanks(encoding: Encoding, values: Floats, rows: Ints | None = None) -> Encoding:
    """Where a category has only a few blank cells, they get its commonest value.

    A blank matches no value, so even two would take a node, and decide how a subset scores.
    Many blanks are a value of their own.
    """
    fill = encoding.fill.copy()
    for at, feature in enumerate(encoding.features):
        if not feature.categories:
            continue
        cells = values[slice(None) if rows is None else rows, at]
        if 0 < np.isnan(cells).mean() < FEW_BLANKS:
            own = encoding.sources == at
            commonest = np.bincount(cells[~np.isnan(cells)].astype(np.intp)).argmax()
            fill[own] = encoding.levels[own] == commonest
    return replace(encoding, fill=fill)
