"""The two halves of an epoch: each row finds its winner, and each node moves to a central row.

Both look for a least distance. A float32 matrix product finds it nearly always; whatever comes
within its rounding error of the least is then compared exactly. So the result is exact, and
does not depend on the order in which BLAS adds.
"""

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.kflann.network.table import CENTRE

EXACT_ROWS = 2**24 // CENTRE  # float32 adds this many points without rounding


class Space:
    """The columns that a block of subsets uses. Arrays over nodes are (nodes, subsets, ...)."""

    def __init__(self, points: Floats, members: Bools) -> None:
        """`points` come from `with_ones`, and `members` is (subsets, columns)."""
        in_use = np.flatnonzero(members.any(axis=0))
        self._extended = points if len(in_use) == members.shape[1] else with_ones(points, in_use)
        self._points = self._extended[:-1]
        self._members = members.T[in_use].astype(np.float32)  # (columns, subsets)
        sizes = self._members.sum(axis=0) + 1
        self._ceiling = 5 * CENTRE**2 * sizes  # keeps every closeness well above 0
        # Twice the bound on a closeness's error: roundings × the sum of its terms × 2⁻²⁴.
        self._doubt = (2 * (sizes + 2) * (10 * CENTRE**2 * sizes) * 2**-24)[:, None]

    def winners(self, nodes: Ints, eligible: Bools) -> Bools:
        """(nodes, subsets, rows): each row's nearest eligible node; of equals, the oldest."""
        weights = self._points.take(nodes, axis=1) * self._members[:, None]
        closeness = self._closeness(weights)
        closeness *= eligible
        won: Bools = closeness > closeness.max(axis=0) - self._doubt
        rivals = won.view(np.uint8).sum(axis=0, dtype=np.min_scalar_type(len(nodes)))
        subset, row = np.divmod(np.flatnonzero(rivals > 1), won.shape[2])
        for part in blocks(len(row), weights[..., 0].size):
            place = slice(None), subset[part], row[part]
            points = self._points[:, row[part]] * self._members[:, subset[part]]
            differences = weights[..., subset[part]] - points[:, None]
            distances = np.square(differences, dtype=np.float64).sum(axis=0)
            nearest = np.where(won[place], distances, np.inf).argmin(axis=0)
            won[place] = np.arange(len(nodes))[:, None] == nearest
        return won

    def medoids(self, nodes: Ints, won: Bools, norms: Floats, precedence: Ints) -> Ints:
        """(nodes, subsets): the member nearest each centroid, or −1 for a node that won no row.

        Of equals, the node's own row stays, or else the first in order. `norms` holds the rows'
        squared lengths and `precedence` their order, both as (subsets, rows).
        """
        rows = won.shape[2]
        belongs = won.astype(np.float32)
        totals = exact_sums(self._extended, belongs)
        sums, sizes = totals[:-1] * self._members[:, None], totals[-1]
        closeness = self._closeness(sums / np.maximum(sizes, 1))
        closeness -= norms
        closeness *= belongs
        best = closeness.reshape(-1)[
            closeness.argmax(axis=2).ravel() + np.arange(0, won.size, rows)
        ]
        bar = np.maximum(best.reshape(*nodes.shape, 1) - self._doubt, 0)
        cluster, row = np.divmod(np.flatnonzero(closeness > bar), rows)
        medoids = np.full(nodes.size, -1)
        medoids[cluster] = row

        contested = np.bincount(cluster)[cluster] > 1
        if contested.any():
            cluster, row = cluster[contested], row[contested]
            node, subset = np.divmod(cluster, nodes.shape[1])
            nearest = _is_least(self._costs(sums, sizes, node, subset, row), cluster)
            claims = precedence[subset, row] + np.intp(rows) * (row == nodes[node, subset])
            chosen = _is_least(-claims * nearest, cluster)
            medoids[cluster[chosen]] = row[chosen]
        return medoids.reshape(nodes.shape)

    def _closeness(self, centres: Floats) -> Floats:
        """ceiling + |row|² − |row − centre|², roughly, from (columns, nodes, subsets) centres."""
        factors = np.empty((len(self._extended), *centres.shape[1:]), np.float32)
        np.multiply(centres, 2, out=factors[:-1])
        factors[-1] = self._ceiling - np.square(centres).sum(axis=0)
        product = factors.reshape(len(factors), -1).T @ self._extended
        return np.asarray(product.reshape(*centres.shape[1:], -1))

    def _costs(self, sums: Floats, sizes: Floats, node: Ints, subset: Ints, row: Ints) -> Ints:
        """size × |row − centroid|², less a term that is the same throughout a cluster."""
        costs = np.empty(len(row), np.int64)
        for part in blocks(len(row), len(self._points)):
            owner = node[part], subset[part]
            points = (self._points[:, row[part]] * self._members[:, subset[part]]).astype(np.int64)
            total, size = sums[:, *owner].astype(np.int64), sizes[owner].astype(np.int64)
            costs[part] = (points * (size * points - 2 * total)).sum(axis=0)
        return costs


def with_ones(points: Floats, columns: Ints) -> Floats:
    """These columns, then ones, which add a constant within a product and count a sum's rows."""
    extended = np.empty((len(columns) + 1, points.shape[1]), np.float32)
    points.take(columns, axis=0, out=extended[:-1], mode="clip")  # the other modes copy twice
    extended[-1] = 1
    return extended


def exact_sums(values: Floats, belongs: Floats) -> Floats:
    """(columns, ...) sums over each cluster, of (columns, rows) whole numbers within ±CENTRE.

    `belongs` is (..., rows), of ones and zeros. Both are float32, so long sums go in stretches.
    """
    flat = belongs.reshape(-1, belongs.shape[-1])
    stretches = flat.shape[1] // EXACT_ROWS
    whole = stretches * EXACT_ROWS
    sums = (flat[:, whole:] @ values[:, whole:].T).T.copy()
    if whole:
        left = values[:, :whole].reshape(len(values), stretches, EXACT_ROWS).transpose(1, 0, 2)
        right = flat[:, :whole].reshape(len(flat), stretches, EXACT_ROWS).transpose(1, 2, 0)
        sums = sums + (left @ right).sum(axis=0, dtype=np.float64)
    return np.asarray(sums.reshape(len(values), *belongs.shape[:-1]))


def _is_least(values: Ints, groups: Ints) -> Bools:
    """Whether each value is the least of its group."""
    least = np.full(groups.max() + 1, np.iinfo(np.int64).max)
    np.minimum.at(least, groups, values)
    return np.asarray(values == least[groups])
