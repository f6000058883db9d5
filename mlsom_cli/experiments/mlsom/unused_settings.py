"""Settings that a method would pass over, which the user should hear about."""

from dataclasses import asdict

from mlsom_cli.config.mlsom import TrainSettings
from mlsom_cli.methods.fitting import rule_for
from mlsom_cli.methods.table import METHODS


def reads(settings: TrainSettings, key: str) -> bool:
    """Whether the dotted key can change the result of this experiment."""
    method, classifier = METHODS[settings.method], settings.classifier
    rule = rule_for(method, classifier)
    if key.startswith("classifier.") and not method.gives_scores:
        return False
    if key == "classifier.threshold":
        return rule == "threshold" and (not method.own_threshold or classifier.rule != "auto")
    if key == "classifier.count":
        return rule == "fixed-count"
    if key == "som.learning_rate" and settings.som.training == "batch":
        return False
    if key == "split.test_size":
        return not (settings.dataset.test or settings.split.folds)
    if key == "split.stratify":
        return not settings.dataset.test and settings.split.by == "random"
    optional = ("som.", "ensemble.", "baselines.", "classifier.neighbors")
    return not key.startswith(optional) or key.startswith(method.keys)


def unused_keys(settings: TrainSettings) -> list[str]:
    """Those that differ from their defaults, to no effect."""
    given, defaults = asdict(settings), asdict(TrainSettings(settings.dataset))
    changed = [
        f"{name}.{key}"
        for name, section in given.items()
        if isinstance(section, dict)
        for key, value in section.items()
        if value != defaults[name][key]
    ]
    return [key for key in changed if not reads(settings, key)]
