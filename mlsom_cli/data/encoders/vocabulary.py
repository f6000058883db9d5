"""The sparse columns of a method's table, weighted as in TF-IDF. All is fitted on training rows.

They come in blocks: one for each column of text, of lists or of very many categories, and one for
the numeric columns if those are many and nearly all 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import BLOCK_CELLS, blocks
from mlsom_cli.data.encoders.bags import Bag, BagEncoder, Text
from mlsom_cli.data.encoders.column import Encoder
from mlsom_cli.data.sparse import Numbers, as_sparse, count_cells, csr, marks, take_rows

FEWEST_ROWS = 2  # for a term to be kept: one row teaches nothing, and might be known by it
RARITY_POWER = 0.75  # of the inverse document frequency
SAMPLE_ROWS = 5000  # tell the usual length of a row
MANY_COLUMNS = 200  # of numbers, to be held sparse
SMALL_TABLE = 2**25  # cells
MOST_FILLED = 0.1  # the share of their cells that are not 0


@dataclass(frozen=True)
class Weighting:
    weights: Floats  # (terms,) the rarer, the more
    usual_length: float  # of a weighted row

    def apply(self, counts: Any) -> Any:
        """In place. Rows are brought half way to one length: more words are more evidence."""
        counts.sort_indices()  # so that rounding does not depend on a file's other rows
        lengths = _weigh(counts, self.weights)
        divisors = np.sqrt(lengths * self.usual_length).astype(np.float32) + np.float32(1e-12)
        counts.data /= divisors.repeat(np.diff(counts.indptr))
        return counts


@dataclass(frozen=True)
class Vocabulary:
    """The terms of one feature. The last is "": any other item or category, but no other word."""

    source: int
    lines: str  # a term on each
    weighting: Weighting

    @cached_property
    def terms(self) -> list[str]:
        return self.lines.split("\n")

    def apply(self, bag: Bag) -> Any:
        """Sparse (rows, terms)."""
        counts, places = bag.counts[bag.codes], np.full(len(bag.terms), -1)
        present = np.zeros(len(bag.terms), bool)
        present[counts.indices] = True  # a block of rows has few of its file's terms
        places[present] = self._index.get_indexer(pd.Index(bag.terms[present], dtype=object))
        if self.weighting.weights[-1]:
            places[places < 0] = len(self.terms) - 1
        counts = counts @ marks(places, len(self.terms))
        return self.weighting.apply(counts)

    @cached_property
    def _index(self) -> Any:
        return pd.Index(self.terms, dtype=object)


@dataclass(frozen=True)
class SparseColumns:
    """Numeric features that are nearly always 0, as counts of words are."""

    sources: Ints
    units: Floats  # (sources,) the mean size of a cell that is not 0
    weighting: Weighting

    def apply(self, values: Numbers) -> Any:
        return self.weighting.apply(_in_units(_finite(values, self.sources), self.units))


def fit_vocabulary(source: int, feature: Encoder, bag: Bag, most: int) -> Vocabulary:
    """Of the terms that the most rows of `bag` have."""
    repeats, held = np.bincount(bag.codes, minlength=bag.counts.shape[0]), bag.counts
    present = csr((np.ones_like(held.data), held.indices, held.indptr), shape=held.shape)
    rows = repeats.astype(np.float32) @ present
    fewest = np.partition(rows, -most - 1)[-most - 1] + 1 if len(rows) > most else 0
    kept = np.flatnonzero((rows >= max(fewest, FEWEST_ROWS)) & (bag.terms != ""))
    kept = np.array(sorted(kept.tolist(), key=bag.terms.tolist().__getitem__), np.intp)
    terms = bag.terms[kept].tolist()
    others = min(rows.sum() - rows[kept].sum(), len(bag.codes))
    weights = _rarity(np.append(rows[kept], others), len(bag.codes))
    if isinstance(feature, BagEncoder):
        weights[:-1] *= feature.emphasis(terms)
    weights[-1] *= not isinstance(feature, Text) and others > 0
    places = np.full(len(rows), len(kept) if weights[-1] else -1)
    places[kept] = np.arange(len(kept))
    sample = held[bag.codes[:: len(bag.codes) // SAMPLE_ROWS + 1]] @ marks(places, len(weights))
    return Vocabulary(source, "\n".join([*terms, ""]), _fit_weighting(sample, weights))


def category_bag(categories: Sequence[str], codes: Floats) -> Bag:
    """A category is one term, a new one (−1) is "", and a missing cell has none."""
    count = len(categories) + 1
    cells = np.where(np.isnan(codes), count, np.nan_to_num(codes) % count).astype(np.intp)
    counts = marks(np.append(np.arange(count), -1), count)
    return Bag(np.array([*categories, ""], object), counts, cells, np.arange(count + 1))


def fit_sparse_columns(values: Numbers, numeric: Ints, rows: Ints | None) -> SparseColumns | None:
    """None unless many of the `numeric` features are nearly always 0."""
    if len(numeric) < MANY_COLUMNS:
        return None
    count = len(values if rows is None else rows)
    rows = np.arange(count) if rows is None else rows
    parts = blocks(count, 1, cells=max(BLOCK_CELLS // len(numeric), 4096))
    filled = sum(count_cells(take_rows(values, rows[part]), _is_filled) for part in parts)
    filled = np.asarray(filled)[numeric]
    mostly_zero = 2 * filled < count
    own = filled[mostly_zero & (filled >= FEWEST_ROWS)]
    if count * len(numeric) > SMALL_TABLE:  # too large to be dense, even if most columns are empty
        own = filled[mostly_zero]
    if len(own) < MANY_COLUMNS or own.mean() > MOST_FILLED * count:
        return None
    sources, filled = numeric[mostly_zero], filled[mostly_zero]
    cells = _finite(take_rows(values, rows), sources)
    units = np.bincount(cells.indices, np.abs(cells.data), len(sources)) / np.maximum(filled, 1)
    units[filled < FEWEST_ROWS] = np.inf
    weights = _rarity(filled, count)
    return SparseColumns(sources, units, _fit_weighting(_in_units(cells, units), weights))


def _is_filled(cells: Floats) -> Any:
    return np.isfinite(cells) & (cells != 0)


def _finite(values: Numbers, sources: Ints) -> Any:
    """A missing cell is 0, which is these columns' median."""
    cells = as_sparse(values)[:, sources]
    cells.data[~np.isfinite(cells.data)] = 0
    return cells


def _in_units(cells: Any, units: Floats) -> Any:
    scaled = (cells.data / units[cells.indices]).clip(-1e12, 1e12).astype(np.float32)
    return csr((scaled, cells.indices, cells.indptr), shape=cells.shape)


def _rarity(rows_with: Any, rows: int) -> Floats:
    return np.asarray((1 + np.log((1 + rows) / (1 + rows_with))) ** RARITY_POWER, np.float32)


def _fit_weighting(counts: Any, weights: Floats) -> Weighting:
    lengths = _weigh(counts, weights)
    return Weighting(
        weights, float(np.sqrt(np.mean(lengths[lengths > 0] ** 2))) if lengths.any() else 1.0
    )


def _weigh(counts: Any, weights: Floats) -> Floats:
    """In place, and a repeat counts for less than the first. Gives each row's length."""
    for block in blocks(len(counts.data), 1):
        cells = counts.data[block]
        cells[:] = np.copysign(np.log2(1 + np.abs(cells)), cells) * weights[counts.indices[block]]
    squares = csr((counts.data**2, counts.indices, counts.indptr), shape=counts.shape)
    return np.asarray(np.sqrt(squares @ np.ones(counts.shape[1], np.float32)))
