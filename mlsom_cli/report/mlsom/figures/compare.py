"""The figures of a comparison."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator

from mlsom_cli.experiments.mlsom.facts import Friedman, StudyFacts
from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.canvas import INNER, MARGIN, WIDTH, Canvas, Picture
from mlsom_cli.report.drawing.lettering import SMALL
from mlsom_cli.report.drawing.palette import BLUE, FAINT, GREY, INK, RED, Look
from mlsom_cli.report.drawing.row_charts import row_charts
from mlsom_cli.report.mlsom import phrases
from mlsom_cli.report.mlsom.compare import SIGNIFICANCE
from mlsom_cli.report.mlsom.phrases import MEASURE_TITLES, p_value
from mlsom_cli.storage.results import Result

PANELS_IN_A_ROW = 3
PITCH = 14


def comparison_pictures(result: Result[StudyFacts]) -> Iterator[Picture]:
    means = _mean_scores(result).dropna()
    if result.tables["summary"][result.facts.datasets[0].measure].notna().any():
        yield spread_picture(result)
    if len(means) > 1:
        if friedman := result.facts.friedman:
            yield _mean_ranks(result, friedman)
        elif not result.facts.datasets[0].is_one_split:
            yield _ties_with_best(result, means)
        yield _accuracy_and_time(result, means)


def spread_picture(result: Result[StudyFacts]) -> Picture:
    """The main measures on one data set, or the chosen one on each of several."""
    summary, methods = result.tables["summary"], list(_mean_scores(result).index)
    names = list(summary["dataset"].unique())
    lead = result.facts.datasets[0]
    panels = [(name, name, lead.measure) for name in names]
    if len(names) == 1:
        panels = [(MEASURE_TITLES[measure], names[0], measure) for measure in lead.main_measures]
    canvas, across = Canvas(), min(len(panels), PANELS_IN_A_ROW)
    for start in range(0, len(panels), across):
        row = panels[start : start + across]
        headings = [heading for heading, _, _ in row] + [""] * (across - len(row))
        charts = row_charts(
            canvas, MARGIN, canvas.bottom + 6 * bool(start), INNER, methods, headings
        )
        for axes, (_, name, measure) in zip(charts, row, strict=False):
            _draw_spread(axes, result, name, measure, methods)
        for axes in charts[len(row) :]:
            axes.set_visible(False)
    caption = (
        "A small dot is one run's score on its test rows. The large one is the mean, and its bar "
        "one standard deviation to each side. Each panel has its own scale."
    )
    title = "Scores" if len(names) == 1 else f"{phrases.heading(lead.measure)} on each data set"
    return Picture("scores", f"{title}, with the spread over the runs", caption, canvas)


def _draw_spread(
    axes: Axes, result: Result[StudyFacts], name: str, measure: str, methods: list[str]
) -> None:
    summary, runs = result.tables["summary"], result.tables["runs"]
    means = summary[summary["dataset"] == name].set_index("method").reindex(methods)
    own = runs[runs["dataset"] == name]
    dots: Look = {"color": FAINT, "markersize": 3.5, "alpha": 0.8, "markeredgewidth": 0}
    axes.plot(own[measure].to_numpy(), [*map(methods.index, own["method"])], "o", **dots)
    spread = means[f"{measure}_sd"].fillna(0)
    axes.errorbar(means[measure], range(len(methods)), xerr=spread, fmt="o", color=BLUE)
    for row in np.flatnonzero(means[measure].isna()):
        look = {"color": RED, "size": SMALL, "ha": "center", "va": "center"}
        why = phrases.failure_cell(means["failure"].iloc[row])
        axes.text(0.5, float(row), why, look, transform=axes.get_yaxis_transform())
    low, high = axes.get_xlim()
    margin = max(0.02 - (high - low), 0) / 2
    axes.set_xlim(max(low - margin, -0.02), min(high + margin, 1.02))


def _mean_scores(result: Result[StudyFacts]) -> "pd.Series[float]":
    """By method, the best first. Empty for one that failed anywhere."""
    lead = result.facts.datasets[0]
    means = result.tables["summary"].groupby("method", sort=False)[lead.measure]
    return (
        means.mean()
        .where(means.count() == means.size())
        .sort_values(ascending=lead.sign < 0, kind="stable")
    )


def _title(result: Result[StudyFacts]) -> str:
    return MEASURE_TITLES[result.facts.datasets[0].measure]


def alike_groups(ranks: Sequence[float], difference: float) -> list[tuple[float, float]]:
    """The ends of each longest run of rising `ranks` that spans less than the difference."""
    groups: list[tuple[float, float]] = []
    for at, low in enumerate(ranks):
        within = [rank for rank in ranks[at + 1 :] if rank - low < difference]
        if within and (not groups or within[-1] > groups[-1][1]):
            groups.append((low, within[-1]))
    return groups


def _mean_ranks(result: Result[StudyFacts], friedman: Friedman) -> Picture:
    """Demšar's (2006) diagram."""
    ranks = result.tables["ranks"].set_index("method")["mean_rank"]
    count = len(ranks)
    difference = friedman.critical_difference
    heading = f"mean rank by {_title(result)}; the critical difference is {difference:.2f}"
    ticks = range(1, count + 1, math.ceil(count / 16))
    groups = alike_groups(list(ranks), difference)
    canvas = _diagram(ranks, "{:.2f}".format, (1, count), ticks, groups, heading)
    caption = (
        f"Methods that a bar joins cannot be told apart by Nemenyi's test at {SIGNIFICANCE} on "
        f"these {len(result.facts.datasets)} data sets. Friedman's test of all the ranks gives "
        f"p = {p_value(friedman.p)}."
    )
    return Picture("critical-difference", "Critical-difference diagram", caption, canvas)


