"""K-FLANN from start to end. Python loops over epochs and nodes, never over rows or subsets."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.config.kflann import NetworkSettings
from mlsom_cli.engines.kflann.network.batch import Batch
from mlsom_cli.engines.kflann.network.epoch import Space
from mlsom_cli.engines.kflann.network.table import ScaledTable
from mlsom_cli.engines.kflann.network.tuning import fill_up, lower_vigilance, tune
from mlsom_cli.errors import InputError

MAX_EPOCHS = 50
MAX_NODE_ROWS = 2**29  # the limit of nodes × rows; an epoch takes a dozen bytes for each pair


@dataclass(frozen=True)
class Clusterings:
    """One entry for each subset. One that overflowed has all its rows in cluster 0."""

    labels: Ints  # (subsets, rows)
    nodes: Ints  # (capacity, subsets) the row that holds each cluster's weights
    clusters: Ints
    overflowed: Bools  # whether it needed more nodes than the limit, and was stopped
    tolerance: Floats
    slack: Ints
    epochs: Ints
    converged: Bools


def node_limit(clusters: int, settings: NetworkSettings) -> int:
    if settings.max_nodes == "auto":
        return max(32, 4 * clusters)
    return max(settings.max_nodes, clusters)


def allowed_misses(sizes: Ints, vigilance: Floats | float) -> Ints:
    """On how many of `sizes` features a row may miss a node, and still match it."""
    needed = np.maximum(1, np.ceil(vigilance * sizes - 1e-9))
    return np.asarray(np.maximum(0, sizes - needed), np.intp)


def cluster_subsets(
    table: ScaledTable, members: Bools, slack: Ints, clusters: Ints | int, settings: NetworkSettings
) -> Clusterings:
    """Cluster the rows once for each of the (subsets, features) `members`.

    `clusters` is the number aimed at: one for all, or one for each.
    """
    limit = node_limit(int(np.max(clusters)), settings)
    clusters = np.full(len(members), clusters)
    if limit * table.rows > MAX_NODE_ROWS:
        raise InputError(
            f"With {table.rows:,} rows, K-FLANN can hold {MAX_NODE_ROWS // table.rows} nodes, and "
            f"these settings allow {limit}. Lower max_nodes or the clusters, or use fewer rows."
        )
    batch = Batch(table, members, slack, settings, capacity=limit + 1)
    active = np.arange(len(members))
    if settings.tolerance == "auto":
        tune(batch, active, clusters, settings.tuning)
        if isinstance(settings.vigilance, str):
            lower_vigilance(batch, clusters, settings.tuning)
    run = _Run(batch, by_matches=settings.winner == "most-matches", limit=limit)
    if settings.tolerance == "auto" and settings.tuning == "fill":
        filled = fill_up(batch, clusters)
        run.seeds[filled] = batch.counts[filled]
    # Tuning leaves the nodes of its last pass, which it cut short if they were too many.
    unfinished = (batch.counts == 0) | (batch.counts > clusters)
    batch.add_nodes(np.flatnonzero(unfinished & (batch.counts <= limit)), run.too_many)

    while len(active := active[run.goes_on(active)]):
        run.step(active)
    overflowed = batch.counts > limit
    run.labels[overflowed] = 0
    tolerance = batch.tolerances[batch.levels]
    return Clusterings(
        run.labels,
        batch.nodes,
        batch.counts,
        overflowed,
        tolerance,
        batch.slack,
        run.epochs,
        run.converged,
    )


class _Run:
    """The epochs of a batch."""

    def __init__(self, batch: Batch, by_matches: bool, limit: int) -> None:
        count = len(batch.counts)
        self._batch, self._by_matches, self._limit = batch, by_matches, limit
        self._norms = batch.columns.astype(np.float32) @ np.square(batch.points[:-1])
        self.seeds = np.zeros(count, np.intp)  # nodes that were there when the epoch began
        self.too_many = np.full(count, limit + 1)
        self.labels = np.zeros((count, batch.rows), np.min_scalar_type(limit))
        self.epochs = np.zeros(count, np.intp)
        self.converged = np.zeros(count, bool)

    def goes_on(self, subsets: Ints) -> Bools:
        has_room = self._batch.counts[subsets] <= self._limit
        return has_room & ~self.converged[subsets] & (self.epochs[subsets] < MAX_EPOCHS)

    def step(self, subsets: Ints) -> None:
        """An epoch for each subset. One that first needs more nodes gets them instead."""
        batch = self._batch
        counts = batch.counts[subsets]
        short = []
        for count in np.flatnonzero(np.bincount(counts)).tolist():
            alike = subsets[counts == count]
            for block in blocks(len(alike), count * batch.rows):
                short.append(self._epoch(alike[block], batch.nodes[:count, alike[block]]))
        batch.add_nodes(np.concatenate(short), self.too_many)

    def _epoch(self, subsets: Ints, nodes: Ints) -> Ints:
        """Returns the subsets that were left out, because a row matched none of their nodes."""
        batch = self._batch
        precedence = batch.precedence[subsets]
        eligible = self._eligible(subsets, nodes, precedence)
        covered = np.asarray(eligible.any(axis=0)).all(axis=1)
        short = subsets[~covered]
        if len(short) == len(subsets):
            return short
        if len(short):
            subsets, nodes = subsets[covered], nodes[:, covered]
            eligible, precedence = eligible.compress(covered, axis=1), precedence[covered]
        space = Space(batch.points, batch.columns[subsets])
        won = space.winners(nodes, eligible)
        medoids = space.medoids(nodes, won, self._norms[subsets], precedence)
        self._move(subsets, nodes, medoids, won)
        return short

    def _eligible(self, subsets: Ints, nodes: Ints, precedence: Ints) -> Bools:
        """(nodes, subsets, rows): the nodes among which distance decides."""
        fails, misses = self._batch.test(subsets, nodes)
        is_new = np.arange(len(nodes))[:, None] >= self.seeds[subsets]
        if is_new.any():
            # A node that is made during the epoch was not there for the rows before its own.
            born = precedence[np.arange(len(subsets)), nodes]
            born[~is_new] = self._batch.rows
            fails |= precedence > born[..., None]
        if misses is not None and self._by_matches:
            # The paper's modification: only the nodes with the most matching features compete.
            misses |= fails * misses.dtype.type(np.iinfo(misses.dtype).max)
            fails |= misses > misses.min(axis=0)
        return ~fails

    def _move(self, subsets: Ints, nodes: Ints, medoids: Ints, won: Bools) -> None:
        """End the epoch: drop the nodes that won no row, and move the others."""
        alive = medoids >= 0
        converged = (medoids == nodes).all(axis=0) & (self.seeds[subsets] == len(nodes))
        self.converged[subsets] = converged
        self.epochs[subsets] += 1
        last = converged | (self.epochs[subsets] == MAX_EPOCHS)
        if last.any():
            numbers = (alive[:, last].cumsum(axis=0) - 1).astype(self.labels.dtype)
            labels = won.compress(last, axis=1).view(np.uint8) * numbers[..., None]
            self.labels[subsets[last]] = labels.max(axis=0)
        moved = np.where(last, nodes, medoids)
        if not alive.all():
            moved = np.take_along_axis(moved, np.argsort(~alive, axis=0, kind="stable"), axis=0)
        self._batch.nodes[: len(nodes), subsets] = moved
        self._batch.counts[subsets] = self.seeds[subsets] = alive.sum(axis=0)
