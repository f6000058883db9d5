"""An ensemble of label-guided maps.

The labelled rows are dealt into folds. For each fold a chain of maps is trained on all the other
rows, and gives its opinions of that fold. Those held-out opinions settle how the maps are weighed,
how their sum becomes a chance, and whatever the decision rule leaves open.

Of a sparse table the maps see a summary: the estimates of a linear trend, each made without the row
itself. Those estimates are also an opinion of their own.
"""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.config.classifier import ClassifierSettings, EnsembleSettings
from mlsom_cli.engines.multilabel.classifier import (
    MixedTable,
    Prediction,
    SparseTable,
    TrainingRows,
)
from mlsom_cli.engines.multilabel.decisions import Decision, fit_decision
from mlsom_cli.engines.multilabel.ensemble.blending import Blend, fit_blend
from mlsom_cli.engines.multilabel.ensemble.chains import STAGES, Chain, fit_chain
from mlsom_cli.engines.multilabel.ensemble.members import Member
from mlsom_cli.engines.multilabel.ensemble.rank_scale import RankScale, fit_rank_scale
from mlsom_cli.engines.multilabel.ensemble.term_trend import TermTrend, fit_term_trend
from mlsom_cli.engines.multilabel.thresholds import TUNING_ROWS, tuning_rows
from mlsom_cli.engines.som.projection import principal_axes

FEWEST_FOLDS = 5
CHAIN_ROWS = 40_000  # of more rows, with labels or without, each chain draws its own sample
BLOCK_ROWS = 1024
SUMMARY_ROWS = 8000  # that train the maps on a summary alone; dense columns beside it want more
FEW_COLUMNS = 3
TREND_FOLDS = 3
SUMMARY_AXES = 32


@dataclass(frozen=True)
class TermSummary:
    """A mixed table as the maps take it: its dense columns, and the axes of the estimates."""

    scale: RankScale  # of the dense columns, for the trend
    trend: TermTrend
    axes: Floats  # (labels, axes)

    def apply(self, table: MixedTable) -> tuple[Floats, Floats]:
        """Also the estimates (rows, labels)."""
        scaled = self.scale.apply(table.dense).astype(float)
        estimates = self.trend.estimates(MixedTable(scaled, table.sparse))
        return np.hstack([table.dense, estimates @ self.axes]), estimates


@dataclass(frozen=True)
class Ensemble:
    """A fitted ensemble.

    To look inside, pair `members` with `winners`. A member's `map` has its grid and its weights
    (in the member's own view), and its `tally` the labelled rows and positives of each neuron.
    """

    scale: RankScale
    chains: tuple[Chain, ...]
    blend: Blend
    decision: Decision
    summary: TermSummary | None = None

    @property
    def members(self) -> tuple[Member, ...]:
        """Every map, chain by chain."""
        return tuple(member for chain in self.chains for member in chain.members)

    def winners(self, features: Floats | MixedTable, member: int | None = None) -> Ints:
        """(members, rows): each row's winner on each map, or on that one alone."""
        table, wanted = self._table(features)[0], None if member is None else self.members[member]
        return np.stack(
            [
                one.winners(chain.select(table))
                for chain in self.chains
                for one in chain.members
                if wanted is None or one is wanted
            ]
        )

    def classify(self, features: Floats | MixedTable) -> Prediction:
        scores = np.empty((len(features), len(self.blend.means)))
        for block in blocks(len(features), 1, cells=BLOCK_ROWS):
            scores[block] = self._chances(*self._table(features[block]))
        return Prediction(self.decision.apply(scores), scores)

    def _table(self, features: Floats | MixedTable) -> tuple[Floats, list[Floats]]:
        """What the chains take, and the opinions that do not come from them."""
        others: list[Floats] = []
        if isinstance(features, MixedTable):
            assert self.summary, "it was fitted on such a table"
            features, estimates = self.summary.apply(features)
            others = [estimates - self.blend.means]
        # In single precision a row's scores would depend visibly on the rows that come with it.
        return self.scale.apply(features).astype(float), others

    def _chances(self, table: Floats, others: list[Floats]) -> Floats:
        total = np.zeros((len(table), len(self.blend.means)))
        for chain in self.chains:
            opinions = itertools.chain(chain.opinions(table), others)
            for weight, opinion in zip(self.blend.weights, opinions, strict=True):
                total += weight * opinion
        return self.blend.chances(total / len(self.chains))


