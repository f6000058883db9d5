"""Train self-organizing maps: check the input, choose the first weights, and run an engine."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.som.batch import falling_radii, train_batch
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.projection import fit_projection, principal_axes
from mlsom_cli.engines.som.sequential import Training, enough_precision, train_sequential
from mlsom_cli.errors import InputError

MAX_NEURONS = 250_000
MAX_WEIGHTS = 50_000_000  # neurons × features
MAX_WORK = 3e14  # epochs × rows × neurons × (features + NEURON_OVERHEAD): some hours
NEURON_OVERHEAD = 100  # what a neuron costs in a step beyond its weights, in features
MAX_VALUE = 1e50  # squared distances must stay far from overflow

JITTER = 1e-6  # of a feature's range; equal rows would make twin neurons that rounding tells apart
PCA_ROWS = 2000
PCA_AXES = 10


@dataclass(frozen=True)
class Map:
    grid: Grid
    weights: Floats  # (neurons, features)

    def u_matrix(self) -> Floats:
        """(neurons,): the mean distance from a neuron to those that share a side with it."""
        neighbors = self.grid.neighbors(self.grid.neighbor_counts[1])
        weights = self.weights.astype(float, copy=False)
        total = sum(
            np.linalg.norm(weights[others] - weights, axis=1) * (others >= 0)
            for others in neighbors.T
        )
        return np.asarray(total / np.maximum((neighbors >= 0).sum(axis=1), 1))


def train_maps(
    tables: Sequence[Floats],
    settings: Sequence[SomSettings],
    generators: Sequence[np.random.Generator],
    starts: Sequence[Floats] | None = None,
    *,
    exact: bool = False,
) -> list[Map]:
    """Train the i-th map on the i-th table (rows, features), together wherever that is quicker.

    Each map needs a generator of its own, and then depends on the others only by rounding.
    `starts` (neurons, features) take the place of the first weights that the settings ask for.
    If `exact`, sequential training keeps to double precision.
    """
    for table, one in zip(tables, settings, strict=True):
        check_size(one, *table.shape)
    grids = [Grid(one.rows, one.columns, one.topology) for one in settings]
    weights: dict[int, Floats] = {}
    waiting: dict[int, Training] = {}
    for i, (grid, table, one) in enumerate(zip(grids, tables, settings, strict=True)):
        ranges = value_ranges(table)
        start = _first_weights(grid, table, one, generators[i]) if starts is None else starts[i]
        start = start + JITTER * ranges * generators[i].uniform(-1, 1, start.shape)
        if one.training == "batch":
            weights[i] = train_batch(grid, table, start, falling_radii(grid, one))
        else:
            projection = fit_projection(table, start, ranges, one.epochs * len(table))
            precision = np.float64 if exact else enough_precision(table, start, one)
            waiting[i] = Training(grid, table, start, projection, one, generators[i], precision)
    weights.update(zip(waiting, train_sequential(list(waiting.values())), strict=True))
    return [Map(grid, weights[i]) for i, grid in enumerate(grids)]


def check_size(settings: SomSettings, rows: int, features: int) -> None:
    """Refuse a map that would exhaust the memory or train for days."""
    neurons = settings.rows * settings.columns
    name = f"A {settings.rows}×{settings.columns} map"
    if rows == 0 or features == 0:
        raise InputError("A map needs at least one training row and one feature.")
    if neurons > MAX_NEURONS:
        raise InputError(
            f"{name} has {neurons:,} neurons, and the limit is {MAX_NEURONS:,}. "
            "Lower som.rows or som.columns."
        )
    if neurons * features > MAX_WEIGHTS:
        raise InputError(
            f"{name} of {features:,} features has {neurons * features:,} weights, and the limit "
            f"is {MAX_WEIGHTS:,}. Lower som.rows or som.columns, or use fewer features."
        )
    most_epochs = int(MAX_WORK / (rows * neurons * (features + NEURON_OVERHEAD)))
    if settings.epochs > most_epochs:
        raise InputError(
            f"{name} would take many hours for {settings.epochs:,} epochs of {rows:,} rows × "
            f"{features:,} features, where the limit is {most_epochs:,} epochs. "
            "Lower som.epochs, som.rows or som.columns."
        )


def value_ranges(table: Floats) -> Floats:
    """(features,): the highest value less the lowest, once all are known to be usable."""
    lowest, highest = table.min(axis=0).astype(float), table.max(axis=0).astype(float)
    usable = (lowest >= -MAX_VALUE) & (highest <= MAX_VALUE)
    if not usable.all():
        raise InputError(
            f"Feature {usable.argmin() + 1} has a value that is missing, infinite or beyond "
            f"±{MAX_VALUE:g}. Fill it in, or scale the features."
        )
    return np.asarray(highest - lowest)


def _first_weights(
    grid: Grid, table: Floats, settings: SomSettings, generator: np.random.Generator
) -> Floats:
    if settings.init == "pca":
        return principal_plane(grid, table, generator)
    return table[generator.choice(len(table), grid.size, replace=grid.size > len(table))]


def principal_plane(grid: Grid, table: Floats, generator: np.random.Generator) -> Floats:
    """The grid laid over the first two principal components, its longer side along the first."""
    rows = table[generator.choice(len(table), min(len(table), PCA_ROWS), replace=False)]
    centre = rows[0] + (rows - rows[0]).mean(axis=0, dtype=float)
    rows = rows - centre
    # A few spare axes first, since a full decomposition of a wide table is slower than training.
    basis = principal_axes(rows, PCA_AXES, generator)
    _, lengths, directions = np.linalg.svd(rows @ basis, full_matrices=False)
    axes = (lengths[:, None] * directions)[:2] @ basis.T * rows.any(axis=0) / np.sqrt(len(rows))
    places = grid.positions if grid.columns >= grid.rows else grid.positions[:, ::-1]
    places = (places - places.mean(axis=0)) / np.maximum(places.std(axis=0), 0.5)
    return np.asarray(centre + places[:, : len(axes)] @ axes)
