"""The order in which each subset meets the rows.

The rows are never moved. Each gets a precedence instead: the first has `rows`, and the last has 1.
"""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks

SPARE_BITS = 11  # that int64 has beyond the 52 in which float64 adds exactly


@dataclass(frozen=True)
class Outwardness:
    """What each column adds to a row's distance from the mean."""

    keys: Floats  # (columns, rows), rounded down so that float64 adds them exactly
    totals: Ints  # (columns, 1) of the points


def measure_outwardness(points: Floats) -> Outwardness:
    """From (columns, rows) whole numbers."""
    totals = points.sum(axis=1, keepdims=True, dtype=np.float64).astype(np.int64)
    spreads = _spreads(points, totals, points.shape[1])
    spreads -= spreads.min(axis=1, keepdims=True)
    spreads >>= max(0, int(spreads.max(axis=1).sum()).bit_length() - 52)
    return Outwardness(spreads * 2.0**SPARE_BITS, totals)


def file_order(subsets: int, rows: int) -> Ints:
    """(subsets, rows) precedence of the rows as they stand."""
    return np.broadcast_to(np.arange(rows, 0, -1, dtype=np.min_scalar_type(rows)), (subsets, rows))


def outermost_first(outwardness: Outwardness, points: Floats, members: Bools) -> Ints:
    """(subsets, rows) precedence by falling distance from the mean, in each subset's own columns.

    Ties go by the values, never by position. `members` is (subsets, columns).
    """
    rows = points.shape[1]
    unit = 1 << rows.bit_length()
    precedence = np.empty((len(members), rows), np.min_scalar_type(rows))
    ranks = np.arange(1, rows + 1, dtype=precedence.dtype)
    for block in blocks(len(members), 4 * rows):
        in_use = members[block].any(axis=0)
        keys = (members[block, in_use] @ outwardness.keys[in_use]).astype(np.int64)
        # Sorting numbers is much faster than argsort, so a key carries its row in its low bits.
        keys &= -unit
        keys += np.arange(rows)
        keys.sort(axis=1)
        doubt = 2 * unit + (int(in_use.sum()) << SPARE_BITS)
        close = np.zeros(keys.shape, bool)
        np.less(keys[:, 1:] - keys[:, :-1], doubt, out=close[:, 1:])
        keys &= unit - 1
        if close.any():
            _settle_close_rows(keys, close, points, outwardness.totals, members[block])
        keys += np.arange(0, keys.size, rows)[:, None]
        precedence[block].reshape(-1)[keys] = ranks
    return precedence


def _spreads(points: Floats, totals: Ints, rows: int) -> Ints:
    """rows × the squared difference from the column's mean, less a constant."""
    spreads = points.astype(np.int64)
    spreads *= rows * spreads - 2 * totals
    return spreads


def _settle_close_rows(
    innermost_first: Ints, close: Bools, points: Floats, totals: Ints, members: Bools
) -> None:
    """Put each run of rows whose keys are too close to tell apart in its exact order, in place.

    `close` marks the places that continue a run. A run of equal rows may stay as it is.
    """
    rows = points.shape[1]
    in_use = members.any(axis=0)
    points, totals, used = points[in_use], totals[in_use], members.T[in_use]
    order = innermost_first.reshape(-1)

    def values_at(places: Ints) -> Floats:
        return np.asarray(points.take(order[places], axis=1) * used.take(places // rows, axis=1))

    later = np.flatnonzero(close)
    parts = (later[part] for part in blocks(len(later), 4 * len(points)))
    differs = np.concatenate([(values_at(at) != values_at(at - 1)).any(axis=0) for at in parts])
    if not differs.any():
        return
    begins = np.diff(later, prepend=-1) > 1
    run = np.cumsum(begins) - 1
    mixed = np.bincount(run, differs)[run] > 0
    places = np.sort(np.concatenate([later[mixed], later[mixed & begins] - 1]))
    values = values_at(places)
    spread = _spreads(values, totals, rows).sum(axis=0)
    runs = np.cumsum(~close.reshape(-1)[places])
    order[places] = order[places][np.lexsort((*-values[::-1], spread, runs))]
