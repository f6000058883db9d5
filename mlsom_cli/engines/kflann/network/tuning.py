"""Finding, for each subset, a tolerance at which one pass makes the wanted number of nodes."""

import numpy as np

from mlsom_cli.common.arrays import Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.config.kflann import Tuning
from mlsom_cli.engines.kflann.network.batch import LEVELS, Batch

PROBES = 10
SINGLE_STEPS = 8  # misses that are allowed one at a time; wide tables go on in growing steps


def tune(batch: Batch, subsets: Ints, clusters: Ints, rule: Tuning) -> None:
    """Set the subsets' levels, and leave the first nodes of a pass at that level.

    Where no probe makes exactly `clusters`, take the last that made fewer, or else the last. Any
    tolerance above 0 joins adjacent whole numbers, so where all made fewer, 0 is tried too.
    """
    level = np.full(len(subsets), LEVELS // 2)
    low, high = np.zeros_like(level), np.full_like(level, LEVELS)
    fallback = np.zeros_like(batch.levels)
    for _ in range(PROBES):
        counts = _probe(batch, subsets, level, clusters)
        too_few = counts < clusters[subsets]
        fallback[subsets[too_few]] = level[too_few]
        if rule != "halfway":
            low, high = np.where(too_few, low, level), np.where(too_few, level, high)
            level = (low + high) // 2
        else:
            level = (level + np.where(too_few, 0, LEVELS)) // 2
        missed = counts != clusters[subsets]
        subsets, level, low, high = subsets[missed], level[missed], low[missed], high[missed]
        if not len(subsets):
            return
    coarse = subsets[fallback[subsets] == 1]
    exact = _probe(batch, coarse, np.zeros_like(coarse), clusters) <= clusters[coarse]
    fallback[coarse[exact]] = 0
    subsets = subsets[fallback[subsets] > 0]
    _probe(batch, subsets, fallback[subsets], clusters)


def lower_vigilance(batch: Batch, clusters: Ints, rule: Tuning) -> None:
    """Where even the widest tolerance makes too many nodes, allow misses, as few as will do.

    Binary and categorical features match only when equal, so no tolerance can help them.
    """
    crowded = still = np.flatnonzero((batch.counts > clusters) & (batch.slack < batch.sizes - 1))
    while len(still):
        slack = batch.slack[still]
        batch.slack[still] = np.minimum(slack + 1 + slack // SINGLE_STEPS, batch.sizes[still] - 1)
        counts = _probe(batch, still, np.full(len(still), LEVELS - 1), clusters)
        still = still[(counts > clusters[still]) & (batch.slack[still] < batch.sizes[still] - 1)]
    tune(batch, crowded, clusters, rule)


def fill_up(batch: Batch, clusters: Ints) -> Ints:
    """Where a pass made too few nodes, the row farthest from them becomes one, until they suffice.

    The count can jump past the wanted one from one tolerance to the next. Returns the subsets
    that gained nodes.
    """
    before, lacking = batch.counts.copy(), np.flatnonzero(batch.counts < clusters)
    for block in blocks(len(lacking), 2 * batch.rows):
        subsets = lacking[block]
        in_use = batch.columns[subsets].any(axis=0)
        # These are whole numbers that float64 holds exactly, so ties are real ties.
        points, members = batch.points[:-1][in_use].astype(float), batch.columns[subsets][:, in_use]
        norms = members @ np.square(points)
        distances, each = np.full(norms.shape, np.inf), np.arange(len(subsets))
        for node in range(clusters[subsets].max()):
            farthest = distances.max(axis=1, keepdims=True)
            gains = (
                (batch.counts[subsets] == node) & (node < clusters[subsets]) & (farthest[:, 0] > 0)
            )
            first = ((distances == farthest)[gains] * batch.precedence[subsets[gains]]).argmax(
                axis=1
            )
            batch.nodes[node, subsets[gains]] = first
            batch.counts[subsets[gains]] += 1
            rows = batch.nodes[np.minimum(node, batch.counts[subsets] - 1), subsets]
            own = norms + norms[each, rows, None] - (2 * members * points[:, rows].T) @ points
            np.minimum(distances, own, out=distances)
    return np.flatnonzero(batch.counts > before)


def _probe(batch: Batch, subsets: Ints, levels: Ints, clusters: Ints) -> Ints:
    """The nodes of one pass, counted only as far as one too many."""
    batch.levels[subsets] = levels
    batch.counts[subsets] = 0
    batch.add_nodes(subsets, clusters + 1)
    return batch.counts[subsets]
