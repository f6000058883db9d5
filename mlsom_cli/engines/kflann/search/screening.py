"""Which features stand out from noise.

Among many columns of noise, some always mend a few training rows by luck, and a search would take
them. So a feature must first show more than any shuffled copy of the columns would be likely to.
The tails of the shuffles are known in closed form, so nothing here is random.
"""

from dataclasses import dataclass
from math import erfc
from statistics import NormalDist

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.kflann.network.table import ScaledTable, by_feature

FALSE_SHARE = 0.003  # of the features that pass by their classes, those expected to be noise
USUAL_RISK = 0.05  # of the plain test of the values, which counts once some feature has passed
LIKELY_FALSE_SHARE = 0.1
SPREAD_SHARE = 0.1  # of each risk, for the view of spread; place is the likelier difference
RISK = 0.01  # that noise alone gives a finding
BINS = (6, 12, 24)
_BIN_EDGES = np.minimum(np.arange(max(BINS) + 1) / np.array(BINS)[:, None], 1)  # the rest are empty
FEWEST_APART = 8  # rows that make a cluster, if they lie far from all the others


@dataclass(frozen=True)
class Screen:
    """One entry for each feature."""

    passed: Bools
    likely: Bools  # by a lower bar, which tells whether weak features are many
    strength: Floats  # by which to rank those that are alike


def screen(table: ScaledTable, classes: Ints | None) -> Screen:
    return _screen_by_structure(table) if classes is None else _screen_by_class(table, classes)


def beats_luck(labels: Ints, classes: Ints, subsets: int) -> bool:
    """Whether clusters fit the classes better than the luckiest of so many clusterings would."""
    known, clusters = classes >= 0, range(int(labels.max()) + 1)
    belongs = (_standardize((labels[None, known] == cluster) * 1.0) for cluster in clusters)
    score = max(_class_scores(column, classes[known]).max() for column in belongs)
    return bool(score > _threshold(RISK, subsets * len(clusters) * max(1, int(classes.max()))))


def _screen_by_class(table: ScaledTable, classes: Ints) -> Screen:
    """A feature passes if the classes differ in it, in place or in spread."""
    known = classes >= 0
    present = np.unique(classes[known], return_inverse=True)[1]
    chances = np.empty((3, len(table.points)))
    for block in blocks(len(table.points), table.rows):
        views = _views(table.points[block].compress(known, axis=1), tail=0)
        chances[:, block] = [_class_chances(view, present) for view in views]
    chances *= np.bincount(table.sources)[table.sources]  # a category has a try for each column
    ranks, spread, values = -by_feature(-chances, table.sources)
    least = np.minimum(2 * np.minimum(ranks, values) / (1 - SPREAD_SHARE), spread / SPREAD_SHARE)
    passed = _discoveries(least, FALSE_SHARE)
    if passed.any():
        passed |= values < USUAL_RISK / len(values)
    return Screen(passed, passed | _discoveries(least, LIKELY_FALSE_SHARE), -np.log(least + 1e-300))


def _discoveries(chances: Floats, false_share: float) -> Bools:
    """Benjamini and Hochberg: the more features pass, the lower the bar."""
    bars = false_share * np.arange(1, len(chances) + 1) / len(chances)
    return np.asarray(chances < bars[np.sort(chances) < bars].max(initial=0))


def _class_chances(columns: Floats, classes: Ints) -> Floats:
    """For each standardized column, the chance that a shuffle makes the classes differ as much.

    One class may differ much from the rest, or all a little, as the F-test has it.
    """
    rows, shares = len(classes), np.bincount(classes) / len(classes)
    count, squares = len(shares), np.square(_class_scores(columns, classes))
    # With few rows, a correlation is rarer than the normal curve says, as in Student's test.
    # That holds in full for normal values, and less where heavy tails meet a small class.
    kurtoses = np.square(np.square(columns)).mean(axis=1) - 3
    own = 1 / np.maximum(shares * (1 - shares), 1e-9) - 6
    lightness = np.clip(1 - kurtoses.clip(0)[:, None] * own / 6, 1e-3, 1)

    def sharpened(squares: Floats, lightness: Floats, freedom: int) -> Floats:
        unexplained = np.log1p(-np.minimum(lightness * squares / rows, 0.99))
        return np.asarray(-max(rows - 1 - freedom / 2, 0) * unexplained / lightness)

    one = 2 * _normal_tail(np.sqrt(sharpened(squares, lightness, 1).max(axis=1)))
    if count <= 2:
        return one
    # Wilson and Hilferty: the cube root of a chi-square is nearly normal.
    mean_square = sharpened(squares @ (1 - shares), lightness @ shares, count + 1) / (count - 1)
    variance = 2 / (9 * (count - 1))
    every = _normal_tail((np.cbrt(mean_square) - 1 + variance) / np.sqrt(variance))
    return np.asarray(2 * np.minimum(count * one, every))


def _normal_tail(scores: Floats) -> Floats:
    return np.array([erfc(score) / 2 for score in (scores / np.sqrt(2)).tolist()])


def _class_scores(columns: Floats, classes: Ints) -> Floats:
    """(columns, classes) the z-score of each standardized column's mean in each class."""
    sizes = np.bincount(classes)
    shares = sizes / len(classes)
    spreads = np.sqrt(np.maximum(shares * (1 - shares), 1e-300))
    sums = np.array([np.bincount(classes, column) for column in columns]) * (shares < 1)
    skews = _skews(columns)[:, None] * ((1 - 2 * shares) / spreads * (sizes > 0))
    return _z_scores(sums / spreads, skews, len(classes))


