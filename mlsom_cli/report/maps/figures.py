"""The figures of `mlsom map`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.common.wording import counted, significant
from mlsom_cli.data.encoders.matrix import NUMERIC
from mlsom_cli.experiments.maps.models import MapModel
from mlsom_cli.experiments.maps.overlays import OverlayFacts
from mlsom_cli.experiments.maps.overview import MapFacts, model_of
from mlsom_cli.report.drawing.canvas import INNER, MARGIN, Canvas, Picture
from mlsom_cli.report.drawing.lattice import Lattice
from mlsom_cli.report.drawing.palette import INK, RED, TINTS, tint
from mlsom_cli.report.drawing.planes import (
    BLUES,
    FEATURES,
    GREYS,
    draw_planes,
    shades_of,
    tints,
    to_unit,
)
from mlsom_cli.report.drawing.profiles import profile_picture
from mlsom_cli.report.maps.summary import row_names, spelled
from mlsom_cli.report.mlsom.figures.maps import region_words
from mlsom_cli.storage.results import Result

MOST_FEATURES = 24
NAMED_ROWS = 8  # of a neuron, under the pointer
MOST_TIPS = 2500


def overview_pictures(result: Result[MapFacts]) -> Iterator[Picture]:
    model, neurons = model_of(result), result.tables["neurons"]
    whole, rows = _WholeMap(model, _tips(result, model)), neurons["rows"].to_numpy()
    heights = neurons["u_matrix"].to_numpy()
    canvas = whole.draw(GREYS(to_unit(heights)), RED, numbered=True)
    ends = f"near, {significant(heights.min())}", f"far, {significant(heights.max())}"
    canvas.color_bar(whole.left, canvas.bottom + 8, 150, GREYS, *ends)
    caption = (
        "Similar rows lie near each other. A neuron is dark if it is far from those beside it, so "
        "dark ridges part unlike rows. Lines are the borders of the numbered segments. On the "
        "page, rest the pointer on a neuron to see its most typical rows."
    )
    yield Picture("u-matrix", "The U-matrix and the segments", caption, canvas, whole.tips)

    canvas = whole.draw(shades_of(rows / rows.max(), rows), INK)
    canvas.color_bar(whole.left, canvas.bottom + 8, 150, BLUES, "0", counted(rows.max(), "row"))
    yield Picture("rows", "The rows in each neuron", "A white neuron has none.", canvas, whole.tips)

    first = 1
    for at, overlay in enumerate(result.facts.overlays, 1):
        means = result.tables["colors"].iloc[:, first : first + len(overlay.names)].to_numpy(float)
        first += len(overlay.names)
        yield _overlay(f"color-{at}", overlay, means, whole)
    if result.facts.region_words:
        yield region_words(result.facts.region_words, "map")
    yield profile_picture(result.tables["profiles"], "segment")
    yield from _feature_planes(model, rows)


class _WholeMap:
    """The map across the page, with the segments' borders."""

    def __init__(self, model: MapModel, texts: list[str]) -> None:
        self.grid, self._segments = model.map.grid, model.segments
        self._lattice = Lattice.within(self.grid, INNER, 440, 44)
        self.left = MARGIN + (INNER - self._lattice.width) / 2
        width, height = self._lattice.cell
        corners = self._lattice.centres(self.left, MARGIN) - self._lattice.cell / 2
        self.tips = [(x, y, width, height, t) for (x, y), t in zip(corners, texts, strict=False)]

    def draw(self, colors: Floats, border: str, numbered: bool = False) -> Canvas:
        canvas = Canvas()
        self._lattice.paint(canvas, self.left, MARGIN, colors)
        self._lattice.outline(canvas, self.left, MARGIN, self._segments, border)
        centres = self._lattice.centres(self.left, MARGIN)
        for segment in np.unique(self._segments) if numbered else ():
            own = centres[self._segments == segment]
            x, y = own[np.linalg.norm(own - own.mean(axis=0), axis=1).argmin()]
            badge = {"boxstyle": "circle", "facecolor": "white", "edgecolor": border}
            canvas.text(x, y, str(segment), ha="center", weight="bold", bbox=badge)
        return canvas


