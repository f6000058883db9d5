"""Coordinates in which a table keeps its distances, but lies around the origin in fewer columns."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.engines.arrays import Floats, Ints
from mlsom_cli.engines.winners import middle

STEP_COST = 25  # of one column in one training step, against one of QR's columns × points²


@dataclass(frozen=True)
class Frame:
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


def fit_frame(table: Floats, start: Floats, ranges: Floats, steps: int) -> Frame:
    """The frame in which to train a map from `start` for so many steps.

    Constant columns add nothing to a distance. And neurons never leave the span of the rows and
    the first weights, which in a wide table has fewer dimensions than there are columns.
    """
    centre = middle(table).astype(np.float64)
    frame = Frame(centre, np.flatnonzero((ranges > 0) | (start != centre).any(axis=0)))
    points, columns = len(table) + len(start), frame.dimensions
    if STEP_COST * steps * (columns - points) <= columns * points**2:
        return frame
    basis = np.linalg.qr(frame.enter(np.concatenate([table, start])).T).Q
    return Frame(centre, frame.varying, basis)
