"""The figures of a sweep."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator

from mlsom_cli.experiments.mlsom.facts import SweepFacts
from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.canvas import INNER, MARGIN, Canvas, Picture, house_style
from mlsom_cli.report.drawing.lettering import SMALL
from mlsom_cli.report.drawing.palette import INK, series
from mlsom_cli.report.mlsom.phrases import MEASURE_TITLES, heading
from mlsom_cli.storage.outputs import write_output
from mlsom_cli.storage.results import Result

NEIGHBORS = "classifier.neighbors"
TITLES = {
    "classifier.threshold": "threshold",
    "som.radius": "radius σ₀",
    "som.learning_rate": "learning rate η₀",
    NEIGHBORS: "neighbours",
}
LOGARITHMIC_FROM = 20  # the ratio of a key's largest value to its smallest
MOST_MARKED = 30  # points of a curve
MOST_WRITTEN = 12  # cells along a side of a grid
_CAUTION = "These are test scores, so the best point is flattered by being picked from them."


def write_sweep_figure(result: Result[SweepFacts], stem: Path) -> None:
    """Write STEM.png and STEM.svg. For the paper's sweep, this is its Figure 1."""
    with house_style():
        files = _curves(result).canvas.files()
    for suffix, content in files.items():
        write_output(stem.with_name(f"{stem.name}.{suffix}"), [content])


def sweep_pictures(result: Result[SweepFacts]) -> Iterator[Picture]:
    if (result.tables["summary"]["varied"] == "base").all():
        return
    yield _curves(result)
    if result.facts.mode == "grid" and len(result.facts.keys) > 1:
        yield _grids(result)


def _curves(result: Result[SweepFacts]) -> Picture:
    canvas, panels = Canvas(), _panels(result)
    names = [data.name for data in result.facts.datasets]
    canvas.legend([(name, series(at)) for at, name in enumerate(names)])
    title = MEASURE_TITLES[result.facts.datasets[0].measure]
    across = min(max(len(panels), 1), 2)
    step, charts = INNER / across, []
    for at, (key, points) in enumerate(panels.items()):
        if at % across == 0:
            top = canvas.bottom + 12
        below = 32 + _upright_room(_in_order(points["value"]), step - 62)
        axes = canvas.chart(MARGIN + at % across * step + 44, top, step - 62, 170, below)
        _draw_curves(axes, points, names, step - 62)
        axes.set(xlabel=TITLES.get(key, key), ylabel=f"test {title}")
        charts.append(axes)
    limits = [limit for axes in charts for limit in axes.get_ylim()]
    for axes in charts:
        axes.set_ylim(min(limits), max(limits))
    others = (
        "averaged over the values of the others"
        if result.facts.mode == "grid"
        else "while the others stay as configured. The band or bar is one standard deviation "
        "over the runs"
    )
    caption = f"The mean {title} as one setting varies, {others}. {_CAUTION}"
    return Picture(
        "sweep",
        f"{heading(result.facts.datasets[0].measure)} against each setting",
        caption,
        canvas,
    )


def _panels(result: Result[SweepFacts]) -> dict[str, pd.DataFrame]:
    """For each key, its points: dataset, value, score, spread, and whether a line joins them."""
    measure, panels = result.facts.datasets[0].measure, {}
    summary = result.tables["summary"].rename(columns={measure: "score", f"{measure}_sd": "spread"})
    for key in result.facts.keys:
        points = summary[summary["varied"].isin([key, "grid"])].rename(columns={key: "value"})
        means = points.groupby(["dataset", "value"], sort=False)[["score", "spread"]].mean()
        means = means.reset_index()
        if result.facts.mode == "grid":
            means["spread"] = np.nan
        if len(means):
            panels[key] = means.assign(joined=_numbers(means["value"]).notna())
    # As in the paper, SOM-MLL stands beside the numbers of neighbours.
    methods = panels.get("method")
    if NEIGHBORS in panels and methods is not None and set(methods["value"]) == {"som-mll"}:
        beside = panels.pop("method").assign(value="SOM-MLL")
        panels[NEIGHBORS] = pd.concat([panels[NEIGHBORS], beside], ignore_index=True)
    return panels


