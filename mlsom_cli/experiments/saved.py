"""A saved model of any kind, and the rows that it is given."""

import warnings
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Bools
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.new_rows import NewRows, read_new_rows
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.kflann import models as clusters
from mlsom_cli.experiments.maps import models as maps
from mlsom_cli.experiments.mlsom import models as labels
from mlsom_cli.experiments.mlsom.predictions import Wanted, predict
from mlsom_cli.storage.archive import is_archive
from mlsom_cli.storage.formats import CLUSTER_MODEL, MAP_MODEL

Model = labels.LabelModel | clusters.ClusterModel | maps.MapModel


def read_model(path: Path) -> Model:
    if path.is_file() and is_archive(path, CLUSTER_MODEL):
        return clusters.load_model(path)
    if path.is_file() and is_archive(path, MAP_MODEL):
        return maps.load_model(path)
    return labels.load_model(path)


def rows_for(
    model: Model, table: Path | pd.DataFrame, form: DatasetSettings | None = None
) -> Iterator[NewRows]:
    target = model.target if isinstance(model, labels.LabelModel) else ""
    outputs = (target,) if target else model.label_names
    features = model.encoding.features
    return read_new_rows(table, features, model.id_names, form, model.columns, outputs)


def apply_model(
    model: Model, chunks: Iterator[NewRows], wanted: Wanted, note: Callable[[str], None]
) -> Iterator[tuple[pd.DataFrame, Bools]]:
    """The table in parts, each with the file's blank rows."""
    if isinstance(model, labels.LabelModel):
        return predict(model, chunks, wanted, note)
    if wanted != Wanted():
        raise InputError("This model gives no labels, so it has no scores, tags or top labels.")
    if isinstance(model, maps.MapModel):
        return maps.place(model, chunks, note)
    return clusters.assign(model, chunks, note)


class SavedModel:
    """What `load_model` returns."""

    def __init__(self, model: Model) -> None:
        self._model = model

    @property
    def columns(self) -> list[str]:
        """Those that `predict` needs."""
        return list(dict.fromkeys(feature.source for feature in self._model.encoding.features))

    def predict(
        self,
        frame: pd.DataFrame,
        *,
        scores: bool = False,
        tags: bool = False,
        top: int | None = None,
    ) -> pd.DataFrame:
        """The table that `mlsom predict` or `kflann assign` would write, with the frame's index.

        The keywords are the flags of `mlsom predict`. What the command reports is a warning here.
        """
        if not isinstance(frame, pd.DataFrame):
            raise InputError(f"predict takes a pandas DataFrame, not {type(frame).__name__}.")
        if frame.dropna(how="all").empty:
            raise InputError("The DataFrame has no rows to predict.")
        if top is not None and top < 1:
            raise InputError(f"top is {top}, but must be at least 1.")
        notes: list[str] = []
        chunks = rows_for(self._model, frame)
        parts = list(apply_model(self._model, chunks, Wanted(scores, tags, top), notes.append))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        table = pd.concat([part for part, _ in parts], ignore_index=True)
        filled = np.flatnonzero(~np.concatenate([blank for _, blank in parts]))
        table = table.set_axis(filled).reindex(range(len(frame))).set_axis(frame.index)
        # The ids go back as they came, and not as text.
        return table.assign(
            **{n: frame[n] for n in self._model.id_names if n in frame and n in table}
        )


def load_model(path: str | PathLike[str]) -> SavedModel:
    """Open a model that `--save` wrote: of `mlsom train`, `mlsom map` or `kflann`."""
    return SavedModel(read_model(Path(path).expanduser()))
