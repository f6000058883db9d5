"""From a table's features to the finite, scaled numbers that the engines take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.config.dataset import Scale
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.vocabulary import FEWEST_ROWS
from mlsom_cli.data.limits import check_size
from mlsom_cli.data.sparse import Numbers, take_rows

# A new row this far outside the training range is only far: its squares must not overflow.
FARTHEST = 1e12
NUMERIC = -1
USUAL = 4  # standard deviations; the robust scale goes on by the logarithm beyond them
WILD = 6  # on that scale, which is about ten deviations
WILD_SHARE = 0.005  # at either end, which has no say in that scale
MOST_LEVELS = 100  # categories of one feature that get a column each: the commonest
LEAST_SHARE = 0.001  # of the rows, for one of more categories than that to be worth a column


@dataclass(frozen=True)
class Encoding:
    """One-hot categories, filled cells and a scale. Each array has one entry for each column.

    A rare or new category has no column, so it is 0 in all those of its feature.
    """

    features: tuple[Feature, ...]  # a category that fewer than two training rows have is ""
    scale: Scale
    sources: Ints  # the feature that the column comes from
    levels: Ints  # the category that the column marks, or NUMERIC
    opposites: Ints  # where one column serves two categories, the other; any third is then ½
    fill: Floats  # for a missing cell: the median, or the category's share of the rows
    offset: Floats
    spread: Floats  # infinite for a constant column, which is then 0 in every row

    @property
    def names(self) -> tuple[str, ...]:
        features = (self.features[source] for source in self.sources)
        return tuple(
            feature.name if level == NUMERIC else f"{feature.name}={feature.spell(level)}"
            for feature, level in zip(features, self.levels, strict=True)
        )

    def apply(self, values: Numbers, rows: Ints | None = None) -> Floats:
        """(rows, features) to (rows, columns). `rows` selects without a copy of `values`."""
        encoded = np.empty((len(values if rows is None else rows), len(self.sources)))
        plain = len(self.sources) == values.shape[1] and (self.levels == NUMERIC).all()
        for block in blocks(*encoded.shape, cells=SMALL_BLOCK):
            part = take_rows(values, block if rows is None else rows[block])
            cells = (part if plain else part.take(self.sources, axis=1))[:]
            if not plain:
                cells = _one_hot(cells, self.levels, self.opposites)
            finite = np.isfinite(cells)
            if not finite.all():
                cells = np.where(finite, cells, self.fill)
            out = np.subtract(cells, self.offset, out=encoded[block])
            if self.scale != "none":
                with np.errstate(over="ignore"):
                    np.divide(out, self.spread, out=out)
                np.clip(out, -FARTHEST, FARTHEST, out=out)
            if self.scale == "robust":
                out[:] = _beyond_usual(out, np.log1p)
        return encoded

    def decode(self, encoded: Floats) -> Floats:
        """From (..., columns) back to the file's units. A category's column gives its share."""
        plain = _beyond_usual(encoded, np.expm1) if self.scale == "robust" else encoded
        return np.asarray(self.offset + plain * np.where(np.isfinite(self.spread), self.spread, 0))


def fit_encoding(
    features: Sequence[Feature],
    values: Numbers,
    scale: Scale,
    rows: Ints | None = None,
    chosen: Ints | None = None,
    most_levels: Mapping[int, int] | None = None,
) -> Encoding:
    """Fit on the training rows: all of `values` (rows, features), or its `rows`.

    Only the `chosen` features get columns, and `most_levels` may give a feature a cap of its own.
    """
    features, layout = list(features), [[(NUMERIC, NUMERIC)]] * len(features)
    for at, counts in recurring_categories(features, values, rows).items():
        present = np.isfinite(values[:, at][slice(None) if rows is None else rows]).sum()
        layout[at] = _levels(counts, present, (most_levels or {}).get(at, MOST_LEVELS))
        names = (name * bool(n) for name, n in zip(features[at].categories, counts, strict=True))
        features[at] = replace(features[at], categories=tuple(names))
    wanted = range(len(features)) if chosen is None else chosen.tolist()
    sources, levels, opposites = np.array([(at, *own) for at in wanted for own in layout[at]]).T
    count = len(values if rows is None else rows)
    check_size(count, len(sources), "The dense table", "Leave out some columns with --ignore.")
    fill, offset, spread = np.empty((3, len(sources)))
    for block in blocks(len(sources), count, cells=SMALL_BLOCK, least=8):  # a cache line holds 8
        cells = values.take(sources[block], axis=1)[slice(None) if rows is None else rows]
        columns = np.ascontiguousarray(_one_hot(cells, levels[block], opposites[block]).T, float)
        fill[block], offset[block], spread[block] = _measure(columns, levels[block], scale)
    return Encoding(tuple(features), scale, sources, levels, opposites, fill, offset, spread)


def recurring_categories(
    features: Sequence[Feature], values: Numbers, rows: Ints | None
) -> dict[int, Ints]:
    """For each categorical feature, the training rows of each category, or 0 for too few."""
    found = {}
    for at, feature in enumerate(features):
        if feature.categories:
            codes = values[:, at][slice(None) if rows is None else rows]
            counts = np.bincount(codes[codes >= 0].astype(np.intp), None, len(feature.categories))
            found[at] = np.where(counts >= FEWEST_ROWS, counts, 0)
    return found


def _levels(counts: Ints, present: int, most: int) -> list[tuple[int, int]]:
    """The level and the opposite of each column of one feature."""
    count = int(np.count_nonzero(counts))
    if count > most:
        count = int(np.clip(np.count_nonzero(counts >= LEAST_SHARE * present), 1, most))
    commonest = np.argsort(-counts, kind="stable")[:count]
    kept = sorted(commonest.tolist())
    if len(kept) == 2 and counts[kept].sum() == present:
        return [(kept[1], kept[0])]
    return [(level, NUMERIC) for level in kept or [len(counts)]]  # a column that marks nothing


def _one_hot(cells: Floats, levels: Ints, opposites: Ints) -> Floats:
    """Turn category numbers into 0 and 1, in place. A missing cell stays missing."""
    marked = np.flatnonzero(levels != NUMERIC)
    codes, opposites = cells[:, marked], opposites[marked]
    otherwise = np.where((opposites == NUMERIC) | (codes == opposites), 0, 0.5)
    hot = np.where(codes == levels[marked], 1, otherwise)
    cells[:, marked] = np.where(np.isnan(codes), np.nan, hot)
    return cells


def _beyond_usual(scaled: Floats, bend: Any) -> Floats:
    usual = scaled.clip(-USUAL, USUAL)
    return np.asarray(usual + np.copysign(bend(np.abs(scaled - usual)), scaled))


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
    if scale == "robust":
        wild = np.minimum(np.ceil(WILD_SHARE * present), (present - 1) // 4).astype(int)
        low, high = columns[each, wild], columns[each, present - 1 - wild]
        varied = high > low
        ends = (np.where(varied, low, lowest)[:, None], np.where(varied, high, highest)[:, None])
        np.clip(columns, *ends, out=columns)
    if scale in ("standard", "robust"):
        np.copyto(columns, fill[:, None], where=missing)
        offset, spread = columns.mean(axis=1), columns.std(axis=1)
    if scale == "robust":  # by its deviation, a rare category or a rare 1 would be far from all
        spread = np.where(varied & (levels == NUMERIC), spread, highest - lowest)
    return fill, offset, np.where((highest > lowest) & (spread > 0), spread, np.inf)