def fit_ensemble(
    training: TrainingRows,
    ensemble: EnsembleSettings,
    classifier: ClassifierSettings,
    generator: np.random.Generator,
) -> Ensemble:
    """Train `ensemble.maps` maps, rounded up to whole chains."""
    means = training.labels.mean(axis=0, where=training.known[:, None])
    summary, others = None, []
    # Larger maps find nothing more in a trend's estimates, and cost more for each row.
    grow = training.terms is None or training.features.shape[1] > FEW_COLUMNS
    if training.terms is not None:
        summary, training, estimates = _summarise(training, training.terms, generator)
        others = [np.subtract(estimates, means, dtype=np.float32)]
    scale = fit_rank_scale(training.features)
    table, labels = scale.apply(training.features), training.labels
    unlabelled = np.flatnonzero(~training.known)
    chains, opinions, truths = [], [], []
    for labelled, held in _folds(training, math.ceil(ensemble.maps / len(STAGES)), generator):
        rows = np.concatenate([labelled, _sample(unlabelled, generator)])
        chain = fit_chain(table[rows], labels[labelled], table[held], labels[held], generator, grow)
        chains.append(chain)
        opinions.append(np.stack([*chain.opinions(table[held]), *(one[held] for one in others)]))
        truths.append(labels[held])
    held_out, truth = np.concatenate(opinions, axis=1), np.concatenate(truths)
    blend = fit_blend(held_out, truth, means, generator)
    decision = fit_decision(
        classifier, "top-k", truth, lambda: blend.chances(np.tensordot(blend.weights, held_out, 1))
    )
    return Ensemble(scale, tuple(chains), blend, decision, summary)


def _summarise(
    training: TrainingRows, terms: SparseTable, generator: np.random.Generator
) -> tuple[TermSummary, TrainingRows, Floats]:
    """Also the rows that the maps are to learn from, and the trend's estimates for those."""
    scale = fit_rank_scale(training.features)
    table = MixedTable(scale.apply(training.features), terms)
    wanted = SUMMARY_ROWS if table.dense.shape[1] <= FEW_COLUMNS else CHAIN_ROWS
    folds = training.folds(TREND_FOLDS, generator)
    folds = folds[: np.searchsorted(np.cumsum(list(map(len, folds))), wanted) + 1]
    trend, held_out = fit_term_trend(table, training.labels, training.known, folds)
    # Rare labels need all the rows that can be had, to tune their thresholds.
    kept = generator.permutation(len(held_out))[: max(wanted, TUNING_ROWS)]
    unlabelled = _sample(np.flatnonzero(~training.known), generator)[:wanted]
    rows = np.concatenate([np.concatenate(folds)[kept], unlabelled])
    estimates = np.concatenate([held_out[kept], trend.estimates(table[unlabelled])])
    axes = principal_axes(estimates - estimates.mean(axis=0), SUMMARY_AXES, generator)
    summarised = TrainingRows(
        np.hstack([training.features[rows], estimates @ axes]),
        training.labels[rows],
        training.known[rows],
        None if training.groups is None else training.groups[rows],
    )
    return TermSummary(scale, trend, axes), summarised, estimates


def _folds(
    training: TrainingRows, count: int, generator: np.random.Generator
) -> Iterator[tuple[Ints, Ints]]:
    """For each of at most `count` chains, the labelled rows that train it and those held out."""
    folds = training.folds(max(count, FEWEST_FOLDS), generator)
    known, folds = np.concatenate(folds), folds[:count]
    most_held = math.ceil(len(tuning_rows(len(known), training.labels.shape[1])) / len(folds))
    for fold in folds:
        others = known[~np.isin(known, fold)] if len(known) > 1 else known  # one row must do both
        yield _sample(others, generator), fold[:most_held]


def _sample(rows: Ints, generator: np.random.Generator) -> Ints:
    return generator.permutation(rows)[:CHAIN_ROWS]
