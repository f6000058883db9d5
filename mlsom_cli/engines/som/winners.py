"""The neuron nearest to each row, and how well a map fits its rows."""

from collections.abc import Iterator

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.engines.som.grid import Grid


def find_winners(features: Floats, weights: Floats, barred: Ints | None = None) -> Ints:
    """(rows,): the neuron nearest to each row, other than the row's own `barred` one."""
    winners = np.empty(len(features), dtype=np.intp)
    for block, remoteness in _remoteness(features, weights):
        if barred is not None:
            remoteness[np.arange(len(remoteness)), barred[block]] = np.inf
        remoteness.argmin(axis=1, out=winners[block])
    return winners


def distances_to(features: Floats, weights: Floats, neurons: Ints) -> Floats:
    """(rows,): from each row to its own one of the neurons."""
    parts = (features[block] - weights[neurons[block]] for block in blocks(*features.shape))
    return np.concatenate([np.sqrt(np.vecdot(gaps, gaps)) for gaps in parts])


def map_errors(grid: Grid, weights: Floats, features: Floats) -> tuple[float, float]:
    """The quantization error and the topographic error.

    The first is the mean distance from a row to its winner. The second is the share of rows whose
    two nearest neurons do not touch on the grid, by a side or a corner.
    """
    neighbors = grid.neighbors(max(grid.neighbor_counts))
    distance, apart = 0.0, 0
    for block, remoteness in _remoteness(features, weights):
        first = remoteness.argmin(axis=1)
        remoteness[np.arange(len(first)), first] = np.inf
        second = remoteness.argmin(axis=1)
        touch = (neighbors[first] == second[:, None]).any(axis=1) | (first == second)
        apart += int(np.count_nonzero(~touch))
        gaps = features[block] - weights[first]
        distance += float(np.sqrt(np.vecdot(gaps, gaps)).sum())
    return distance / len(features), apart / len(features)


def middle(points: Floats) -> Floats:
    """(features,): the median of some of the points, to subtract before taking dot products.

    They lose digits far from the origin, and one wild value would drag a mean there.
    """
    some = np.sort(points[:: len(points) // 100 + 1], axis=0)
    return np.asarray(some[len(some) // 2])


def _remoteness(features: Floats, weights: Floats) -> Iterator[tuple[slice, Floats]]:
    """For each block of rows, (rows, neurons): the squared distances, less a constant a row."""
    centre = middle(weights)
    centred = weights - centre
    norms, doubled = np.vecdot(centred, centred), -2 * centred.T
    for block in blocks(len(features), max(weights.shape), cells=SMALL_BLOCK, least=32):
        remoteness = (features[block] - centre) @ doubled
        remoteness += norms
        yield block, remoteness
