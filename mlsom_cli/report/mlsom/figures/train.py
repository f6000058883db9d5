"""The figures of `mlsom train`."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlsom_cli.common.wording import counted
from mlsom_cli.engines.multilabel.decisions import Decision
from mlsom_cli.engines.multilabel.measures import measure
from mlsom_cli.experiments.mlsom.facts import StudyFacts
from mlsom_cli.experiments.mlsom.models import LabelModel, first_model
from mlsom_cli.report.drawing.canvas import INNER, MARGIN, Canvas, Picture, instalments
from mlsom_cli.report.drawing.palette import FAINT, GREY, INK, Look, series
from mlsom_cli.report.drawing.row_charts import row_charts
from mlsom_cli.report.mlsom.figures.compare import spread_picture
from mlsom_cli.report.mlsom.figures.maps import MOST_LABELS, map_pictures
from mlsom_cli.report.mlsom.phrases import MEASURE_TITLES
from mlsom_cli.storage.results import Result

ONE_COLUMN = 30  # labels; more are set in two
LABELS_IN_A_FIGURE = 120
THRESHOLDS = np.linspace(0, 1, 51)
CURVE_CELLS = 2**20


def train_pictures(result: Result[StudyFacts]) -> Iterator[Picture]:
    model = first_model(result)
    if model and (view := model.view_map()):
        yield from map_pictures(model, view)
    yield spread_picture(result)
    yield from _precision_and_recall(result.tables["labels"])
    if (
        result.archives["scores"].value["scores"] is not None
        and not result.facts.datasets[0].target
    ):
        yield _thresholds(result, model)


def _precision_and_recall(labels: pd.DataFrame) -> Iterator[Picture]:
    ordered = labels.sort_values("rows", ascending=False, kind="stable").head(MOST_LABELS)
    caption = (
        "Over the test rows of all runs together, the most frequent labels first. A label that was "
        "never predicted has no precision, and one that no test row has, no recall."
    )
    if len(labels) > MOST_LABELS:
        caption += f" These are {MOST_LABELS} of the {len(labels):,} labels."
    looks: dict[str, Look] = {
        "precision": {**series(0), "linestyle": ""},
        "recall": {**series(1), "linestyle": "", "markerfacecolor": "none"},  # so that a tie shows
    }
    for part, suffix, of in instalments(np.arange(len(ordered)), LABELS_IN_A_FIGURE):
        canvas = Canvas()
        canvas.legend(list(looks.items()))
        columns = np.array_split(part, 1 if len(part) <= ONE_COLUMN else 2)
        top, width = canvas.bottom + 8, INNER / len(columns)
        for at, rows in enumerate(ordered.iloc[column] for column in columns):
            names, lines = list(rows["label"]), 2 if len(columns) == 1 else 1
            (axes,) = row_charts(canvas, MARGIN + at * width, top, width, names, [""], lines)
            axes.hlines(range(len(rows)), rows["precision"], rows["recall"], color=FAINT, lw=1)
            for name, look in looks.items():
                axes.plot(rows[name].to_numpy(), range(len(rows)), clip_on=False, **look)
            axes.set_xlim(0, 1)
        title = f"Precision and recall of each label{of}"
        yield Picture(f"precision-recall{suffix}", title, caption, canvas)


def _thresholds(result: Result[StudyFacts], model: LabelModel | None) -> Picture:
    kept = result.archives["scores"].value
    stride = math.ceil(kept["truth"].size / CURVE_CELLS)
    truth, scores = kept["truth"][::stride], kept["scores"][::stride]
    rules = (Decision("threshold", np.array([threshold])) for threshold in THRESHOLDS)
    curves = pd.DataFrame(measure(truth, rule.apply(scores)) for rule in rules)
    looks: dict[str, Look] = {
        "f1": series(0) | {"linewidth": 2.4},
        "micro_f1": series(1),
        "macro_f1": series(2),
        "precision": {"color": GREY, "linestyle": "--", "linewidth": 1},
        "recall": {"color": GREY, "linestyle": ":", "linewidth": 1},
    }
    canvas, first = Canvas(), result.tables["runs"].iloc[0]
    own: Look = {"color": INK, "linewidth": 0.8}
    entries = [(MEASURE_TITLES[name], look) for name, look in looks.items()]
    canvas.legend([*entries, (f"F1 as {first['method']} decided, {first['f1']:.3f}", own)])
    axes = canvas.chart(MARGIN + 40, canvas.bottom + 12, INNER - 50, 230)
    for name, look in looks.items():
        axes.plot(THRESHOLDS, curves[name], markevery=5, clip_on=False, **look)
    axes.axhline(first["f1"], **own)
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="threshold", ylabel="test score")
    caption = (
        f"On {counted(len(truth), 'test row')} of the first run, with each label predicted when "
        "its score reaches the threshold. A threshold picked from this curve would be flattered "
        "by it."
    )
    decision = model.fitted.decision if model else None
    if decision and decision.rule == "threshold" and decision.thresholds is not None:
        axes.axvline(decision.thresholds[0], **own)
        caption += f" The upright line is the model's own {decision.describe()}."
    return Picture("threshold", "F1 against the threshold", caption, canvas)
