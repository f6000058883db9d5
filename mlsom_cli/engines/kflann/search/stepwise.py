"""Searches that add or drop features a step at a time. Each yields the subsets on its path."""

from collections.abc import Callable, Iterator

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.engines.kflann.search.problem import Limits

Costs = Callable[[Bools], Floats]  # of (subsets, features); it remembers, so asking again is free
Records = dict[int, tuple[float, Bools]]  # for each size, the least cost met, and its subset

MOST_TIES = 12  # steps in a row on which forward search gains nothing
PATIENCE = 4  # features that floating search may hold beyond its best subset
LEADERS = 2  # sizes whose best subsets it tries to improve at the end
WEAKEST = 5  # features of each that it tries to exchange
ONE_AT_A_TIME = 40  # from more features than this, backward search drops a quarter at each step


def forward(costs: Costs, limits: Limits) -> Iterator[Bools]:
    """The paper's: add the best feature, go on through ties, and stop before it gets worse."""
    current, cost, ties = limits.kept, np.inf, 0
    if current.any():
        cost = costs(current[None])[0]
        yield current
    while current.sum() < limits.largest:
        larger, new_cost = _best(costs, _flips(current, limits.free & ~current))
        ties = ties + 1 if new_cost == cost else 0
        if current.sum() >= limits.smallest and (new_cost > cost or ties > MOST_TIES):
            return
        current, cost = larger, new_cost
        yield current


def backward(costs: Costs, limits: Limits) -> Iterator[Bools]:
    """Start with every feature, and drop the least missed, all the way down."""
    current = limits.features
    while True:
        costs(current[None])
        yield current
        droppable = np.flatnonzero(current & limits.free)
        spare = int(current.sum()) - limits.smallest
        if not spare:
            return
        count = min(spare, len(droppable) // 4 if len(droppable) > ONE_AT_A_TIME else 1)
        # Later features go first among equals, as in the ranking.
        order = np.argsort(costs(_flips(current, current & limits.free))[::-1], kind="stable")
        current = current.copy()
        current[droppable[::-1][order[:count]]] = False


def floating(costs: Costs, limits: Limits) -> Iterator[Bools]:
    """Pudil, Novovičová and Kittler (1994): add, then drop while that beats the best of its size.

    K-FLANN's error jumps from one subset to the next, so it goes on: to a backward search, if
    the features are few, and then to exchanging features in the best subsets of both.
    """
    current = limits.kept
    records: Records = {}
    if current.any():
        _try(costs, current[None], records)
        yield current
    while current.sum() < limits.largest and not _has_stalled(records, int(current.sum()), limits):
        current, _ = _try(costs, _flips(current, limits.free & ~current), records)
        yield current
        while current.sum() > max(1, int(limits.kept.sum())):
            smaller, is_record = _try(costs, _flips(current, limits.free & current), records)
            if not is_record:
                break
            current = smaller
            yield current
    if limits.features.sum() <= min(ONE_AT_A_TIME, limits.largest):
        for subset in backward(costs, limits):
            _, is_record = _try(costs, subset[None], records)
            if is_record and subset.sum() == _best_sizes(records, limits)[0]:
                yield subset
    yield from _exchange(costs, limits, records)


def _exchange(costs: Costs, limits: Limits, records: Records) -> Iterator[Bools]:
    """Try the neighbours of the best subsets of the few best sizes, until none is better."""
    tried = set()
    while True:
        leaders = [records[size][1] for size in _best_sizes(records, limits)[:LEADERS]]
        waiting = [subset for subset in leaders if subset.tobytes() not in tried]
        if not waiting:
            return
        subset = waiting[0]
        tried.add(subset.tobytes())
        smaller = _flips(subset, limits.free & subset)
        larger = _flips(subset, limits.free & ~subset)
        if len(smaller) and subset.sum() > 1:
            smaller = smaller[np.argsort(costs(smaller), kind="stable")[:WEAKEST]]
        exchanged = (smaller[:, None] ^ larger ^ subset).reshape(-1, len(subset))
        for neighbours in (smaller, exchanged, larger):
            if limits.allow(neighbours).any():
                best, is_record = _try(costs, neighbours, records)
                if is_record:
                    yield best


def _try(costs: Costs, candidates: Bools, records: Records) -> tuple[Bools, bool]:
    """The best of some subsets of one size, and whether it sets a record for that size."""
    best, cost = _best(costs, candidates)
    size = int(best.sum())
    is_record = size not in records or cost < records[size][0]
    if is_record:
        records[size] = cost, best
    return best, is_record


def _best_sizes(records: Records, limits: Limits) -> list[int]:
    sizes = [size for size in records if size >= limits.smallest]
    return sorted(sizes, key=lambda size: (records[size][0], size))


def _has_stalled(records: Records, size: int, limits: Limits) -> bool:
    best = _best_sizes(records, limits)[:1]
    return bool(best) and (records[best[0]][0] == 0 or size >= best[0] + PATIENCE)


def _flips(subset: Bools, features: Bools) -> Bools:
    """The subsets that differ from this one in just one of these features."""
    return np.asarray(subset ^ (np.flatnonzero(features)[:, None] == np.arange(len(subset))))


def _best(costs: Costs, candidates: Bools) -> tuple[Bools, float]:
    scored = costs(candidates)
    return candidates[scored.argmin()], float(scored.min())
