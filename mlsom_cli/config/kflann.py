"""The settings of `kflann`: the network, the search over feature subsets, and the whole config."""

from dataclasses import dataclass
from typing import Annotated, Literal

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.section import Auto, Count, Range, Section, Seed, Share

MAX_CLUSTERS = 250

Vigilance = Literal["highest", "auto"] | Annotated[float, Range(gt=0, le=1)]
Winner = Literal["most-matches", "nearest"]
Tuning = Literal["fill", "bisect", "halfway"]
Order = Literal["outermost", "file"]
Outliers = Literal["tame", "clip", "keep"]
Mode = Literal["auto", "exhaustive", "forward", "backward", "floating", "genetic", "panel"]
Criterion = Literal["balanced-error", "error"]
Column = str  # a feature's number, from 1, or its name


@dataclass(frozen=True)
class NetworkSettings(Section):
    """The `kflann` section: how one subset of the features is clustered."""

    # auto: one for each class, or chosen from the rows when there are no classes
    clusters: Auto | Annotated[int, Range(ge=1, le=MAX_CLUSTERS)] = "auto"
    # highest: 1, lowered only for a subset that makes too many nodes at any tolerance
    # auto: searched together with the subset
    vigilance: Vigilance = "highest"
    winner: Winner = "most-matches"
    tolerance: Auto | Share = "auto"  # auto: tuned for each subset, by the rule below
    tuning: Tuning = "fill"  # bisect, and where that leaves too few nodes, add the farthest rows
    order: Order = "outermost"
    # clip: isolated values are pulled in; tame: skewed amounts also get a logarithmic scale
    outliers: Outliers = "tame"
    max_nodes: Auto | Annotated[int, Range(ge=1, le=1000)] = "auto"


@dataclass(frozen=True)
class SearchSettings(Section):
    """The `search` section: which subsets are tried, and how they are ranked."""

    mode: Mode = "auto"
    criterion: Criterion = "balanced-error"
    exact_clusters: bool = True
    min_features: Count = 1
    max_features: Count | None = None
    keep: tuple[Column, ...] = ()
    screen: bool = True  # a feature must stand out from noise before it may be chosen
    holdout: Auto | Literal[0] | Annotated[int, Range(ge=2, le=100)] = "auto"
    list_all: bool = False  # list every subset, however many there are
    max_subsets: Annotated[int, Range(ge=1, le=2**36)] = 2**28  # of an exhaustive search
    seed: Seed = 0


@dataclass(frozen=True)
class KflannSettings(Section):
    """A whole config. `features` is for `kflann cluster`, and `search` for `kflann select`."""

    dataset: DatasetSettings
    kflann: NetworkSettings = NetworkSettings()
    search: SearchSettings = SearchSettings()
    features: tuple[Column, ...] = ()  # none: all of them
