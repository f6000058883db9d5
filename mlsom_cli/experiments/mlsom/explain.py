"""`mlsom explain`: what lies behind one row's prediction."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.common.wording import counted
from mlsom_cli.data.new_rows import NewRows
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom.models import LabelModel
from mlsom_cli.experiments.mlsom.reasons import Reasons, find_reasons
from mlsom_cli.methods.maps import Place
from mlsom_cli.methods.table import METHODS


@dataclass(frozen=True)
class AskedRow:
    number: int  # from 1
    ids: dict[str, str]
    alone: NewRows

    @property
    def values(self) -> Floats:
        """(features,) as in `Dataset.values`."""
        return np.asarray(self.alone.values[0])


@dataclass(frozen=True)
class Explanation:
    model: LabelModel
    row: AskedRow
    encoded: Floats  # (columns,)
    labels: Bools  # (labels,)
    scores: Floats | None  # (labels,)
    rule: str  # empty where the method picks labels in its own way
    place: Place | None
    reasons: Reasons


def find_row(chunks: Iterator[NewRows], number: int) -> AskedRow:
    """Reads no further than it must."""
    passed = 0
    for chunk in chunks:
        if (place := number - 1 - passed) < len(chunk.blank):
            if chunk.blank[place]:
                raise InputError(f"Row {number:,} is blank, so there is nothing to explain.")
            at = int((~chunk.blank[:place]).sum())
            ids = {name: str(cells[at]) for name, cells in chunk.ids.items()}
            one = slice(at, at + 1)
            bags = {feature: bag.take(one) for feature, bag in chunk.bags.items()}
            return AskedRow(number, ids, replace(chunk, values=chunk.values[one], bags=bags))
        passed += len(chunk.blank)
    raise InputError(
        f"There is no row {number:,}: the file has {counted(passed, 'row')}. "
        "Rows are counted from 1, without the header."
    )


def explain_row(model: LabelModel, row: AskedRow) -> Explanation:
    fitted = model.fitted
    encoded = model.encode(row.alone)
    prediction = model.classify(encoded)
    scores = None if prediction.scores is None else prediction.scores[0]
    rule = fitted.decision.describe() if fitted.decision and not model.target else ""
    view = model.view_map()
    place = METHODS[model.method].maps.place(model.classifier, view, encoded) if view else None
    own, reasons = model.own_columns(encoded)[0], find_reasons(model, row.alone)
    return Explanation(model, row, own, prediction.labels[0], scores, rule, place, reasons)
