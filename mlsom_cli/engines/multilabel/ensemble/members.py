"""One map of the ensemble, and the two opinions that it has of a row.

An opinion (rows, labels) says how far each label's chance lies above that label's mean.
"""

import math
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.engines.multilabel.voting import Tally, count_votes
from mlsom_cli.engines.som.batch import train_batch
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import Map
from mlsom_cli.engines.som.projection import principal_axes

NARROWEST = 1e-3  # width of the activity, where rows sit on their neurons
RADII = (0.6, 0.3)  # one batch epoch at each; the first weights are already in order
VOTE_RADIUS = 0.45  # on the grid: a neighbour's rows count a twelfth
DOUBT = 0.5  # rows of average labels in every pool
ROUGHNESS_PENALTY = 0.1
GRADIENT_ROWS = 1000
MOST_VOTERS = 700


@dataclass(frozen=True)
class View:
    """The space that a map lives in: stretched columns, then projections of all the columns."""

    stretch: Floats  # for the first so many columns of the table
    projection: Floats  # (columns, axes), with no axes for most maps

    def apply(self, table: Floats) -> Floats:
        stretched = table[:, : len(self.stretch)] * self.stretch
        if not self.projection.size:
            return stretched
        return np.hstack([stretched, table @ self.projection])


@dataclass(frozen=True)
class Member:
    """A map in its view, with what its neurons know of the labels."""

    view: View
    map: Map
    tally: Tally
    pooled: Floats  # (neurons, labels) the opinion of the rows won by a neuron and around it
    width: float  # the squared distance at which a neuron is half active
    stride: int  # every so many neurons one is a voter: all of them, unless the map is large
    votes: Floats  # (voters, labels) what each adds to the opinion for a unit of activity
    baseline: Floats  # (labels,) the votes' sum for the average training row

    def opinions(self, table: Floats) -> tuple[Floats, Floats]:
        """That of the winner's pool, and that of all voters by their nearness to the row."""
        winners, distances = self._locate(table)
        return self.pooled[winners], _activity(distances, self.width) @ self.votes - self.baseline

    def winners(self, table: Floats) -> Ints:
        """(rows,): the nearest neuron that has labelled rows."""
        return self._locate(table)[0]

    def sensitivity(self, table: Floats, generator: np.random.Generator) -> Floats:
        """For each stretched column, the mean squared slope of the smooth opinion along it."""
        points, voters = self.view.apply(table[:GRADIENT_ROWS]), self.map.weights[:: self.stride]
        # Adding the labels with random signs gives the sum of their squared slopes, on average.
        signs = generator.choice(np.array([-1, 1], np.float32), (len(points), len(self.baseline)))
        pulls = _activity(_distances(points, voters), self.width) ** 2 * (signs @ self.votes.T)
        slopes = pulls @ voters - pulls.sum(axis=1, keepdims=True) * points
        stretch = self.view.stretch
        return np.asarray((slopes**2).mean(axis=0)[: len(stretch)] * stretch**2)

    def _locate(self, table: Floats) -> tuple[Ints, Floats]:
        return _locate(self.view.apply(table), self.map.weights, self.stride, self.tally.rows == 0)


def fit_member(
    view: View,
    side: int,
    reach: float,
    table: Floats,
    labels: Bools,
    targets: Floats,
    generator: np.random.Generator,
) -> Member:
    """Train a square map on all rows of `table`, of which the first have `labels`.

    `targets` are those labels less their means. The activity's width is `reach` times the mean
    squared distance from a row to its nearest voter, but no more than the view's variance of 1.
    """
    grid, points = Grid(side, side), view.apply(table)
    weights = train_batch(grid, points, _ordered_rows(points, side, generator), RADII)
    points, stride = points[: len(labels)], math.ceil(grid.size / MOST_VOTERS)
    winners, distances = _locate(points, weights, stride, np.zeros(grid.size, dtype=bool))
    tally = count_votes(winners, labels, grid.size)
    width = float(np.clip(reach * distances.min(axis=1).mean(), NARROWEST, 1))
    activity = _activity(distances, width)
    usual = activity.mean(axis=0)
    activity -= usual
    votes = _fit_votes(activity, targets, weights[::stride], width)
    pooled = _pool(grid, tally)
    return Member(view, Map(grid, weights), tally, pooled, width, stride, votes, usual @ votes)


def _ordered_rows(points: Floats, side: int, generator: np.random.Generator) -> Floats:
    """Random rows as first weights, laid out on the grid by their two principal components.

    Ordering by a wide neighbourhood instead would take many more epochs.
    """
    rows = points[generator.choice(len(points), side**2, replace=side**2 > len(points))]
    components = rows @ principal_axes(rows, 2, generator)
    down = components[:, 0].argsort(kind="stable").reshape(side, side)
    across = components[down, -1].argsort(axis=1, kind="stable")
    return rows[np.take_along_axis(down, across, axis=1).ravel()]


def _locate(points: Floats, weights: Floats, stride: int, barred: Bools) -> tuple[Ints, Floats]:
    """Each row's winner, and its squared distances (rows, voters), from one product."""
    winners = np.empty(len(points), dtype=np.intp)
    to_voters = np.empty((len(points), len(weights[::stride])), dtype=points.dtype)
    handicap = np.where(barred, np.inf, 0).astype(points.dtype)
    rows, neurons = _factors(points, weights)
    for block in blocks(len(points), len(weights), cells=2 * SMALL_BLOCK, least=128):
        distances = rows[block] @ neurons
        to_voters[block] = distances[:, ::stride]
        if barred.any():
            distances += handicap
        winners[block] = distances.argmin(axis=1)
    return winners, to_voters


def _factors(points: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Two matrices whose product is the squared distances (rows, neurons): |x|² + |w|² − 2x·w."""
    weights = weights.astype(points.dtype, copy=False)
    rows = [points, np.vecdot(points, points), np.ones_like(points[:, 0])]
    neurons = [-2 * weights, np.ones_like(weights[:, 0]), np.vecdot(weights, weights)]
    return np.column_stack(rows), np.column_stack(neurons).T


def _distances(points: Floats, weights: Floats) -> Floats:
    rows, neurons = _factors(points, weights)
    return np.asarray(rows @ neurons)


def _activity(distances: Floats, width: float) -> Floats:
    """1 / (1 + d²/width), written over the squared distances."""
    np.maximum(distances, 0, out=distances)  # far from the centre, rounding can reach −width
    distances += width
    return np.divide(width, distances, out=distances)


def _pool(grid: Grid, tally: Tally) -> Floats:
    means = tally.positives.sum(axis=0) / tally.rows.sum()
    surplus = tally.positives - tally.rows[:, None] * means
    sums = grid.blur(np.column_stack([surplus, tally.rows]), VOTE_RADIUS)
    return np.asarray(sums[:, :-1] / (sums[:, -1:] + DOUBT), dtype=np.float32)


def _fit_votes(activity: Floats, targets: Floats, voters: Floats, width: float) -> Floats:
    """Kernel ridge regression with the neurons as its only centres."""
    system = (activity.T @ activity).astype(float)
    rounding = 1e-3 + 2e-7 * system.trace()  # twin neurons would make the system singular
    system += ROUGHNESS_PENALTY * _activity(_distances(voters, voters), width)
    system.flat[:: len(system) + 1] += rounding
    return np.linalg.solve(system, activity.T @ targets).astype(np.float32)
