"""From what scikit-learn's users pass to what the engines take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mlsom_cli.common.arrays import Floats
from mlsom_cli.common.chunking import blocks
from mlsom_cli.config.validation import validate
from mlsom_cli.data.encoders.bags import Bag
from mlsom_cli.data.encoders.numbers import Number
from mlsom_cli.data.encoders.table import Form, encode, fit_table
from mlsom_cli.data.encoders.vocabulary import fit_sparse_columns
from mlsom_cli.data.limits import check_size
from mlsom_cli.data.sparse import Numbers, SparseNumbers
from mlsom_cli.engines.multilabel.classifier import MixedTable
from mlsom_cli.errors import InputError

_REMEDY = "Use fewer columns, for instance through TruncatedSVD or SelectKBest."

Section = TypeVar("Section", bound=Any)


def settings_of(estimator: Any, section: type[Section]) -> Section:
    """The estimator's parameters that are keys of this section, checked."""
    given = vars(estimator)
    return validate(section, {f.name: given[f.name] for f in fields(section) if f.name in given})


def dense(table: Any, name: str = "X") -> Any:
    """The table as an array, unless it is a sparse one that would not fit in memory."""
    if not issparse(table):
        return table
    check_size(table.shape[0], table.shape[1], f"{name}, which must be made dense,", _REMEDY)
    return table.toarray()


def fit_rows(estimator: Any, X: Any, dtype: Any = np.float64) -> Floats:
    """The rows to fit on. The estimator remembers their columns."""
    return np.asarray(dense(validate_data(estimator, X, accept_sparse="csr", dtype=dtype)))


def new_rows(estimator: Any, X: Any) -> Iterator[Floats]:
    """Rows for a fitted estimator, in blocks, so that a sparse table is never dense as a whole."""
    check_is_fitted(estimator)
    X = validate_data(
        estimator, X, accept_sparse="csr", dtype=(np.float64, np.float32), reset=False
    )
    parts = blocks(X.shape[0], X.shape[1], least=256)
    return (np.asarray(dense(X[part]), dtype=np.float64) for part in parts)


@dataclass(frozen=True)
class _Unnamed:
    """A user's array, as the encoders take a table."""

    values: Numbers
    bags: Mapping[int, Bag] = field(default_factory=dict)


def fit_method_rows(estimator: Any, X: Any, form: Form) -> Floats | MixedTable:
    """As `fit_rows`, but many columns that are nearly all 0 go to a method as in the commands."""
    values = _numbers(validate_data(estimator, X, accept_sparse="csr", dtype=np.float64))
    estimator.encoding_ = None
    if not fit_sparse_columns(values, np.arange(values.shape[1]), None):
        check_size(len(values), values.shape[1], "X, which must be made dense,", _REMEDY)
        return values[:]
    features = [Number(str(at)) for at in range(values.shape[1])]
    encoding, terms, own = fit_table(features, _Unnamed(values), None, "none", form, labels=1)
    estimator.encoding_ = encoding, terms
    return terms.join(encoding.apply(values), own)


def method_rows(estimator: Any, X: Any) -> Iterator[Floats | MixedTable]:
    """As `new_rows`, after `fit_method_rows`."""
    check_is_fitted(estimator)
    if estimator.encoding_ is None:
        return new_rows(estimator, X)
    X = validate_data(estimator, X, accept_sparse="csr", dtype=np.float64, reset=False)
    encoding, terms = estimator.encoding_
    parts = blocks(X.shape[0], len(encoding.sources), least=256)
    return (encode(encoding, terms, _Unnamed(_numbers(X[part]))) for part in parts)


def _numbers(table: Any) -> Numbers:
    if not issparse(table):
        return np.asarray(table)
    cells = csr_array(table, copy=not table.has_canonical_format)
    cells.sum_duplicates()
    return SparseNumbers(cells)


def seed_from(random_state: Any) -> int:
    """A whole number is the seed itself, as `split.seed` is in a config."""
    if not isinstance(random_state, Integral):
        return int(check_random_state(random_state).randint(2**31 - 1))
    if random_state < 0:
        raise InputError(f"random_state is {random_state}, but must be at least 0.")
    return int(random_state)
