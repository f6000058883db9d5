"""Clusters as their means. Points are (rows, columns), and labels count from 0."""

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints

LLOYD_STEPS = 20


def standardize(points: Floats, sources: Ints) -> Floats:
    """A mean of 0 in each column, and a variance of 1 in each feature, a category's in all."""
    centred = points - points.mean(axis=0, dtype=np.float64)
    variances = np.bincount(sources, np.square(centred).mean(axis=0))[sources]
    return np.asarray(centred / np.sqrt(np.where(variances > 0, variances, 1)))


def centroids(points: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Of the clusters that have rows, with their sizes."""
    sizes = np.bincount(labels)
    present = np.flatnonzero(sizes)
    return (labels == present[:, None]) @ points / sizes[present, None], sizes[present]


def nearest(points: Floats, centres: Floats) -> Ints:
    return np.asarray((np.square(centres).sum(axis=1) - points @ (2 * centres.T)).argmin(axis=1))


def between_squares(points: Floats, labels: Ints) -> float:
    """The part of centred points' sum of squares that their clusters explain."""
    centres, sizes = centroids(points, labels)
    return float(sizes @ np.square(centres).sum(axis=1))


def settle(points: Floats, labels: Ints, count: int) -> Ints:
    """Lloyd's steps from the `count` largest of these clusters."""
    for _ in range(LLOYD_STEPS):
        centres, sizes = centroids(points, labels)
        largest = np.sort(np.argsort(-sizes, kind="stable")[:count])
        before, labels = labels, nearest(points, centres[largest])
        if (before == labels).all():
            break
    return np.unique(labels, return_inverse=True)[1]


def silhouettes(points: Floats, clusterings: list[Ints]) -> Floats:
    """For each, Rousseeuw's mean of (b − a) / max(a, b).

    a is a row's mean distance from the rest of its cluster, and b that from the nearest other.
    """
    squares = np.square(points).sum(axis=1)
    distances = np.sqrt(np.maximum(squares[:, None] + squares - 2 * points @ points.T, 0))
    means, rows = np.zeros(len(clusterings)), np.arange(len(points))
    for at, labels in enumerate(clusterings):
        sizes = np.bincount(labels)
        if len(sizes) > 1:
            totals = np.eye(len(sizes))[labels].T @ distances
            own = totals[labels, rows] / np.maximum(sizes[labels] - 1, 1)
            totals[labels, rows] = np.inf
            other = (totals / sizes[:, None]).min(axis=0)
            widths = (other - own) / np.maximum(np.maximum(own, other), 1e-12)
            means[at] = np.mean(widths * (sizes[labels] > 1))
    return means
