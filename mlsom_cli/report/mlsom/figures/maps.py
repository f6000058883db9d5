"""The figures of a trained map."""

from collections.abc import Iterator

import numpy as np

from mlsom_cli.common.wording import significant
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.experiments.mlsom.models import LabelModel
from mlsom_cli.methods.maps import MapView
from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.canvas import INNER, MARGIN, Canvas, Picture, instalments
from mlsom_cli.report.drawing.lattice import Lattice, extent
from mlsom_cli.report.drawing.lettering import LEADING, SMALL
from mlsom_cli.report.drawing.palette import GREY, INK, TINTS, tint
from mlsom_cli.report.drawing.planes import (
    BLUES,
    FEATURES,
    GAP,
    GREYS,
    draw_planes,
    shades_of,
    tints,
    to_unit,
)
from mlsom_cli.report.mlsom.label_map import by_territory, main_labels, make_label_map
from mlsom_cli.report.mlsom.units import in_units

MOST_LABELS = 240
PLANES_IN_A_FIGURE = 64
MOST_FEATURES = 12
NAMED_ROWS, NAMED_COLUMNS = 13, 11  # a larger map has letters in place of names
NEURON_LINES = 5
ROOMY = 80  # points; a narrower neuron has no bold type, and breaks only its first name
MOST_COUNTS = 400  # neurons that bear their number of rows


def map_pictures(model: LabelModel, view: MapView) -> Iterator[Picture]:
    yield _main_labels(model, view)
    if model.telling and model.telling.of_regions:
        yield region_words(model.telling.of_regions, view.name)
    yield _distances_and_rows(view)
    yield from _label_planes(model, view)
    yield from _feature_planes(model, view)


def _main_labels(model: LabelModel, view: MapView) -> Picture:
    canvas, grid = Canvas(), view.map.grid
    named = grid.rows <= NAMED_ROWS and grid.columns <= NAMED_COLUMNS
    about = (_write_names if named else _write_letters)(canvas, model, view)
    caption = f"The first run's {view.name}. Similar rows lie near each other. {about}"
    return Picture("main-labels", "The main labels of each neuron", caption, canvas)


def _write_names(canvas: Canvas, model: LabelModel, view: MapView) -> str:
    grid, shares = view.map.grid, view.tally.shares()
    across, down = extent(grid)
    hexagonal = grid.topology == "hexagonal"
    lattice = Lattice(grid, min(INNER, 150 * across), down * (78 if hexagonal else 58))
    left, room = MARGIN + (INNER - lattice.width) / 2, lattice.cell[0] - 7
    main = main_labels(view.tally, 3)
    order = by_territory(main[:, 0])
    cells = [order.index(label) if label >= 0 else None for label in main[:, 0]]
    lattice.paint(canvas, left, MARGIN, tints(cells))
    for neuron, (x, y) in enumerate(lattice.centres(left, MARGIN)):
        labels = main[neuron][main[neuron] >= 0]
        names = [f"{shares[neuron, label]:.0%} {model.label_names[label]}" for label in labels]
        if names:
            _write_neuron(canvas, x, y, names, room)
        else:
            words = "no main label" if view.tally.rows[neuron] else "no rows"
            canvas.lines(
                x, y, lettering.wrap(words, room, 2, SMALL), SMALL, ha="center", color=GREY
            )
    return (
        "A neuron names the labels that are common among its training rows, with their shares. "
        "The first, which gives the colour, is the most distinctive of those that half of them "
        "have." + (" The rarer first labels are all grey." if len(order) > len(TINTS) else "")
    )


def _write_neuron(canvas: Canvas, x: float, y: float, names: list[str], room: float) -> None:
    """The first name, and as many more as fit whole."""
    roomy = room >= ROOMY
    first = lettering.wrap(names[0], room / (lettering.BOLD if roomy else 1), NEURON_LINES, SMALL)
    lines = list(first)
    for name in names[1:]:
        more = lettering.wrap(name, room, NEURON_LINES, SMALL)
        if len(lines) + len(more) > NEURON_LINES or (len(more) > 1 and not roomy):
            break
        lines += more
    for at, line in enumerate(lines):
        weight = "bold" if roomy and at < len(first) else "normal"
        height = y + (at - (len(lines) - 1) / 2) * SMALL * LEADING
        canvas.text(x, height, line, SMALL, ha="center", color="black", weight=weight)


def _write_letters(canvas: Canvas, model: LabelModel, view: MapView) -> str:
    label_map = make_label_map(view, model.label_names)
    shape = len(label_map.cells), len(label_map.cells[0])
    grid = Grid(*shape, "hexagonal" if label_map.staggered else "rectangular")
    lattice = Lattice.within(grid, INNER, 480, 40)
    left, cells = (
        MARGIN + (INNER - lattice.width) / 2,
        [cell for row in label_map.cells for cell in row],
    )
    lattice.paint(canvas, left, MARGIN, tints([None if isinstance(c, str) else c for c in cells]))
    for cell, (x, y) in zip(cells, lattice.centres(left, MARGIN), strict=True):
        canvas.text(x, y, label_map.letter(cell), ha="center", color="black")
    canvas.reach(canvas.bottom + 6)
    swatch = {"marker": "s", "markersize": 9, "linestyle": ""}
    key = enumerate(label_map.key.items())
    canvas.legend(
        [(f"{letter}: {name}", {"color": tint(at), **swatch}) for at, (letter, name) in key]
    )
    return f"Each neuron has the letter of its main label. {label_map.note}"


