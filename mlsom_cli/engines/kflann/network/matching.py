"""The tolerance test: on how many of a subset's features does a row miss a node?"""

from functools import cached_property

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.kflann.network.scaling import GRID
from mlsom_cli.engines.kflann.network.table import ScaledTable

WORD_BITS = 64
SHARED_BYTES = 2**26


class Matcher:
    """Tests rows against nodes for a batch of subsets.

    A node is the row that holds its weights, and a level is an index into `tolerances`. When the
    subsets outnumber the rows, they keep asking about the same nodes. The test of every feature
    is then kept, as one word of bits for each row, and a subset only masks out its own.
    """

    def __init__(self, table: ScaledTable, members: Bools, tolerances: Floats) -> None:
        self._table, self._members, self._tolerances = table, members, tolerances
        self._sizes = members.sum(axis=1)
        self._in_use = np.flatnonzero(members.any(axis=0))
        # A shared test takes every feature, so it repays only subsets that have many of them.
        repays = 4 * self._sizes.sum() >= table.rows * len(self._in_use)
        self._shares = len(self._in_use) <= WORD_BITS and len(members) >= table.rows and repays
        if self._shares:
            word = np.min_scalar_type(2 ** len(self._in_use) - 1)
            self._bits = word.type(1) << np.arange(len(self._in_use), dtype=word)
            self._masks = members[:, self._in_use] @ self._bits
            self._slots = np.zeros(len(tolerances) * table.rows, np.int32)  # 0: not yet tested
            self._words = np.empty((SHARED_BYTES // (table.rows * word.itemsize), table.rows), word)
            self._filled = 1

    @cached_property
    def _features(self) -> Ints:
        """(subsets, largest size): each one's features, padded with −1."""
        features = np.full((len(self._sizes), self._sizes.max()), -1)
        features[np.arange(features.shape[1]) < self._sizes[:, None]] = np.nonzero(self._members)[1]
        return features

    def misses(self, subsets: Ints, nodes: Ints, levels: Ints, count: bool) -> Ints:
        """(nodes, subsets, rows), from (nodes, subsets). Without `count`, any miss counts as 1."""
        slots = self._shared_slots(nodes, levels) if self._shares else None
        if slots is None:
            return self._count_directly(subsets, nodes, levels, count)
        words = self._words.take(slots, axis=0)
        words &= self._masks[subsets, None]
        return np.bitwise_count(words) if count else (words != 0).view(np.uint8)

    def _count_directly(self, subsets: Ints, nodes: Ints, levels: Ints, count: bool) -> Ints:
        table, sizes = self._table, self._sizes[subsets]
        features = self._features[subsets, : sizes.max()].T
        reach = table.reach(features, self._tolerances[levels])
        reach[features < 0] = GRID  # padding never misses
        kind = np.min_scalar_type(len(features) + 1) if count else np.dtype(bool)
        misses = np.zeros((*nodes.shape, table.rows), kind)
        for some in blocks(len(subsets), len(nodes) * table.rows):
            total = misses[:, some]
            for part in blocks(int(sizes[some].max()), total.size):
                outside = table.outside(
                    features[part, None, some], nodes[:, some], reach[part, None, some]
                )
                total += outside[0] if len(outside) == 1 else outside.sum(axis=0, dtype=kind)
        return np.asarray(misses if count else misses.view(np.uint8))

    def _shared_slots(self, nodes: Ints, levels: Ints) -> Ints | None:
        """Where the words of these nodes are, or None if there is no room for them."""
        keys = levels * self._table.rows + nodes
        slots: Ints = self._slots[keys]
        if slots.all():
            return slots
        new = np.unique(keys[slots == 0])
        if self._filled + len(new) > len(self._words):
            return None
        features = self._in_use[:, None]
        new_levels, new_nodes = np.divmod(new, self._table.rows)
        reach = self._table.reach(features, self._tolerances[new_levels])
        words = self._words[self._filled : self._filled + len(new)]
        for part in blocks(len(new), len(features) * self._table.rows):
            outside = self._table.outside(features, new_nodes[part], reach[:, part])
            np.bitwise_or.reduce(outside * self._bits[:, None, None], axis=0, out=words[part])
        self._slots[new] = self._filled + np.arange(len(new))
        self._filled += len(new)
        return self._slots.take(keys)
