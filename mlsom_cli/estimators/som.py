"""The map as a scikit-learn estimator. It does not scale its input."""

from importlib import import_module
from typing import Any, Self

import numpy as np
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.metrics import euclidean_distances
from sklearn.utils.validation import check_is_fitted

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.seeds import generator
from mlsom_cli.config.dataset import SplitSettings
from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.som.maps import Map, train_maps
from mlsom_cli.engines.som.winners import find_winners, map_errors, middle
from mlsom_cli.errors import InputError
from mlsom_cli.estimators.inputs import (
    fit_rows,
    new_rows,
    seed_from,
    settings_of,
)


class SOM(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """A self-organizing map. Its parameters are the keys of a config's `som` section.

    Attributes:
        weights_: (neurons, features), with the neurons numbered row by row.
        grid_: their `positions` and `neighbors`.
    """

    def __init__(
        self,
        rows: int = SomSettings.rows,
        columns: int = SomSettings.columns,
        *,
        topology: str = SomSettings.topology,
        epochs: int = SomSettings.epochs,
        learning_rate: float = SomSettings.learning_rate,
        radius: float = SomSettings.radius,
        training: str = SomSettings.training,
        init: str = SomSettings.init,
        random_state: Any = SplitSettings.seed,
    ) -> None:
        self.rows = rows
        self.columns = columns
        self.topology = topology
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.radius = radius
        self.training = training
        self.init = init
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the map on X (rows, features). y is ignored."""
        table = fit_rows(self, X, dtype=(np.float64, np.float32))
        stream = generator(seed_from(self.random_state), 0, "model")  # as `mlsom train --save` has
        (trained,) = train_maps([table], [settings_of(self, SomSettings)], [stream])
        self.grid_, self.weights_ = trained.grid, trained.weights
        self._hits = np.bincount(find_winners(table, trained.weights), None, trained.grid.size)
        self._n_features_out = trained.grid.size
        return self

    def predict(self, X: Any) -> Ints:
        """(rows,): the number of each row's nearest neuron."""
        return np.concatenate([find_winners(rows, self.weights_) for rows in new_rows(self, X)])

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        return self.fit(X).predict(X)

    def transform(self, X: Any) -> Floats:
        """(rows, neurons): the distance from each row to each neuron."""
        blocks, centre = new_rows(self, X), middle(self.weights_)
        weights = self.weights_ - centre
        return np.concatenate([euclidean_distances(rows - centre, weights) for rows in blocks])

    def u_matrix(self) -> Floats:
        """(grid rows, grid columns): each neuron's mean distance from those beside it."""
        check_is_fitted(self)
        return Map(self.grid_, self.weights_).u_matrix().reshape(self.grid_.rows, -1)

    def hits(self, X: Any = None) -> Ints:
        """(grid rows, grid columns): each neuron's rows, of X or else of the training table."""
        check_is_fitted(self)
        counts = self._hits if X is None else np.bincount(self.predict(X), None, self.grid_.size)
        return counts.reshape(self.grid_.rows, -1)

    def plot(self, values: Any = None, *, ax: Any = None, **look: Any) -> Any:
        """Shade each neuron by its value, or else by the U-matrix, and return the axis.

        `values` may be `hits()` or a column of `weights_`. `look` goes to matplotlib's
        PolyCollection, as `cmap` does, and `ax.collections[-1]` serves for a colour bar.
        """
        from matplotlib.collections import PolyCollection

        shades = self.u_matrix().ravel() if values is None else np.ravel(values)
        if len(shades) != self.grid_.size:
            raise InputError(f"There are {len(shades):,} values for {self.grid_.size:,} neurons.")
        ax = ax or import_module("matplotlib.pyplot").gca()
        shapes = list(self.grid_.positions[:, None] + self.grid_.corners)
        ax.add_collection(PolyCollection(shapes, array=shades, **{"cmap": "Greys", **look}))
        ax.set(aspect="equal", xticks=[], yticks=[], xmargin=0, ymargin=0)
        ax.autoscale_view()
        ax.yaxis.set_inverted(True)
        return ax

    def quantization_error(self, X: Any) -> float:
        """The mean distance from a row to its nearest neuron."""
        return float(self._errors(X)[0])

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest neurons do not touch on the grid."""
        return float(self._errors(X)[1])

    def score(self, X: Any, y: Any = None) -> float:
        """The quantization error, negated so that higher is better."""
        return -self.quantization_error(X)

    def _errors(self, X: Any) -> Floats:
        parts = [(map_errors(self.grid_, self.weights_, r), len(r)) for r in new_rows(self, X)]
        errors, counts = zip(*parts, strict=True)
        return np.asarray(np.average(errors, axis=0, weights=counts))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
