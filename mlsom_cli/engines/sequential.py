"""The sequential rule, a block of steps at a time, with the result of a step at a time."""

import numpy as np

from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.arrays import Floats
from mlsom_cli.engines.grid import Grid


def train_sequential(
    grid: Grid, table: Floats, start: Floats, settings: SomSettings, generator: np.random.Generator
) -> Floats:
    """The weights (neurons, features) after every epoch."""
    centre = np.median(table, axis=0)
    table, weights = table - centre, start - centre
    rate = min(settings.learning_rate, 1 - 1e-12)
    block = int(min(48, 300 / -np.log1p(-rate)))
    address, squared = grid.offsets()
    for epoch in range(settings.epochs):
        order = generator.permutation(len(table))
        for first in range(0, len(table), block):
            x = table[order[first : first + block]]
            step = epoch * len(table) + first + np.arange(len(x))[:, None]
            left = 1 - step / (settings.epochs * len(table))
            earlier = np.tri(len(x), k=-1)
            gram, xw = 2 * earlier * (x @ x.T), 2 * x @ weights.T
            xx, ww = np.vecdot(x, x)[:, None], np.vecdot(weights, weights)
            guess = (ww - xw).argmin(1)
            for _ in x:
                apart = squared[address[guess, None] - address + len(squared) // 2]
                z = apart / np.maximum(2 * (settings.radius * left) ** 2, 1e-9)
                growth = -np.log1p(-rate * left * np.exp(-np.minimum(z, 40)) * (z < 40))
                q = np.exp(earlier @ growth)
                c = np.expm1(growth) * q
                xv = gram @ c + xw
                vv = earlier @ (c * (xv + c * xx)) + ww
                winners = ((vv / q - xv) / q).argmin(1)
                if (winners == guess).all():
                    break
                guess = winners
            weights = (weights + c.T @ x) / (1 + c.sum(0))[:, None]
    return np.asarray(weights + centre)
