"""The rows, and all that is settled about them before any subset is scored."""

from dataclasses import dataclass, replace

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.config.kflann import MAX_CLUSTERS, NetworkSettings, SearchSettings
from mlsom_cli.engines.kflann.network.table import ScaledTable
from mlsom_cli.engines.kflann.search.cluster_count import choose_clusters
from mlsom_cli.engines.kflann.search.criteria import measure_variance
from mlsom_cli.engines.kflann.search.scoring import Scorer
from mlsom_cli.engines.kflann.search.screening import screen
from mlsom_cli.errors import InputError

MAX_FEATURES = 20_000
MOST_CANDIDATES = 1000  # when more features pass the screen, the strongest go on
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
    candidates: Limits  # the limits, narrowed to those features where there are enough


def make_problem(
    table: ScaledTable,
    classes: Ints | None,
    limits: Limits,
    network: NetworkSettings,
    search: SearchSettings,
) -> Problem:
    """`classes` count from 0, and are −1 where unknown."""
    relevant, candidates = table.varying, limits
    if search.screen:
        relevant, strength = screen(table, classes)
        candidates = _narrow(limits, relevant, strength)
    return Problem(_scorer(table, classes, relevant, network, search), limits, relevant, candidates)


def make_scorer(
    table: ScaledTable, classes: Ints | None, network: NetworkSettings, search: SearchSettings
) -> Scorer:
    """The scorer of `make_problem`, for when there is no search."""
    screens = classes is None and search.screen and table.features <= MAX_FEATURES
    relevant = screen(table, None)[0] if screens else table.varying
    return _scorer(table, classes, relevant, network, search)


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


def _narrow(limits: Limits, relevant: Bools, strength: Floats) -> Limits:
    kept = int(limits.kept.sum())
    passed = int((relevant & limits.free).sum())
    count, largest = min(passed, MOST_CANDIDATES), limits.largest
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
    judged: Bools,
    network: NetworkSettings,
    search: SearchSettings,
) -> Scorer:
    clusters = 0 if network.clusters == "auto" else network.clusters
    if classes is not None:
        return Scorer(table, clusters or _count_classes(classes), classes, None, network, search)
    judged = judged if judged.any() else table.varying
    scorer = Scorer(table, clusters, None, measure_variance(table, judged), network, search)
    return scorer if clusters else replace(scorer, clusters=choose_clusters(scorer, judged))


def _count_classes(classes: Ints) -> int:
    count = int(np.count_nonzero(np.bincount(classes + 1)[1:]))
    if count > MAX_CLUSTERS:
        raise InputError(
            f"{count:,} classes are more than the {MAX_CLUSTERS} clusters that K-FLANN makes. "
            "Check the target, or give the number of clusters."
        )
    return count
