"""How votes become scores, and scores become labels."""

from dataclasses import dataclass, replace
from typing import Annotated, Literal

from mlsom_cli.config.section import Auto, Count, Range, Section, Share

Rule = Literal["threshold", "per-label", "fixed-count", "top-k", "gfm"]
Measure = Literal["f1", "micro-f1", "macro-f1", "hamming-loss"]


@dataclass(frozen=True)
class ClassifierSettings(Section):
    """The `classifier` section. Whatever is `auto` is chosen from the training rows alone."""

    neighbors: Auto | Literal[0, 4, 6, 8] = "auto"
    threshold: Auto | Share = "auto"
    rule: Auto | Rule = "auto"  # auto: each method's own rule
    count: Auto | Count = "auto"  # labels in a row, under `fixed-count`
    measure: Measure = "f1"  # what the choices serve

    @property
    def leaves_the_rule_open(self) -> bool:
        return self.rule == self.count == "auto" and self.measure == "f1"

    def for_classes(self) -> "ClassifierSettings":
        return replace(self, rule="fixed-count", count=1, threshold="auto")


@dataclass(frozen=True)
class EnsembleSettings(Section):
    """The `ensemble` section."""

    maps: Annotated[int, Range(ge=1, le=1000)] = 20  # rounded up to whole chains of four
