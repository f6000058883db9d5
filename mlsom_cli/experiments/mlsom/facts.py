"""What the results of `mlsom` hold besides their tables. These are stored in run.json."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class DataFacts:
    """A data set, and how its rows were split."""

    name: str
    from_catalogue: bool
    rows: int
    features: int
    labels: int
    runs: int
    folds: int | None
    test_size: float
    test_rows: tuple[int, int]  # the fewest and the most
    stratified: bool
    grouped: bool
    test_file_rows: int
    group: str = ""  # its column
    dates: str = ""  # the column that tells which rows are the latest
    by_time: bool = False
    fewer_runs: bool = False  # than usual, for the table's size
    copies: list[tuple[str, str]] = field(default_factory=list)  # features, and the label of each
    constant_f1_without_twins: float | None = None

    @property
    def is_one_split(self) -> bool:
        """Whether the runs differ only in their seeds."""
        return self.by_time or self.test_file_rows > 0


@dataclass(frozen=True)
class Timing:
    """Seconds for one fit and its predictions. They vary, so no CSV holds them."""

    dataset: str
    method: str
    seconds: float


@dataclass(frozen=True)
class Friedman:
    p: float
    critical_difference: float  # Nemenyi's


@dataclass(frozen=True)
class StudyFacts:
    """Of `train` and `compare`."""

    datasets: list[DataFacts]
    times: list[Timing]
    friedman: Friedman | None = None


@dataclass(frozen=True)
class SweepFacts:
    datasets: list[DataFacts]
    mode: str
    keys: list[str]
    skipped: list[str]
