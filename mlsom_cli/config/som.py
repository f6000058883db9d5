"""How a map is laid out and trained."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mlsom_cli.config.section import Range, Section

Topology = Literal["rectangular", "hexagonal"]
Side = Annotated[int, Range(ge=1, le=1000)]


@dataclass(frozen=True)
class SomSettings(Section):
    """The `som` section."""

    rows: Side = 5
    columns: Side = 5
    topology: Topology = "rectangular"
    epochs: Annotated[int, Range(ge=1, le=100_000)] = 100
    learning_rate: Annotated[float, Range(gt=0, le=1)] = 0.05
    radius: Annotated[float, Range(gt=0, le=10_000)] = 1.0
    training: Literal["sequential", "batch"] = "sequential"
    init: Literal["rows", "pca"] = "rows"
