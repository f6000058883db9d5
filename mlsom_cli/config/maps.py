"""The config of `mlsom map`."""

from dataclasses import dataclass, field
from typing import Annotated

from mlsom_cli.config.dataset import DatasetSettings, Scale
from mlsom_cli.config.section import Auto, Range, Section, Seed
from mlsom_cli.config.som import Side, Topology


@dataclass(frozen=True)
class GridSettings(Section):
    """The `som` section of a map."""

    rows: Auto | Side = "auto"  # with columns: about 5·√rows neurons
    columns: Auto | Side = "auto"
    topology: Topology = "rectangular"


@dataclass(frozen=True)
class MapSettings(Section):
    dataset: DatasetSettings
    color: tuple[str, ...] = ()  # columns to lay over the map, which it does not train on
    scale: Scale = "robust"
    som: GridSettings = field(default_factory=GridSettings)
    segments: Auto | Annotated[int, Range(ge=1, le=12)] = "auto"
    seed: Seed = 0
