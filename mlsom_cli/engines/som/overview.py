"""A map that gives an overview of a table, with nothing to set."""

import math

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.config.maps import GridSettings
from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.som.batch import train_batch
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import Map, check_size, principal_plane, value_ranges
from mlsom_cli.engines.som.winners import map_errors

LONGEST_SIDE = 30
ORDERING_EPOCHS, ORDERED_RADIUS = 16, 0.8
FITTING_EPOCHS, LAST_RADIUS = 10, 0.52  # a narrower radius fits closer, but tears the map
FIRST_RADII = (1 / 4, 1 / 2, 1 / 6)  # of the longer side; a small table has time to try them all
SMALL_WORK = 2e7  # rows × neurons × features
ROWS_A_NEURON = 100  # are enough for all but the last epochs
LAST_EPOCHS = 2


def grid_for(rows: int, settings: GridSettings) -> Grid:
    """Vesanto's rule of 5·√rows neurons, on a square unless a side is given."""
    neurons = min(5 * math.sqrt(rows), LONGEST_SIDE**2)
    given = [side for side in (settings.rows, settings.columns) if side != "auto"]
    other = max(round(neurons / given[0] if given else math.sqrt(neurons)), 2)
    down, across = (other if side == "auto" else side for side in (settings.rows, settings.columns))
    return Grid(down, across, settings.topology)


def train_overview(grid: Grid, table: Floats, generator: np.random.Generator, bound: float) -> Map:
    """Batch training from the principal plane: first put the neurons in order, then fit them.

    Cells count as no larger than `bound`. A wild row would otherwise win a neuron for itself, and
    so seem to fit well.
    """
    epochs = ORDERING_EPOCHS + FITTING_EPOCHS
    check_size(SomSettings(grid.rows, grid.columns, epochs=epochs), *table.shape)
    value_ranges(table)
    table = table.clip(-bound, bound)
    most, start = ROWS_A_NEURON * grid.size, principal_plane(grid, table, generator)
    sample = table if len(table) <= most else table[generator.choice(len(table), most, False)]

    def trained(share: float) -> Floats:
        first = max(share * max(grid.rows, grid.columns), 1)
        ordering = np.geomspace(first, ORDERED_RADIUS, ORDERING_EPOCHS)
        return train_batch(grid, sample, start, [*ordering, *[LAST_RADIUS] * FITTING_EPOCHS])

    def fault(weights: Floats) -> float:
        quantization, topographic = map_errors(grid, weights, sample)
        return quantization * (1 + topographic)

    if table.size * grid.size <= SMALL_WORK:
        weights = min(map(trained, FIRST_RADII), key=fault)
    else:
        weights = trained(FIRST_RADII[0])
    if sample is not table:
        weights = train_batch(grid, table, weights, [LAST_RADIUS] * LAST_EPOCHS)
    return Map(grid, weights)
