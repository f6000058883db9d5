"""Every subset, numbered, so that any stretch of them can be scored alone."""

from math import comb

import numpy as np

from mlsom_cli.common.arrays import Bools
from mlsom_cli.engines.kflann.search.problem import Limits


def count_subsets(limits: Limits) -> int:
    return sum(_counts(limits).values())


def list_subsets(limits: Limits, start: int, stop: int) -> Bools:
    """(stop − start, features). They are numbered by size, and within a size as in a dictionary."""
    counts = _counts(limits)
    firsts = np.cumsum([0, *counts.values()])
    numbers = np.arange(start, stop)
    group = np.searchsorted(firsts, numbers, side="right") - 1
    place, wanted = numbers - firsts[group], np.array(list(counts))[group]
    members = np.tile(limits.kept[:, None], len(numbers))
    free = np.flatnonzero(limits.free)
    for at, feature in enumerate(free):
        # Of the ways to choose the rest, those that take this feature come first.
        later = len(free) - at - 1
        ways = [0, *(min(comb(later, size), stop) for size in range(wanted.max()))]
        taking = np.array(ways)[wanted]
        members[feature] = takes = place < taking
        place -= taking * ~takes
        wanted -= takes
    return np.ascontiguousarray(members.T)


def _counts(limits: Limits) -> dict[int, int]:
    """How many subsets there are with each number of free features."""
    kept, free = int(limits.kept.sum()), int(limits.free.sum())
    fewest = limits.smallest - kept
    counts = {fewest: comb(free, fewest)}
    for size in range(fewest, limits.largest - kept):  # `comb` each time is slow on wide tables
        counts[size + 1] = counts[size] * (free - size) // (size + 1)
    return counts
