"""The summary of `mlsom train`."""

import pandas as pd

from mlsom_cli.experiments.map_view import view_map
from mlsom_cli.experiments.models import first_model
from mlsom_cli.report import phrases
from mlsom_cli.report.blocks import Block, Mosaic, Summary, Table, Text
from mlsom_cli.report.mosaic import make_mosaic
from mlsom_cli.report.phrases import MAIN_MEASURES, MORE_MEASURES, score
from mlsom_cli.storage.results import Result

SHOWN_LABELS = 15


def summarize_train(result: Result, shown_labels: int = SHOWN_LABELS) -> Summary:
    summary, runs = result.tables["summary"], result.tables["runs"]
    note = "Computed for each test row and averaged; ± is the standard deviation over the runs."
    blocks: list[Block] = [
        phrases.protocol(result.facts["datasets"][0]),
        phrases.measures_table("Test scores", summary, MAIN_MEASURES, note),
        phrases.measures_table("Further measures", summary, MORE_MEASURES),
        _labels(result.tables["labels"], shown_labels),
        *_map(result),
        *_choices(runs[runs["method"] == summary["method"].iloc[0]], result),
        *phrases.twins(summary, runs),
    ]
    return Summary(_finding(summary), blocks)


def _labels(labels: pd.DataFrame, most: int) -> Table:
    shown = labels
    note = "Over the test rows of all runs together."
    if len(labels) > most:
        shown = labels.nlargest(most, "rows")
        note += f" These are the most frequent of {len(labels):,} labels; labels.csv has all."
    rows = [
        [row["label"], f"{row['rows']:,}", *(score(row[name]) for name in MAIN_MEASURES)]
        for row in shown.to_dict("records")
    ]
    return Table("Each label", ["label", "rows", "precision", "recall", "F1"], rows, note)


def _map(result: Result) -> list[Mosaic]:
    model = first_model(result)
    view = view_map(model.classifier, model.profile) if model else None
    return [make_mosaic(view, model.label_names)] if model and view else []


def _choices(runs: pd.DataFrame, result: Result) -> list[Text]:
    time = f"A fit with its predictions took {result.facts['times'][0]['seconds']:.2g} s."
    choice = runs["choices"].iloc[0]
    if not choice:
        return [Text(time)]
    if runs["choices"].nunique() == 1:
        return [Text(f"Used in every run: {choice}. {time}")]
    chosen = f"Each run decided from its own training rows; the first chose: {choice}."
    return [Text(f"{chosen} {time}")]


def _finding(summary: pd.DataFrame) -> str:
    method, baseline = summary.iloc[0], summary.iloc[-1]
    opening = f"On {method['dataset']}, {method['method']} has an F1 of {score(method['f1'])}"
    if len(summary) == 1:
        return f"{opening}."
    guess = f"the {score(baseline['f1'])} of giving every row the same labels"
    gain = round(method["f1"], 3) - round(baseline["f1"], 3)
    if gain <= 0:
        return f"{opening}. That does not beat {guess}."
    if gain < method["f1_sd"]:
        return f"{opening}, which is within the runs' spread of {guess}."
    return f"{opening}, which is {gain:.3f} above {guess}."
