"""The figures of a search over feature subsets."""

from collections.abc import Iterator
from itertools import compress

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from mlsom_cli.common.wording import counted
from mlsom_cli.experiments.kflann.facts import SelectFacts
from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.canvas import INNER, MARGIN, Canvas, Picture
from mlsom_cli.report.drawing.lettering import SMALL
from mlsom_cli.report.drawing.palette import BLUE, FAINT, GREY, INK, RED, SKY, STRIPE, Look
from mlsom_cli.report.drawing.row_charts import name_rows, row_charts
from mlsom_cli.report.kflann.figures.clusters import cluster_pictures
from mlsom_cli.report.kflann.phrases import LOSS_WORDS
from mlsom_cli.report.kflann.select import path_table
from mlsom_cli.storage.results import Result

TICKED_SUBSETS = 12
MOST_FEATURES = 40
FOOTROOM = 0.03  # of a chart's height, so that a mark at 0 clears the axis
LOSS_LEVELS = 150  # subsets of one size within one level share a dot

_RECOMMENDED: Look = {"color": RED, "marker": "*", "markersize": 13, "linestyle": ""}
_BEST: Look = {"color": INK, "marker": "D", "markersize": 9, "mfc": "none", "ls": ""}
_LINE: Look = {"color": BLUE, "marker": "o"}
_NO_CLUSTERS: Look = {"color": GREY, "linestyle": "--", "linewidth": 1}


def search_pictures(result: Result[SelectFacts]) -> Iterator[Picture]:
    yield _loss_by_size(result)
    yield _ticks(result)
    yield _contributions(result)
    if len(result.tables.get("path", ())):
        yield _path(result)
    yield from cluster_pictures(result)


