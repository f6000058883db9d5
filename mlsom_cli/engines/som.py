"""Train self-organizing maps."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.arrays import Floats
from mlsom_cli.engines.grid import Grid
from mlsom_cli.engines.sequential import train_sequential


@dataclass(frozen=True)
class Map:
    grid: Grid
    weights: Floats  # (neurons, features)


def train_maps(
    tables: Sequence[Floats],
    settings: Sequence[SomSettings],
    generators: Sequence[np.random.Generator],
) -> list[Map]:
    """Train the i-th map on the i-th table (rows, features), together wherever that is quicker."""
    maps = []
    for table, one, generator in zip(tables, settings, generators, strict=True):
        grid = Grid(one.rows, one.columns, one.topology)
        start = table[generator.choice(len(table), grid.size, replace=grid.size > len(table))]
        start = start + 1e-6 * np.ptp(table, axis=0) * generator.uniform(-1, 1, start.shape)
        maps.append(Map(grid, train_sequential(grid, table, start, one, generator)))
    return maps
