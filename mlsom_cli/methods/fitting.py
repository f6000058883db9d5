"""Fit a method, and give it the decision rule that the settings ask for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mlsom_cli.common.arrays import Floats
from mlsom_cli.config.classifier import ClassifierSettings, Rule
from mlsom_cli.engines.multilabel.classifier import Classifier, MixedTable, Prediction
from mlsom_cli.engines.multilabel.decisions import Decision, choose_rule, fit_decision
from mlsom_cli.engines.multilabel.ensemble.blending import calibrated, fit_calibration
from mlsom_cli.errors import InputError
from mlsom_cli.methods.table import Fitting, Method

TUNING_FOLDS = 3


@dataclass(frozen=True)
class Fitted:
    """A classifier and, if it is not to pick the labels itself, the rule that does."""

    classifier: Classifier
    override: Decision | None = None
    calibration: Floats | None = None  # which turns its scores into chances

    def classify(self, features: Floats | MixedTable) -> Prediction:
        own = self.classifier.classify(features)
        if self.override is None or own.scores is None:
            return own
        scores = (
            own.scores if self.calibration is None else calibrated(own.scores, self.calibration)
        )
        return Prediction(self.override.apply(scores), scores)

    @property
    def decision(self) -> Decision | None:
        return self.override or getattr(self.classifier, "decision", None)


def fit_method(method: Method, fittings: Sequence[Fitting]) -> Iterator[Fitted]:
    for fitting, classifier in zip(fittings, method.fit(fittings), strict=True):
        settings, training = fitting.setup.classifier, fitting.training
        rule = None if method.decides else rule_for(method, settings)
        if rule is None or classifier.classify(training.table[:1]).scores is None:
            yield Fitted(classifier)
        else:
            yield _with_rule(method, fitting, classifier, rule)


def _with_rule(method: Method, fitting: Fitting, classifier: Classifier, rule: Rule) -> Fitted:
    labels, calibration = fitting.training.labels[fitting.training.known], None
    held_out = partial(_cross_validated_scores, method, fitting)
    if (
        rule in ("top-k", "gfm") and not method.gives_chances
    ):  # these rules take scores at face value
        scores = held_out()
        calibration = fit_calibration(scores, labels, labels.mean(axis=0))
        held_out = partial(calibrated, scores, calibration)
    decision = fit_decision(fitting.setup.classifier, rule, labels, held_out)
    return Fitted(classifier, decision, calibration)


def rule_for(method: Method, settings: ClassifierSettings) -> Rule | None:
    """None where the method picks labels in its own way, as published."""
    if method.own_rule is None and settings.leaves_the_rule_open:
        return None
    return choose_rule(settings, method.own_rule or "threshold")


def _cross_validated_scores(method: Method, fitting: Fitting) -> Floats:
    """A score for each known training row, from a model that was fitted without it."""
    training = fitting.training
    if training.known.sum() < TUNING_FOLDS:
        raise InputError(f"{method.name} needs {TUNING_FOLDS} training rows to tune its rule.")
    folds, rows = training.folds(TUNING_FOLDS, fitting.generator("tuning")), len(training.known)
    inner = [
        replace(training, known=training.known & (np.bincount(fold, minlength=rows) == 0))
        for fold in folds
    ]
    classifiers = method.fit([replace(fitting, training=each) for each in inner])
    scores = np.empty(training.labels.shape)
    for fold, classifier in zip(folds, classifiers, strict=True):
        scores[fold] = classifier.classify(training.table[fold]).scores
    return scores[training.known]