def _loss_by_size(result: Result[SelectFacts]) -> Picture:
    facts, subsets, sizes = result.facts, result.tables["subsets"], result.tables["sizes"]
    loss, summary = facts.loss, result.tables["summary"].set_index("subset")
    exact = subsets["clusters"] == facts.wanted_clusters
    clouds = {
        f"with {counted(facts.wanted_clusters, 'cluster')}": (subsets[exact], SKY, "o", -0.14),
        "with another number": (subsets[~exact], FAINT, "s", 0.14),
    }
    clouds = {name: cloud for name, cloud in clouds.items() if len(cloud[0])}
    canvas = Canvas()
    dots = [(name, {"color": c, "marker": m, "ls": ""}) for name, (_, c, m, _) in clouds.items()]
    marks = [("best", _BEST), ("recommended", _RECOMMENDED), ("no clusters", _NO_CLUSTERS)]
    canvas.legend([*dots, ("best of its size", _LINE), *marks])
    axes = _loss_chart(canvas, result, "features in the subset")
    level = max(subsets[loss].max(), 1) / LOSS_LEVELS
    for rows, color, marker, shift in clouds.values():
        counts = pd.DataFrame({"x": rows["size"], "y": (rows[loss] / level).round()}).value_counts()
        x, y = np.array(counts.index.tolist()).T
        look: Look = {"color": color, "marker": marker, "alpha": 0.6, "linewidth": 0}
        area = 7 + 50 * np.sqrt((counts.to_numpy() - 1) / max(counts.max(), 50))
        axes.scatter(
            x + shift * (len(clouds) > 1), y * level, area, rasterized=len(x) > 3000, **look
        )
    axes.plot(sizes["size"], sizes[loss], markevery=len(sizes) // 60 + 1, clip_on=False, **_LINE)
    for name, look in (("best", _BEST), ("recommended", _RECOMMENDED)):
        axes.plot(summary["size"][name], summary[loss][name], clip_on=False, **look)
    axes.axhline(summary[loss]["no clusters"], **_NO_CLUSTERS)
    axes.set_ylim(bottom=-FOOTROOM * summary[loss].max())
    which = "All" if len(subsets) == facts.scored else f"The best {len(subsets):,} of the"
    caption = (
        f"{which} {counted(facts.scored, 'subset')} that the search scored; a larger dot stands "
        f"for more of them. The {LOSS_WORDS[loss]} is measured on the rows that chose the subset, "
        "so it flatters."
    )
    if facts.exact_clusters and not exact.all():
        caption += " Subsets with the wanted number of clusters rank first."
    return Picture("error-by-size", f"{_loss_title(result)} against subset size", caption, canvas)


def _loss_chart(canvas: Canvas, result: Result[SelectFacts], xlabel: str) -> Axes:
    axes = canvas.chart(MARGIN + 40, canvas.bottom + 14, INNER - 50, 250)
    axes.xaxis.set_major_locator(MaxNLocator(16, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.set(xlabel=xlabel, ylabel=f"{LOSS_WORDS[result.facts.loss]}, %")
    return axes


def _loss_title(result: Result[SelectFacts]) -> str:
    return LOSS_WORDS[result.facts.loss].capitalize()


def _ticks(result: Result[SelectFacts]) -> Picture:
    """The paper's table, turned so that the features' names can be read."""
    facts, recommended = result.facts, result.tables["summary"].iloc[0]
    best = result.tables["subsets"].head(TICKED_SUBSETS)
    columns = [{**row, "head": str(row["rank"])} for row in best.to_dict("records")]
    if recommended["features"] not in set(best["features"]):
        columns.append({**recommended.to_dict(), "head": "–"})
    held = [set(column["features"]) for column in columns]
    counts = pd.Series([number for subset in held for number in sorted(subset)]).value_counts()
    shown = list(range(1, len(facts.feature_names) + 1))
    caption = "Each column is a subset, and a dot marks each of its features."
    if len(shown) > MOST_FEATURES:
        shown = sorted(counts.index[:MOST_FEATURES])
        caption += f" Of the {counted(len(counts), 'feature')} in them, {len(shown)} are shown."

    canvas, top = Canvas(), MARGIN + 18
    footer = {"features": "{size}", "clusters": "{clusters}"}
    footer[f"{LOSS_WORDS[facts.loss]}, %"] = f"{{{facts.loss}:.2f}}"
    names = [*(f"{facts.feature_names[n - 1]} ({n})" for n in shown), *footer]
    taken, pitch = name_rows(canvas, MARGIN, top, names, 190)
    step = min((INNER - taken) / len(columns), 48)
    left, ys = MARGIN + taken, top + (np.arange(len(names)) + 0.5) * pitch
    right = left + step * len(columns)
    canvas.text(left - 8, top - 9, "rank", ha="right", weight="bold")
    for y in ys[: len(shown) : 2]:
        canvas.line([left, right], [y, y], color=STRIPE, lw=pitch, solid_capstyle="butt")
    canvas.line([left, right], [top + len(shown) * pitch] * 2, color=FAINT, linewidth=0.8)
    for at, (column, subset) in enumerate(zip(columns, held, strict=True)):
        x, chosen = left + (at + 0.5) * step, column["features"] == recommended["features"]
        canvas.text(x, top - 9, column["head"], ha="center", weight="bold")
        look = _RECOMMENDED | {"markersize": 10} if chosen else _LINE
        marked = [y for y, number in zip(ys, shown, strict=False) if number in subset]
        if marked:
            canvas.line([x] * len(marked), marked, **{"markersize": 7, "linestyle": ""} | look)
        for y, form in zip(ys[len(shown) :], footer.values(), strict=True):
            canvas.text(x, y, form.format_map(column), SMALL, ha="center")
    caption += " The recommended subset has stars."
    return Picture("best-subsets", "The best subsets", caption, canvas)


def _contributions(result: Result[SelectFacts]) -> Picture:
    facts, features = result.facts, result.tables["features"]
    loss = LOSS_WORDS[facts.loss]
    by = ["recommended", "frequency"]
    scored = features.dropna(subset="best_with")
    shown = scored.sort_values(by, ascending=False, kind="stable").head(MOST_FEATURES)
    panels = {
        "In the best, %": shown["frequency"],
        "Lost without": shown["best_without"] - shown["best_with"],
        "Shapley": shown["shapley"],
        "Folds": shown["chosen_in_folds"],
    }
    meanings = [
        f"In the best: its share of the {counted(facts.frequency_among, 'best subset')}.",
        f"Lost without: the {loss} of the best subset that lacks it, less that of the best that "
        "has it, in points.",
        f"Shapley: its exact share of the fall in {loss}, in points.",
        "Folds: in how many it was chosen when rows were held out.",
    ]
    known = [values.notna().any() for values in panels.values()]
    panels = dict(compress(panels.items(), known))
    canvas = Canvas()
    swatch = {"marker": "s", "markersize": 8, "linestyle": ""}
    canvas.legend(
        [("recommended", {"color": BLUE, **swatch}), ("others", {"color": FAINT, **swatch})]
    )
    names = [f"{row['name']} ({row['feature']})" for row in shown.to_dict("records")]
    charts = row_charts(canvas, MARGIN, canvas.bottom + 6, INNER, names, list(panels))
    colors = [BLUE if chosen else FAINT for chosen in shown["recommended"]]
    for axes, (heading, values) in zip(charts, panels.items(), strict=True):
        axes.barh(range(len(shown)), values.fillna(0), 0.6, color=colors)
        axes.axvline(0, color=GREY, linewidth=0.8)
        if heading == "Folds":
            axes.set_xticks([0, len(result.tables["holdout"])])
    caption = " ".join(compress(meanings, known))
    if len(features) > len(shown):
        caption += f" These are the leading {len(shown)} of {len(features):,} features."
    return Picture("contributions", "The contribution of each feature", caption, canvas)


def _path(result: Result[SelectFacts]) -> Picture:
    facts, path = result.facts, result.tables["path"]
    loss = path[facts.loss]
    chosen = path[path["features"].isin(result.tables["summary"]["features"][:1])]
    canvas = Canvas()
    canvas.legend([("path", _LINE), *[("recommended", _RECOMMENDED)] * bool(len(chosen))])
    canvas.reach(canvas.bottom + 14)  # for the changes
    axes = _loss_chart(canvas, result, "step")
    axes.plot(path["step"], loss, markevery=len(path) // 60 + 1, clip_on=False, **_LINE)
    axes.plot(chosen["step"], chosen[facts.loss], clip_on=False, **_RECOMMENDED)
    top = max(1.05 * loss.max(), 1)
    axes.set(xlim=(0.5, len(path) + 0.5), ylim=(-FOOTROOM * top, top))
    caption = f"The subset that the search held after each step, and its {LOSS_WORDS[facts.loss]}."
    steps = path_table(result).rows
    if len(steps) == len(path):  # short enough for the table to hold all of it
        room = (INNER - 50) / len(path)
        for step, change, *_ in steps:
            lines = "\n".join(lettering.wrap(change, room - 3, 2, SMALL))
            look = {"size": SMALL, "ha": "center", "va": "bottom"}
            axes.text(int(step), 1.01, lines, look, transform=axes.get_xaxis_transform())
        caption += " Above each step are the numbers of the features that it adds or drops."
    return Picture("search-path", f"The path of the {facts.mode} search", caption, canvas)
