"""A saved map: reading one, and placing rows on it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.wording import counted, significant
from mlsom_cli.data.encoders.matrix import Encoding
from mlsom_cli.data.encoders.table import Rows, TermEncoding, encode
from mlsom_cli.data.new_rows import NewRows, blank_row, in_blocks
from mlsom_cli.engines.multilabel.classifier import dense_part
from mlsom_cli.engines.som.maps import Map
from mlsom_cli.engines.som.winners import distances_to, find_winners
from mlsom_cli.storage.archive import damaged, read_archive
from mlsom_cli.storage.formats import MAP_MODEL
from mlsom_cli.storage.tables import with_columns


@dataclass(frozen=True)
class MapModel:
    id_names: tuple[str, ...]
    columns: tuple[str, ...]  # all of the training file's, to place those of a file with no header
    label_names: tuple[str, ...]  # the columns that were laid over it
    encoding: Encoding
    terms: TermEncoding
    map: Map
    segments: Ints  # (neurons,)
    far: float  # a distance that only one training row in a hundred passes

    def locate(self, rows: Rows) -> tuple[Ints, Floats]:
        """Each row's neuron, and its distance from it."""
        table = dense_part(encode(self.encoding, self.terms, rows))
        winners = find_winners(table, self.map.weights)
        return winners, distances_to(table, self.map.weights, winners)

    def places(self, winners: Ints, distances: Floats) -> dict[str, Any]:
        row, column = np.divmod(winners, self.map.grid.columns)
        where = {"neuron": winners, "grid_row": row, "grid_column": column}
        return where | {"distance": distances, "segment": self.segments[winners]}


def load_model(path: Path) -> MapModel:
    model: MapModel = read_archive(path, MAP_MODEL, MapModel)
    try:
        model.locate(blank_row(model.encoding.features))  # shows whether the arrays fit together
        fits = len(model.segments) == len(model.map.weights) == model.map.grid.size
    except (ArithmeticError, LookupError, MemoryError, TypeError, ValueError):
        fits = False
    if not fits:
        raise damaged(path, MAP_MODEL)
    return model


def place(
    model: MapModel, chunks: Iterator[NewRows], note: Callable[[str], None]
) -> Iterator[tuple[pd.DataFrame, Bools]]:
    """The ids and each row's place, with the file's blank rows."""
    far = rows = 0
    for part in in_blocks(chunks, model.map.weights.shape[1], note):
        winners, distances = model.locate(part)
        far, rows = far + int((distances > model.far).sum()), rows + len(winners)
        yield with_columns(part.ids, model.places(winners, distances).items()), part.blank
    if far > 0.02 * rows:
        note(
            f"{far:,} of {counted(rows, 'row')} lie at a distance above "
            f"{significant(model.far)}, which only one training row in a hundred did."
        )
