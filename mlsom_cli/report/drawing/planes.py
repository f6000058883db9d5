"""Many small copies of one map, each shaded by another quantity."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Colormap, ListedColormap, to_rgba_array

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.canvas import INNER, MARGIN, Canvas
from mlsom_cli.report.drawing.lattice import Lattice, extent
from mlsom_cli.report.drawing.lettering import LEADING, SMALL
from mlsom_cli.report.drawing.palette import GREY, tint

GAP = 12

BLUES = ListedColormap(colormaps["Blues"](np.linspace(0.12, 1, 64)))  # white means no rows
GREYS = ListedColormap(colormaps["Greys"](np.linspace(0.08, 0.9, 64)))
FEATURES = colormaps["viridis"]


def draw_planes(
    grid: Grid,
    planes: Sequence[tuple[str, Floats, str]],
    total: int,
    colors: Colormap,
    ends: tuple[str, str],
) -> Canvas:
    """Small maps, each with its name, colours and footnote. Their size depends on the `total`."""
    aspect = np.divide(*extent(grid))
    across = 3 if total <= 6 else 4 if total <= 16 else 6 if total <= 36 else 8
    across = max(math.floor(across / max(aspect / 1.7, 1) ** 0.5), 1)
    canvas, step = Canvas(), (INNER + GAP) / across
    lattice = Lattice.within(grid, step - GAP, max(step - GAP, 100), 40)
    canvas.color_bar(MARGIN, MARGIN, 150, colors, *ends)
    for start in range(0, len(planes), across):
        row = planes[start : start + across]
        names = [lettering.wrap(name, step - GAP / 2 - 2, 3, SMALL) for name, _, _ in row]
        y = canvas.bottom + 10 + max(map(len, names)) * SMALL * LEADING
        for at, ((_, shades, footnote), lines) in enumerate(zip(row, names, strict=True)):
            x = MARGIN + at * step
            canvas.lines(x, y - 2 - len(lines) * SMALL * LEADING / 2, lines, SMALL)
            lattice.paint(canvas, x, y, shades)
            fitted = lettering.shorten(footnote, step - GAP, SMALL)
            canvas.text(x, y + lattice.height + 7, fitted, SMALL, color=GREY)
    return canvas


def shades_of(shares: Floats, rows: Ints) -> Floats:
    """(neurons, 4): transparent where a neuron has no rows."""
    return np.where(rows[:, None] > 0, BLUES(shares), (1, 1, 1, 0))


def to_unit(values: Floats) -> Floats:
    return np.asarray((values - values.min()) / (np.ptp(values) or 1))


def tints(cells: Sequence[int | None]) -> Floats:
    return to_rgba_array(["none" if cell is None else tint(cell) for cell in cells])
