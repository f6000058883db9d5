"""How the pictures, the measures and `explain` look into a method's maps."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.engines.multilabel.classifier import MixedTable, dense_part
from mlsom_cli.engines.multilabel.ensemble.model import Ensemble
from mlsom_cli.engines.multilabel.voting import Tally, VotingMap
from mlsom_cli.engines.som.maps import Map
from mlsom_cli.engines.som.novelty import profile_map, sample_rows
from mlsom_cli.engines.som.winners import find_winners, map_errors

MAIN_SHARE = 0.5  # of a neuron's rows, for a label to be one of its own


@dataclass(frozen=True)
class MapView:
    map: Map
    tally: Tally
    prototypes: Floats  # (neurons, columns) each neuron's typical row, encoded
    name: str  # completes "on the ..."
    is_member: bool


@dataclass(frozen=True)
class Place:
    """Where a row falls on a map."""

    view: MapView
    neurons: Ints  # the winner, and then its neighbours
    voters: int  # how many of those, from the first, pool their rows
    passed_over: int | None = None  # a nearer neuron, whose pool is empty
    agreeing: Ints | None = None  # (labels,) the members on which the winner's rows mostly have it


class NoMap:
    def profile(self, classifier: Any, features: Any) -> Floats | None:
        """What `view` needs of the training rows, to be saved with the model."""
        return None

    def view(self, classifier: Any, profile: Floats | None) -> MapView | None:
        return None

    def winners(self, classifier: Any, features: Any) -> Ints:
        """(rows,) on the map that is shown."""
        return np.asarray(classifier.winners(features))

    def place(self, classifier: Any, view: MapView, row: Any) -> Place:
        """`row` is (1, columns)."""
        raise NotImplementedError

    def inspect(self, classifier: Any, features: Any) -> tuple[dict[str, float], list[str]]:
        """Further measures on these rows, and what the fit settled on."""
        return {}, []


class SingleMap(NoMap):
    def view(self, classifier: VotingMap, profile: Floats | None) -> MapView:
        trained = classifier.map
        return MapView(trained, classifier.tally, trained.weights, _name(trained), False)

    def place(self, classifier: VotingMap, view: MapView, row: Floats) -> Place:
        winner = int(classifier.winners(row)[0])
        nearest = int(find_winners(row, classifier.map.weights)[0])
        neurons = _with_neighbors(view, winner, classifier.neighbors)
        voters = len(neurons) if classifier.neighbors else 1
        return Place(view, neurons, voters, passed_over=None if nearest == winner else nearest)

    def inspect(
        self, classifier: VotingMap, features: Floats
    ) -> tuple[dict[str, float], list[str]]:
        grid = classifier.map.grid
        quantization, topographic = map_errors(grid, classifier.map.weights, features)
        choices = [f"{grid.rows}×{grid.columns} map", f"{classifier.neighbors} neighbours"]
        return {"quantization_error": quantization, "topographic_error": topographic}, choices


class EnsembleMaps(NoMap):
    """One member is shown. Its own weights are not in the features' space, so it has a profile."""

    def profile(self, classifier: Ensemble, features: Floats | MixedTable) -> Floats:
        rows = features[sample_rows(*dense_part(features).shape)]
        grid = classifier.members[_shown(classifier)].map.grid
        return profile_map(grid, self.winners(classifier, rows), dense_part(rows))

    def winners(self, classifier: Ensemble, features: Floats | MixedTable) -> Ints:
        return np.asarray(classifier.winners(features, _shown(classifier))[0])

    def view(self, classifier: Ensemble, profile: Floats | None) -> MapView | None:
        member = classifier.members[_shown(classifier)]
        name = f"{_name(member.map)}, one of the ensemble's {len(classifier.members)}"
        return None if profile is None else MapView(member.map, member.tally, profile, name, True)

    def place(self, classifier: Ensemble, view: MapView, row: Floats | MixedTable) -> Place:
        winners = classifier.winners(row)[:, 0]
        shares = [m.tally.shares()[at] for m, at in zip(classifier.members, winners, strict=True)]
        neurons = _with_neighbors(view, int(winners[_shown(classifier)]), 0)
        agreeing = (np.array(shares) >= MAIN_SHARE).sum(axis=0)
        return Place(view, neurons, len(neurons), agreeing=agreeing)


def _shown(ensemble: Ensemble) -> int:
    """The first of the smallest maps, whose neurons have the most rows to speak for them."""
    return int(np.argmin([member.map.grid.size for member in ensemble.members]))


def _with_neighbors(view: MapView, winner: int, count: int) -> Ints:
    """A count of 0 stands for the neurons that share a side with the winner."""
    grid = view.map.grid
    neighbors = grid.neighbors(count or grid.neighbor_counts[1])[winner]
    return np.array([winner, *neighbors[neighbors >= 0]])


def _name(trained: Map) -> str:
    grid = trained.grid
    shape = "hexagonal " if grid.topology == "hexagonal" else ""
    return f"{grid.rows}×{grid.columns} {shape}map"
