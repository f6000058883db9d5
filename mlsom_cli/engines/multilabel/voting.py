"""ML-SOM's prediction: the training rows of the winner and of its neighbours vote."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.folds import make_folds
from mlsom_cli.config.classifier import ClassifierSettings
from mlsom_cli.engines.multilabel.classifier import Prediction, TrainingRows
from mlsom_cli.engines.multilabel.decisions import Decision, choose_rule, fit_decision
from mlsom_cli.engines.multilabel.expected_f1 import best_label_set
from mlsom_cli.engines.multilabel.measures import merit
from mlsom_cli.engines.multilabel.thresholds import tuning_rows
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import Map
from mlsom_cli.engines.som.winners import find_winners
from mlsom_cli.errors import InputError

GROUP_FOLDS = 10


@dataclass(frozen=True)
class Tally:
    """What the labelled training rows leave on a map."""

    rows: Ints  # (neurons,) how many each neuron won
    positives: Ints  # (neurons, labels) how many of those have each label

    def pooled(self, grid: Grid, neighbors: int) -> "Tally":
        """The tally of each neuron together with its neighbours."""
        rows, positives = self.rows.copy(), self.positives.copy()
        for others in grid.neighbors(neighbors).T:
            present = others >= 0
            rows += self.rows[others] * present
            positives += self.positives[others] * present[:, None]
        return Tally(rows, positives)

    def shares(self) -> Floats:
        """(neurons, labels): the share of the rows that have each label; 0 where there are none."""
        return self.positives / np.maximum(self.rows, 1)[:, None]


@dataclass(frozen=True)
class VotingMap:
    """A map whose neurons predict labels."""

    map: Map
    tally: Tally
    neighbors: int
    decision: Decision
    predicted: Bools  # (neurons, labels): what each neuron's pool decides

    def classify(self, features: Floats) -> Prediction:
        winners = self.winners(features)
        return Prediction(self.predicted[winners], self.pools().shares()[winners])

    def pools(self) -> Tally:
        """For each neuron, the tally of the rows that vote when it wins."""
        return self.tally.pooled(self.map.grid, self.neighbors)

    def winners(self, features: Floats) -> Ints:
        """(rows,): the nearest neuron or, if its pool is empty, the nearest one that has rows."""
        return _pooled_winners(self.map, self.tally, self.pools(), features)


def _pooled_winners(trained: Map, tally: Tally, pools: Tally, features: Floats) -> Ints:
    winners = find_winners(features, trained.weights)
    stranded = pools.rows[winners] == 0
    if stranded.any():
        occupied = np.flatnonzero(tally.rows)
        winners[stranded] = occupied[find_winners(features[stranded], trained.weights[occupied])]
    return winners


def count_votes(winners: Ints, labels: Bools, neurons: int) -> Tally:
    """The tally of rows with these winners (rows,) and labels (rows, labels)."""
    width = labels.shape[1]
    row, label = np.divmod(np.flatnonzero(labels), width)
    positives = np.bincount(winners[row] * width + label, minlength=neurons * width).astype(
        np.int32
    )
    return Tally(np.bincount(winners, minlength=neurons), positives.reshape(neurons, width))


def neighbor_choices(grid: Grid, settings: ClassifierSettings) -> tuple[int, ...]:
    """The numbers of neighbours that the settings allow on this grid."""
    if settings.neighbors == "auto":
        return grid.neighbor_counts
    if settings.neighbors not in grid.neighbor_counts:
        counts = ", ".join(map(str, grid.neighbor_counts))
        raise InputError(
            f"classifier.neighbors is {settings.neighbors}, which a {grid.topology} grid does "
            f"not have. Use {counts} or auto, or change som.topology."
        )
    return (settings.neighbors,)


def fit_voting(trained: Map, training: TrainingRows, settings: ClassifierSettings) -> VotingMap:
    """Let the labelled rows vote on a trained map. Held-out votes settle what is `auto`."""
    choices = neighbor_choices(trained.grid, settings)
    features, labels = training.labelled()
    winners = find_winners(features, trained.weights)
    tally = count_votes(winners, labels, trained.grid.size)
    truth, held_out = held_out_votes(trained, training, winners)

    on_pools = choose_rule(settings, "threshold") == "gfm"
    if on_pools:  # GFM anew for each row left out would be slow, so top-k picks the neighbours
        settings = replace(settings, rule="top-k")

    @cache
    def decide(neighbors: int) -> Decision:
        return fit_decision(settings, "threshold", truth, lambda: held_out(neighbors))

    def held_out_merit(neighbors: int) -> float:
        return merit(truth, decide(neighbors).apply(held_out(neighbors)), settings.measure)

    neighbors = max(choices, key=held_out_merit) if len(choices) > 1 else choices[0]
    if on_pools:
        decision, predicted = Decision("gfm"), _best_sets(trained.grid, neighbors, winners, labels)
    else:
        decision = decide(neighbors)
        predicted = decision.apply(tally.pooled(trained.grid, neighbors).shares())
    return VotingMap(trained, tally, neighbors, decision, predicted)


def held_out_votes(
    trained: Map, training: TrainingRows, winners: Ints
) -> tuple[Bools, Callable[[int], Floats]]:
    """Some known rows' labels and, for a number of neighbours, their scores.

    A row does not vote for itself, and neither does its group. `winners` are the known rows'.
    """
    features, labels = training.labelled()
    sample, size = tuning_rows(*labels.shape), trained.grid.size
    tally = count_votes(winners, labels, size)
    groups = None if training.groups is None else training.groups[training.known]

    @cache
    def scores(neighbors: int) -> Floats:
        if groups is None or np.ptp(groups) == 0:
            own = features[sample], labels[sample], winners[sample]
            return leave_one_out(trained, tally, neighbors, *own)
        found = np.empty((len(sample), labels.shape[1]))
        for fold in make_folds(np.arange(len(labels)), GROUP_FOLDS, groups):
            votes, held = count_votes(winners[fold], labels[fold], size), np.isin(sample, fold)
            rest = Tally(tally.rows - votes.rows, tally.positives - votes.positives)
            pools = rest.pooled(trained.grid, neighbors)
            found[held] = pools.shares()[
                _pooled_winners(trained, rest, pools, features[sample[held]])
            ]
        return found

    return labels[sample], scores


def leave_one_out(
    trained: Map, tally: Tally, neighbors: int, features: Floats, labels: Bools, winners: Ints
) -> Floats:
    """Scores (rows, labels) for rows that are in the tally, each without its own vote."""
    pools = tally.pooled(trained.grid, neighbors)
    others = pools.rows[winners] - 1
    scores = (pools.positives[winners] - labels) / np.maximum(others, 1)[:, None]
    alone, occupied = np.flatnonzero(others == 0), np.flatnonzero(tally.rows)
    if len(alone) and len(occupied) > 1:
        own = occupied.searchsorted(winners[alone])
        nearest = find_winners(features[alone], trained.weights[occupied], barred=own)
        scores[alone] = pools.shares()[occupied[nearest]]
    return scores


def _best_sets(grid: Grid, neighbors: int, winners: Ints, labels: Bools) -> Bools:
    """(neurons, labels): GFM on each pool's own rows, which needs no independence of labels."""
    ends = np.bincount(winners, minlength=grid.size).cumsum()
    rows_of = np.split(np.argsort(winners, kind="stable"), ends[:-1])
    members = np.column_stack([np.arange(grid.size), grid.neighbors(neighbors)])
    pools = (np.concatenate([rows_of[neuron] for neuron in pool[pool >= 0]]) for pool in members)
    return np.stack([best_label_set(labels[rows]) for rows in pools])
