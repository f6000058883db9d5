"""What the results of `mlsom` hold besides their tables. These are stored in run.json."""

from dataclasses import dataclass, field

CLASS_MEASURES = ("accuracy", "balanced_accuracy", "macro_f1")


def sign_of(measure: str) -> int:
    """1 if more is better, and otherwise −1."""
    return -1 if measure in ("hamming_loss", "ranking_loss", "one_error", "coverage") else 1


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
    target: str = ""  # its column, if the labels are classes
    measure: str = "f1"  # the column that is shown, ranked and tested

    @property
    def main_measures(self) -> tuple[str, ...]:
        usual = CLASS_MEASURES if self.target else ("precision", "recall", "f1")
        return tuple(dict.fromkeys([*usual, self.measure]))

    @property
    def sign(self) -> int:
        return sign_of(self.measure)

    @property
    def row_measure(self) -> str:
        """That of a single row. With one class a row, F1 is accuracy."""
        return "accuracy" if self.target else "f1"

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
    rule: str = ""  # how the methods that were compared picked their labels, in a sentence


@dataclass(frozen=True)
class SweepFacts:
    datasets: list[DataFacts]
    mode: str
    keys: list[str]
    skipped: list[str]
