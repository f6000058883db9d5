"""A map with each neuron's main label, for the terminal and for the figure of a large map."""

import math
from collections.abc import Sequence

import numpy as np

from mlsom_cli.common.arrays import Ints
from mlsom_cli.engines.multilabel.voting import Tally
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.methods.maps import MAIN_SHARE, MapView
from mlsom_cli.report.blocks import LabelMap

MOST_ROWS, MOST_COLUMNS = 24, 38  # two characters to a cell fit in 80 columns
LEAST_SHARE = 0.25


def make_label_map(view: MapView, label_names: Sequence[str]) -> LabelMap:
    """On a map that is too large, a cell stands for a block of neurons."""
    grid = view.map.grid
    down, across = math.ceil(grid.rows / MOST_ROWS), math.ceil(grid.columns / MOST_COLUMNS)
    counts = (_merge(each, grid, down, across) for each in (view.tally.rows, view.tally.positives))
    tally = Tally(*counts)
    leading = main_labels(tally, 1)[:, 0]
    labels = by_territory(leading)
    cells = [
        labels.index(label) if label >= 0 else "-" if rows else "."
        for label, rows in zip(leading, tally.rows, strict=True)
    ]
    notes = [
        "Of the labels that most of its rows have, the one most above its overall share.",
        f"A cell is {down}×{across} neurons." if down * across > 1 else "",
        "A dash: no label is common there." if "-" in cells else "",
        "A dot: no labelled row." if "." in cells else "",
    ]
    columns = math.ceil(grid.columns / across)
    return LabelMap(
        f"Each neuron's main label on the first run's {view.name}",
        [cells[start : start + columns] for start in range(0, len(cells), columns)],
        [label_names[label] for label in labels],
        grid.topology == "hexagonal" and down == 1,
        " ".join(filter(None, notes)),
    )


def main_labels(tally: Tally, most: int) -> Ints:
    """(neurons, most): each neuron's main labels, padded with -1.

    First come those that half of its rows have, the one most above its overall share leading: by
    share alone, a label that nearly all rows have would name every neuron. Then come those that a
    quarter of its rows have, by share.
    """
    shares = tally.shares()
    overall = tally.positives.sum(axis=0) / max(int(tally.rows.sum()), 1)
    merit = np.where(shares >= MAIN_SHARE, 2 + shares - overall, shares)
    order = np.argsort(-merit, axis=1, kind="stable")[:, :most]
    return np.where(np.take_along_axis(shares, order, axis=1) >= LEAST_SHARE, order, -1)


def by_territory(leading: Ints) -> list[int]:
    """The labels among the neurons' first ones (neurons,), by how many neurons each leads."""
    neurons = np.bincount(leading + 1)[1:]
    return [int(label) for label in np.argsort(-neurons, kind="stable") if neurons[label]]


def _merge(counts: Ints, grid: Grid, down: int, across: int) -> Ints:
    """The sums of `counts` (neurons, ...) over blocks of down × across neurons."""
    sums = counts.reshape(grid.rows, grid.columns, -1)
    sums = np.add.reduceat(sums, np.arange(0, grid.rows, down), axis=0)
    sums = np.add.reduceat(sums, np.arange(0, grid.columns, across), axis=1)
    return sums.reshape(-1, *counts.shape[1:])
