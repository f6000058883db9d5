"""The number of clusters that repeats best, and those clusters."""

from dataclasses import dataclass, replace

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.seeds import generator
from mlsom_cli.engines.kflann.network.table import ScaledTable, sample_rows
from mlsom_cli.engines.kflann.segments.centroids import (
    between_squares,
    centroids,
    nearest,
    settle,
    silhouettes,
    standardize,
)
from mlsom_cli.engines.kflann.segments.consensus import agreed_axes, run_on_resamples

MOST_CLUSTERS = 12
LOOK_AHEAD = 2  # further clusters that the runs make, to show whether the last number repeats
SAMPLE_ROWS = 1000
STARTS = 6  # runs from which the agreed clusters are sought
CLEARER = 1.5  # times the score of all features that the others must reach without one
DISTINCT = 0.5  # the silhouette from which clusters need no such help
CLEAR_SILHOUETTE = 0.06  # above that of one normal cloud, cut into as many parts
DIGITS = 4  # the last bits of a matrix product depend on the number of threads


@dataclass(frozen=True)
class Segments:
    """The last four have an entry for each number of clusters that was tried."""

    clusters: int
    labels: Ints  # (rows,)
    features: Bools  # (features,) those that were clustered
    are_clear: bool  # whether they lie further apart than parts of one cloud would
    counts: Ints
    explained: Floats  # the share of the features' variance
    silhouette: Floats
    stability: Floats  # how much more the runs agree on this many groups than on one more

    @property
    def quality(self) -> Floats:
        """The silhouette alone favours two clusters, and the variance alone the most."""
        return self.explained * np.maximum(self.silhouette, 0)

    @property
    def scores(self) -> Floats:
        return self.quality * self.stability


def find_segments(
    table: ScaledTable, features: Bools | None = None, clusters: int | None = None
) -> Segments:
    """Cluster the rows by these features, or by all. The order of the rows has no say.

    `clusters` overrules the choice, as far as the numbers that are tried reach.
    """
    features = table.varying if features is None else features & table.varying
    rows = sample_rows(table, SAMPLE_ROWS)
    if not features.any() or len(rows) < 3:
        count, none = 1 + int(features.any()), np.zeros(0)
        labels = np.argsort(rows) % count if count > 1 else np.zeros(table.rows, np.intp)
        return Segments(count, labels, features, False, none.astype(np.intp), none, none, none)
    columns = _columns_of(table, features)
    sources = np.unique(table.sources[columns], return_inverse=True)[1]
    points = table.points[np.ix_(columns, rows)].T.astype(np.float64)
    counts = np.arange(2, max(2, min(MOST_CLUSTERS, len(rows) // 4)) + 1)
    random = generator(0, 0, "consensus")
    clusterings, stability = _agreed_clusters(points, sources, counts, random)

    standard = standardize(points, sources)
    total = max(np.square(standard).sum(), 1e-12)
    explained = np.array([between_squares(standard, each) for each in clusterings]) / total
    measures = np.round([explained, silhouettes(standard, clusterings), stability], DIGITS)
    found = Segments(0, clusterings[0], features, False, counts, *measures)
    at = int(found.scores.argmax() if clusters is None else np.abs(counts - clusters).argmin())
    lead = found.silhouette[at] - _silhouette_of_one_cloud(standard, int(counts[at]), random)
    return replace(
        found,
        clusters=int(counts[at]),
        labels=_for_all_rows(table, columns, rows, clusterings[at]),
        are_clear=bool(lead > CLEAR_SILHOUETTE),
    )


def clearest_segments(
    table: ScaledTable, features: Bools | None = None, clusters: int | None = None
) -> Segments:
    """As `find_segments`, but one feature is left out if the clusters are much clearer then."""
    whole = find_segments(table, features, clusters)
    if whole.silhouette[whole.counts == whole.clusters].min(initial=1) >= DISTINCT:
        return whole
    others = np.arange(table.features) != np.flatnonzero(whole.features)[:, None]
    fewer = [find_segments(table, whole.features & rest, clusters) for rest in others]
    best = max(fewer, key=lambda each: each.scores.max())
    return best if best.scores.max() > CLEARER * whole.scores.max() else whole


def _columns_of(table: ScaledTable, features: Bools) -> Ints:
    """Of a category, only those of its commonest values: the others cost much and tell little."""
    order = np.lexsort((-table.points.sum(axis=1, dtype=np.float64), table.sources))
    places = np.argsort(order) - np.searchsorted(table.sources, table.sources)
    return np.flatnonzero(features[table.sources] & (places < MOST_CLUSTERS))


def _agreed_clusters(
    points: Floats, sources: Ints, counts: Ints, random: np.random.Generator
) -> tuple[list[Ints], Floats]:
    """For each count: the clusters of as many axes of agreement, and the gap to the next axis."""
    runs = run_on_resamples(points, sources, np.arange(2, counts[-1] + LOOK_AHEAD + 1), random)
    values, axes = agreed_axes(runs.reshape(-1, len(points)), counts[-1] + 1, random)
    clusterings = []
    for count, starts in zip(counts.tolist(), runs[:, -STARTS:], strict=False):
        places = axes[:, :count] * values[:count]
        settled = [settle(places, start, count) for start in starts]
        tightness = np.round([between_squares(places, each) for each in settled], 2 * DIGITS)
        clusterings.append(settled[tightness.argmax()])
    return clusterings, np.abs(values[counts - 1] - values[counts])


def _silhouette_of_one_cloud(standard: Floats, count: int, random: np.random.Generator) -> float:
    """Of normal rows with the same covariance: a long cloud has a high one when it is cut."""
    spreads = np.linalg.svd(standard, compute_uv=False)
    cloud = random.standard_normal((SAMPLE_ROWS // 2, len(spreads))) * spreads
    return float(silhouettes(cloud, [settle(cloud, nearest(cloud, cloud[:count]), count)])[0])


def _for_all_rows(table: ScaledTable, columns: Ints, rows: Ints, labels: Ints) -> Ints:
    """A row outside the sample goes to the nearest centroid."""
    centres, _ = centroids(table.points[np.ix_(columns, rows)].T, labels)
    parts = blocks(table.rows, len(columns) + len(centres))
    every = np.concatenate([nearest(table.points[columns, part].T, centres) for part in parts])
    every[rows] = labels
    return every
