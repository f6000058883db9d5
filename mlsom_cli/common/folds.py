"""The one way to part rows into folds."""

import heapq

import numpy as np

from mlsom_cli.common.arrays import Ints


def make_folds(rows: Ints, count: int, groups: Ints | None = None) -> list[Ints]:
    """The rows, which the caller has shuffled, in at most `count` folds of about one size.

    `groups` has a number for every row, and the rows of a group stay together.
    """
    if groups is None or np.ptp(groups[rows]) == 0:  # a single group cannot be held out
        return np.array_split(rows, min(count, len(rows)))
    _, firsts, own, sizes = np.unique(groups[rows], True, True, True)
    folds, loads = np.empty(len(sizes), np.intp), [(0, fold) for fold in range(count)]
    for group in firsts.argsort():
        load, folds[group] = loads[0]
        heapq.heapreplace(loads, (load + int(sizes[group]), loads[0][1]))
    return [rows[folds[own] == fold] for fold in range(min(count, len(sizes)))]
