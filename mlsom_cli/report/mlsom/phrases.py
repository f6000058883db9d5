"""Numbers and sentences that the summaries of train, compare and sweep share."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from mlsom_cli.common.wording import counted, quoted
from mlsom_cli.experiments.mlsom.facts import DataFacts
from mlsom_cli.methods.table import CANNOT_TAKE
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
    "micro_auc": "micro AUC",
    "coverage": "coverage",
    "one_error": "one-error",
    **{f"precision_at_{k}": f"P@{k}" for k in (1, 3, 5)},
    **{f"ndcg_at_{k}": f"nDCG@{k}" for k in (3, 5)},
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
}
MAIN_MEASURES = ("precision", "recall", "f1")
MORE_MEASURES = ("micro_f1", "macro_f1", "hamming_loss", "subset_accuracy")
RANKING_MEASURES = ("ranking_loss", "average_precision", "auc", "micro_auc", "coverage")
TOP_MEASURES = (
    "one_error",
    "precision_at_1",
    "precision_at_3",
    "precision_at_5",
    "ndcg_at_3",
    "ndcg_at_5",
)


def a_measure(measure: str) -> str:
    return f"{'an' if measure in ('f1', 'accuracy') else 'a'} {MEASURE_TITLES[measure]}"


def heading(measure: str) -> str:
    title = MEASURE_TITLES[measure]
    return title[0].upper() + title[1:]


def score(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.3f}"


def p_value(value: float) -> str:
    return "-" if math.isnan(value) else f"{value:.3f}" if value >= 0.001 else f"{value:.0e}"


def failure_cell(failure: object) -> str:
    """In a word or two."""
    return str(failure).split(" (")[0] if str(failure).startswith(CANNOT_TAKE) else "failed"


def with_spread(row: Mapping[Any, Any], measure: str) -> str:
    if row.get("failure"):
        return failure_cell(row["failure"])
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


def protocol(data: DataFacts) -> Text:
    """What the data is, and how its rows were split."""
    kind = "stratified " * data.stratified + "grouped " * data.grouped
    runs, (fewest, most) = counted(data.runs, "run"), data.test_rows
    if data.test_file_rows:
        split = f"{runs} on the test file's {counted(data.test_file_rows, 'row')}"
    elif data.by_time:
        split = f"{runs} on the latest {counted(most, 'row')}, by {quoted(data.dates)}"
    elif data.folds:
        split = f"{runs} of {kind}{data.folds}-fold cross-validation"
    else:
        share = 100 * data.test_size
        on = ", each on a new" if data.runs > 1 else " on a"
        split = f"{runs}{on} {kind}{100 - share:g}/{share:g} split"
    if data.grouped and not data.is_one_split:
        span = f"{fewest:,}" if fewest == most else f"{fewest:,} to {most:,}"
        by = f" of {quoted(data.group)}" if data.group else ""
        split += f", whose whole groups{by} make test sets of {span} rows"
    if data.fewer_runs:
        split += ". A table this large gets fewer than ten runs, unless split.runs is set"
    sizes = (data.rows, data.features, data.labels)
    nouns = "row", "feature", "class" if data.target else "label"
    return Text(f"{data.name}: {', '.join(map(counted, sizes, nouns))}. {split}.")


def runs_of(line: Row, runs: pd.DataFrame) -> pd.DataFrame:
    """The runs behind a line of the summary."""
    return runs.loc[runs["dataset"].eq(line["dataset"]) & runs["method"].eq(line["method"])]


def best_first(summary: pd.DataFrame, lead: DataFacts) -> list[Row]:
    ordered = summary.sort_values(lead.measure, ascending=lead.sign < 0, kind="stable")
    return ordered.to_dict("records")


def about_spread(data: DataFacts) -> str:
    return "± is the standard deviation over the runs." if data.runs > 1 or data.folds else ""
