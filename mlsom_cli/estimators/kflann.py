"""scikit-learn adapters for K-FLANN and its feature search. Both scale their input themselves."""

import warnings
from collections.abc import Sequence
from dataclasses import fields
from numbers import Integral
from typing import Any, Self, TypeVar

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.config.kflann import NetworkSettings, SearchSettings
from mlsom_cli.config.validation import validate
from mlsom_cli.engines.kflann.network.table import ScaledTable, make_table
from mlsom_cli.engines.kflann.search.contributions import measure_contributions, measure_recurrence
from mlsom_cli.engines.kflann.search.fitting import fit_subset, refuse_overflow
from mlsom_cli.engines.kflann.search.planning import make_plan
from mlsom_cli.engines.kflann.search.problem import (
    make_limits,
    make_problem,
    make_scorer,
    refuse_one_class,
)
from mlsom_cli.engines.kflann.search.selection import Search
from mlsom_cli.errors import InputError, did_you_mean
from mlsom_cli.estimators.inputs import fit_rows, new_rows, seed_from

Settings = TypeVar("Settings", NetworkSettings, SearchSettings)


class KFLANN(ClusterMixin, BaseEstimator):
    """Clustering by K-FLANN. Its parameters are the keys of a config's `kflann` section.

    Attributes:
        labels_: (rows,) each training row's cluster, from 0.
        cluster_centers_: (clusters, features), the training rows that the nodes lie on.
        n_clusters_: how many there are, which may differ from `n_clusters`.
        tolerance_, vigilance_: those that were used.
        n_iter_: the number of epochs.
    """

    def __init__(
        self,
        n_clusters: int | str = NetworkSettings.clusters,
        *,
        vigilance: float | str = NetworkSettings.vigilance,
        winner: str = NetworkSettings.winner,
        tolerance: float | str = NetworkSettings.tolerance,
        tuning: str = NetworkSettings.tuning,
        order: str = NetworkSettings.order,
        outliers: str = NetworkSettings.outliers,
        max_nodes: int | str = NetworkSettings.max_nodes,
    ) -> None:
        self.n_clusters = n_clusters
        self.vigilance = vigilance
        self.winner = winner
        self.tolerance = tolerance
        self.tuning = tuning
        self.order = order
        self.outliers = outliers
        self.max_nodes = max_nodes

    def fit(self, X: Any, y: Any = None) -> Self:
        """Cluster X (rows, features). y is ignored."""
        network, values = _network_settings(self), fit_rows(self, X)
        # The screen serves only the criterion by which `auto` chooses.
        search = SearchSettings(screen="auto" in (network.clusters, network.vigilance))
        scorer, _ = make_scorer(_table(values, network), None, network, search)
        fit = fit_subset(scorer, np.ones(values.shape[1], bool))
        refuse_overflow(fit, scorer)
        self.network_, self.labels_ = fit.network, fit.labels.astype(np.intp)
        self.cluster_centers_, self.n_clusters_ = values[fit.nodes], len(fit.nodes)
        self.tolerance_, self.vigilance_, self.n_iter_ = fit.tolerance, fit.vigilance, fit.epochs
        return self

    def predict(self, X: Any) -> Ints:
        """(rows,): each row's winner or, if it matches no node, the nearest."""
        return np.concatenate([self.network_.assign(rows)[0] for rows in new_rows(self, X)])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class KFLANNSelector(SelectorMixin, BaseEstimator):
    """Keeps the features that `kflann select` recommends.

    `search` is a config's `search.mode` and `random_state` its `search.seed`. `keep` takes column
    names, or positions from 0. The other parameters are the keys of those names.

    Attributes:
        support_: (features,) the recommended subset.
        subsets_: (subsets, features) the subsets that were listed, best first.
        losses_: (subsets,) their criterion, from 0 to 1, on the rows that chose them.
        shapley_values_: (features,) each one's share of the fall in loss; NaN unless exhaustive.
        found_: whether the recommended subset is better than noise alone would be likely to give.
        recurrence_: (features,) the share of resamples in which each is among the leading ones.
        search_, n_clusters_: those that were used.
    """

    def __init__(
        self,
        search: str = SearchSettings.mode,
        *,
        n_clusters: int | str = NetworkSettings.clusters,
        criterion: str = SearchSettings.criterion,
        exact_clusters: bool = SearchSettings.exact_clusters,
        min_features: int = SearchSettings.min_features,
        max_features: int | None = SearchSettings.max_features,
        keep: Sequence[int | str] = (),
        screen: bool = SearchSettings.screen,
        max_subsets: int = SearchSettings.max_subsets,
        vigilance: float | str = NetworkSettings.vigilance,
        winner: str = NetworkSettings.winner,
        tolerance: float | str = NetworkSettings.tolerance,
        tuning: str = NetworkSettings.tuning,
        order: str = NetworkSettings.order,
        outliers: str = NetworkSettings.outliers,
        max_nodes: int | str = NetworkSettings.max_nodes,
        random_state: Any = SearchSettings.seed,
    ) -> None:
        self.search = search
        self.n_clusters = n_clusters
        self.criterion = criterion
        self.exact_clusters = exact_clusters
        self.min_features = min_features
        self.max_features = max_features
        self.keep = keep
        self.screen = screen
        self.max_subsets = max_subsets
        self.vigilance = vigilance
        self.winner = winner
        self.tolerance = tolerance
        self.tuning = tuning
        self.order = order
        self.outliers = outliers
        self.max_nodes = max_nodes
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Search the features of X (rows, features), by the classes y or else without any."""
        network, search = _network_settings(self), self._search_settings()
        values = fit_rows(self, X)
        if len(values) == 1:
            raise InputError("Features cannot be selected from 1 sample. Give more rows.")
        table = _table(values, network)
        limits = make_limits(table.varying, self._kept(), search)
        classes = _classes(y, values)
        refuse_one_class(classes)
        problem = make_problem(table, classes, limits, network, search)
        plan = make_plan(problem)
        selection = Search(problem, plan).run()
        refuse_overflow(selection.recommended.fit, problem.scorer)
        listed = selection.leaderboard.best.take(slice(plan.listed))
        self.support_ = selection.recommended.fit.scores.members[0]
        self.subsets_, self.losses_ = listed.members, listed.loss
        self.shapley_values_ = measure_contributions(problem, plan, selection.leaderboard).shapley
        self.recurrence_ = measure_recurrence(problem, plan, int(self.support_.sum()))
        self.found_ = selection.recommended.beats_luck
        if not self.found_:
            warnings.warn(
                "KFLANNSelector found nothing: the features that it keeps are no better than noise "
                "could give. Its found_ is False.",
                stacklevel=2,
            )
        self.search_, self.n_clusters_ = plan.mode, problem.scorer.clusters
        return self

    def _search_settings(self) -> SearchSettings:
        values = _parameters(self, SearchSettings)
        values |= {"mode": self.search, "keep": (), "seed": seed_from(self.random_state)}
        return _validated(SearchSettings, values)

    def _kept(self) -> Bools:
        names = list(getattr(self, "feature_names_in_", ()))
        kept = np.zeros(self.n_features_in_, bool)
        for column in [self.keep] if isinstance(self.keep, str | Integral) else self.keep:
            place: Any = names.index(column) if column in names else column
            if not isinstance(place, Integral) or not 0 <= int(place) < len(kept):
                raise InputError(
                    f"keep has {column!r}, which is neither a column's name nor a position from 0 "
                    f"to {len(kept) - 1}.{did_you_mean(str(column), names)}"
                )
            kept[int(place)] = True
        return kept

    def _get_support_mask(self) -> Bools:
        check_is_fitted(self)
        return np.asarray(self.support_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _parameters(estimator: Any, section: type) -> dict[str, Any]:
    """Those that bear the name of one of the section's keys."""
    keys = {field.name for field in fields(section)}
    return {name: value for name, value in estimator.get_params().items() if name in keys}


def _network_settings(estimator: Any) -> NetworkSettings:
    values = _parameters(estimator, NetworkSettings) | {"clusters": estimator.n_clusters}
    return _validated(NetworkSettings, values)


def _validated(section: type[Settings], values: dict[str, Any]) -> Settings:
    """A fault is reported under the parameter's name, where the key has another."""
    try:
        return validate(section, values)
    except InputError as error:
        message = str(error).replace("'clusters'", "'n_clusters'").replace("'mode'", "'search'")
        raise InputError(message) from None


def _table(values: Floats, network: NetworkSettings) -> ScaledTable:
    return make_table(values, np.arange(values.shape[1]), network.outliers)


def _classes(y: Any, values: Floats) -> Ints | None:
    if y is None:
        return None
    y = column_or_1d(y, warn=True)
    check_consistent_length(values, y)
    check_classification_targets(y)
    return np.asarray(np.unique(y, return_inverse=True)[1])
