"""Which features stand out from noise.

Among many columns of noise, some always mend a few training rows by luck, and a search would take
them. So a feature must first show more than any shuffled copy of the columns would be likely to.
The tails of the shuffles are known in closed form, so nothing here is random.
"""

from statistics import NormalDist

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.engines.kflann.network.table import ScaledTable

FALSE_SHARE = 0.003  # of the features that pass by their classes, those expected to be noise
RISK = 0.01  # that noise alone gives a finding
BINS = (6, 12, 24)
FEWEST_APART = 8  # rows that make a cluster, if they lie far from all the others


def screen(table: ScaledTable, classes: Ints | None) -> tuple[Bools, Floats]:
    """For each feature, whether it passes, and a strength by which to rank those that are alike."""
    return _screen_by_structure(table) if classes is None else _screen_by_class(table, classes)


def beats_luck(labels: Ints, classes: Ints, subsets: int) -> bool:
    """Whether clusters fit the classes better than the luckiest of so many clusterings would."""
    known, clusters = classes >= 0, range(int(labels.max()) + 1)
    belongs = (_standardize((labels[None, known] == cluster) * 1.0) for cluster in clusters)
    score = max(_class_scores(column, classes[known]).item() for column in belongs)
    return bool(score > _threshold(RISK, subsets * len(clusters) * max(1, int(classes.max()))))


def _screen_by_class(table: ScaledTable, classes: Ints) -> tuple[Bools, Floats]:
    """A feature passes if some class differs from the rest in it, in place or in spread."""
    known = classes >= 0
    scores = np.empty(len(table.points))
    for block in blocks(len(table.points), table.rows):
        views = _views(table.points[block].compress(known, axis=1), tail=0)
        scores[block] = np.max([_class_scores(view, classes[known]) for view in views], axis=0)
    strength = _by_feature(scores, table)
    # Benjamini and Hochberg: the more features pass, the lower the bar.
    tests = 3 * len(scores) * max(1, int(classes.max()))
    bars = np.array([_threshold(FALSE_SHARE * (rank + 1), tests) for rank in range(len(strength))])
    cleared = bars[np.sort(strength)[::-1] > bars]
    return strength > cleared.min(initial=np.inf), strength


def _class_scores(columns: Floats, classes: Ints) -> Floats:
    """The greatest z-score of each standardized column's mean in any one class."""
    sizes = np.bincount(classes)
    shares = sizes / len(classes)
    spreads = np.sqrt(np.maximum(shares * (1 - shares), 1e-300))
    sums = np.array([np.bincount(classes, column) for column in columns]) * (shares < 1)
    skews = _skews(columns)[:, None] * ((1 - 2 * shares) / spreads * (sizes > 0))
    return np.asarray(_z_scores(sums / spreads, skews, len(classes)).max(axis=1))


def _screen_by_structure(table: ScaledTable) -> tuple[Bools, Floats]:
    """Without classes, a feature passes if it shows clusters.

    Clusters show as a valley in a column's histogram, or as a dependence between columns. Noise
    may be correlated too, so where there are valleys, only what is tied to them counts.
    """
    linked = _dependent_features(table)
    valleys = _by_feature(np.array([_valley_depth(column) for column in table.points]), table)
    found = valleys > _threshold(RISK, len(table.points) * sum(BINS))
    found |= (
        _by_feature(np.array([_has_far_group(column) for column in table.points], float), table) > 0
    )
    if not found.any():
        return np.asarray(linked.any(axis=1)), valleys
    newest = found
    while newest.any():
        newest = linked[newest].any(axis=0) & ~found
        found = found | newest
    return found, valleys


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
    step = np.median(np.diff(values)) / 2
    edges = np.concatenate([values[:1] - step, (values[1:] + values[:-1]) / 2, values[-1:] + step])
    below = np.concatenate([[0], np.cumsum(counts)])
    deepest = 0.0
    for bins in BINS:
        heights = np.diff(np.interp(np.linspace(edges[0], edges[-1], bins + 1), edges, below))
        rims = np.minimum(
            np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1]
        )
        deepest = max(deepest, ((rims - heights) / np.sqrt(rims + heights + 1)).max())
    return deepest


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


def _by_feature(scores: Floats, table: ScaledTable) -> Floats:
    """The greatest among each feature's columns."""
    return np.maximum.reduceat(scores, np.searchsorted(table.sources, np.arange(table.features)))
