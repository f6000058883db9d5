"""Charts with a named row for each method, label or feature."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.canvas import Canvas
from mlsom_cli.report.drawing.palette import STRIPE

PITCH, DOUBLE_PITCH = 14, 24  # of rows whose names take one line, or two
GAP = 24


def name_rows(
    canvas: Canvas, x: float, y: float, names: Sequence[str], most: float, lines: int = 2
) -> tuple[float, float]:
    """Write the names down from x, y. Returns the width that they take, and the rows' pitch."""
    room = lettering.widest(names, most)
    wrapped = [lettering.wrap(name, room, lines) for name in names]
    pitch = DOUBLE_PITCH if len(names) <= 4 or max(map(len, wrapped)) > 1 else PITCH
    for at, parts in enumerate(wrapped):
        canvas.lines(x + room, y + (at + 0.5) * pitch, parts, ha="right")
    return room + 8, pitch


def row_charts(
    canvas: Canvas,
    x: float,
    y: float,
    width: float,
    names: Sequence[str],
    headings: Sequence[str],
    lines: int = 2,
) -> list[Axes]:
    """The names, and beside them a chart for each heading, in which row i is at the height i."""
    y += 18 * any(headings)
    taken, pitch = name_rows(
        canvas, x, y, names, 0.56 * width if lines == 1 else 0.3 * width, lines
    )
    step = (width - taken + GAP / 2) / len(headings)
    charts = []
    for at, heading in enumerate(headings):
        left = x + taken + at * step
        if heading:
            canvas.heading(left, y - 10, heading, step - GAP / 2)
        axes = canvas.chart(left, y, step - GAP, pitch * len(names), below=18)
        axes.set(ylim=(len(names) - 0.5, -0.5), yticks=[])
        axes.spines["left"].set_visible(False)
        stripes = range(0, len(names), 2)
        across = axes.get_yaxis_transform()
        axes.hlines(stripes, 0, 1, STRIPE, linewidth=pitch, transform=across, zorder=0)
        charts.append(axes)
    return charts
