"""The summary of `mlsom train`."""

import pandas as pd

from mlsom_cli.common.wording import significant
from mlsom_cli.experiments.mlsom.facts import DataFacts, StudyFacts
from mlsom_cli.experiments.mlsom.models import LabelModel, first_model
from mlsom_cli.report.blocks import Block, LabelMap, Summary, Table, Text
from mlsom_cli.report.mlsom import phrases
from mlsom_cli.report.mlsom.caveats import Caveats
from mlsom_cli.report.mlsom.label_map import make_label_map
from mlsom_cli.report.mlsom.phrases import MORE_MEASURES, RANKING_MEASURES, TOP_MEASURES, score
from mlsom_cli.storage.results import Result
from mlsom_cli.storage.tables import Row

SHOWN_LABELS = 10
SHOWN_WORDS = 3  # beside a label's scores
MOST_CLASSES = 12  # in the confusion matrix


def summarize_train(result: Result[StudyFacts], shown_labels: int = SHOWN_LABELS) -> Summary:
    summary, runs = result.tables["summary"].to_dict("records"), result.tables["runs"]
    data, model = result.facts.datasets[0], first_model(result)
    caveats = Caveats(summary[0], runs, data)
    note = f"{phrases.protocol(data).text} {phrases.about_spread(data)}".strip()
    blocks: list[Block] = [phrases.measures_table("Test scores", summary, data.main_measures, note)]
    labels = result.tables["labels"].to_dict("records")
    details: list[Block] = []
    if data.target and len(labels) <= MOST_CLASSES:
        blocks.append(_confusion(result.tables["confusion"]))
        details.append(_labels(labels, shown_labels, data, model))
    else:
        blocks.append(_labels(labels, shown_labels, data, model))
    further: dict[str, tuple[str, ...]] = {"Further measures": MORE_MEASURES}
    further |= {"How well the scores rank labels": RANKING_MEASURES, "The top labels": TOP_MEASURES}
    details += [
        phrases.measures_table(title, summary, measures)
        for title, measures in further.items()
        if summary[0].keys() >= {*measures}
    ]
    details += [*_telling(labels, model, shown_labels), *_map(model)]
    details += [_about_the_fit(summary[0], phrases.runs_of(summary[0], runs), result)]
    return Summary(
        _finding(summary, data) + caveats.sentences(), blocks, details + caveats.details()
    )


def _commonest(labels: list[Row], most: int) -> list[int]:
    every = range(len(labels))
    return (
        sorted(every, key=lambda at: -labels[at]["rows"])[:most] if len(labels) > most else [*every]
    )


def _labels(labels: list[Row], most: int, data: DataFacts, model: LabelModel | None) -> Table:
    kind, shown = "class" if data.target else "label", _commonest(labels, most)
    header = [kind, "rows in all", "precision", "recall", "F1"]
    rows = [
        [
            row["label"],
            f"{row['rows']:,}",
            *(score(row[name]) for name in ("precision", "recall", "f1")),
        ]
        for row in map(labels.__getitem__, shown)
    ]
    if model and model.telling:
        header.append("telling words")
        for row, at in zip(rows, shown, strict=True):
            row.append(", ".join(model.telling.of_labels[at][:SHOWN_WORDS]))
    note = "Scores are over the test rows of all runs."
    if len(labels) > most:
        note += f" These are the commonest of {len(labels):,}; labels.csv has all."
    return Table(f"Each {kind}", header, rows, note, left=(0, 5))


def _confusion(confusion: pd.DataFrame) -> Table:
    """Its last columns are the predicted classes."""
    count = len(confusion)
    classes, counts = confusion.iloc[:, -count - 1], confusion.iloc[:, -count:].to_numpy()
    rows = [[name, *(f"{n:,}" for n in own)] for name, own in zip(classes, counts, strict=True)]
    note = (
        "A row is the true class, and a column the predicted one, over the test rows of all runs."
    )
    strong = {(at, at + 1) for at in range(count)}
    return Table("Confusion matrix", ["true", *classes], rows, note, strong=strong)


def _telling(labels: list[Row], model: LabelModel | None, most: int) -> list[Table]:
    if not model or not model.telling:
        return []
    words = model.telling.of_labels
    rows = [[labels[at]["label"], ", ".join(words[at])] for at in _commonest(labels, most)]
    note = "The first run's training rows have these far more often with the label than without."
    return [Table("Each label's telling words", ["label", "words and values"], rows, note, (0, 1))]


def _map(model: LabelModel | None) -> list[LabelMap]:
    """One member of an ensemble says too little of the whole."""
    view = model.view_map() if model else None
    return (
        [make_label_map(view, model.label_names)] if model and view and not view.is_member else []
    )


def _about_the_fit(line: Row, runs: pd.DataFrame, result: Result[StudyFacts]) -> Text:
    sentences, choice = [], runs["choices"].iloc[0]
    if (runs["choices"] != choice).any():
        sentences.append(f"Each run decided from its own training rows; the first chose: {choice}.")
    elif choice:
        sentences.append(f"Used in every run: {choice}.")
    if "quantization_error" in line:
        sentences.append(
            f"On the test rows, the quantization error is "
            f"{significant(line['quantization_error'])} and the topographic error "
            f"{line['topographic_error']:.3f}."
        )
    seconds = significant(result.facts.times[0].seconds, 2)
    return Text(" ".join([*sentences, f"A fit with its predictions took {seconds} s."]))


def _finding(summary: list[Row], data: DataFacts) -> str:
    method, measure = summary[0], data.measure
    own, guessed = method[measure], summary[-1][measure]
    opening = f"On {data.name}, {method['method']} has {phrases.a_measure(measure)} of {score(own)}"
    if len(summary) == 1:
        return f"{opening}."
    guess = (
        f"the {score(guessed)} of giving every row the same {'class' if data.target else 'labels'}"
    )
    gain = data.sign * (round(own, 3) - round(guessed, 3))
    if gain <= 0:
        return f"{opening}. That does not beat {guess}."
    if gain < method[f"{measure}_sd"]:
        return f"{opening}, which is within the runs' spread of {guess}."
    return f"{opening}, which is {gain:.3f} {'above' if data.sign > 0 else 'below'} {guess}."
