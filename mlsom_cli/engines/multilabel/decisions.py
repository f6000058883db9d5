"""The rules that turn scores into label sets, for every method that gives scores."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import SMALL_BLOCK, blocks
from mlsom_cli.config.classifier import ClassifierSettings, Rule
from mlsom_cli.engines.multilabel.expected_f1 import independent_f1, plug_in_f1
from mlsom_cli.engines.multilabel.measures import row_f1
from mlsom_cli.engines.multilabel.thresholds import (
    ROUNDING,
    middle_best,
    tune_count,
    tune_label_thresholds,
    tune_threshold,
)
from mlsom_cli.errors import InputError

EMPTY_WEIGHTS = (0.0, *(2 ** (power / 4) for power in range(-16, 25)))


@dataclass(frozen=True)
class Decision:
    """A rule with its fitted values. Each rule reads only its own field."""

    rule: Rule
    thresholds: Floats | None = None  # (1,) under `threshold`, (labels,) under `per-label`
    count: int = 0  # under `fixed-count`
    # Under `top-k` and `gfm`, Π(1 − score) times this is the F1 expected of predicting nothing.
    empty_weight: float = 0.0

    def apply(self, scores: Floats) -> Bools:
        """The labels for scores from 0 to 1, both (rows, labels)."""
        if self.thresholds is not None:
            return scores >= self.thresholds - ROUNDING
        predicted = np.empty(scores.shape, dtype=bool)
        for block in blocks(*scores.shape, cells=SMALL_BLOCK):
            predicted[block] = self._best_labels(scores[block])
        return predicted

    def describe(self) -> str:
        """The rule in a few words, for the user."""
        if self.thresholds is None:
            return f"the best {self.count} of the labels" if self.count else f"the {self.rule} rule"
        low, high = self.thresholds.min(), self.thresholds.max()
        return f"threshold {low:g}" if low == high else f"thresholds from {low:g} to {high:g}"

    def _best_labels(self, scores: Floats) -> Bools:
        if self.rule == "fixed-count":
            return _ranks(scores) < self.count
        predicted, expected, empty_chance = _best_for_f1(scores, self.rule)
        predicted[self.empty_weight * empty_chance >= expected] = False
        return predicted


def choose_rule(settings: ClassifierSettings, own_rule: Rule) -> Rule:
    """The rule that the settings mean for a method whose own rule is `own_rule`."""
    if settings.rule != "auto":
        return settings.rule
    if settings.count != "auto":
        return "fixed-count"
    if settings.measure == "f1" or (own_rule == "threshold" and settings.threshold != "auto"):
        return own_rule
    return "per-label" if settings.measure == "macro-f1" else "threshold"


def fit_decision(
    settings: ClassifierSettings,
    own_rule: Rule,
    labels: Bools,
    held_out_scores: Callable[[], Floats],
) -> Decision:
    """Settle the rule and whatever it leaves open.

    `held_out_scores` gives scores (rows, labels) for the rows of `labels`, each from a model that
    did not see that row's labels. It is called at most once, and only if something is tuned.
    """
    rule = choose_rule(settings, own_rule)
    if rule == "threshold":
        threshold = settings.threshold
        if threshold == "auto":
            threshold = tune_threshold(labels, held_out_scores(), settings.measure)
        return Decision(rule, thresholds=np.array([threshold], dtype=float))
    if rule == "per-label":
        thresholds = tune_label_thresholds(labels, held_out_scores(), settings.measure)
        return Decision(rule, thresholds=thresholds)
    if rule == "fixed-count":
        return Decision(rule, count=_fit_count(settings, labels, held_out_scores))
    if labels.any(axis=1).all():
        return Decision(rule)  # no row is empty, so predicting nothing can expect an F1 of 0
    return Decision(rule, empty_weight=_tune_empty_weight(labels, held_out_scores(), rule))


def check_count(settings: ClassifierSettings, labels: int) -> None:
    if settings.count != "auto" and settings.count > labels:
        raise InputError(
            f"classifier.count is {settings.count}, but the number of labels is "
            f"{labels}. Ask for no more than that, or for auto."
        )


def _fit_count(
    settings: ClassifierSettings, labels: Bools, held_out_scores: Callable[[], Floats]
) -> int:
    if settings.count == "auto":
        return tune_count(labels, _ranks(held_out_scores()), settings.measure)
    check_count(settings, labels.shape[1])
    return settings.count


def _tune_empty_weight(labels: Bools, scores: Floats, rule: Rule) -> float:
    """Π(1 − score) is the chance of an empty row only if labels are independent, so weigh it."""
    predicted, expected, empty_chance = _best_for_f1(scores, rule)
    gains = ~labels.any(axis=1) - row_f1(labels, predicted)
    totals = [gains[weight * empty_chance >= expected].sum() for weight in EMPTY_WEIGHTS]
    return EMPTY_WEIGHTS[middle_best(np.array(totals))]


def _best_for_f1(scores: Floats, rule: Rule) -> tuple[Bools, Floats, Floats]:
    """Each row's best set that is not empty, the F1 expected of it, and Π(1 − score)."""
    ranked = -np.sort(-scores, axis=1)
    expected = independent_f1(ranked) if rule == "gfm" else plug_in_f1(ranked)
    best = expected.max(axis=1, keepdims=True)
    last = (expected >= best - ROUNDING).argmax(axis=1, keepdims=True)
    predicted = scores >= np.take_along_axis(ranked, last, axis=1)
    return predicted, best[:, 0], (1 - scores).prod(axis=1)


def _ranks(scores: Floats) -> Ints:
    """Each label's place in its row, from 0. Of equal scores the earlier label comes first."""
    order = np.argsort(-scores, axis=1, kind="stable")
    ranks = np.empty_like(order)
    np.put_along_axis(ranks, order, np.arange(scores.shape[1]), axis=1)
    return ranks
