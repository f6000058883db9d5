"""Scoring subsets of the features, and ranking them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.config.kflann import NetworkSettings, SearchSettings
from mlsom_cli.engines.kflann.network.lockstep import Clusterings, allowed_misses, cluster_subsets
from mlsom_cli.engines.kflann.network.table import ScaledTable
from mlsom_cli.engines.kflann.search.criteria import Variance, error_rates

BATCH_CELLS = 2**21  # subsets × rows that go through the engine together
TALL_ROWS = 2**15  # from here, subsets go alone, and so carry only their own columns
VIGILANCES = (0.9, 0.8, 0.7, 0.6, 0.5)  # tried beside 1 under `vigilance: auto`
LAST = 10_000.0  # the cost of a subset that overflowed


@dataclass(frozen=True)
class Scores:
    """One entry for each subset. Rates are shares, and NaN where there are no classes."""

    members: Bools  # (subsets, features)
    slack: Ints  # features on which a row could miss a node
    clusters: Ints
    error: Floats
    balanced_error: Floats
    loss: Floats  # the criterion: one of the two errors, or the variance left unexplained
    cost: Floats  # what ranks: the loss, plus whole numbers for missing the wanted clusters

    def __len__(self) -> int:
        return len(self.members)

    @property
    def sizes(self) -> Ints:
        return np.asarray(self.members.sum(axis=1))

    def take(self, which: Ints | Bools | slice | list[int]) -> "Scores":
        return Scores(*(getattr(self, field.name)[which] for field in fields(self)))

    def ranked(self) -> "Scores":
        """Best first. Of equals, fewer features win, and then earlier ones."""
        earlier = np.packbits(~self.members, axis=1).T[::-1]
        return self.take(np.lexsort((*earlier, self.sizes, self.cost)))


def join(parts: Sequence[Scores]) -> Scores:
    return Scores(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(Scores)))


@dataclass(frozen=True)
class Scorer:
    """Judges by the `classes` if there are any, and otherwise by the `variance`."""

    table: ScaledTable
    clusters: int
    classes: Ints | None
    variance: Variance | None
    network: NetworkSettings
    search: SearchSettings

    @property
    def is_balanced(self) -> bool:
        """Whether every class weighs alike, in the loss and in each cluster's vote."""
        return self.search.criterion == "balanced-error"

    def score(self, members: Bools) -> Scores:
        """Under `vigilance: auto`, each subset's score is that of its best vigilance."""
        sizes = np.count_nonzero(members & self.table.varying, axis=1)
        given = self.network.vigilance
        slack = allowed_misses(sizes, 1 if isinstance(given, str) else given)
        best = self._score_at(members, slack)
        for vigilance in VIGILANCES if given == "auto" else ():
            slack, before = allowed_misses(sizes, vigilance), slack
            if len(new := np.flatnonzero(slack > before)):
                rivals = self._score_at(members[new], slack[new])
                wins = np.flatnonzero(rivals.cost < best.cost[new])
                for field in fields(Scores):
                    getattr(best, field.name)[new[wins]] = getattr(rivals, field.name)[wins]
        return best

    def cluster(self, members: Bools, slack: Ints) -> Clusterings:
        return cluster_subsets(self.table, members, slack, self.clusters, self.network)

    def measure(self, labels: Ints) -> tuple[Floats, Floats, Floats]:
        """The error, the balanced error and the loss of (subsets, rows) labels."""
        if self.variance is not None:
            error, balanced = np.full((2, len(labels)), np.nan)
            return error, balanced, self.variance.unexplained(labels)
        assert self.classes is not None
        error, balanced = error_rates(labels, self.classes, self.is_balanced)
        return error, balanced, balanced if self.is_balanced else error

    def without_clusters(self) -> tuple[float, float, float]:
        """`measure`, with every row in one cluster."""
        error, balanced, loss = self.measure(np.zeros((1, self.table.rows), np.uint8))
        return error.item(), balanced.item(), loss.item()

    def judge(self, members: Bools, found: Clusterings) -> Scores:
        error, balanced, loss = self.measure(found.labels)
        distance = np.abs(found.clusters - self.clusters) * self.search.exact_clusters
        cost = np.where(found.overflowed, LAST, loss + distance)
        return Scores(members, found.slack, found.clusters, error, balanced, loss, cost)

    def _score_at(self, members: Bools, slack: Ints) -> Scores:
        cells_each = max(self.table.rows, self.table.features, 32 * self.clusters, 128)
        batches = blocks(
            len(members), cells_each, cells=BATCH_CELLS if self.table.rows < TALL_ROWS else 0
        )
        return join([self.judge(members[b], self.cluster(members[b], slack[b])) for b in batches])
