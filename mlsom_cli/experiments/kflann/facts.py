"""What the results of `kflann` hold besides their tables. These are stored in run.json."""

from dataclasses import dataclass, field

Subset = tuple[int, ...]  # of the features, by their numbers from 1


@dataclass(frozen=True, kw_only=True)
class ClusterFacts:
    name: str
    rows: int
    feature_names: list[str]
    class_names: list[str]
    loss: str  # the column that ranks
    wanted_clusters: int
    clusters_chosen: bool
    converged: bool
    remarks: list[str]
    judged_features: int = 0  # without classes: those whose variance is the loss
    copies: list[str] = field(default_factory=list)  # features that copy the class
    are_clear: bool = True  # without classes: whether the clusters are more than parts of a cloud


@dataclass(frozen=True)
class Lowest:
    """The subset with the least loss, whatever its number of clusters."""

    features: Subset
    clusters: int
    loss: float


@dataclass(frozen=True)
class MoreClusters:
    """A trial in which more clusters than classes did clearly better on held-out rows."""

    clusters: int
    loss_before: float
    loss: float
    features: Subset  # those that it chose on both halves of the rows


@dataclass(frozen=True, kw_only=True)
class SelectFacts(ClusterFacts):
    mode: str
    mode_chosen: bool
    scored: int
    bounded: bool
    features_given: bool
    searched_features: int
    passed_screen: int | None
    exact_clusters: bool
    lowest: Lowest
    overflowed: int
    node_limit: int
    margin: float
    test_file_rows: int
    found: bool
    frequency_among: int
    twins: int = 0  # held-out rows that repeat a training row
    error_without_twins: float | None = None
    overlap: float | None = None  # of two folds' subsets: the mean of shared / either
    more_clusters: MoreClusters | None = None
