"""Baselines from scikit-learn whose main settings are tuned on a part of the training rows."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.multioutput import ClassifierChain
from sklearn.svm import SVC

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.config.mlsom import BaselineSettings
from mlsom_cli.engines.multilabel.classifier import Classifier, MixedTable, Prediction
from mlsom_cli.engines.multilabel.decisions import Decision
from mlsom_cli.engines.multilabel.measures import row_f1
from mlsom_cli.engines.multilabel.thresholds import best_f1
from mlsom_cli.methods.scikit_learn import Guarded, as_matrix, fit_powerset, fit_relevance

LABEL_SET_SIZE = 3  # of RAkEL
RAKEL_PASSES = 6  # which makes two models for each label, as its authors advise
_CS = (3, 30, 0.3)  # of equals, the first wins


def _logistic(features: Any, seed: int, c: float) -> Any:
    """The dual form is several times as quick on text."""
    return LogisticRegression(C=c, solver="liblinear", dual=issparse(features), random_state=seed)


def _fit_logistic(features: Any, labels: Bools, seed: int, c: float) -> Classifier:
    return fit_relevance(_logistic(features, seed, c), features, labels)


def _fit_svm(features: Any, labels: Bools, seed: int, c: float, gamma: float) -> Classifier:
    """`gamma` is in units of 1 / the mean squared distance between rows."""
    squares = features.multiply(features) if issparse(features) else features**2
    variance = float(np.sum(squares.mean(axis=0)) - np.square(features.mean(axis=0)).sum())
    return fit_relevance(SVC(C=c, gamma=gamma / max(2 * variance, 1e-12)), features, labels)


def _fit_boosting(features: Any, labels: Bools, seed: int, leaves: int) -> Classifier:
    trees = HistGradientBoostingClassifier(
        learning_rate=0.05,
        max_leaf_nodes=leaves,
        max_features=0.3,
        early_stopping=False,
        random_state=seed,
    )
    return fit_relevance(trees, features, labels)


def _fit_chain(features: Any, labels: Bools, seed: int, c: float) -> Classifier:
    chain = ClassifierChain(_Link(_logistic(features, seed, c)), order="random", random_state=seed)
    return _Chain(chain.fit(features, labels.astype(int)))


def _fit_rakel(features: Any, labels: Bools, seed: int, c: float) -> Classifier:
    """Each pass deals all the labels into sets of three, so that every label has as many votes."""
    random, count = np.random.default_rng(seed), labels.shape[1]
    passes = (random.permutation(count) for _ in range(RAKEL_PASSES))
    parts = (np.array_split(order, -(-count // LABEL_SET_SIZE)) for order in passes)
    sets = [np.sort(own) for part in parts for own in part]
    base = LogisticRegression(C=c)
    return _Rakel(sets, [fit_powerset(base, features, labels[:, own]) for own in sets], count)


# Each with its keys in `baselines`, and the values that `auto` tries.
TUNED: dict[str, tuple[Callable[..., Classifier], dict[str, tuple[float, ...]]]] = {
    "logistic": (_fit_logistic, {"logistic_c": _CS}),
    "svm-rbf": (_fit_svm, {"rbf_c": (1, 10), "rbf_gamma": (1, 3)}),
    "boosting": (_fit_boosting, {"boosting_leaves": (4, 16)}),
    "chains": (_fit_chain, {"logistic_c": _CS}),
    "rakel": (_fit_rakel, {"logistic_c": _CS}),
}


def fit_tuned(
    name: str, features: Any, labels: Bools, held: Bools, settings: BaselineSettings, seed: int
) -> Classifier:
    """The `held` rows choose, by their F1. An SVM's margins are no chances, so get a threshold."""
    fit, grid = TUNED[name]
    given = ((getattr(settings, key), tried) for key, tried in grid.items())
    points = list(product(*(tried if own == "auto" else [own] for own, tried in given)))

    def merit(point: tuple[float, ...]) -> float:
        scores = fit(features[~held], labels[~held], seed, *point).classify(features[held]).scores
        assert scores is not None
        if fit is _fit_svm:
            return best_f1(labels[held], scores)
        return float(row_f1(labels[held], Decision("top-k").apply(scores)).mean())

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # a large C on separable rows
        best = max(points, key=merit) if len(points) > 1 and not held.all() else points[0]
        return fit(features, labels, seed, *best)


class _Link(Guarded):
    """To a chain, it has both classes even if its label has one value."""

    def fit(self, features: Floats, target: Any) -> "_Link":
        super().fit(features, target)
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, features: Floats) -> Any:
        chances = self.chance(features)
        return np.column_stack([1 - chances, chances])


@dataclass(frozen=True)
class _Chain:
    model: Any

    def classify(self, table: Floats | MixedTable) -> Prediction:
        scores = self.model.predict_proba(as_matrix(table))
        return Prediction(scores > 0.5, scores)


@dataclass(frozen=True)
class _Rakel:
    sets: list[Any]
    models: list[Classifier]
    labels: int

    def classify(self, table: Floats | MixedTable) -> Prediction:
        features = as_matrix(table)
        scores = np.zeros((features.shape[0], self.labels))
        for own, model in zip(self.sets, self.models, strict=True):
            scores[:, own] += np.asarray(model.classify(features).scores) / RAKEL_PASSES
        return Prediction(scores > 0.5, scores.clip(0, 1))
