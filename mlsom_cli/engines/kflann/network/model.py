"""One trained network, which gives new rows to its clusters."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.config.kflann import Winner
from mlsom_cli.engines.kflann.network.scaling import Scaling
from mlsom_cli.engines.kflann.network.table import CENTRE, ScaledTable, feature_cells


@dataclass(frozen=True)
class Network:
    """Its columns and features are those of its own subset."""

    scaling: Scaling
    sources: Ints  # (columns,) each column's feature
    weights: Ints  # (nodes, columns) grid points
    reach: Ints  # (features,) the greatest difference that is within tolerance
    slack: int  # features on which a row may miss a node, and still match it
    winner: Winner

    def assign(self, values: Floats, missing: Bools | None = None) -> tuple[Ints, Bools]:
        """Each row's winner, and whether it matched. One that matches no node gets the nearest.

        `missing` (rows, features) marks the cells that were filled in. They are no match, and
        neither is a row that lies beyond the reach of all the training rows.
        """
        labels, matched = np.empty(len(values), np.intp), np.empty(len(values), bool)
        weights = self.weights.T[..., None]
        centres = feature_cells(self.weights.T, self.sources)[..., None]
        for block in blocks(len(values), self.weights.size):
            points = np.ascontiguousarray(self.scaling.apply(values[block]).T)
            cells = feature_cells(points, self.sources)
            apart = np.abs(cells[:, None] - centres) > self.reach[:, None, None]
            misses = apart.sum(axis=0)
            distances = np.square(points[:, None] - weights, dtype=np.float64).sum(axis=0)
            fewest = misses.min(axis=0)
            matched[block] = fewest <= self.slack
            eligible = misses <= (fewest if self.winner == "most-matches" else self.slack)
            distances[~eligible & matched[block]] = np.inf
            labels[block] = distances.argmin(axis=0)
            if missing is not None:
                own = apart[:, labels[block], np.arange(points.shape[1])] | missing[block].T
                matched[block] &= (own.sum(axis=0) <= self.slack) & ~missing[block].all(axis=1)
            beyond = self.scaling.beyond(values[block]) > self.reach[self.sources] + 1
            matched[block] &= ~beyond.any(axis=1)
        return labels, matched


def make_network(
    table: ScaledTable, member: Bools, nodes: Ints, tolerance: float, slack: int, winner: Winner
) -> Network:
    """`member` marks the subset's features, and `nodes` are the rows that hold the weights."""
    columns = np.flatnonzero(member[table.sources])
    return Network(
        scaling=table.scaling.take(columns),
        sources=(np.cumsum(member) - 1)[table.sources[columns]],
        weights=table.points[columns, nodes[:, None]].astype(np.int32) + CENTRE,
        reach=table.reach(np.flatnonzero(member), tolerance),
        slack=slack,
        winner=winner,
    )
