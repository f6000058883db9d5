"""What a multi-label method sees: the dense matrix and, if it can take them, the terms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Protocol

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.seeds import generator
from mlsom_cli.config.dataset import Scale
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.bags import Bag
from mlsom_cli.data.encoders.matrix import MOST_LEVELS, Encoding, fit_encoding, recurring_categories
from mlsom_cli.data.encoders.numbers import Number
from mlsom_cli.data.encoders.vocabulary import (
    SMALL_TABLE,
    SparseColumns,
    Vocabulary,
    category_bag,
    fit_sparse_columns,
    fit_vocabulary,
)
from mlsom_cli.data.sparse import Numbers, joined, take_rows
from mlsom_cli.engines.multilabel.classifier import MixedTable
from mlsom_cli.engines.som.projection import principal_axes

# What a method takes. `reduced`: the terms' principal axes. `sparse`: the terms themselves.
# `mostly-sparse`: also numeric columns that are nearly all 0, which the others get dense if small.
Form = Literal["dense", "reduced", "sparse", "mostly-sparse"]

MOST_TERMS = 200_000  # of one column
MOST_SLOPES = 2**25  # terms × labels
FEW_LABELLED = 400  # rows
LEVELS_BESIDE_TERMS = 4  # of a category that is held sparse, the commonest stay dense too
AXES = 48
LENGTH_DAMPING = 4
AXES_ROWS = 20_000


class Rows(Protocol):
    """A data set, or new rows."""

    @property
    def values(self) -> Numbers: ...

    @property
    def bags(self) -> Mapping[int, Bag]: ...


@dataclass(frozen=True)
class TermEncoding:
    vocabularies: tuple[Vocabulary, ...] = ()
    columns: SparseColumns | None = None
    axes: Floats | None = None  # (terms, AXES), for a method that takes them reduced

    def apply(self, features: Sequence[Feature], table: Rows, rows: Ints | None) -> Any:
        """Sparse (rows, terms), or None if there are no terms."""
        parts = [own.apply(_bag(features, table, own.source, rows)) for own in self.vocabularies]
        if self.columns:
            values = table.values if rows is None else take_rows(table.values, rows)
            parts.append(self.columns.apply(values))
        return joined(parts, axis=1) if parts else None

    def join(self, dense: Floats, terms: Any) -> Floats | MixedTable:
        if terms is None:
            return dense
        if self.axes is None:
            return MixedTable(dense, terms)
        return np.hstack([dense, reduced(terms, self.axes)])


def form_for(form: Form, labelled: int) -> Form:
    """A few labelled rows are better served by every column, rare ones too, held dense."""
    return "sparse" if form == "mostly-sparse" and labelled < FEW_LABELLED else form


def fit_table(
    features: Sequence[Feature],
    table: Rows,
    rows: Ints | None,
    scale: Scale,
    form: Form,
    labels: int,
) -> tuple[Encoding, TermEncoding, Any]:
    """Fit on these rows, or on all. Also gives their terms."""
    values, levels, sources, columns = table.values, {}, [*table.bags], None
    if form != "dense":
        recurring = recurring_categories(features, values, rows)
        many = [at for at, counts in recurring.items() if np.count_nonzero(counts) > MOST_LEVELS]
        levels, sources = dict.fromkeys(many, LEVELS_BESIDE_TERMS), sorted(sources + many)
        if form == "mostly-sparse" or len(values) * len(features) > SMALL_TABLE:
            numeric = np.flatnonzero([type(feature) is Number for feature in features])
            columns = fit_sparse_columns(values, numeric, rows)
    most = min(MOST_TERMS, MOST_SLOPES // labels)
    vocabularies = (
        fit_vocabulary(at, features[at], _bag(features, table, at, rows), most) for at in sources
    )
    terms = TermEncoding(tuple(vocabularies), columns)
    dense = dense_sources(len(features), columns)
    encoding = fit_encoding(features, values, scale, rows, dense, levels)
    own = terms.apply(encoding.features, table, rows)
    if own is not None and form == "reduced":
        terms = replace(terms, axes=fit_axes(own))
        # A text's length must not weigh as much as all its words.
        encoding.spread[np.isin(encoding.sources, [*table.bags])] *= LENGTH_DAMPING
    return encoding, terms, own


def encode(
    encoding: Encoding, terms: TermEncoding, table: Rows, rows: Ints | None = None
) -> Floats | MixedTable:
    return terms.join(
        encoding.apply(table.values, rows), terms.apply(encoding.features, table, rows)
    )


def dense_sources(count: int, columns: SparseColumns | None) -> Ints:
    """One at least stays dense, so that no table is without a column."""
    if columns is None:
        return np.arange(count)
    others = np.setdiff1d(np.arange(count), columns.sources)
    return others if len(others) else columns.sources[[columns.weighting.weights.argmin()]]


def fit_axes(terms: Any) -> Floats:
    """Latent semantic analysis."""
    sample = terms[:: terms.shape[0] // AXES_ROWS + 1]
    return principal_axes(sample, AXES, generator(0, 0, "axes"))


def reduced(terms: Any, axes: Floats) -> Floats:
    """To rows of length 1, so that a map orders them by subject and not by length."""
    coordinates = np.asarray(terms @ axes, float)
    return np.asarray(coordinates / (np.linalg.norm(coordinates, axis=1, keepdims=True) + 1e-12))


def _bag(features: Sequence[Feature], table: Rows, at: int, rows: Ints | None) -> Bag:
    bag = table.bags.get(at) or category_bag(features[at].categories, table.values[:, at])
    return bag if rows is None else bag.take(rows)
