"""Votes and decisions, written as their definitions read."""

from itertools import product

import numpy as np


def set_f1(true, predicted):
    total = sum(true) + sum(predicted)
    return 2 * sum(a and b for a, b in zip(true, predicted, strict=True)) / total if total else 1.0


def label_sets(labels):
    return list(product([False, True], repeat=labels))


def mean_f1(pool, predicted):
    return np.mean([set_f1(row, predicted) for row in pool.tolist()])


def f1_under_independence(chances, predicted):
    return sum(
        np.where(true, chances, 1 - chances).prod() * set_f1(true, predicted)
        for true in label_sets(len(chances))
    )


def voters(trained, features, neighbors, row):
    """Which training rows vote for `row`."""

    def nearest(x, among):
        return min(among, key=lambda neuron: np.linalg.norm(x - trained.weights[neuron]))

    def pool(winner):
        reach = {0: 0, 4: 1, 6: 1, 8: 2}[neighbors] + 1e-9
        places = trained.grid.positions
        return [i for i, u in enumerate(won) if ((places[u] - places[winner]) ** 2).sum() <= reach]

    neurons = range(trained.grid.size)
    won = [nearest(x, neurons) for x in features]
    return pool(nearest(row, neurons)) or pool(nearest(row, sorted(set(won))))


def vote(trained, features, labels, neighbors, row):
    return labels[voters(trained, features, neighbors, row)].mean(axis=0)


def leave_one_out(trained, features, labels, neighbors):
    return np.array(
        [
            vote(trained, np.delete(features, i, 0), np.delete(labels, i, 0), neighbors, row)
            for i, row in enumerate(features)
        ]
    )
