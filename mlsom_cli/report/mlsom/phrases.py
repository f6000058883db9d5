"""Numbers and sentences that the summaries of train, compare and sweep share."""

import math
from collections.abc import Mapping
from typing import Any

from mlsom_cli.common.wording import counted
from mlsom_cli.report.blocks import Table, Text
from mlsom_cli.storage.tables import Row

MEASURE_TITLES = {
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "micro_f1": "micro F1",
    "macro_f1": "macro F1",
    "hamming_loss": "Hamming loss",
    "subset_accuracy": "subset accuracy",
    "ranking_loss": "ranking loss",
    "average_precision": "average precision",
    "auc": "AUC",
}
MAIN_MEASURES = ("precision", "recall", "f1")
MORE_MEASURES = ("micro_f1", "macro_f1", "hamming_loss", "subset_accuracy")
RANKING_MEASURES = ("ranking_loss", "average_precision", "auc")


def score(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.3f}"


def p_value(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.3f}" if value >= 0.001 else f"{value:.0e}"


def with_spread(row: Mapping[Any, Any], measure: str) -> str:
    if row.get("failure"):
        return "failed"
    spread = row.get(f"{measure}_sd", math.nan)
    return score(row.get(measure, math.nan)) + ("" if math.isnan(spread) else f" ± {spread:.3f}")


def measures_table(
    title: str, summary: list[Row], measures: tuple[str, ...], note: str = ""
) -> Table:
    """One row for each method, with the spread over the runs."""
    rows = [
        [row["method"], *(with_spread(row, measure) for measure in measures)] for row in summary
    ]
    return Table(title, ["method", *(MEASURE_TITLES[name] for name in measures)], rows, note)


def protocol(data: dict[str, Any]) -> Text:
    """What the data is, and how its rows were split."""
    kind = ("stratified " if data["stratified"] else "") + ("grouped " if data["grouped"] else "")
    runs = counted(data["runs"], "run")
    if data["test_file_rows"]:
        split = f"{runs} on the test file's {counted(data['test_file_rows'], 'row')}"
    elif data["folds"]:
        split = f"{runs} of {kind}{data['folds']}-fold cross-validation"
    else:
        share = 100 * data["test_size"]
        split = f"{runs}, each on a new {kind}{100 - share:g}/{share:g} split"
    fewest, most = data["test_rows"]
    if data["grouped"] and not data["test_file_rows"]:
        span = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        split += f", whose whole groups make test sets of {span} rows"
    sizes = ", ".join(counted(data[f"{noun}s"], noun) for noun in ("row", "feature", "label"))
    return Text(f"{data['name']}: {sizes}. {split}.")


def runs_of(line: Row, runs: list[Row]) -> list[Row]:
    """The runs behind a line of the summary."""
    return [run for run in runs if all(run[key] == line[key] for key in ("dataset", "method"))]


def twins(line: Row, runs: list[Row]) -> list[Text]:
    """If test rows repeat training rows: how many, and this line's F1 without them."""
    own = runs_of(line, runs)
    twinned, tested = (sum(run[key] for run in own) / len(own) for key in ("twins", "test_rows"))
    if not twinned:
        return []
    count = (
        f"On average {twinned:,.1f} of {line['dataset']}'s {tested:,.0f} test rows have a twin, "
        "with the very same features, among the training rows."
    )
    if math.isnan(rest := line["f1_without_twins"]):
        return [Text(f"{count} No other row is left to score.")]
    return [Text(f"{count} Without them, the F1 of {line['method']} is {score(rest)}.")]
