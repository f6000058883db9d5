"""A map that grows where its error is high, and keeps the size that predicts best.

Like Fritzke's growing grid it gains whole rows and columns, so it stays a full grid.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.common.folds import make_folds
from mlsom_cli.config.classifier import ClassifierSettings, Measure
from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.multilabel.classifier import TrainingRows
from mlsom_cli.engines.multilabel.measures import merit
from mlsom_cli.engines.multilabel.trend import fit_trend
from mlsom_cli.engines.multilabel.voting import VotingMap, fit_voting, held_out_votes
from mlsom_cli.engines.som.maps import MAX_WEIGHTS, Map, train_maps
from mlsom_cli.engines.som.projection import principal_axes
from mlsom_cli.engines.som.winners import find_winners

GROWTH = 1.4  # each stage has at least this many times the neurons of the one before
MOST_NEURONS = 1000
MOST_OBLONG = 4  # one side against the other; a thin map leaves few neighbours to vote
ROWS_PER_NEURON = 2  # labelled rows, at the least
STAGE_EPOCHS = 0.2  # as a share of `som.epochs`
STAGE_STEPS_PER_NEURON = 200  # a long table needs fewer epochs
PATIENCE = 4  # stages without a new best
ALWAYS_TRIED = 100  # neurons; a fine pattern shows no gain until the map can hold it
SAMPLE_ROWS = 10_000  # enough to place the error, and to fit the guide
GUIDE_COLUMNS = 16
GUIDE_SPREAD = 1.3  # of a perfect guide, against that of the features


def fit_growing(
    training: TrainingRows,
    som: SomSettings,
    classifier: ClassifierSettings,
    generator: np.random.Generator,
) -> VotingMap:
    """Grow a map from 2×2, and keep the stage whose held-out votes are best."""
    width = training.features.shape[1]
    table = np.hstack([training.features, label_guide(training, generator)])
    most = min(
        MOST_NEURONS, int(training.known.sum()) // ROWS_PER_NEURON, MAX_WEIGHTS // (2 * width)
    )
    stages, merits = [], []
    for grown in grow(table, som, most, generator):
        stages.append(fit_voting(Map(grown.grid, grown.weights[:, :width]), training, classifier))
        merits.append(_held_out_merit(stages[-1], training, classifier.measure))
        if grown.grid.size >= ALWAYS_TRIED and len(merits) - np.argmax(merits) > PATIENCE:
            break
    # Chance moves one stage's merit about as much as its size does, so those beside it count too.
    smoothed = np.convolve(np.pad(merits, 1, mode="edge"), [1, 2, 1], mode="valid")
    return stages[smoothed.argmax()]


def label_guide(training: TrainingRows, generator: np.random.Generator) -> Floats:
    """(rows, a few columns): the main directions of a linear estimate of each row's labels.

    Joined to the features while the map grows, they draw neurons to where the labels change.
    They are scaled by how well the estimate does on held-out rows, so one that is noise fades.
    """
    sample = generator.permutation(np.flatnonzero(training.known))[:SAMPLE_ROWS]
    held = len(sample) // 4
    if training.groups is not None:
        folds = make_folds(sample, 4, training.groups)
        sample, held = np.concatenate(folds), len(folds[0]) * (len(sample) > 1)
    features, labels = training.features[sample], training.labels[sample].astype(float)
    features, labels = features - features.mean(axis=0), labels - labels.mean(axis=0)
    slopes = fit_trend(features[held:], labels[held:], features[:held], labels[:held])
    estimates = features @ slopes
    agreement = np.vdot(estimates[:held], labels[:held])
    if agreement <= 0:
        return np.empty((len(training.features), 0))
    correlation = agreement / np.linalg.norm(estimates[:held]) / np.linalg.norm(labels[:held])
    axes = principal_axes(estimates, GUIDE_COLUMNS, generator)
    scale = GUIDE_SPREAD * correlation * np.linalg.norm(features) / np.linalg.norm(estimates @ axes)
    return np.asarray(training.features @ (scale * slopes @ axes))


def grow(
    table: Floats, som: SomSettings, most: int, generator: np.random.Generator
) -> Iterator[Map]:
    """Ever larger trained maps, from 2×2 to about `most` neurons."""
    rows, columns, starts = 2, 2, None
    while True:
        enough = STAGE_STEPS_PER_NEURON * rows * columns / len(table)
        epochs = math.ceil(min(STAGE_EPOCHS * som.epochs, max(enough, _fewest_epochs(som))))
        stage = replace(som, rows=rows, columns=columns, epochs=epochs)
        (trained,) = train_maps([table], [stage], [generator], starts)
        yield trained
        if GROWTH * trained.grid.size > most:
            return
        lattice = enlarge(trained, table[:: len(table) // SAMPLE_ROWS + 1])
        rows, columns, starts = *lattice.shape[:2], [lattice.reshape(-1, table.shape[1])]


def _fewest_epochs(som: SomSettings) -> int:
    """A batch epoch moves the neurons only once, however long the table."""
    return 10 if som.training == "batch" else 1


def enlarge(trained: Map, table: Floats) -> Floats:
    """(rows, columns, features): the weights, with new lines of neurons where the error is high."""
    grid = trained.grid
    winners = find_winners(table, trained.weights)
    gaps = table - trained.weights[winners]
    totals = np.bincount(winners, np.vecdot(gaps, gaps), grid.size)
    errors: Floats = totals.astype(float).reshape(grid.rows, grid.columns)
    lattice = trained.weights.reshape(grid.rows, grid.columns, -1)
    while errors.size < GROWTH * grid.size:
        down, across = _strain(lattice, errors), _strain(lattice.swapaxes(0, 1), errors.T)
        rows, columns = errors.shape
        taller = down.max() >= across.max() and rows < MOST_OBLONG * columns
        if taller or columns >= MOST_OBLONG * rows:
            lattice, errors = _insert_row(lattice, errors, int(down.argmax()))
        else:
            lattice, errors = _insert_row(lattice.swapaxes(0, 1), errors.T, int(across.argmax()))
            lattice, errors = lattice.swapaxes(0, 1), errors.T
    return lattice


def _strain(lattice: Floats, errors: Floats) -> Floats:
    """Between each row of neurons and the next: their errors, times how far apart they lie."""
    apart = np.linalg.norm(np.diff(lattice, axis=0), axis=2)
    return np.asarray(((errors[:-1] + errors[1:]) * apart).mean(axis=1))


def _insert_row(lattice: Floats, errors: Floats, after: int) -> tuple[Floats, Floats]:
    """A row half way between two, which takes a third of their errors."""
    pair, errors = slice(after, after + 2), errors.copy()
    errors[pair] *= 2 / 3
    return (
        np.insert(lattice, after + 1, lattice[pair].mean(axis=0), axis=0),
        np.insert(errors, after + 1, errors[pair].mean(axis=0), axis=0),
    )


def _held_out_merit(voting: VotingMap, training: TrainingRows, measure: Measure) -> float:
    winners = find_winners(training.labelled()[0], voting.map.weights)
    labels, scores = held_out_votes(voting.map, training, winners)
    return merit(labels, voting.decision.apply(scores(voting.neighbors)), measure)
