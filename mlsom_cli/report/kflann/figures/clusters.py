"""K-FLANN's clusters in the chosen features, beside the true classes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.ticker import MaxNLocator

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.seeds import generator
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.categories import Category
from mlsom_cli.data.encoders.dates import Date
from mlsom_cli.data.encoders.numbers import Number
from mlsom_cli.experiments.kflann.facts import ClusterFacts
from mlsom_cli.experiments.kflann.models import ClusterModel
from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.canvas import INNER, MARGIN, Canvas, Picture
from mlsom_cli.report.drawing.lettering import SMALL
from mlsom_cli.report.drawing.palette import FAINT, Look, series
from mlsom_cli.report.drawing.profiles import profile_picture
from mlsom_cli.storage.records import from_record
from mlsom_cli.storage.results import Result

MOST_GROUPS = 11  # the smaller clusters or classes share one grey
MOST_NAMED_CATEGORIES = 12
FEW_VALUES = 10  # a feature with no more is jittered, or its rows would hide each other
HEIGHT = 230
LEFT = 68  # for the upright axis's ticks and title

Groups = list[tuple[str, "pd.Series[bool]", Look]]  # name, rows, and their look


@dataclass(frozen=True)
class _Axis:
    feature: Feature
    values: Floats  # (rows,) as in `Dataset.values`


def cluster_pictures(result: Result[ClusterFacts]) -> Iterator[Picture]:
    if "profiles" in result.tables:
        yield profile_picture(result.tables["profiles"])
    sample = result.tables["sample"]
    chosen = from_record(ClusterModel, result.archives["model"].value).encoding.features
    features = [_axis(chosen[at], sample[name]) for at, name in enumerate(sample.columns[2:])]
    table = np.column_stack([_standard(feature.values) for feature in features])
    clusters = sample.iloc[:, 0].to_numpy()
    leading = [features[at] for at in _most_telling(table, clusters)]
    rows = f"{len(sample):,} of the {result.facts.rows:,} rows. " * (
        len(sample) < result.facts.rows
    )
    caption = rows + (
        f"The two of the {len(features)} features that part the clusters best, in the file's units."
        if len(features) > 2
        else "In the file's units."
    )
    if len(leading) == 1:
        leading.append(_Axis(Category("", categories=("",)), np.zeros(len(sample))))
    leading.sort(key=lambda axis: len(axis.feature.categories))  # names fit beside the chart
    if any(map(_is_coarse, leading)):
        caption += " Rows are scattered a little where they would hide each other."
    if any(np.isnan(axis.values).any() for axis in leading):
        caption += " A row that lacks a value is left out."
    title = "The clusters" + (", beside the true classes" if result.facts.class_names else "")
    yield Picture("clusters", title, caption, _scatter(result, *map(_jittered, leading)))

    if len(features) > 2 and len(sample) > 2:
        which = (
            f"all {len(chosen)}" if len(chosen) == len(features) else f"the first {len(features)}"
        )
        caption = (
            f"{rows}The first two principal components of {which} chosen features, each scaled to "
            "the same variance. Clusters that overlap here may lie apart in the other components."
        )
        canvas = _scatter(result, *_components(table))
        yield Picture("clusters-projected", "The same, in all the chosen features", caption, canvas)


def _axis(feature: Feature, cells: "pd.Series[Any]") -> _Axis:
    if feature.categories:
        cells = cells.map({name: at for at, name in enumerate(feature.categories)})
    return _Axis(feature, cells.to_numpy(float))


def _standard(values: Floats) -> Floats:
    """With a mean of 0 and a variance of 1. A missing cell is at the mean."""
    cells = pd.Series(values)
    return np.nan_to_num(((cells - cells.mean()) / (cells.std() or 1)).to_numpy())


def _most_telling(table: Floats, clusters: Ints) -> list[int]:
    """The column that parts the clusters best, and the best of what it leaves unexplained."""

    def best(columns: Floats, taken: list[int]) -> int:
        between = (pd.DataFrame(columns).groupby(clusters).transform("mean") ** 2).sum()
        return int(np.where(between.index.isin(taken), -1, between).argmax())

    if table.shape[1] <= 2:
        return list(range(table.shape[1]))
    first = best(table, [])
    rest = table - np.outer(table[:, first], table[:, first] @ table) / len(table)
    return [first, best(rest, [first])]


def _components(table: Floats) -> list[_Axis]:
    left, lengths, _ = np.linalg.svd(table, full_matrices=False)
    shares = lengths**2 / ((lengths**2).sum() or 1)
    names = [f"component {at + 1} ({shares[at]:.0%} of the variance)" for at in range(2)]
    return [_Axis(Number(name), left[:, at] * lengths[at]) for at, name in enumerate(names)]


def _levels(axis: _Axis) -> Floats:
    return np.unique(axis.values[~np.isnan(axis.values)])


def _is_coarse(axis: _Axis) -> bool:
    return bool(axis.feature.categories) or len(_levels(axis)) <= FEW_VALUES


def _jittered(axis: _Axis) -> _Axis:
    if not _is_coarse(axis):
        return axis
    gaps = np.diff(_levels(axis))
    noise = generator(0, 0, f"jitter {axis.feature.name}").uniform(-0.25, 0.25, len(axis.values))
    return replace(axis, values=axis.values + noise * (gaps.min() if len(gaps) else 1))


def _scatter(result: Result[ClusterFacts], x: _Axis, y: _Axis) -> Canvas:
    canvas, panels = Canvas(), _groups(result)
    step = INNER / len(panels)
    for at, (heading, groups) in enumerate(panels.items()):
        left, width = MARGIN + at * step + LEFT, step - LEFT - 14
        canvas.heading(left, MARGIN + 6, heading, width)
        axes = canvas.chart(left, MARGIN + 18, width, HEIGHT)
        size = 4.5 if len(x.values) < 500 else 3
        for _, rows, look in groups:
            axes.plot(x.values[rows], y.values[rows], ls="", ms=size, mew=0, alpha=0.8, **look)
        axes.set_xlabel("\n".join(lettering.wrap(x.feature.name, width, 2)))
        axes.set_ylabel(lettering.shorten(y.feature.name, HEIGHT))
        _mark(axes.xaxis, x.feature, width / max(len(x.feature.categories), 1) - 4, lines=1)
        _mark(axes.yaxis, y.feature, LEFT - 18, lines=3 if len(y.feature.categories) < 7 else 1)
        entries = [(name, look | {"linestyle": ""}) for name, _, look in groups]
        canvas.legend(entries, left, MARGIN + HEIGHT + 68, width + 14)
    return canvas


def _mark(scale: Axis, feature: Feature, room: float, lines: int) -> None:
    """Categories by name, if they are few."""
    if feature.categories:
        named = feature.categories if len(feature.categories) <= MOST_NAMED_CATEGORIES else ()
        names = ["\n".join(lettering.wrap(name, room, lines, SMALL)) for name in named]
        scale.set_ticks(range(len(named)), names)
        return
    long = isinstance(feature, Date) or np.abs(scale.get_data_interval()).max() >= 1e5
    scale.set_major_locator(MaxNLocator(3 if long else 6, steps=[1, 2, 5, 10]))
    scale.set_major_formatter(
        lambda value, _: (
            feature.spell(value).split()[-1] if isinstance(feature, Date) else f"{value:z.10g}"
        )
    )


def _groups(result: Result[ClusterFacts]) -> dict[str, Groups]:
    """A cluster has the look of the class that most of its rows have, unless a larger took it."""
    sample, nodes = result.tables["sample"], result.tables["nodes"]
    clusters, classes = sample.iloc[:, 0], sample.iloc[:, 1]
    common = classes[classes != ""].value_counts().index[:MOST_GROUPS]
    names = [name for name in result.facts.class_names if name in common]
    slots: dict[int, int] = {}
    spare = iter(range(len(names), len(names) + MOST_GROUPS))
    for node in nodes.nlargest(MOST_GROUPS, "rows").to_dict("records"):
        slot = names.index(node["class"]) if names and node["class"] in names else None
        slots[node["cluster"]] = next(spare) if slot is None or slot in slots.values() else slot
    panels = {"Clusters": _with_rest(clusters, dict(sorted(slots.items())), "cluster {}")}
    if names:
        panels["True classes"] = _with_rest(classes, {n: at for at, n in enumerate(names)}, "{}")
    return panels


def _with_rest(cells: "pd.Series[Any]", slots: dict[Any, int], form: str) -> Groups:
    groups = [(form.format(key), cells == key, series(slot)) for key, slot in slots.items()]
    if (rest := ~cells.isin(slots)).any():
        name = "unknown" if (cells[rest] == "").all() else "others"
        groups.append((name, rest, {"color": FAINT, "marker": "."}))
    return groups
