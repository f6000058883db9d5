"""A saved multi-label model: making one, reading one, and predicting with it."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.config.dataset import DatasetSettings, SplitSettings
from mlsom_cli.config.mlsom import BaselineSettings, Setup
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.matrix import Encoding
from mlsom_cli.data.encoders.table import Rows, TermEncoding, encode
from mlsom_cli.data.new_rows import blank_row
from mlsom_cli.data.sparse import csr
from mlsom_cli.engines.multilabel.classifier import (
    Classifier,
    MixedTable,
    Prediction,
    TrainingRows,
    dense_part,
)
from mlsom_cli.engines.multilabel.decisions import Decision
from mlsom_cli.engines.som.novelty import NoveltyScale, fit_novelty_scale
from mlsom_cli.experiments.mlsom.telling import (
    LABEL_TERMS,
    TellingTerms,
    region_terms,
    telling_terms,
    term_names,
)
from mlsom_cli.methods.fitting import Fitted
from mlsom_cli.methods.maps import MapView
from mlsom_cli.methods.table import METHODS, Fitting, Method
from mlsom_cli.storage.archive import damaged, read_archive
from mlsom_cli.storage.formats import LABEL_MODEL
from mlsom_cli.storage.records import from_record
from mlsom_cli.storage.results import Result

TELLING_ROWS, REGION_ROWS = 50_000, 6000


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
    terms: TermEncoding = field(default_factory=TermEncoding)
    telling: TellingTerms | None = None
    calibration: Floats | None = None  # of the scores, before `override`
    target: str = ""  # its column, if the labels are classes

    def encode(self, rows: Rows) -> Floats | MixedTable:
        return encode(self.encoding, self.terms, rows)

    def classify(self, table: Floats | MixedTable) -> Prediction:
        """The scores of classes add up to 1."""
        found = self.fitted.classify(table)
        if not self.target or found.scores is None:
            return found
        scores = found.scores + 1e-12
        return Prediction(found.labels, scores / scores.sum(axis=1, keepdims=True))

    def own_columns(self, table: Floats | MixedTable) -> Floats:
        """Those of `encoding`, which have names and units."""
        return dense_part(table)[:, : len(self.encoding.sources)]

    @property
    def fitted(self) -> Fitted:
        return Fitted(self.classifier, self.override, self.calibration)

    def view_map(self) -> MapView | None:
        view = METHODS[self.method].maps.view(self.classifier, self.profile)
        return view and replace(view, prototypes=self.own_columns(view.prototypes))


@dataclass(frozen=True)
class Encoded:
    """Training rows, and what encoded them."""

    encoding: Encoding
    terms: TermEncoding
    training: TrainingRows
    term_table: Any  # sparse or None; a method may have got it reduced


@dataclass(frozen=True)
class Refit:
    """Stands for a scikit-learn model, which only a pickle could hold: what fits it again."""

    training: TrainingRows
    baselines: BaselineSettings
    seed: int
    terms: tuple[Floats, Ints, Ints, int] | None = None  # data, indices, indptr and width


def pack_model(
    method: Method, dataset: Dataset, encoded: Encoded, fitting: Fitting, fitted: Fitted
) -> LabelModel:
    classifier: Any = fitted.classifier
    training, encoding = fitting.training, encoded.encoding
    if method.stored_as is None:
        own, setup = encoded.term_table, fitting.setup
        terms = None if own is None else (own.data, own.indices, own.indptr, own.shape[1])
        classifier = Refit(replace(training, terms=None), setup.baselines, setup.split.seed, terms)
    model = LabelModel(
        method.name,
        dataset.label_names,
        tuple(dataset.ids),
        dataset.columns,
        encoding,
        classifier,
        fitted.override,
        fit_novelty_scale(training.features[:, : len(encoding.sources)]),
        method.maps.profile(classifier, training.table),
        encoded.terms,
        calibration=fitted.calibration,
        target=dataset.target_name or "",
    )
    return model if encoded.term_table is None else replace(model, telling=_telling(model, encoded))


def _telling(model: LabelModel, encoded: Encoded) -> TellingTerms:
    training, table = encoded.training, encoded.term_table
    names, known = term_names(model.encoding.features, model.terms), np.flatnonzero(training.known)
    rows = known[:: len(known) // TELLING_ROWS + 1]
    of_labels = telling_terms(names, table[rows], training.labels[rows], LABEL_TERMS)
    if (view := model.view_map()) is None:
        return TellingTerms(of_labels, [])
    rows = known[:: len(known) // REGION_ROWS + 1]
    winners = METHODS[model.method].maps.winners(model.classifier, training.table[rows])
    return TellingTerms(of_labels, region_terms(names, table[rows], view.map.grid, winners))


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
        training = refit.training
        if refit.terms:
            terms = csr(refit.terms[:3], shape=(len(training.known), refit.terms[3]))
            terms.check_format()
            training = replace(training, terms=terms)
        classifier = next(method.fit([Fitting(training, setup, run=0)]))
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
        blank = model.encode(blank_row(model.encoding.features))
        trial = model.fitted.classify(blank)
        model.novelty.distance(model.own_columns(blank)[0])
    except (ArithmeticError, AttributeError, LookupError, MemoryError, TypeError, ValueError):
        raise damaged(path, LABEL_MODEL) from None
    if trial.labels.shape != (1, len(model.label_names)):
        raise damaged(path, LABEL_MODEL)
    return model
