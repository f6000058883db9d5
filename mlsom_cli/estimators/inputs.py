"""From what scikit-learn's users pass to what the engines take."""

from collections.abc import Iterator
from numbers import Integral
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from mlsom_cli.common.arrays import Floats
from mlsom_cli.common.chunking import blocks
from mlsom_cli.data.limits import check_size
from mlsom_cli.errors import InputError


def dense(table: Any, name: str = "X") -> Any:
    """The table as an array, unless it is a sparse one that would not fit in memory."""
    if not issparse(table):
        return table
    remedy = "Use fewer columns, for instance through TruncatedSVD or SelectKBest."
    check_size(table.shape[0], table.shape[1], f"{name}, which must be made dense,", remedy)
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


def seed_from(random_state: Any) -> int:
    """A whole number is the seed itself, as `split.seed` is in a config."""
    if not isinstance(random_state, Integral):
        return int(check_random_state(random_state).randint(2**31 - 1))
    if random_state < 0:
        raise InputError(f"random_state is {random_state}, but must be at least 0.")
    return int(random_state)
