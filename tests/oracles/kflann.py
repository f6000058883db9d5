"""K-FLANN as the manual defines it: one subset, one row and one node at a time, in integers."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

GRID = 65536


@dataclass
class Outcome:
    labels: list
    tolerance: float
    slack: int
    epochs: int = 0
    overflowed: bool = False


def to_grid(column, clip):
    column = np.array(column, float)
    if clip and len(column) > 4:
        low, high = sorted(column)[2], sorted(column)[-3]
        for at, value in enumerate(column):
            if low < high and not low - (high - low) <= value <= high + (high - low):
                column[at] = min(max(value, low), high)
    span = np.ptp(column) or 1
    return [round((value - column.min()) / span * GRID) for value in column]


def spreads(points):
    """Each point's squared distance from the mean, times the squared number of points."""
    totals = [sum(column) for column in zip(*points, strict=True)]
    return [
        sum((len(points) * x - total) ** 2 for x, total in zip(point, totals, strict=True))
        for point in points
    ]


def distance(a, b):
    return sum((x - y) ** 2 for x, y in zip(a, b, strict=True))


def kflann(values, clusters, settings, sources=None):
    """`sources` gives each column's feature; several columns make a one-hot category."""
    sources = list(range(values.shape[1]) if sources is None else sources)
    columns = [
        to_grid(column, settings.outliers == "clip" and sources.count(source) == 1)
        for column, source in zip(values.T, sources, strict=True)
    ]
    features = [[c for c, s in enumerate(sources) if s == source] for source in set(sources)]
    features = [f for f in features if any(len(set(columns[c])) > 1 for c in f)]
    points = list(zip(*columns, strict=True))
    order = list(range(len(points)))
    if settings.order == "outermost":
        outwardness = spreads(points)
        order.sort(key=lambda row: (-outwardness[row], points[row]))
    limit = max(32, 4 * clusters) if settings.max_nodes == "auto" else settings.max_nodes
    gaps = [min([x for x in column if x > 0], default=GRID) for column in columns]

    def matches(a, b, tolerance):
        deltas = [gap + tolerance * (GRID - gap) if tolerance else 1 for gap in gaps]
        return sum(all(abs(a[c] - b[c]) < deltas[c] for c in feature) for feature in features)

    def epoch(seeds, tolerance, slack):
        nodes, labels = list(seeds), {}
        for row in order:
            rivals = []
            for number, node in enumerate(nodes):
                count = matches(points[node], points[row], tolerance)
                if count >= len(features) - slack:
                    first = -count if settings.winner == "most-matches" else 0
                    rivals.append((first, distance(points[node], points[row]), number))
            labels[row] = min(rivals)[2] if rivals else len(nodes)
            if not rivals:
                nodes.append(row)
        return labels, nodes

    def tune(slack):
        low, high, tolerance, fallback = 0, 1, 0.5, None
        for _ in range(10):
            count, last = len(epoch([], tolerance, slack)[1]), tolerance
            if count == clusters:
                return tolerance
            if count < clusters:
                fallback = tolerance
            if settings.tuning == "halfway":
                tolerance = (tolerance + (0 if count < clusters else 1)) / 2
            else:
                low, high = (low, tolerance) if count < clusters else (tolerance, high)
                tolerance = (low + high) / 2
        if fallback == 2**-10 and len(epoch([], 0, slack)[1]) <= clusters:
            return 0
        return fallback or last

    vigilance = 1 if settings.vigilance == "highest" else settings.vigilance
    slack = max(0, len(features) - max(1, math.ceil(vigilance * len(features) - 1e-9)))
    tolerance = settings.tolerance
    if tolerance == "auto":
        tolerance = tune(slack)
        while (
            settings.vigilance == "highest"
            and slack < len(features) - 1
            and len(epoch([], tolerance, slack)[1]) > clusters
        ):
            slack = min(slack + 1 + slack // 8, len(features) - 1)
            if len(epoch([], 1023 / 1024, slack)[1]) <= clusters or slack == len(features) - 1:
                tolerance = tune(slack)

    seeds = []
    if settings.tolerance == "auto" and settings.tuning == "fill":
        nodes = epoch([], tolerance, slack)[1]
        while len(nodes) < clusters:
            far = [min(distance(points[row], points[node]) for node in nodes) for row in order]
            if not max(far):
                break
            seeds = nodes = [*nodes, order[far.index(max(far))]]
    for epochs in itertools.count(1):
        labels, nodes = epoch(seeds, tolerance, slack)
        if len(nodes) > max(limit, clusters):
            return Outcome([0] * len(points), tolerance, slack, overflowed=True)
        used = sorted(set(labels.values()))
        medoids = []
        for number in used:
            rows = [row for row in order if labels[row] == number]
            distances = spreads([points[row] for row in rows])
            ranked = [(distances[at], row != nodes[number]) for at, row in enumerate(rows)]
            medoids.append(rows[ranked.index(min(ranked))])
        if medoids == seeds or epochs == 50:
            break
        seeds = medoids
    return Outcome(
        [used.index(labels[row]) for row in range(len(points))], tolerance, slack, epochs
    )


def misplaced(labels, classes):
    labels = np.array(labels)
    return len(classes) - sum(np.bincount(classes[labels == j]).max() for j in set(labels))


def balanced_error(labels, classes):
    labels, names = np.array(labels), sorted(set(classes))
    shares = [[np.mean(labels[classes == c] == j) for c in names] for j in set(labels)]
    return 1 - sum(map(max, shares)) / len(names)