def _tips(result: Result[MapFacts], model: MapModel) -> list[str]:
    if model.map.grid.size > MOST_TIPS:
        return []
    rows = result.tables["rows"]
    # By place, since an id may bear one of these names.
    places = pd.DataFrame({"neuron": rows.iloc[:, -5], "distance": rows.iloc[:, -2]})
    typical = places.sort_values("distance", kind="stable").groupby("neuron").head(NAMED_ROWS)
    named = pd.Series(row_names(rows.loc[typical.index])).groupby(typical["neuron"].to_numpy())
    examples = named.agg("\n".join).to_dict()
    return [
        f"Neuron {at}, segment {segment}: {counted(count, 'row')}\n{examples.get(at, '')}".strip()
        for at, (segment, count) in enumerate(
            zip(model.segments, result.tables["neurons"]["rows"], strict=True)
        )
    ]


def _overlay(name: str, overlay: OverlayFacts, means: Floats, whole: _WholeMap) -> Picture:
    filled, title = ~np.isnan(means[:, 0]), f"{overlay.name} on the map"
    unseen, means = (
        "The map was trained without this. A white neuron has no such row.",
        np.nan_to_num(means),
    )
    if overlay.kind == "tags" or not filled.any():
        highest = means.max(axis=0)
        planes = [
            (tag, shades_of(own / (most or 1), filled.astype(int)), f"up to {most:.0%}")
            for tag, own, most in zip(overlay.names, means.T, highest, strict=True)
        ]
        canvas = draw_planes(whole.grid, planes, len(planes), BLUES, ("0%", "highest"))
        return Picture(name, title, f"The share of a neuron's rows with each. {unseen}", canvas)
    if overlay.kind == "number":
        low, high = means[filled].min(), means[filled].max()
        colors = FEATURES((means[:, 0] - low) / (high - low or 1))
        canvas = whole.draw(np.where(filled[:, None], colors, 0), INK)
        ends = spelled(overlay.feature, low), spelled(overlay.feature, high)
        canvas.color_bar(whole.left, canvas.bottom + 8, 150, FEATURES, *ends)
        return Picture(name, title, f"The mean of a neuron's rows. {unseen}", canvas, whole.tips)
    colors = tints([own.argmax() if own.any() else None for own in means])
    colors[:, 3] *= 0.25 + 0.75 * means.max(axis=1)
    canvas, swatch = whole.draw(colors, INK), {"marker": "s", "markersize": 9, "linestyle": ""}
    names = overlay.names[: len(TINTS)] + ["others"] * (len(overlay.names) > len(TINTS))
    canvas.legend([(each, {"color": tint(at), **swatch}) for at, each in enumerate(names)])
    caption = f"A neuron's commonest class, paler where its rows are mixed. {unseen}"
    return Picture(name, title, caption, canvas, whole.tips)


def _feature_planes(model: MapModel, rows: Ints) -> Iterator[Picture]:
    encoding, grid = model.encoding, model.map.grid
    weights = model.map.weights[:, : len(encoding.sources)]
    spreads = rows @ (weights - np.average(weights, axis=0, weights=rows)) ** 2
    chosen = np.argsort(-spreads, kind="stable")[: min(np.count_nonzero(spreads), MOST_FEATURES)]
    planes, values, names = [], encoding.decode(weights), encoding.names
    for at in sorted(chosen):
        ends, feature = (
            (values[:, at].min(), values[:, at].max()),
            encoding.features[encoding.sources[at]],
        )
        is_share = encoding.levels[at] != NUMERIC
        span = " to ".join(f"{abs(end):.0%}" if is_share else spelled(feature, end) for end in ends)
        planes.append((names[at], FEATURES(to_unit(weights[:, at])), span))
    if planes:
        caption = "The neurons' weights. Under each is its range on the map, in the file's units."
        if len(names) > MOST_FEATURES:
            caption += f" These {len(planes)} of {len(names):,} differ most from neuron to neuron."
        canvas = draw_planes(grid, planes, len(planes), FEATURES, ("lowest", "highest"))
        yield Picture("feature-planes", "Each feature on the map", caption, canvas)
