"""A saved multi-label model: making one, reading one, and predicting with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.wording import counted, listed
from mlsom_cli.config.dataset import DatasetSettings, SplitSettings
from mlsom_cli.config.mlsom import BaselineSettings, Setup
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.matrix import Encoding
from mlsom_cli.data.new_rows import NewRows, in_blocks
from mlsom_cli.engines.multilabel.classifier import Classifier, TrainingRows
from mlsom_cli.engines.multilabel.decisions import Decision
from mlsom_cli.engines.som.novelty import NoveltyScale, fit_novelty_scale
from mlsom_cli.errors import InputError
from mlsom_cli.methods.fitting import Fitted
from mlsom_cli.methods.maps import MapView
from mlsom_cli.methods.table import METHODS, Fitting, Method
from mlsom_cli.storage.archive import damaged, read_archive
from mlsom_cli.storage.formats import LABEL_MODEL
from mlsom_cli.storage.records import from_record
from mlsom_cli.storage.results import Result
from mlsom_cli.storage.tables import with_columns

FAR_OUTSIDE = 3  # ranges of the training rows, beyond either end


@dataclass(frozen=True)
class LabelModel:
    method: str
    label_names: tuple[str, ...]
    id_names: tuple[str, ...]
    columns: tuple[str, ...]  # all of the training file's, to place those of a file with no header
    encoding: Encoding
    classifier: Any  # the method's `stored_as`, or a Refit; as a record when read from a file
    override: Decision | None
    novelty: NoveltyScale
    profile: Floats | None  # what the method's `maps` need to be shown

    @property
    def fitted(self) -> Fitted:
        return Fitted(self.classifier, self.override)

    def view_map(self) -> MapView | None:
        return METHODS[self.method].maps.view(self.classifier, self.profile)


@dataclass(frozen=True)
class Refit:
    """Stands for a scikit-learn model, which only a pickle could hold: what fits it again."""

    training: TrainingRows
    baselines: BaselineSettings
    seed: int


def pack_model(
    method: Method, dataset: Dataset, encoding: Encoding, fitting: Fitting, fitted: Fitted
) -> LabelModel:
    classifier: Any = fitted.classifier
    if method.stored_as is None:
        classifier = Refit(fitting.training, fitting.setup.baselines, fitting.setup.split.seed)
    names = dataset.label_names, tuple(dataset.ids), dataset.columns
    features = fitting.training.features
    profile = method.maps.profile(classifier, features)
    novelty = fit_novelty_scale(features)
    return LabelModel(method.name, *names, encoding, classifier, fitted.override, novelty, profile)


def unpack_model(model: LabelModel) -> LabelModel:
    """The model as it was read, with its classifier ready to use."""
    method = METHODS[model.method]
    classifier: Classifier
    if method.stored_as:
        classifier = from_record(method.stored_as, model.classifier)
    else:
        refit = from_record(Refit, model.classifier)
        setup = Setup(
            DatasetSettings(""), SplitSettings(seed=refit.seed), baselines=refit.baselines
        )
        classifier = next(method.fit([Fitting(refit.training, setup, run=0)]))
    return replace(model, classifier=classifier)


def first_model(result: Result[Any]) -> LabelModel | None:
    """The first run's model, if `train` kept one. The result may be fresh, or read from disk."""
    if "model" not in result.archives:
        return None
    model = result.archives["model"].value
    if isinstance(model, dict):
        model = from_record(LabelModel, model)
    return unpack_model(model) if isinstance(model.classifier, dict) else model


def load_model(path: Path) -> LabelModel:
    stored = read_archive(path, LABEL_MODEL, LabelModel)
    try:
        model = unpack_model(stored)
        # One trial row shows whether the arrays fit together.
        blank = model.encoding.apply(np.full((1, len(model.encoding.features)), np.nan))
        trial = model.fitted.classify(blank)
        model.novelty.distance(blank[0])
    except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError):
        raise damaged(path, LABEL_MODEL) from None
    if trial.labels.shape != (1, len(model.label_names)):
        raise damaged(path, LABEL_MODEL)
    return model


def predict(
    model: LabelModel, chunks: Iterator[NewRows], scores: bool, note: Callable[[str], None]
) -> Iterator[tuple[pd.DataFrame, Bools]]:
    """The ids, a 0/1 column for each label and, on request, its score; and the blank rows."""
    if scores and not METHODS[model.method].gives_scores:
        raise InputError(f"{model.method} gives no scores. Leave out --scores.")
    width = len(model.encoding.sources) + len(model.label_names)
    names = [*model.label_names, *(f"{name}_score" for name in model.label_names if scores)]
    slack = FAR_OUTSIDE * (model.novelty.highest - model.novelty.lowest)
    slack[slack == 0] = np.inf  # a constant column has no say
    lowest, highest = model.novelty.lowest - slack, model.novelty.highest + slack
    outside = np.zeros(len(slack), dtype=int)
    for part in in_blocks(chunks, width, note):
        features = model.encoding.apply(part.values)
        outside += ((features < lowest) | (features > highest)).sum(axis=0)
        prediction = model.fitted.classify(features)
        cells: list[Any] = [*prediction.labels.T.astype(np.int8)]
        if scores and prediction.scores is not None:
            cells += [*prediction.scores.T.astype(float).round(6)]
        yield with_columns(part.ids, zip(names, cells, strict=True)), part.blank
    if outside.any():
        columns_outside = [*compress(model.encoding.names, outside)]
        note(
            f"{counted(int(outside.sum()), 'value')} of {listed(columns_outside)} lay far outside "
            "the training rows' range. Check the units before you trust those rows' labels."
        )
