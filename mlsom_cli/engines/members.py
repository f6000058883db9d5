"""One map of the ensemble, and the two opinions that it has of a row.

An opinion (rows, labels) says how far each label's chance lies above that label's mean.
"""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.arrays import Bools, Floats, Ints
from mlsom_cli.engines.batch import train_batch
from mlsom_cli.engines.grid import Grid
from mlsom_cli.engines.guides import principal_axes
from mlsom_cli.engines.som import Map
from mlsom_cli.engines.voting import Tally, count_votes

RADII = (0.7, 0.35)  # one batch epoch at each; the first weights are already in order
VOTE_RADIUS = 0.55
DOUBT = 0.5  # rows of average labels in every pool
ROUGHNESS_PENALTY = 0.15
GRADIENT_ROWS = 1000


@dataclass(frozen=True)
class View:
    """The space that a map lives in: stretched columns, then projections of all the columns."""

    stretch: Floats  # for the first so many columns of the table
    projection: Floats  # (columns, axes), with no axes for most maps

    def apply(self, table: Floats) -> Floats:
        stretched = table[:, : len(self.stretch)] * self.stretch
        return (
            np.hstack([stretched, table @ self.projection]) if self.projection.size else stretched
        )


@dataclass(frozen=True)
class Member:
    """A map in its view, with what its neurons know of the labels."""

    view: View
    map: Map
    tally: Tally
    pooled: Floats  # (neurons, labels) the opinion of the rows won by a neuron and around it
    votes: Floats  # (neurons, labels) what a neuron adds to the opinion for each unit of activity
    baseline: Floats  # (labels,) the votes' sum for the average training row

    def opinions(self, table: Floats) -> tuple[Floats, Floats]:
        """That of the winner's pool, and that of all neurons by their nearness to the row."""
        activity = _activity(self.view.apply(table), self.map.weights)
        smooth = activity @ self.votes - self.baseline
        return self.pooled[self._most_active(activity)], smooth

    def winners(self, table: Floats) -> Ints:
        """(rows,): the nearest neuron that has labelled rows."""
        return self._most_active(_activity(self.view.apply(table), self.map.weights))

    def sensitivity(self, table: Floats, generator: np.random.Generator) -> Floats:
        """For each stretched column, the mean squared slope of the smooth opinion along it."""
        points = self.view.apply(table[:GRADIENT_ROWS])
        # Adding the labels with random signs gives the sum of their squared slopes, on average.
        signs = generator.choice(np.array([-1, 1], np.float32), (len(points), self.votes.shape[1]))
        pulls = _activity(points, self.map.weights) ** 2 * (signs @ self.votes.T)
        slopes = pulls @ self.map.weights - pulls.sum(axis=1, keepdims=True) * points
        stretch = self.view.stretch
        return np.asarray((slopes**2).mean(axis=0)[: len(stretch)] * stretch**2)

    def _most_active(self, activity: Floats) -> Ints:
        activity *= (self.tally.rows > 0).astype(activity.dtype)
        return np.asarray(activity.argmax(axis=1))


def fit_member(
    view: View,
    side: int,
    table: Floats,
    labels: Bools,
    targets: Floats,
    generator: np.random.Generator,
) -> Member:
    """Train a square map on all rows of `table`, of which the first have `labels`.

    `targets` are those labels less their means.
    """
    grid, points = Grid(side, side), view.apply(table)
    weights = train_batch(
        grid, points, _ordered_rows(points, side, generator), SomSettings(epochs=4, radius=0.35)
    )
    weights = weights.astype(np.float32)
    activity = _activity(points[: len(labels)], weights)
    tally = count_votes(activity.argmax(axis=1), labels, grid.size)
    usual = activity.mean(axis=0)
    activity -= usual
    votes = _fit_votes(activity, targets, weights)
    return Member(view, Map(grid, weights), tally, _pool(grid, tally), votes, usual @ votes)


def _ordered_rows(points: Floats, side: int, generator: np.random.Generator) -> Floats:
    """Random rows as first weights, laid out on the grid by their two principal components.

    Ordering by a wide neighbourhood instead would take many more epochs.
    """
    rows = points[generator.choice(len(points), side**2, replace=side**2 > len(points))]
    components = rows @ principal_axes(rows, 2, generator)
    down = components[:, 0].argsort(kind="stable").reshape(side, side)
    across = components[down, -1].argsort(axis=1, kind="stable")
    return rows[np.take_along_axis(down, across, axis=1).ravel()]


def _activity(points: Floats, weights: Floats) -> Floats:
    """(rows, neurons): 1 / (1 + d²), with d the distance from a row to a neuron."""
    weights = weights.astype(points.dtype, copy=False)
    activity = points @ (-2 * weights.T)
    activity += 1 + np.vecdot(weights, weights)
    activity += np.vecdot(points, points)[:, None]
    return np.divide(1, activity, out=activity)


def _pool(grid: Grid, tally: Tally) -> Floats:
    means = tally.positives.sum(axis=0) / tally.rows.sum()
    surplus = tally.positives - tally.rows[:, None] * means
    sums = grid.blur(np.column_stack([surplus, tally.rows]), VOTE_RADIUS)
    return np.asarray(sums[:, :-1] / (sums[:, -1:] + DOUBT), dtype=np.float32)


def _fit_votes(activity: Floats, targets: Floats, weights: Floats) -> Floats:
    """Kernel ridge regression with the neurons as its only centres."""
    system = (activity.T @ activity).astype(float)
    rounding = 1e-3 + 2e-7 * system.trace()  # twin neurons would make the system singular
    system += ROUGHNESS_PENALTY * _activity(weights, weights)
    system.flat[:: len(system) + 1] += rounding
    return np.linalg.solve(system, activity.T @ targets).astype(np.float32)
