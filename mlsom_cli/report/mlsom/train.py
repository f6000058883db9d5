"""The summary of `mlsom train`."""

import pandas as pd

from mlsom_cli.experiments.mlsom.facts import StudyFacts
from mlsom_cli.experiments.mlsom.models import first_model
from mlsom_cli.report.blocks import Block, LabelMap, Summary, Table, Text
from mlsom_cli.report.mlsom import phrases
from mlsom_cli.report.mlsom.caveats import Caveats
from mlsom_cli.report.mlsom.label_map import make_label_map
from mlsom_cli.report.mlsom.phrases import MAIN_MEASURES, MORE_MEASURES, score
from mlsom_cli.storage.results import Result
from mlsom_cli.storage.tables import Row

SHOWN_LABELS = 15


def summarize_train(result: Result[StudyFacts], shown_labels: int = SHOWN_LABELS) -> Summary:
    summary, runs = result.tables["summary"].to_dict("records"), result.tables["runs"]
    caveats = Caveats(summary[0], runs, result.facts.datasets[0])
    note = "Computed for each test row and averaged; ± is the standard deviation over the runs."
    blocks: list[Block] = [
        phrases.protocol(result.facts.datasets[0]),
        phrases.measures_table("Test scores", summary, MAIN_MEASURES, note),
        phrases.measures_table("Further measures", summary, MORE_MEASURES),
        _labels(result.tables["labels"].to_dict("records"), shown_labels),
        *_telling(result, shown_labels),
        *_map(result),
        _about_the_fit(summary[0], phrases.runs_of(summary[0], runs), result),
        *caveats.details(),
    ]
    return Summary(_finding(summary) + caveats.sentences(), blocks)


def _labels(labels: list[Row], most: int) -> Table:
    shown = labels
    note = "Rows are those of the whole data set. Scores are over the test rows of all runs."
    if len(labels) > most:
        shown = sorted(labels, key=lambda label: -label["rows"])[:most]
        note += f" These are the most frequent of {len(labels):,} labels; labels.csv has all."
    rows = [
        [row["label"], f"{row['rows']:,}", *(score(row[name]) for name in MAIN_MEASURES)]
        for row in shown
    ]
    return Table("Each label", ["label", "rows in all", "precision", "recall", "F1"], rows, note)


def _telling(result: Result[StudyFacts], most: int) -> list[Table]:
    model = first_model(result)
    if not model or not model.telling:
        return []
    frequent = result.tables["labels"]["rows"].to_numpy().argsort(kind="stable")[::-1][:most]
    rows = [[model.label_names[n], ", ".join(model.telling.of_labels[n])] for n in frequent]
    note = (
        "Those that the first run's training rows have far more often with the label than without."
    )
    return [Table("Each label's telling words", ["label", "words and values"], rows, note, (0, 1))]


def _map(result: Result[StudyFacts]) -> list[LabelMap]:
    model = first_model(result)
    view = model.view_map() if model else None
    return [make_label_map(view, model.label_names)] if model and view else []


def _about_the_fit(line: Row, runs: pd.DataFrame, result: Result[StudyFacts]) -> Text:
    sentences, choice = [], runs["choices"].iloc[0]
    if (runs["choices"] != choice).any():
        sentences.append(f"Each run decided from its own training rows; the first chose: {choice}.")
    elif choice:
        sentences.append(f"Used in every run: {choice}.")
    if "quantization_error" in line:
        sentences.append(
            f"On the test rows, the quantization error is {line['quantization_error']:.3g} and "
            f"the topographic error {line['topographic_error']:.3f}."
        )
    seconds = result.facts.times[0].seconds
    return Text(" ".join([*sentences, f"A fit with its predictions took {seconds:.2g} s."]))


def _finding(summary: list[Row]) -> str:
    method, baseline = summary[0], summary[-1]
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
