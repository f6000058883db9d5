"""The configs of `mlsom train`, `compare` and `sweep`."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from mlsom_cli.config.classifier import ClassifierSettings, EnsembleSettings
from mlsom_cli.config.dataset import DatasetSettings, Scale, SplitSettings
from mlsom_cli.config.section import Auto, Range, Section
from mlsom_cli.config.som import SomSettings

MethodName = Literal[
    "ml-som",
    "som-mll",
    "som-ensemble",
    "growing-som",
    "svm-br",
    "tree-br",
    "knn-br",
    "svm-lp",
    "tree-lp",
    "knn-lp",
    "mlknn",
    "bpmll",
    "extra-trees",
    "logistic",
    "svm-rbf",
    "boosting",
    "chains",
    "rakel",
    "constant",
]
Amount = Annotated[int, Range(ge=1, le=10_000)]
Positive = Annotated[float, Range(gt=0, le=10_000)]


@dataclass(frozen=True)
class BaselineSettings(Section):
    """The `baselines` section."""

    svm_c: Positive = 1.0
    tree_leaf_rows: Amount = 2
    knn_neighbors: Amount = 5
    mlknn_neighbors: Amount = 10
    mlknn_smoothing: Positive = 1.0
    bpmll_hidden_share: Annotated[float, Range(gt=0, le=10)] = 0.2  # of the features
    bpmll_learning_rate: Annotated[float, Range(gt=0, le=1)] = 0.05
    bpmll_epochs: Amount = 100
    extra_trees: Amount = 100
    # auto: tuned on a quarter of the training rows
    logistic_c: Auto | Positive = "auto"  # also of chains and rakel
    rbf_c: Auto | Positive = "auto"
    rbf_gamma: Auto | Positive = "auto"
    boosting_leaves: Auto | Annotated[int, Range(ge=2, le=1000)] = "auto"


@dataclass(frozen=True)
class Setup(Section):
    """A data set, and how any method is to be run on it."""

    dataset: DatasetSettings
    split: SplitSettings = field(default_factory=SplitSettings)
    scale: Scale = "minmax"
    som: SomSettings = field(default_factory=SomSettings)
    classifier: ClassifierSettings = field(default_factory=ClassifierSettings)
    ensemble: EnsembleSettings = field(default_factory=EnsembleSettings)
    baselines: BaselineSettings = field(default_factory=BaselineSettings)


@dataclass(frozen=True)
class TrainSettings(Setup):
    method: MethodName = "som-ensemble"  # but see `_with_method` in loading.py


@dataclass(frozen=True)
class CompareSettings(Section):
    datasets: tuple[Setup, ...]
    # auto: a few that are strong, and quick on data of this size
    methods: tuple[MethodName | Literal["auto", "paper", "all"], ...] = ("auto",)
    rules: Literal["same", "own"] = "same"  # own: each method picks labels as it was published


@dataclass(frozen=True)
class SweepPlan(Section):
    """The `sweep` section."""

    mode: Literal["one-at-a-time", "grid"] = "one-at-a-time"
    # Keys of the config, each with its list of values. Without any, the paper's four are swept.
    values: dict[str, Any] = field(default_factory=dict)
    recommend: bool = True  # choose a setting on inner splits, which nearly doubles the work


@dataclass(frozen=True)
class SweepSettings(Section):
    datasets: tuple[TrainSettings, ...]
    sweep: SweepPlan = field(default_factory=SweepPlan)


PAPER_SWEEP: dict[str, list[Any]] = {
    "classifier.threshold": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
    "som.radius": [0.5, 1.0, 1.5, 2.0, 3.0],
    "som.learning_rate": [0.01, 0.04, 0.05, 0.1, 0.3],
    "classifier.neighbors": [0, 4, 6, 8],  # those that the grid does not have are left out
}
