"""The baselines that come from scikit-learn, and any estimator that a user brings."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_matrix, hstack, issparse
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from skmultilearn.problem_transform import LabelPowerset

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.config.mlsom import BaselineSettings
from mlsom_cli.engines.multilabel.classifier import Classifier, MixedTable, Prediction


def as_matrix(table: Floats | MixedTable) -> Any:
    if not isinstance(table, MixedTable):
        return table
    whole = csr_matrix(hstack([csr_matrix(table.dense), table.sparse], format="csr"))
    whole.indices, whole.indptr = whole.indices.astype(np.int32), whole.indptr.astype(np.int32)
    return whole  # trees and SVMs take no longer indices


def fit_baseline(
    name: str, features: Floats, labels: Bools, settings: BaselineSettings, seed: int
) -> Classifier:
    """`name` is extra-trees, or a base and a transformation such as svm-br."""
    if name == "extra-trees":
        # On 0/1 labels a regressor's variance is the classifier's Gini impurity, and it is both
        # quicker and at ease with a label that has one value.
        forest = ExtraTreesRegressor(settings.extra_trees, max_features="sqrt", random_state=seed)
        return _Forest(forest.fit(features, labels if labels.shape[1] > 1 else labels[:, 0]))
    base, transformation = name.split("-")
    estimator = {
        "svm": SVC(kernel="linear", C=settings.svm_c),
        "tree": DecisionTreeClassifier(
            criterion="entropy", min_samples_leaf=settings.tree_leaf_rows, random_state=seed
        ),
        "knn": KNeighborsClassifier(min(settings.knn_neighbors, features.shape[0])),
    }[base]
    return (fit_relevance if transformation == "br" else fit_powerset)(estimator, features, labels)


def fit_relevance(estimator: Any, features: Any, labels: Bools) -> Classifier:
    """Binary relevance: a copy of the estimator for each label."""
    return _Relevance([Guarded(estimator).fit(features, own) for own in labels.T.astype(int)])


def fit_powerset(estimator: Any, features: Any, labels: Bools) -> Classifier:
    """Label powerset: a class for each set of labels."""
    powerset = LabelPowerset(Guarded(estimator), require_dense=[not issparse(features), True])
    return _Powerset(powerset.fit(features, labels.astype(int)))


def fit_estimator(estimator: Any, features: Floats, labels: Bools, seed: int) -> Classifier:
    """A copy of a user's estimator, seeded wherever the user has not."""
    copy = clone(estimator)
    unseeded = [
        name
        for name, value in copy.get_params().items()
        if name.endswith("random_state") and value is None
    ]
    copy.set_params(**dict.fromkeys(unseeded, seed))
    copy.fit(features, labels.astype(int))
    return _UsersEstimator(copy, always=labels.mean(axis=0) == 1)


class Guarded(ClassifierMixin, BaseEstimator):
    """A base estimator that copes with a target of one value, as a rare label often is."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, features: Floats, target: Ints) -> "Guarded":
        self.classes_, self.first_ = np.unique(target), np.ravel(target)[:1]
        self.fitted_ = clone(self.estimator) if len(self.classes_) > 1 else None
        if self.fitted_ is not None:
            with warnings.catch_warnings():
                # Label sets are classes, however many of them are unique.
                warnings.filterwarnings("ignore", "The number of unique classes")
                self.fitted_.fit(features, np.ravel(target))
        return self

    def predict(self, features: Floats) -> Any:
        if self.fitted_ is None:
            return self.first_.repeat(features.shape[0])
        return self.fitted_.predict(features)

    def chance(self, features: Floats) -> Any:
        """Of class 1 in a 0/1 target. An SVM's margin is squashed, which keeps its order."""
        if self.fitted_ is None:
            return self.predict(features).astype(float)
        if isinstance(self.fitted_, SVC) and self.fitted_.kernel != "linear":
            return expit(self.fitted_.decision_function(features))
        if isinstance(self.fitted_, SVC):
            return expit(features @ _dense(self.fitted_.coef_)[0] + self.fitted_.intercept_[0])
        return self.fitted_.predict_proba(features)[:, 1]


@dataclass(frozen=True)
class _Relevance:
    models: list[Guarded]

    def classify(self, table: Floats | MixedTable) -> Prediction:
        features = as_matrix(table)
        scores = np.column_stack([one.chance(features) for one in self.models])
        return Prediction(scores > 0.5, scores)


@dataclass(frozen=True)
class _Powerset:
    model: Any

    def classify(self, table: Floats | MixedTable) -> Prediction:
        features = as_matrix(table)
        base = self.model.classifier
        label_sets = self.model.inverse_transform(base.classes_).toarray()
        labels = label_sets[base.predict(features)] > 0
        if isinstance(base.estimator, SVC):
            return Prediction(labels, None)
        if base.fitted_ is None:
            return Prediction(labels, labels.astype(float))
        return Prediction(labels, (base.fitted_.predict_proba(features) @ label_sets).clip(0, 1))


@dataclass(frozen=True)
class _Forest:
    model: Any

    def classify(self, table: Floats | MixedTable) -> Prediction:
        features = as_matrix(table)
        scores = self.model.predict(features).reshape(features.shape[0], -1)
        return Prediction(scores > 0.5, scores)


@dataclass(frozen=True)
class _UsersEstimator:
    model: Any
    always: Bools  # (labels,) those that every training row has

    def classify(self, table: Floats | MixedTable) -> Prediction:
        features = as_matrix(table)
        labels = _dense(self.model.predict(features)).reshape(features.shape[0], -1) > 0.5
        try:
            chances = self.model.predict_proba(features)
        except AttributeError:  # a wrapper may have the method, though what it wraps does not
            return Prediction(labels, None)
        if isinstance(chances, list):  # one (rows, classes) table for each label
            pairs = zip(chances, self.always, strict=True)
            columns = [p[:, 1] if p.shape[1] > 1 else p[:, 0] * always for p, always in pairs]
            return Prediction(labels, np.column_stack(columns))
        return Prediction(labels, _dense(chances)[:, -labels.shape[1] :])


def _dense(table: Any) -> Any:
    return table.toarray() if issparse(table) else np.asarray(table)
