"""A table in fewer columns: exactly, keeping its distances, or along its principal axes."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.engines.som.winners import middle

STEP_COST = 25  # of one column in one training step, against one of QR's columns × points²


@dataclass(frozen=True)
class Projection:
    centre: Floats  # (features,)
    varying: Ints  # the columns that are not constant
    basis: Floats | None = None  # (varying, dimensions), orthonormal

    @property
    def dimensions(self) -> int:
        return len(self.varying) if self.basis is None else self.basis.shape[1]

    def enter(self, points: Floats) -> Floats:
        """From (points, features) to (points, dimensions)."""
        centred = points.take(self.varying, axis=1) - self.centre[self.varying]
        return centred if self.basis is None else centred @ self.basis

    def leave(self, coordinates: Floats) -> Floats:
        """From (points, dimensions) to (points, features)."""
        points = np.tile(self.centre, (len(coordinates), 1))
        points[:, self.varying] += coordinates if self.basis is None else coordinates @ self.basis.T
        return points


def fit_projection(table: Floats, start: Floats, ranges: Floats, steps: int) -> Projection:
    """The projection in which to train a map from `start` for so many steps.

    Constant columns add nothing to a distance. And neurons never leave the span of the rows and
    the first weights, which in a wide table has fewer dimensions than there are columns.
    """
    centre = middle(table).astype(np.float64)
    projection = Projection(centre, np.flatnonzero((ranges > 0) | (start != centre).any(axis=0)))
    points, columns = len(table) + len(start), projection.dimensions
    if STEP_COST * steps * (columns - points) <= columns * points**2:
        return projection
    basis = np.linalg.qr(projection.enter(np.concatenate([table, start])).T).Q
    return Projection(centre, projection.varying, basis)


def principal_axes(table: Floats, count: int, generator: np.random.Generator) -> Floats:
    """(columns, at most count): about the leading right singular vectors, by subspace iteration."""
    axes = generator.standard_normal((table.shape[1], min(count, *table.shape)), dtype=np.float32)
    for _ in range(3):
        axes = np.linalg.qr(table.T @ (table @ axes)).Q
    return axes
