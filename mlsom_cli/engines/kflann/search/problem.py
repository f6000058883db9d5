"""The rows, and all that is settled about them before any subset is scored."""

from dataclasses import dataclass, replace

import numpy as np

from mlsom_cli.common.arrays import Bools, Ints
from mlsom_cli.config.kflann import MAX_CLUSTERS, NetworkSettings, SearchSettings
from mlsom_cli.engines.kflann.network.table import ScaledTable
from mlsom_cli.engines.kflann.search.criteria import measure_variance
from mlsom_cli.engines.kflann.search.ranking import Ranking, rank_features
from mlsom_cli.engines.kflann.search.scoring import Scorer
from mlsom_cli.engines.kflann.search.screening import Screen, screen
from mlsom_cli.engines.kflann.segments.choice import Segments, clearest_segments, find_segments
from mlsom_cli.errors import InputError

MAX_FEATURES = 20_000
MOST_CANDIDATES = 1000  # when more features pass the screen, the strongest go on
MOST_WITHOUT_CLASSES = 30  # since a few columns can draw the clusters of many
BLURRED_FEATURES = 3  # among so few, one without clusters is enough to blur those of the others
CONSOLATION = 40  # and when none passes, or too few for the smallest subset


@dataclass(frozen=True)
class Limits:
    """The subsets that a search may give: they hold the `kept` features, and `free` ones."""

    kept: Bools
    free: Bools
    smallest: int
    largest: int

    def allow(self, members: Bools) -> Bools:
        sizes = members.sum(axis=1)
        return np.asarray((sizes >= self.smallest) & (sizes <= self.largest))

    @property
    def features(self) -> Bools:
        return self.kept | self.free


@dataclass(frozen=True)
class Problem:
    scorer: Scorer
    limits: Limits
    relevant: Bools  # (features,) those that pass the screen; maybe none
    likely: Bools  # and those that nearly do
    candidates: Limits  # the limits, narrowed to the relevant features where there are enough
    ranking: Ranking  # by the classes, or else by the segments
    segments: Segments | None  # without classes

    @property
    def groups(self) -> Ints:
        """Each row's class or, without classes, its segment."""
        groups = self.scorer.classes if self.segments is None else self.segments.labels
        assert groups is not None
        return groups


def make_problem(
    table: ScaledTable,
    classes: Ints | None,
    limits: Limits,
    network: NetworkSettings,
    search: SearchSettings,
) -> Problem:
    """`classes` count from 0, and are −1 where unknown."""
    screened = _screen(table, classes, search)
    scorer, segments = _scorer(table, classes, screened, network, search)
    most = MOST_CANDIDATES
    if segments is None:
        assert classes is not None
        ranking = rank_features(table, classes)
    else:
        ranking, most = rank_features(table, segments.labels), MOST_WITHOUT_CLASSES
        passed = screened.passed & segments.features
        screened = Screen(passed, passed, -1.0 * ranking.places)
    candidates = _narrow(limits, screened, most) if search.screen else limits
    return Problem(scorer, limits, screened.passed, screened.likely, candidates, ranking, segments)


def make_scorer(
    table: ScaledTable, classes: Ints | None, network: NetworkSettings, search: SearchSettings
) -> tuple[Scorer, Segments | None]:
    """Those of `make_problem`, for when there is no search."""
    screens = classes is None and search.screen and table.features <= MAX_FEATURES
    screened = _screen(table, classes, replace(search, screen=screens))
    return _scorer(table, classes, screened, network, search, searches=False)


def make_limits(varying: Bools, kept: Bools, search: SearchSettings) -> Limits:
    usable, fewest = int((varying | kept).sum()), max(search.min_features, int(kept.sum()))
    if len(varying) > MAX_FEATURES:
        raise InputError(
            f"A search takes at most {MAX_FEATURES:,} features, and there are {len(varying):,}. "
            "Filter the columns first."
        )
    if not varying.any():
        raise InputError("Every feature has the same value in all rows, so none can be selected.")
    if fewest > usable:
        raise InputError(
            f"At least {fewest} features are asked for, but only {usable} vary. Lower min_features."
        )
    if search.max_features is not None and search.max_features < fewest:
        raise InputError(
            f"max_features is {search.max_features}, but min_features and the features to keep "
            f"need at least {fewest}. Raise the one, or lower the other."
        )
    return Limits(kept, varying & ~kept, fewest, min(search.max_features or usable, usable))


def refuse_one_class(classes: Ints | None) -> None:
    if classes is not None and len(np.unique(classes[classes >= 0])) == 1:
        raise InputError(
            "Every row has the same class, so no subset can be better than another. "
            "Check the target, or search without one."
        )


def _screen(table: ScaledTable, classes: Ints | None, search: SearchSettings) -> Screen:
    if search.screen:
        return screen(table, classes)
    return Screen(table.varying, table.varying, np.zeros(table.features))


def _narrow(limits: Limits, screened: Screen, most: int) -> Limits:
    kept, relevant, strength = int(limits.kept.sum()), screened.passed, screened.strength
    passed = int((relevant & limits.free).sum())
    count, largest = min(passed, most), limits.largest
    if not relevant.any():
        count = CONSOLATION
    elif kept + passed < limits.smallest:
        # Some that failed must make up the number: the search picks them, and no more than that.
        count, largest = passed + CONSOLATION, limits.smallest
    strongest = np.lexsort((-strength, ~relevant, ~limits.free))[
        : max(count, limits.smallest - kept)
    ]
    free = limits.free & np.isin(np.arange(len(relevant)), strongest)
    return replace(limits, free=free, largest=min(largest, kept + int(free.sum())))


def _scorer(
    table: ScaledTable,
    classes: Ints | None,
    screened: Screen,
    network: NetworkSettings,
    search: SearchSettings,
    searches: bool = True,
) -> tuple[Scorer, Segments | None]:
    given = None if network.clusters == "auto" else network.clusters
    if classes is not None:
        return Scorer(table, given or _count_classes(classes), classes, None, network, search), None
    judged = screened.passed if screened.passed.any() else table.varying
    may_blur = bool(search.screen and screened.passed.sum() == BLURRED_FEATURES)
    if given and not (searches or may_blur):
        return Scorer(table, given, None, measure_variance(table, judged), network, search), None
    segments = (clearest_segments if may_blur else find_segments)(table, judged, given)
    variance = measure_variance(table, segments.features)
    return Scorer(table, given or segments.clusters, None, variance, network, search), segments


def _count_classes(classes: Ints) -> int:
    count = int(np.count_nonzero(np.bincount(classes + 1)[1:]))
    if count > MAX_CLUSTERS:
        raise InputError(
            f"{count:,} classes are more than the {MAX_CLUSTERS} clusters that K-FLANN makes. "
            "Check the target, or give the number of clusters."
        )
    return count
