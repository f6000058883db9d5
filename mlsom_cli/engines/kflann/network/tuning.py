"""Finding, for each subset, a tolerance at which one pass makes the wanted number of nodes."""

import numpy as np

from mlsom_cli.common.arrays import Ints
from mlsom_cli.config.kflann import Tuning
from mlsom_cli.engines.kflann.network.batch import LEVELS, Batch

PROBES = 10


def tune(batch: Batch, subsets: Ints, clusters: int, rule: Tuning) -> None:
    """Set the subsets' levels, and leave the first nodes of a pass at that level.

    Where no probe makes exactly `clusters`, take the last that made fewer, or else the last. Any
    tolerance above 0 joins adjacent whole numbers, so where all made fewer, 0 is tried too.
    """
    level = np.full(len(subsets), LEVELS // 2)
    low, high = np.zeros_like(level), np.full_like(level, LEVELS)
    fallback = np.zeros_like(batch.levels)
    for _ in range(PROBES):
        counts = _probe(batch, subsets, level, clusters)
        too_few = counts < clusters
        fallback[subsets[too_few]] = level[too_few]
        if rule == "bisect":
            low, high = np.where(too_few, low, level), np.where(too_few, level, high)
            level = (low + high) // 2
        else:
            level = (level + np.where(too_few, 0, LEVELS)) // 2
        missed = counts != clusters
        subsets, level, low, high = subsets[missed], level[missed], low[missed], high[missed]
        if not len(subsets):
            return
    coarse = subsets[fallback[subsets] == 1]
    exact = _probe(batch, coarse, np.zeros_like(coarse), clusters) <= clusters
    fallback[coarse[exact]] = 0
    subsets = subsets[fallback[subsets] > 0]
    _probe(batch, subsets, fallback[subsets], clusters)


def lower_vigilance(batch: Batch, clusters: int, rule: Tuning) -> None:
    """Where even the widest tolerance makes too many nodes, allow misses, as few as will do.

    Binary and categorical features match only when equal, so no tolerance can help them.
    """
    crowded = still = np.flatnonzero((batch.counts > clusters) & (batch.slack < batch.sizes - 1))
    while len(still):
        batch.slack[still] += 1
        counts = _probe(batch, still, np.full(len(still), LEVELS - 1), clusters)
        still = still[(counts > clusters) & (batch.slack[still] < batch.sizes[still] - 1)]
    tune(batch, crowded, clusters, rule)


def _probe(batch: Batch, subsets: Ints, levels: Ints, clusters: int) -> Ints:
    """The nodes of one pass, counted only as far as one too many."""
    batch.levels[subsets] = levels
    batch.counts[subsets] = 0
    batch.add_nodes(subsets, limit=clusters + 1)
    return batch.counts[subsets]
