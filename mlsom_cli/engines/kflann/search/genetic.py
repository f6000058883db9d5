"""A genetic search: the best subsets so far breed the next ones."""

from collections.abc import Iterator

import numpy as np

from mlsom_cli.common.arrays import Bools, Ints
from mlsom_cli.engines.kflann.search.problem import Limits
from mlsom_cli.engines.kflann.search.stepwise import Costs

POPULATION = 48
MAX_GENERATIONS = 100
PATIENCE = 12  # generations without a better subset
FIRST_SIZE = 12  # the first subsets have up to this many features more than they must


def genetic(costs: Costs, limits: Limits, random: np.random.Generator) -> Iterator[Bools]:
    """Yields each subset that is better than all before it."""
    shape = (POPULATION, len(limits.free))
    most = min(limits.largest, limits.smallest + FIRST_SIZE)
    first_sizes = random.integers(limits.smallest, most + 1, POPULATION)
    children = _resize(np.zeros(shape, bool), first_sizes, limits, random)
    population, stale = children[:0], 0
    for _ in range(MAX_GENERATIONS):
        leader = population[:1]
        rivals = np.unique(np.concatenate([population, children]), axis=0)[::-1]
        population = rivals[np.lexsort((rivals.sum(axis=1), costs(rivals)))[:POPULATION]]
        stale = stale + 1 if np.array_equal(leader, population[:1]) else 0
        if not stale:
            yield population[0]
        elif stale == PATIENCE:
            return
        children = _breed(population, limits, random)


def _breed(population: Bools, limits: Limits, random: np.random.Generator) -> Bools:
    """Each parent is the better of two. A child takes each feature from either, then mutates."""
    mothers, fathers = population[random.integers(len(population), size=(2, 2, POPULATION)).min(0)]
    children = np.where(random.random(mothers.shape) < 0.5, mothers, fathers)
    # Losing a feature is as likely as gaining one, or subsets of a wide table would only grow.
    sizes = children.sum(axis=1, keepdims=True)
    alike = np.where(children, sizes, limits.free.sum() - sizes)
    children ^= limits.free & (random.random(children.shape) < 0.6 / np.maximum(alike, 1))
    return _resize(
        children, children.sum(axis=1).clip(limits.smallest, limits.largest), limits, random
    )


def _resize(subsets: Bools, sizes: Ints, limits: Limits, random: np.random.Generator) -> Bools:
    """Add or drop free features at random until the subsets have these sizes."""
    claims = random.random(subsets.shape) + subsets + 2 * limits.free + 4 * limits.kept
    places = np.argsort(np.argsort(-claims, axis=1), axis=1)
    return np.asarray(places < sizes[:, None])
