"""The methods that vote on maps, as scikit-learn classifiers. None of them scales its input."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
)
from sklearn.metrics import accuracy_score
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from threadpoolctl import threadpool_limits

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.config.classifier import ClassifierSettings, EnsembleSettings
from mlsom_cli.config.dataset import DatasetSettings, SplitSettings
from mlsom_cli.config.mlsom import Setup
from mlsom_cli.config.som import SomSettings
from mlsom_cli.data.encoders.table import form_for
from mlsom_cli.engines.multilabel.classifier import MixedTable, TrainingRows, dense_part
from mlsom_cli.errors import InputError
from mlsom_cli.estimators.inputs import (
    dense,
    fit_method_rows,
    method_rows,
    seed_from,
    settings_of,
)
from mlsom_cli.methods.table import METHODS, Fitting


class _MapClassifier(ClassifierMixin, BaseEstimator):
    """Fitting and predicting, by one of the commands' methods."""

    _method: str

    def fit(self, X: Any, y: Any) -> Self:
        """Fit on X (rows, features) and y: a 0/1 table (rows, labels), or one class a row.

        A row with NaN among its labels, or None or NaN for its class, shapes the map, but does
        not vote.
        """
        method, settings = METHODS[self._method], settings_of(self, ClassifierSettings)
        y = _target(y)
        self.multilabel_ = y.ndim == 2
        if self.multilabel_:
            labels, known = _labels(y)
            count = labels.shape[1]
            # scikit-learn takes [0, 1] for two classes, and a table for labels.
            self.classes_ = np.arange(count) if count != 2 else np.array([[0, 1], [0, 1]])
            self._label_type = y.dtype
        else:
            known = ~pd.isna(y)
            self.classes_ = np.unique(_classes(y[known]))
            labels = np.zeros((len(y), len(self.classes_)), bool)
            labels[known] = y[known, None] == self.classes_
            settings = settings.for_classes()
        features = fit_method_rows(self, X, form_for(method.takes, int(known.sum())))
        check_consistent_length(dense_part(features), y)
        if settings.rule == settings.count == "auto" != settings.threshold:
            settings = replace(settings, rule="threshold")
        setup = Setup(
            DatasetSettings(""),
            SplitSettings(seed=seed_from(self.random_state)),
            som=settings_of(self, SomSettings),
            classifier=settings,
            ensemble=settings_of(self, EnsembleSettings),
        )
        fitting = Fitting(TrainingRows.of(features, labels, known), setup, run=0)
        with threadpool_limits(1):  # as in the commands: other rounding picks other winners
            self.model_: Any = next(method.fit([fitting]))
        return self

    def predict(self, X: Any) -> Any:
        """A 0/1 table (rows, labels) or, if fitted on classes, each row's likeliest class."""
        blocks = method_rows(self, X)
        if not self.multilabel_:
            return self.classes_[np.concatenate([self._scores(rows).argmax(1) for rows in blocks])]
        labels = np.concatenate([self.model_.classify(rows).labels for rows in blocks])
        return labels.astype(self._label_type)

    def predict_proba(self, X: Any) -> Floats:
        """(rows, labels): each label's score. For classes, a row's scores add up to 1."""
        scores = np.concatenate([self._scores(rows) for rows in method_rows(self, X)])
        return scores if self.multilabel_ else np.asarray(scores / scores.sum(1, keepdims=True))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows predicted exactly, among those whose labels are known."""
        predicted, y = self.predict(X), _target(y)
        y, known = _labels(y) if y.ndim == 2 else (y, ~pd.isna(y))
        truth = y[known] if y.ndim == 2 else _classes(y[known])
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(accuracy_score(truth, predicted[known], sample_weight=weights))

    def _scores(self, rows: Floats | MixedTable) -> Floats:
        # scikit-learn wants the probabilities of labels strictly between 0 and 1.
        margin = np.finfo(float).eps
        return np.asarray(self.model_.classify(rows).scores, dtype=float).clip(margin, 1 - margin)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.classifier_tags.multi_label = True
        return tags


class MLSOMClassifier(_MapClassifier):
    """ML-SOM: the training rows of the nearest neuron and of its neighbours vote.

    The parameters are the keys of a config's `som` and `classifier` sections.

    Attributes:
        model_: the `map`, and the `neighbors` and `decision` that were chosen.
    """

    _method = "ml-som"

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
        neighbors: int | str = ClassifierSettings.neighbors,
        threshold: float | str = ClassifierSettings.threshold,
        rule: str = ClassifierSettings.rule,
        count: int | str = ClassifierSettings.count,
        measure: str = ClassifierSettings.measure,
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
        self.neighbors = neighbors
        self.threshold = threshold
        self.rule = rule
        self.count = count
        self.measure = measure
        self.random_state = random_state


class GrowingSOMClassifier(_MapClassifier):
    """ML-SOM on a map that grows where its error is high, and picks its own size.

    The parameters are those of `MLSOMClassifier`, less `rows` and `columns`.

    Attributes:
        model_: as in `MLSOMClassifier`; `model_.map.grid` has the size.
    """

    _method = "growing-som"

    def __init__(
        self,
        *,
        topology: str = SomSettings.topology,
        epochs: int = SomSettings.epochs,
        learning_rate: float = SomSettings.learning_rate,
        radius: float = SomSettings.radius,
        training: str = SomSettings.training,
        init: str = SomSettings.init,
        neighbors: int | str = ClassifierSettings.neighbors,
        threshold: float | str = ClassifierSettings.threshold,
        rule: str = ClassifierSettings.rule,
        count: int | str = ClassifierSettings.count,
        measure: str = ClassifierSettings.measure,
        random_state: Any = SplitSettings.seed,
    ) -> None:
        self.topology = topology
        self.epochs = epochs
        self.learning_rate = learning_rate
        self.radius = radius
        self.training = training
        self.init = init
        self.neighbors = neighbors
        self.threshold = threshold
        self.rule = rule
        self.count = count
        self.measure = measure
        self.random_state = random_state


class SOMEnsembleClassifier(_MapClassifier):
    """Many maps, guided by the labels, that vote together.

    The parameters are the keys of a config's `ensemble` and `classifier` sections. A number for
    `threshold` chooses the threshold rule.
    """

    _method = "som-ensemble"

    def __init__(
        self,
        maps: int = EnsembleSettings.maps,
        *,
        threshold: float | str = ClassifierSettings.threshold,
        rule: str = ClassifierSettings.rule,
        count: int | str = ClassifierSettings.count,
        measure: str = ClassifierSettings.measure,
        random_state: Any = SplitSettings.seed,
    ) -> None:
        self.maps = maps
        self.threshold = threshold
        self.rule = rule
        self.count = count
        self.measure = measure
        self.random_state = random_state


def _target(y: Any) -> Any:
    """A table of labels (rows, labels), or classes (rows,). One column of 0 and 1 is a label."""
    if y is None:
        raise InputError("A classifier requires y to be passed, but the target y is None.")
    if isinstance(y, list | pd.Series) and np.ndim(y) == 1 and pd.isna(y).any():
        return np.array(y, object)  # NumPy would turn a NaN among words into a word
    y = check_array(
        dense(y, "y"), dtype=None, ensure_2d=False, ensure_all_finite=False, input_name="y"
    )
    if y.ndim == 2 and (y.shape[1] > 1 or np.all((y == 0) | (y == 1) | (y != y))):
        return y.astype(float) if y.dtype == object else y
    return column_or_1d(y, warn=True)


def _classes(known: Any) -> Any:
    if not len(known):
        raise InputError("Input y contains NaN or None in every row. At least one needs a class.")
    y = pd.Series(known).infer_objects().to_numpy() if known.dtype == object else known
    y = check_array(y, dtype=None, ensure_2d=False, input_name="y")
    check_classification_targets(y)
    return y


def _labels(table: Any) -> tuple[Bools, Bools]:
    """The labels (rows, labels), and the rows (rows,) in which all of them are known."""
    labels, unknown = table == 1, table != table
    stray = ~(labels | unknown | (table == 0))
    if stray.any():
        row, column = np.argwhere(stray)[0]
        raise InputError(
            f"y[{row}, {column}] is {table.item(row, column)!r}, but a table of labels holds 0, 1, "
            "or NaN for unknown. MultiLabelBinarizer makes one from lists of tags."
        )
    if unknown.any(axis=1).all():
        raise InputError("Every row of y has an unknown label. At least one must be complete.")
    return labels, ~unknown.any(axis=1)