def _draw_curves(axes: Axes, points: pd.DataFrame, names: list[str], room: float) -> None:
    points = points.assign(x=_place_values(axes, points["value"], room)).sort_values("x")
    for at, name in enumerate(names):
        own, look = points[points["dataset"] == name], series(at)
        line, apart = own[own["joined"]], own[~own["joined"]]
        axes.plot(line["x"], line["score"], markevery=len(line) // MOST_MARKED + 1, **look)
        low, high = line["score"] - line["spread"], line["score"] + line["spread"]
        axes.fill_between(line["x"], low, high, color=look["color"], alpha=0.13, linewidth=0)
        if len(apart):
            beside = 0.35 * (at - (len(names) - 1) / 2) / len(names)
            x = apart["x"] + beside
            axes.errorbar(x, apart["score"], apart["spread"], linestyle="", elinewidth=0.8, **look)


def _place_values(axes: Axes, values: "pd.Series[str]", room: float) -> "pd.Series[float]":
    """Numbers go on a scale, unless they are very few or stand beside words. Those get slots."""
    numbers = _numbers(values)
    if numbers.notna().all() and numbers.nunique() > 3:
        if numbers.min() > 0 and numbers.max() >= LOGARITHMIC_FROM * numbers.min():
            axes.set_xscale("log")
            within = (1, 2, 5) if numbers.max() < 300 * numbers.min() else (1,)
            axes.xaxis.set(
                major_locator=LogLocator(subs=within, numticks=8), minor_locator=NullLocator()
            )
        axes.xaxis.set_major_formatter("{x:g}")
        return numbers
    slots = _in_order(values)
    _name_slots(axes, slots, room)
    axes.set_xlim(-0.5, len(slots) - 0.5)
    return values.map(slots.index).astype(float)


def _name_slots(axes: Axes, slots: list[str], room: float) -> None:
    """Every word is named, upright if need be; of numbers, as many as fit."""
    if _upright_room(slots, room):
        axes.set_xticks(range(len(slots)), slots, rotation=90)
    else:
        stride = math.ceil((lettering.widest(slots, room, SMALL) + 4) * len(slots) / room)
        axes.set_xticks(range(0, len(slots), stride), slots[::stride])


def _upright_room(slots: list[str], room: float) -> float:
    """What words need under a chart if they do not fit side by side, and otherwise 0."""
    widest = lettering.widest(slots, room, SMALL)
    crowded = (widest + 4) * len(slots) > room
    return widest if crowded and _numbers(pd.Series(slots)).isna().all() else 0


def _grids(result: Result[SweepFacts]) -> Picture:
    summary = result.tables["summary"]
    points = summary[summary["varied"] == "grid"]
    keys = sorted(result.facts.keys, key=lambda key: -points[key].nunique())
    measure = result.facts.datasets[0].measure
    title = MEASURE_TITLES[measure]
    canvas, groups = Canvas(), points.groupby("dataset", sort=False)
    across = min(len(groups), 2)
    step = INNER / across
    for at, (name, own) in enumerate(groups):
        if at % across == 0:
            y = canvas.bottom + 22
        x, room = MARGIN + at % across * step + 84, step - 100
        means = own.pivot_table(measure, keys[1], keys[0])
        means = means.reindex(index=_in_order(own[keys[1]]), columns=_in_order(own[keys[0]]))
        canvas.heading(x, y - 10, str(name), room)
        _draw_grid(canvas.chart(x, y, room, 190), means, room)
        ends = f"{title} {np.nanmin(means):.3f}", f"{np.nanmax(means):.3f}"
        below = 226 + _upright_room(list(means.columns), room)
        canvas.color_bar(x, y + below, 120, colormaps["viridis"], *ends)
    rest = f", averaged over {', '.join(keys[2:])}" if keys[2:] else ""
    caption = f"The mean {title} for each pair of values{rest}. {_CAUTION}"
    return Picture(
        "sweep-grid", f"{heading(measure)} against {keys[0]} and {keys[1]}", caption, canvas
    )


def _draw_grid(axes: Axes, means: pd.DataFrame, room: float) -> None:
    rows, columns = means.shape
    edges = np.arange(columns + 1) - 0.5, np.arange(rows + 1) - 0.5
    middle = np.interp(0.55, (0, 1), (np.nanmin(means), np.nanmax(means)))
    axes.pcolormesh(*edges, means.to_numpy(), cmap="viridis")
    axes.grid(False)
    _name_slots(axes, list(means.columns), room)
    stride = math.ceil(rows / 16)
    names = [lettering.shorten(name, 62, SMALL) for name in means.index[::stride]]
    axes.set_yticks(range(0, rows, stride), names)
    axes.set(xlabel=means.columns.name, ylabel=means.index.name)
    if rows <= MOST_WRITTEN and room / columns > 28:
        for (row, column), value in np.ndenumerate(means.to_numpy()):
            if not math.isnan(value):
                color = INK if value > middle else "white"
                look = {"size": SMALL, "color": color, "ha": "center", "va": "center"}
                axes.text(column, row, f"{value:.3f}", look)


def _in_order(values: "pd.Series[str]") -> list[str]:
    """Numbers by size, and then words as they came."""
    distinct = values.drop_duplicates()
    return list(distinct.sort_values(key=_numbers, kind="stable"))


def _numbers(values: "pd.Series[str]") -> "pd.Series[float]":
    return pd.to_numeric(values, errors="coerce")