def region_words(regions: list[list[list[str]]], name: str) -> Picture:
    canvas, grid = Canvas(), Grid(len(regions), len(regions[0]))
    lattice = Lattice(grid, min(INNER, 150 * grid.columns), 66 * grid.rows)
    left, words = MARGIN + (INNER - lattice.width) / 2, [own for row in regions for own in row]
    lattice.paint(canvas, left, MARGIN, BLUES(np.zeros(grid.size)))
    for own, (x, y) in zip(words, lattice.centres(left, MARGIN), strict=True):
        if own:
            _write_neuron(canvas, x, y, own, lattice.cell[0] - 7)
    caption = (
        f"The {name}, cut into {grid.rows}×{grid.columns} regions. Each names the words and "
        "values that its training rows have far more often than the others."
    )
    return Picture("region-words", "The telling words of each region", caption, canvas)


def _distances_and_rows(view: MapView) -> Picture:
    canvas, grid, rows = Canvas(), view.map.grid, view.tally.rows
    stacked = grid.columns > 2.5 * grid.rows
    room = INNER if stacked else INNER / 2 - GAP
    lattice, distances = Lattice.within(grid, room, 340, 56), view.map.u_matrix()
    x, y = float(MARGIN), MARGIN + 18.0
    canvas.heading(x, y - 11, "U-matrix", room)
    lattice.paint(canvas, x, y, GREYS(to_unit(distances)))
    ends = (
        f"near, {significant(round(distances.min(), 12))}",
        f"far, {significant(distances.max())}",
    )
    canvas.color_bar(x, y + lattice.height + 8, 150, GREYS, *ends)

    x, y = (x, canvas.bottom + 30) if stacked else (x + room + 2 * GAP, y)
    canvas.heading(x, y - 11, "Rows in each neuron", room)
    lattice.paint(canvas, x, y, shades_of(rows / rows.max(), rows))
    canvas.color_bar(x, y + lattice.height + 8, 150, BLUES, "0", f"{rows.max():,}")
    if grid.size <= MOST_COUNTS and lattice.cell[0] > lettering.width(f"{rows.max():,}", SMALL) + 7:
        for count, (across, down) in zip(rows, lattice.centres(x, y), strict=True):
            color = "white" if count > 0.55 * rows.max() else INK
            canvas.text(across, down, f"{count:,}", SMALL, ha="center", color=color)
    space = " in this member's own view of the features" if view.is_member else ""
    caption = (
        f"The U-matrix is the mean distance from a neuron to its neighbours{space}: dark ridges "
        "part groups of unlike rows. The counts are of the labelled rows that this map was trained "
        "on, and a white neuron has none."
    )
    return Picture(
        "u-matrix-and-rows", "The U-matrix, and the rows in each neuron", caption, canvas
    )


def _label_planes(model: LabelModel, view: MapView) -> Iterator[Picture]:
    tally, count = view.tally, len(model.label_names)
    labels = np.argsort(-tally.positives.sum(axis=0), kind="stable")[:MOST_LABELS]
    caption = (
        "The share of each neuron's training rows that have the label, the most frequent labels "
        "first. Under each is the share of its darkest neuron. A white neuron has no rows."
    )
    if count > MOST_LABELS:
        caption += f" These are {MOST_LABELS} of the {count:,} labels."
    shares = tally.shares()
    highest = shares.max(axis=0)
    shares /= np.where(highest > 0, highest, 1)
    for part, suffix, of in instalments(labels, PLANES_IN_A_FIGURE):
        planes = [
            (model.label_names[n], shades_of(shares[:, n], tally.rows), f"up to {highest[n]:.0%}")
            for n in part
        ]
        canvas = draw_planes(view.map.grid, planes, len(labels), BLUES, ("0%", "highest"))
        yield Picture(f"label-planes{suffix}", f"Where each label lies{of}", caption, canvas)


def _feature_planes(model: LabelModel, view: MapView) -> Iterator[Picture]:
    """Of the features whose variance lies most between the neurons, and least within them."""
    novelty, names, share = (
        model.novelty,
        model.encoding.names,
        view.tally.rows / view.tally.rows.sum(),
    )
    varies = np.flatnonzero(novelty.highest > novelty.lowest)
    between = share @ (view.prototypes[:, varies] - novelty.mean[varies]) ** 2
    columns = varies[np.argsort(-between / novelty.deviation[varies] ** 2, kind="stable")]
    planes = []
    for column in columns[:MOST_FEATURES]:
        values = view.prototypes[:, column]
        span = " to ".join(
            in_units(model, column, float(end)) for end in (values.min(), values.max())
        )
        planes.append((names[column], FEATURES(to_unit(values)), span))
    if not planes:
        return
    canvas = draw_planes(view.map.grid, planes, len(planes), FEATURES, ("lowest", "highest"))
    what = "mean of the rows in and near each neuron" if view.is_member else "neurons' weights"
    caption = (
        f"The {what}, for the {len(planes)} features that differ most from neuron to neuron, "
        "relative to their own spread. Under each is its range on the map, in the file's units."
    )
    yield Picture("feature-planes", "The features that vary most over the map", caption, canvas)