def _ties_with_best(result: Result[StudyFacts], means: "pd.Series[float]") -> Picture:
    """Ranks need several data sets, so the same diagram is drawn from the t-tests."""
    tests = result.tables["tests"]
    alike = tests[(tests["role"] == "best") & ~(tests["p_holm"] < SIGNIFICANCE)]["method"]
    ticks = MaxNLocator(7, steps=[1, 2, 5, 10]).tick_values(means.min() - 1e-3, means.max() + 1e-3)
    ticks = ticks[:: result.facts.datasets[0].sign]
    ends, stressed = (ticks[-1], ticks[0]), [means.index[0], *alike]
    canvas = _diagram(
        means, "{:.3f}".format, ends, list(ticks), [], f"mean {_title(result)}", stressed
    )
    caption = (
        "Mean ranks need several data sets, so this axis has the mean scores. In bold are the "
        "best method, and each that the corrected t-test, with Holm's adjustment, cannot tell from "
        f"it at {SIGNIFICANCE}."
    )
    return Picture("critical-difference", "Which methods differ from the best", caption, canvas)


def _diagram(
    places: "pd.Series[float]",
    spell: Callable[[float], str],
    ends: tuple[float, float],
    ticks: Sequence[float],
    groups: Sequence[Sequence[float]],
    heading: str,
    stressed: Collection[str] = (),
) -> Canvas:
    """An axis with the better methods named on the left, and a bar for each group of places."""
    canvas, y = Canvas(), MARGIN + 36
    room = lettering.widest(places.index, 110) + 64
    left, right = MARGIN + room, WIDTH - MARGIN - room

    def across(place: float) -> float:
        return left + (right - left) * (place - ends[0]) / (ends[1] - ends[0])

    canvas.text(WIDTH / 2, MARGIN + 5, heading, ha="center")
    canvas.line([left, right], [y, y], color=INK, linewidth=1)
    for tick in ticks:
        canvas.line([across(tick)] * 2, [y - 4, y], color=INK, linewidth=1)
        canvas.text(across(tick), y - 11, f"{tick:zg}", SMALL, ha="center", color=GREY)
    top = y + 22 + 8 * len(groups)
    for at, (method, place) in enumerate(places.items()):
        better = at < len(places) / 2
        height = top + PITCH * (at if better else len(places) - 1 - at)
        edge = left - 6 if better else right + 6
        canvas.line([across(place)] * 2 + [edge], [y, height, height], color=GREY, linewidth=0.8)
        name = lettering.shorten(str(method), room - 64)
        words = f"{name} {spell(place)}" if better else f"{spell(place)} {name}"
        x, side = (edge - 4, "right") if better else (edge + 4, "left")
        look: Look = {"color": BLUE, "weight": "bold"} if method in stressed else {}
        canvas.text(x, height, words, ha=side, **look)
    for at, group in enumerate(groups):
        look = {"color": BLUE, "marker": "o", "markersize": 5.5}
        canvas.line([*map(across, group)], [y + 12 + 8 * at] * len(group), linewidth=3, **look)
    return canvas


def _accuracy_and_time(result: Result[StudyFacts], means: "pd.Series[float]") -> Picture:
    times = pd.DataFrame(result.facts.times)
    seconds = times.groupby("method")["seconds"].sum().reindex(means.index).clip(lower=1e-6)
    canvas, height = Canvas(), max(260, PITCH * len(means))
    room = lettering.widest(means.index, 150)
    left, top, width = MARGIN + 46, MARGIN + 6, INNER - 46 - room - 30
    axes = canvas.chart(left, top, width, height)
    margin = max(0.06 * (means.max() - means.min()), 0.005)
    low, high = (means.min() - margin, means.max() + margin)[:: result.facts.datasets[0].sign]
    decades = range(math.floor(np.log10(seconds.min())), math.floor(np.log10(seconds.max())) + 2)
    axes.set(xscale="log", ylim=(low, high), ylabel=f"mean test {_title(result)}")
    axes.set(xlim=(10.0 ** decades[0], 10.0 ** decades[-1]))
    axes.set_xticks([10.0**power for power in decades], [f"{10.0**power:g}" for power in decades])
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("seconds for a fit with its predictions")

    axes.hlines(means, seconds, axes.get_xlim()[1], color=FAINT, linewidth=0.6)
    unbeaten = seconds <= seconds.cummin()
    axes.step(seconds[unbeaten], means[unbeaten], color=BLUE, linewidth=1)
    axes.plot(seconds[~unbeaten], means[~unbeaten], "o", color=GREY, mfc="white", clip_on=False)
    axes.plot(seconds[unbeaten], means[unbeaten], "o", color=BLUE, markersize=6, clip_on=False)
    wanted = [top + height * (high - value) / (high - low) for value in means]
    for method, own, y in zip(means.index, wanted, _spaced(wanted, top + height), strict=True):
        canvas.line([left + width, left + width + 24], [own, y], color=FAINT, linewidth=0.6)
        canvas.text(left + width + 28, y, lettering.shorten(method, room))
    total = ", summed over the data sets" if len(result.facts.datasets) > 1 else ""
    caption = (
        f"Times are those of this experiment{total}, so they depend on the computer and its load. "
        "The filled points are the methods that no other beats in both score and time."
    )
    return Picture("accuracy-time", "Accuracy against time", caption, canvas)


def _spaced(wanted: Sequence[float], lowest: float) -> list[float]:
    """Rising heights, moved apart so that lines of text at them do not touch."""
    steps = 12 * np.arange(len(wanted))
    pushed = np.maximum.accumulate(wanted - steps)
    return list(np.minimum(pushed, lowest - steps[-1]) + steps)
