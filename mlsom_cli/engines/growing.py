"""A map that grows where its error is high, and keeps the size that predicts best.

It grows as Fritzke's growing grid does (Neural Processing Letters 2, 1995), by whole rows and
columns, so it stays a full grid.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlsom_cli.config.classifier import ClassifierSettings
from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.arrays import Floats
from mlsom_cli.engines.measures import merit
from mlsom_cli.engines.multilabel import TrainingRows
from mlsom_cli.engines.som import Map, train_maps
from mlsom_cli.engines.tuning import tuning_rows
from mlsom_cli.engines.voting import VotingMap, fit_voting, leave_one_out
from mlsom_cli.engines.winners import find_winners

GROWTH = 1.4  # each stage has at least this many times the neurons of the last
MOST_NEURONS = 1000
ROWS_PER_NEURON = 2
STAGE_SHARE = 0.2  # of `som.epochs`, for each stage
STEPS_PER_NEURON = 200
PATIENCE = 4


def fit_growing(
    training: TrainingRows,
    som: SomSettings,
    classifier: ClassifierSettings,
    generator: np.random.Generator,
) -> VotingMap:
    features, labels = training.labelled()
    sample = tuning_rows(*labels.shape)
    stages: list[VotingMap] = []
    merits: list[float] = []
    for trained in grow(
        training.features, som, min(MOST_NEURONS, len(labels) // ROWS_PER_NEURON), generator
    ):
        stages.append(fit_voting(trained, training, classifier))
        merits.append(_held_out_merit(stages[-1], features[sample], labels[sample], classifier))
        if len(merits) - 1 - np.argmax(merits) >= PATIENCE:
            break
    return stages[int(np.argmax(merits))]


def _held_out_merit(voting, features, labels, classifier):
    winners = find_winners(features, voting.map.weights)
    scores = leave_one_out(voting.map, voting.tally, voting.neighbors, features, labels, winners)
    return merit(labels, voting.decision.apply(scores), classifier.measure)


def grow(table, som, most, generator) -> Iterator[Map]:
    som, starts = replace(som, rows=2, columns=2), None
    while True:
        epochs = min(
            STAGE_SHARE * som.epochs, STEPS_PER_NEURON * som.rows * som.columns / len(table)
        )
        (trained,) = train_maps(
            [table], [replace(som, epochs=math.ceil(epochs))], [generator], starts
        )
        yield trained
        if trained.grid.size * GROWTH > most:
            return
        sheet = _enlarge(trained, table)
        som, starts = (
            replace(som, rows=sheet.shape[0], columns=sheet.shape[1]),
            [sheet.reshape(-1, table.shape[1])],
        )


def _enlarge(trained: Map, table: Floats) -> Floats:
    grid = trained.grid
    rows = table[:: len(table) // 5000 + 1]
    winners = find_winners(rows, trained.weights)
    gaps = rows - trained.weights[winners]
    errors = np.bincount(winners, np.vecdot(gaps, gaps), grid.size).reshape(grid.rows, -1)
    sheet = trained.weights.reshape(grid.rows, grid.columns, -1)
    while errors.size < GROWTH * grid.size:
        sheet, errors = _insert(sheet, errors)
    return sheet


def _insert(sheet, errors):
    best = None
    for axis in (0, 1):
        s, e = sheet.swapaxes(0, axis), errors.swapaxes(0, axis)
        strain = ((e[1:] + e[:-1]) * np.linalg.norm(s[1:] - s[:-1], axis=2)).mean(axis=1)
        if best is None or strain.max() > best[0]:
            best = strain.max(), axis, strain.argmax()
    _, axis, line = best
    s, e = sheet.swapaxes(0, axis), errors.swapaxes(0, axis).copy()
    s = np.insert(s, line + 1, s[line : line + 2].mean(axis=0), axis=0)
    e[line : line + 2] *= 2 / 3
    e = np.insert(e, line + 1, e[line : line + 2].mean(axis=0), axis=0)
    return s.swapaxes(0, axis), e.swapaxes(0, axis)
