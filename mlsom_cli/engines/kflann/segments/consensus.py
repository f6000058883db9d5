"""What many runs of K-FLANN agree on, when each has its own rows, features and number of clusters.

Let A hold, for each pair of rows, the mean over the runs of 1 / size if they share a cluster. Its
eigenvalues lie from 0 to 1, and K groups that every run keeps apart give K of them the value 1.
"""

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.config.kflann import NetworkSettings
from mlsom_cli.engines.kflann.network.lockstep import cluster_subsets
from mlsom_cli.engines.kflann.network.table import make_table
from mlsom_cli.engines.kflann.segments.centroids import nearest

RESAMPLES = 32
ROW_SHARE, MOST_RUN_ROWS = 0.6, 200
MOST_RUN_FEATURES = 40
POWER_STEPS, SPARE_AXES = 3, 12


def run_on_resamples(
    points: Floats, sources: Ints, counts: Ints, random: np.random.Generator
) -> Ints:
    """(counts, resamples, rows): each row's nearest node, from (rows, columns) points.

    The resamples have from half of the features, in the first, to all, in the last.
    """
    features, rows = int(sources[-1]) + 1, len(points)
    sizes = np.ceil(np.linspace(0.5, 1, RESAMPLES + 2)[1:-1] * features).clip(2, MOST_RUN_FEATURES)
    members = random.random((RESAMPLES, features)).argsort(axis=1) < sizes[:, None]
    drawn = min(int(np.ceil(ROW_SHARE * rows)), MOST_RUN_ROWS)
    chosen = random.random((RESAMPLES, rows)).argsort(axis=1)[:, :drawn]

    # The resamples stand side by side in one table, so that the engine runs them all together.
    resample, column = np.nonzero(members[:, sources])
    owners, own_sources = np.unique(resample * features + sources[column], return_inverse=True)
    table = make_table(points[chosen[resample].T, column], own_sources, "keep")
    subsets = np.tile(owners // features == np.arange(RESAMPLES)[:, None], (len(counts), 1))
    aims = counts.repeat(RESAMPLES)
    found = cluster_subsets(table, subsets, np.zeros_like(aims), aims, NetworkSettings())

    made = np.where(found.overflowed, 1, found.clusters).reshape(len(counts), RESAMPLES)
    nodes = found.nodes.T.reshape(len(counts), RESAMPLES, -1)
    labels = np.empty((len(counts), RESAMPLES, rows), np.intp)
    for run, member in enumerate(members):
        view = points[:, member[sources]]
        for at, count in enumerate(made[:, run]):
            labels[at, run] = nearest(view, view[chosen[run, nodes[at, run, :count]]])
    return labels


def agreed_axes(labels: Ints, count: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """The first eigenvalues of A, and (rows, count) its eigenvectors, from (runs, rows) labels."""
    runs, rows = labels.shape
    widths = labels.max(axis=1) + 1
    clusters = labels + (np.cumsum(widths) - widths)[:, None]
    factor = np.zeros((widths.sum(), rows))  # A is its transpose times itself
    factor[clusters, np.arange(rows)] = 1 / np.sqrt(runs * np.bincount(clusters.ravel())[clusters])
    axes = random.standard_normal((rows, count + SPARE_AXES))
    for _ in range(POWER_STEPS):
        axes = np.linalg.qr(factor.T @ (factor @ axes))[0]
    projected = factor @ axes
    values, turns = np.linalg.eigh(projected.T @ projected)
    return values[::-1][:count], axes @ turns[:, ::-1][:, :count]