def _screen_by_structure(table: ScaledTable) -> Screen:
    """Without classes, a feature passes if it shows clusters.

    Clusters show as a valley in a column's histogram, or as a dependence between columns. Noise
    may be correlated too, so where there are valleys, only what is tied to them counts.
    """
    linked = _dependent_features(table)
    marks = np.array([[_valley_depth(column), _has_far_group(column)] for column in table.points])
    valleys, far_groups = by_feature(marks.T, table.sources)
    newest = found = (valleys > _threshold(RISK, len(table.points) * sum(BINS))) | (far_groups > 0)
    while newest.any():
        newest = linked[newest].any(axis=0) & ~found
        found = found | newest
    found = found if found.any() else np.asarray(linked.any(axis=1))
    return Screen(found, found, valleys)


def _dependent_features(table: ScaledTable) -> Bools:
    """(features, features) whether the two depend on each other beyond chance."""
    views = _views(table.points, tail=0.025)  # or two heavy tails would meet by luck
    skews = _skews(views)
    bar = _threshold(RISK, 3 * len(table.points) ** 2)
    linked = np.zeros((table.features, table.features), bool)
    for block in blocks(len(table.points), len(table.points), cells=2**22):
        for one, other in ((0, 0), (0, 1), (1, 1), (2, 2)):
            products = views[one, block] @ views[other].T
            left, right = np.nonzero(np.abs(products) > bar * np.sqrt(table.rows))
            skew = skews[one, block][left] * skews[other, right]
            beyond = _z_scores(products[left, right], skew, table.rows) > bar
            linked[table.sources[block][left[beyond]], table.sources[right[beyond]]] = True
    np.fill_diagonal(linked, False)
    return linked | linked.T


def _valley_depth(column: Floats) -> float:
    """The z-score of the deepest dip between two higher bins of a histogram."""
    values, counts = np.unique(column, return_counts=True)
    if len(values) < 3:
        return 0.0
    # Each value is spread out as far as its neighbours, or whole numbers would make false dips.
    step = np.sort(values[1:] - values[:-1])[len(values) // 2 - 1] / 2
    edges = np.concatenate([values[:1] - step, (values[1:] + values[:-1]) / 2, values[-1:] + step])
    below = np.concatenate([[0], counts.cumsum()])
    reached = np.interp(edges[0] + _BIN_EDGES * (edges[-1] - edges[0]), edges, below)
    heights = reached[:, 1:] - reached[:, :-1]
    from_left = np.maximum.accumulate(heights, axis=1)
    rims = np.minimum(from_left, np.maximum.accumulate(heights[:, ::-1], axis=1)[:, ::-1])
    return float(((rims - heights) / np.sqrt(rims + heights + 1)).max())


def _has_far_group(column: Floats) -> bool:
    """Whether a gap is twice as wide as the rows on either side. Few rows make a shallow valley."""
    ordered = np.sort(column)
    if len(ordered) < 2 * FEWEST_APART:
        return False
    below = int(np.diff(ordered).argmax()) + 1
    width = max(ordered[below - 1] - ordered[0], ordered[-1] - ordered[below])
    gap = ordered[below] - ordered[below - 1]
    # With no width it is a yes or no, which noise can be too.
    return bool(min(below, len(ordered) - below) >= FEWEST_APART and 0 < 2 * width < gap)


def _threshold(risk: float, tests: int) -> float:
    """The z-score that the greatest of this many, on either side, passes with this chance."""
    return -NormalDist().inv_cdf(risk / (2 * min(tests, 10**290)))


def _z_scores(products: Floats, skews: Floats, rows: int) -> Floats:
    """Sums of products of standardized columns, as z-scores among the shuffles of one of them.

    Rare values meet by luck more often than the normal curve says. Bennett's bound, which gives a
    Poisson tail of the same skew, allows for that.
    """
    scores = products / np.sqrt(rows)
    tilt = np.maximum(scores * skews / np.sqrt(rows), 1e-3).astype(np.float64)
    return np.asarray(np.abs(scores) * np.sqrt(2 * ((1 + tilt) * np.log1p(tilt) - tilt)) / tilt)


def _views(points: Floats, tail: float) -> Floats:
    """(3, columns, rows), standardized: the ranks, their distance from the middle, and the values.

    The values are clipped by the share `tail` of the rows at each end.
    """
    views = np.empty((3, *points.shape), np.float32)
    rows = points.shape[1]
    for block in blocks(*points.shape):
        order = points[block].argsort(axis=1)
        ordered = np.take_along_axis(points[block], order, axis=1)
        # Equal values share a rank: the rows below them, less the rows above.
        centred = _rows_before(ordered) - _rows_before(ordered[:, ::-1])[:, ::-1]
        ranks = np.empty(order.shape)
        np.put_along_axis(ranks, order, centred, axis=1)
        cut = int(tail * rows)
        clipped = points[block].clip(ordered[:, [cut]], ordered[:, [rows - 1 - cut]])
        views[:, block] = [_standardize(view) for view in (ranks, np.abs(ranks), clipped)]
    return views


def _rows_before(ordered: Floats) -> Ints:
    """For each place in sorted (columns, rows), where its run of equal values begins."""
    begins = np.diff(ordered, axis=1, prepend=ordered[:, :1]) != 0
    return np.maximum.accumulate(begins * np.arange(ordered.shape[1]), axis=1)


def _standardize(columns: Floats) -> Floats:
    centred = columns - columns.mean(axis=1, keepdims=True, dtype=np.float64)
    return np.asarray(centred / np.maximum(centred.std(axis=1, keepdims=True), 1e-9))


def _skews(standardized: Floats) -> Floats:
    cubes = np.einsum("...r,...r,...r->...", standardized, standardized, standardized)
    return np.asarray(cubes / standardized.shape[-1])
