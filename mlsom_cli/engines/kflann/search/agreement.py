"""Two further measures of clusters against classes, from their (clusters, classes) counts."""

import numpy as np

from mlsom_cli.common.arrays import Ints


def adjusted_rand_index(counts: Ints) -> float:
    """Hubert and Arabie (1985): 1 for the same partition, and about 0 by chance."""

    def pairs(sizes: Ints) -> float:
        return float((sizes * (sizes - 1.0)).sum() / 2)

    in_cluster, in_class = pairs(counts.sum(axis=1)), pairs(counts.sum(axis=0))
    expected = in_cluster * in_class / max(pairs(counts.sum(keepdims=True)), 1)
    room = (in_cluster + in_class) / 2 - expected
    return (pairs(counts) - expected) / room if room else 1.0


def one_to_one_error(counts: Ints) -> float:
    """The share of rows misplaced when no two clusters may stand for the same class."""
    gains = counts if counts.shape[0] <= counts.shape[1] else counts.T
    owners = _best_assignment(gains)
    taken = np.flatnonzero(owners >= 0)
    return float(1 - gains[owners[taken], taken].sum() / counts.sum())


def _best_assignment(gains: Ints) -> Ints:
    """The row that gets each column, or −1, by the Hungarian method.

    SciPy has it, but takes longer to import than a whole search takes to run.
    """
    rows, columns = gains.shape
    row_prices, column_prices = np.zeros(rows), np.zeros(columns + 1)
    owners = np.full(columns + 1, -1)  # the extra column is where each new row starts
    for row in range(rows):
        column, owners[columns] = columns, row
        least, came_from = np.full(columns, np.inf), np.zeros(columns, np.intp)
        visited = np.zeros(columns + 1, bool)
        while owners[column] >= 0:
            visited[column] = True
            costs = -gains[owners[column]] - row_prices[owners[column]] - column_prices[:-1]
            cheaper = ~visited[:-1] & (costs < least)
            least[cheaper], came_from[cheaper] = costs[cheaper], column
            column = int(np.where(visited[:-1], np.inf, least).argmin())
            step = least[column]
            row_prices[owners[visited]] += step
            column_prices[visited] -= step
            least -= step
        while column != columns:
            owners[column] = owners[came_from[column]]
            column = int(came_from[column])
    return owners[:-1]
