"""From a table's features to the finite, scaled numbers that the engines take."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.config.dataset import Scale
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.limits import check_size

# A new row this far outside the training range is only far: its squares must not overflow.
FARTHEST = 1e12
NUMERIC = -1


@dataclass(frozen=True)
class Encoding:
    """One-hot categories, filled cells and a scale. Each array has one entry for each column."""

    features: tuple[Feature, ...]
    scale: Scale
    sources: Ints  # the feature that the column comes from
    levels: Ints  # the category that the column marks, or NUMERIC
    fill: Floats  # for a missing cell: the median, or the category's share of the rows
    offset: Floats
    spread: Floats  # infinite for a constant column, which is then 0 in every row
    unseen: tuple[tuple[int, Ints], ...] = ()  # features, and their categories that training lacked

    @property
    def names(self) -> tuple[str, ...]:
        features = (self.features[source] for source in self.sources)
        return tuple(
            feature.name if level == NUMERIC else f"{feature.name}={feature.categories[level]}"
            for feature, level in zip(features, self.levels, strict=True)
        )

    def apply(self, values: Floats, rows: Ints | None = None) -> Floats:
        """(rows, features) to (rows, columns). `rows` selects without a copy of `values`."""
        encoded = np.empty((len(values if rows is None else rows), len(self.sources)))
        for block in blocks(*encoded.shape, cells=SMALL_BLOCK):
            cells = values[block if rows is None else rows[block]]
            if (self.levels != NUMERIC).any():
                cells = _one_hot(self._without_unseen(cells)[:, self.sources], self.levels)
            finite = np.isfinite(cells)
            if not finite.all():
                cells = np.where(finite, cells, self.fill)
            out = np.subtract(cells, self.offset, out=encoded[block])
            if self.scale != "none":
                with np.errstate(over="ignore"):
                    np.divide(out, self.spread, out=out)
                np.clip(out, -FARTHEST, FARTHEST, out=out)
        return encoded

    def _without_unseen(self, cells: Floats) -> Floats:
        """A category that the training rows lacked is a missing cell, as it is in new rows."""
        cells = cells.copy() if self.unseen else cells
        for feature, categories in self.unseen:
            cells[np.isin(cells[:, feature], categories), feature] = np.nan
        return cells


def fit_encoding(
    features: Sequence[Feature], values: Floats, scale: Scale, rows: Ints | None = None
) -> Encoding:
    """Fit on the training rows: all of `values` (rows, features), or its `rows`."""
    seen = _seen_categories(features, values, rows)
    sources, levels = _layout(len(features), seen)
    count = len(values if rows is None else rows)
    widest = max(features, key=lambda feature: len(feature.categories))
    check_size(
        count,
        len(sources),
        "The table with a column for each category",
        f"Leave out '{widest.name}', which has the most categories, with --ignore.",
    )
    fill, offset, spread = np.empty((3, len(sources)))
    for block in blocks(
        len(sources), count, cells=SMALL_BLOCK, least=8
    ):  # 8 numbers fill a cache line
        cells = np.take(values, sources[block], axis=1)
        cells = _one_hot(cells if rows is None else cells[rows], levels[block])
        columns = np.ascontiguousarray(cells.T, dtype=np.float64)
        fill[block], offset[block], spread[block] = _measure(columns, levels[block], scale)
    unseen = tuple((at, np.flatnonzero(~own)) for at, own in seen.items() if not own.all())
    return Encoding(tuple(features), scale, sources, levels, fill, offset, spread, unseen)


def _seen_categories(
    features: Sequence[Feature], values: Floats, rows: Ints | None
) -> dict[int, Bools]:
    """For each categorical feature, which of its categories the training rows have."""
    seen = {}
    for at, feature in enumerate(features):
        if feature.categories:
            codes = values[slice(None) if rows is None else rows, at]
            seen[at] = np.zeros(len(feature.categories), dtype=bool)
            seen[at][codes[np.isfinite(codes)].astype(np.intp)] = True
    return seen


def _layout(count: int, seen: dict[int, Bools]) -> tuple[Ints, Ints]:
    """Each column's source and level. Of two categories, one column marks the second."""
    levels = [[NUMERIC]] * count
    for at, own in seen.items():
        present = np.flatnonzero(own).tolist() or [0]
        levels[at] = present if len(present) > 2 else present[-1:]
    sources = np.repeat(np.arange(count), list(map(len, levels)))
    return sources, np.fromiter(chain.from_iterable(levels), dtype=np.intp)


def _one_hot(cells: Floats, levels: Ints) -> Floats:
    """Turn category numbers into 0 and 1, in place. A missing cell stays missing."""
    marked = np.flatnonzero(levels != NUMERIC)
    codes = cells[:, marked]
    cells[:, marked] = np.where(np.isnan(codes), np.nan, codes == levels[marked])
    return cells


def _measure(columns: Floats, levels: Ints, scale: Scale) -> tuple[Floats, Floats, Floats]:
    """The fill, offset and spread of each of `columns` (columns, rows), which it overwrites."""
    columns[np.isinf(columns)] = np.nan
    columns.sort(axis=1)  # missing cells go last
    missing = np.isnan(columns)
    present = np.maximum(columns.shape[1] - np.count_nonzero(missing, axis=1), 1)
    columns[missing] = 0
    each = np.arange(len(columns))
    lowest, highest = columns[each, 0], columns[each, present - 1]
    median = (columns[each, (present - 1) // 2] + columns[each, present // 2]) / 2
    fill = np.where(levels == NUMERIC, median, columns.sum(axis=1) / present)
    if scale == "none":
        return fill, np.zeros_like(fill), np.ones_like(fill)
    offset, spread = lowest, highest - lowest
    if scale == "standard":
        np.copyto(columns, fill[:, None], where=missing)
        offset, spread = columns.mean(axis=1), columns.std(axis=1)
    return fill, offset, np.where((highest > lowest) & (spread > 0), spread, np.inf)
