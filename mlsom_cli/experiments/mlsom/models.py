"""A saved multi-label model: making one, reading one, and predicting with it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.wording import counted, listed
from mlsom_cli.config.dataset import DatasetSettings, SplitSettings
from mlsom_cli.config.mlsom import BaselineSettings, Setup
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoding import Encoding
from mlsom_cli.data.new_rows import NewRows
from mlsom_cli.engines.multilabel.classifier import Classifier, TrainingRows
from mlsom_cli.engines.multilabel.decisions import Decision
from mlsom_cli.engines.multilabel.ensemble.model import Ensemble
from mlsom_cli.engines.som.novelty import NoveltyScale, fit_novelty_scale
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom.map_view import profile_member
from mlsom_cli.methods.fitting import Fitted
from mlsom_cli.methods.table import METHODS, Fitting, Method
from mlsom_cli.storage.archive import damaged, read_archive
from mlsom_cli.storage.records import from_record
from mlsom_cli.storage.results import Result
from mlsom_cli.storage.tables import Columns

MODEL_KIND = "an mlsom model"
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
    survey: NoveltyScale
    profile: Floats | None  # of an ensemble: see `profile_member`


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
    profile = profile_member(classifier, features) if isinstance(classifier, Ensemble) else None
    survey = fit_novelty_scale(features)
    return LabelModel(method.name, *names, encoding, classifier, fitted.override, survey, profile)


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


def first_model(result: Result) -> LabelModel | None:
    """The first run's model, if `train` kept one. The result may be fresh, or read from disk."""
    if "model" not in result.archives:
        return None
    model = result.archives["model"].value
    if isinstance(model, dict):
        model = from_record(LabelModel, model)
    return unpack_model(model) if isinstance(model.classifier, dict) else model


def load_model(path: Path) -> LabelModel:
    stored = read_archive(path, MODEL_KIND, LabelModel)
    try:
        model = unpack_model(stored)
        # One trial row shows whether the arrays fit together.
        blank = model.encoding.apply(np.full((1, len(model.encoding.features)), np.nan))
        trial = Fitted(model.classifier, model.override).classify(blank)
        model.survey.distance(blank[0])
    except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError):
        raise damaged(path, MODEL_KIND) from None
    if trial.labels.shape != (1, len(model.label_names)):
        raise damaged(path, MODEL_KIND)
    return model


def predict(
    model: LabelModel, chunks: Iterator[NewRows], scores: bool, note: Callable[[str], None]
) -> Iterator[Columns]:
    """The ids, a 0/1 column for each label and, on request, its score."""
    fitted = Fitted(model.classifier, model.override)
    width = len(model.encoding.sources) + len(model.label_names)
    names = [*model.label_names, *(f"{name}_score" for name in model.label_names if scores)]
    slack = FAR_OUTSIDE * (model.survey.highest - model.survey.lowest)
    slack[slack == 0] = np.inf  # a constant column has no say
    lowest, highest = model.survey.lowest - slack, model.survey.highest + slack
    outside = np.zeros(len(slack), dtype=int)
    for chunk in chunks:
        for remark in chunk.notes:
            note(remark)
        for block in blocks(len(chunk.values), width):
            features = model.encoding.apply(chunk.values[block])
            outside += ((features < lowest) | (features > highest)).sum(axis=0)
            prediction = fitted.classify(features)
            cells: list[Any] = [*prediction.labels.T.astype(np.int8)]
            if scores:
                if prediction.scores is None:
                    raise InputError(f"{model.method} gives no scores. Leave out --scores.")
                cells += [*prediction.scores.T.astype(float).round(6)]
            columns = {name: ids[block] for name, ids in chunk.ids.items()}
            for name, column in zip(names, cells, strict=True):
                while name in columns:  # as when there are labels called x and x_score
                    name += "_"
                columns[name] = column
            yield columns
    if outside.any():
        columns_outside = [*compress(model.encoding.names, outside)]
        note(
            f"{counted(int(outside.sum()), 'value')} of {listed(columns_outside)} lay far outside "
            "the training rows' range. Check the units before you trust those rows' labels."
        )
