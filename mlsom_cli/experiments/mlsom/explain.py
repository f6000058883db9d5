"""`mlsom explain`: what lies behind one row's prediction."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.wording import counted
from mlsom_cli.data.new_rows import NewRows
from mlsom_cli.engines.multilabel.ensemble.model import Ensemble
from mlsom_cli.engines.multilabel.voting import VotingMap
from mlsom_cli.engines.som.winners import find_winners
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom.map_view import MAIN_SHARE, MapView, shown_member, view_map
from mlsom_cli.experiments.mlsom.models import LabelModel
from mlsom_cli.methods.fitting import Fitted


@dataclass(frozen=True)
class Row:
    number: int  # from 1
    ids: dict[str, str]
    values: Floats  # (features,) as in `Dataset.values`


@dataclass(frozen=True)
class Place:
    """Where a row falls on a map."""

    view: MapView
    neurons: Ints  # the winner, and then its neighbours
    voters: int  # how many of those, from the first, pool their rows
    passed_over: int | None = None  # a nearer neuron, whose pool is empty
    agreeing: Ints | None = None  # (labels,) the members on which the winner's rows mostly have it


@dataclass(frozen=True)
class Explanation:
    model: LabelModel
    row: Row
    encoded: Floats  # (columns,)
    labels: Bools  # (labels,)
    scores: Floats | None  # (labels,)
    rule: str  # empty where the method picks labels in its own way
    place: Place | None


def find_row(chunks: Iterator[NewRows], number: int) -> Row:
    """Reads no further than it must."""
    passed = 0
    for chunk in chunks:
        at = number - 1 - passed
        if at < len(chunk.values):
            ids = {name: str(cells[at]) for name, cells in chunk.ids.items()}
            return Row(number, ids, chunk.values[at])
        passed += len(chunk.values)
    raise InputError(
        f"There is no row {number:,}: the file has {counted(passed, 'row')}. "
        "Rows are counted from 1, without the header."
    )


def explain_row(model: LabelModel, row: Row) -> Explanation:
    fitted = Fitted(model.classifier, model.override)
    encoded = model.encoding.apply(row.values[None])
    prediction = fitted.classify(encoded)
    scores = None if prediction.scores is None else prediction.scores[0]
    rule = fitted.decision.describe() if fitted.decision else ""
    place = None
    if view := view_map(model.classifier, model.profile):
        place = (_on_ensemble if view.is_member else _on_map)(model.classifier, view, encoded)
    return Explanation(model, row, encoded[0], prediction.labels[0], scores, rule, place)


def _on_map(voting: VotingMap, view: MapView, encoded: Floats) -> Place:
    winner = int(voting.winners(encoded)[0])
    nearest = int(find_winners(encoded, voting.map.weights)[0])
    neurons = _with_neighbors(view, winner, voting.neighbors)
    voters = len(neurons) if voting.neighbors else 1
    return Place(view, neurons, voters, passed_over=None if nearest == winner else nearest)


def _on_ensemble(ensemble: Ensemble, view: MapView, encoded: Floats) -> Place:
    winners = ensemble.winners(encoded)[:, 0]
    shares = [one.tally.shares()[at] for one, at in zip(ensemble.members, winners, strict=True)]
    neurons = _with_neighbors(view, int(winners[shown_member(ensemble)]), 0)
    agreeing = (np.array(shares) >= MAIN_SHARE).sum(axis=0)
    return Place(view, neurons, len(neurons), agreeing=agreeing)


def _with_neighbors(view: MapView, winner: int, count: int) -> Ints:
    """A count of 0 stands for the neurons that share a side with the winner."""
    grid = view.map.grid
    neighbors = grid.neighbors(count or grid.neighbor_counts[1])[winner]
    return np.array([winner, *neighbors[neighbors >= 0]])
