"""Self-organizing maps by their definitions, one step at a time."""

import numpy as np


def squared_grid_distances(rows, columns, topology):
    places = np.array([(column, row) for row in range(rows) for column in range(columns)], float)
    if topology == "hexagonal":
        places[:, 0] += places[:, 1] % 2 / 2
        places[:, 1] *= np.sqrt(3) / 2
    return ((places[:, None] - places) ** 2).sum(axis=2)


def jittered_rows(table, neurons, generator):
    rows = table[generator.choice(len(table), neurons, replace=neurons > len(table))]
    return rows + 1e-6 * np.ptp(table, axis=0) * generator.uniform(-1, 1, rows.shape)


def winner(row, weights):
    return ((row - weights) ** 2).sum(axis=1).argmin()


def train_sequential(table, settings, generator):
    apart = squared_grid_distances(settings.rows, settings.columns, settings.topology)
    weights = jittered_rows(table, len(apart), generator)
    order = np.concatenate([generator.permutation(len(table)) for _ in range(settings.epochs)])
    for step, row in enumerate(table[order]):
        left = 1 - step / len(order)
        rate, radius = settings.learning_rate * left, settings.radius * left
        pull = rate * np.exp(-apart[winner(row, weights)] / (2 * radius**2))
        weights += pull[:, None] * (row - weights)
    return weights


def train_batch(table, settings, generator):
    apart = squared_grid_distances(settings.rows, settings.columns, settings.topology)
    weights = jittered_rows(table, len(apart), generator)
    first = max(settings.radius, settings.rows / 2, settings.columns / 2)
    last = min(settings.radius, 0.5)
    for epoch in range(settings.epochs):
        radius = first * (last / first) ** (epoch / (settings.epochs - 1))
        pull = np.exp(-apart[[winner(row, weights) for row in table]] / (2 * radius**2))
        weights = pull.T @ table / pull.sum(axis=0)[:, None]
    return weights
