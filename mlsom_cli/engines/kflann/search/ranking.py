"""Which features are strong on their own, and stay so when the rows are resampled."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.seeds import generator
from mlsom_cli.engines.kflann.network.table import ScaledTable, by_feature, sample_rows

RESAMPLES = 50
ROW_SHARE = 0.5  # halves differ from the whole as much as the whole does from new rows
SAMPLE_ROWS = 5000
RESAMPLED_FEATURES = 200  # the strongest on all rows; the others keep their places


@dataclass(frozen=True)
class Ranking:
    """Places count from 0. Each class in turn names its strongest feature that is still left."""

    places: Ints  # (features,) by the geometric mean of the places below
    resampled: Ints  # (resamples, features)
    rows: Ints  # those that were sampled
    drawn: Bools  # (resamples, those rows)

    def strongest(self, among: Bools, count: int) -> Ints:
        order = np.argsort(self.places)
        return order[among[order]][:count]


def rank_features(table: ScaledTable, classes: Ints) -> Ranking:
    """A feature's strength for a class is its correlation with being in that class."""
    rows = sample_rows(table, SAMPLE_ROWS, classes)
    belongs = classes[rows] == np.unique(classes[rows])[:, None]
    places = _places(_strengths(table.points[:, rows], table.sources, belongs))
    leading = places < RESAMPLED_FEATURES
    columns = np.flatnonzero(leading[table.sources])
    points, sources = table.points[np.ix_(columns, rows)], table.sources[columns]
    drawn = generator(0, 0, "ranking").random((RESAMPLES, len(rows))) < ROW_SHARE
    resampled = np.tile(places.astype(np.int32), (RESAMPLES, 1))
    resampled[:, leading] = _places(_strengths(points, sources, belongs, drawn[:, None]))
    order = np.lexsort((places, np.log1p(resampled).mean(axis=0).round(9)))
    return Ranking(np.argsort(order), resampled, rows, drawn)


def _strengths(points: Floats, sources: Ints, belongs: Bools, drawn: Bools | None = None) -> Floats:
    """(..., classes, features), from (columns, rows), (classes, rows) and (..., 1, rows)."""
    weights = np.ones((1, points.shape[1])) if drawn is None else drawn.astype(np.float64)
    weights /= np.maximum(weights.sum(axis=-1, keepdims=True), 1)
    values = points.T.astype(np.float64)
    means = weights @ values
    spreads = np.sqrt(np.maximum(weights @ np.square(values) - np.square(means), 1))
    shares = weights @ belongs.T
    sums = np.stack([weights[..., 0, own] @ values[own] for own in belongs], axis=-2)
    covariances = sums - np.swapaxes(shares, -1, -2) * means
    return by_feature(np.abs(covariances / spreads).round(9), sources)


def _places(strengths: Floats) -> Ints:
    """(..., features). Among those that the classes name in one turn, the stronger come first."""
    turns = np.argsort(np.argsort(-strengths, axis=-1, kind="stable"), axis=-1).min(axis=-2)
    return np.argsort(np.lexsort((-strengths.max(axis=-2), turns)), axis=-1)
