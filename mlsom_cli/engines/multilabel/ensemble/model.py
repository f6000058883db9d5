"""An ensemble of label-guided maps.

The labelled rows are dealt into folds. For each fold a chain of maps is trained on all the other
rows, and gives its opinions of that fold. Those held-out opinions settle how the maps are weighed,
how their sum becomes a chance, and whatever the decision rule leaves open.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.config.classifier import ClassifierSettings, EnsembleSettings
from mlsom_cli.engines.multilabel.classifier import Prediction, TrainingRows
from mlsom_cli.engines.multilabel.decisions import Decision, fit_decision
from mlsom_cli.engines.multilabel.ensemble.blending import Blend, fit_blend
from mlsom_cli.engines.multilabel.ensemble.chains import STAGES, Chain, fit_chain
from mlsom_cli.engines.multilabel.ensemble.members import Member
from mlsom_cli.engines.multilabel.ensemble.rank_scale import RankScale, fit_rank_scale
from mlsom_cli.engines.multilabel.thresholds import tuning_rows

FEWEST_FOLDS = 5
CHAIN_ROWS = 40_000  # of more rows, with labels or without, each chain draws its own sample
BLOCK_ROWS = 1024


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

    @property
    def members(self) -> tuple[Member, ...]:
        """Every map, chain by chain."""
        return tuple(member for chain in self.chains for member in chain.members)

    def winners(self, features: Floats) -> Ints:
        """(members, rows): each row's winner on each map."""
        table = self._table(features)
        selected = ((chain, chain.select(table)) for chain in self.chains)
        return np.stack([one.winners(rows) for chain, rows in selected for one in chain.members])

    def classify(self, features: Floats) -> Prediction:
        scores = np.empty((len(features), len(self.blend.means)))
        for block in blocks(len(features), 1, cells=BLOCK_ROWS):
            scores[block] = self._chances(self._table(features[block]))
        return Prediction(self.decision.apply(scores), scores)

    def _table(self, features: Floats) -> Floats:
        # In single precision a row's scores would depend visibly on the rows that come with it.
        return self.scale.apply(features).astype(float)

    def _chances(self, table: Floats) -> Floats:
        total = np.zeros((len(table), len(self.blend.means)))
        for chain in self.chains:
            for weight, opinion in zip(self.blend.weights, chain.opinions(table), strict=True):
                total += weight * opinion
        return self.blend.chances(total / len(self.chains))


def fit_ensemble(
    training: TrainingRows,
    ensemble: EnsembleSettings,
    classifier: ClassifierSettings,
    generator: np.random.Generator,
) -> Ensemble:
    """Train `ensemble.maps` maps, rounded up to whole chains."""
    scale = fit_rank_scale(training.features)
    table, labels = scale.apply(training.features), training.labels
    unlabelled = np.flatnonzero(~training.known)
    chains, opinions, truths = [], [], []
    for labelled, held in _folds(training, math.ceil(ensemble.maps / len(STAGES)), generator):
        rows = np.concatenate([labelled, _sample(unlabelled, generator)])
        chain = fit_chain(table[rows], labels[labelled], table[held], labels[held], generator)
        chains.append(chain)
        opinions.append(np.stack(list(chain.opinions(table[held]))))
        truths.append(labels[held])
    held_out, truth = np.concatenate(opinions, axis=1), np.concatenate(truths)
    means = labels.mean(axis=0, where=training.known[:, None])
    blend = fit_blend(held_out, truth, means, generator)
    decision = fit_decision(
        classifier, "top-k", truth, lambda: blend.chances(np.tensordot(blend.weights, held_out, 1))
    )
    return Ensemble(scale, tuple(chains), blend, decision)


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
