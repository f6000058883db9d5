"""A canvas to draw a figure on, and its PNG and SVG files.

Things are placed in points from the top left corner, and the canvas grows downward to hold them.
matplotlib's own layout would draw each figure several times, and still let long names overlap.
"""

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D, Bbox

from mlsom_cli.common.arrays import Ints
from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.lettering import LEADING, SIZE, SMALL
from mlsom_cli.report.drawing.palette import FAINT, GREY, INK, RULE

WIDTH = 640
MARGIN = 8
INNER = WIDTH - 2 * MARGIN
DPI = 200
_BAR_STEPS = 32


@dataclass(frozen=True)
class Picture:
    name: str  # of its files
    title: str
    caption: str
    canvas: "Canvas"
    # On a page, what to show while the pointer is over a box: x, y, width, height and the text.
    tips: Sequence[tuple[float, float, float, float, str]] = ()


def instalments(items: Ints, most: int) -> Iterator[tuple[Ints, str, str]]:
    """The items for each of several figures, with the endings of its name and of its title."""
    count = math.ceil(len(items) / most)
    for at, part in enumerate(np.split(items, range(most, len(items), most)), 1):
        yield (part, f"-{at}", f" ({at} of {count})") if count > 1 else (part, "", "")


@contextmanager
def house_style() -> Iterator[None]:
    """Sheets are drawn and saved within this, whatever the user's own matplotlibrc says."""
    style = {
        "font.family": lettering.font_families(),
        "font.sans-serif": ["DejaVu Sans", "Verdana"],  # for the SVG's reader; their widths agree
        "font.size": SIZE,
        "text.color": INK,
        "text.parse_math": False,  # a name may hold $
        "text.hinting": "no_hinting",
        "svg.fonttype": "none",
        "svg.hashsalt": "mlsom",  # otherwise its ids are random
        "axes.edgecolor": FAINT,
        "axes.labelcolor": INK,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.grid": True,
        "axes.axisbelow": True,
        "axes.formatter.useoffset": False,
        "grid.color": RULE,
        "lines.linewidth": 1.4,
        "lines.markersize": 4.5,
    }
    for axis in ("xtick", "ytick"):
        style |= {f"{axis}.major.size": 0, f"{axis}.major.pad": 5}
        style |= {f"{axis}.labelsize": SMALL, f"{axis}.color": GREY}
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        # The PNG shows a box for such a character; the SVG leaves it to the reader's fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


class Canvas:
    def __init__(self) -> None:
        self.figure = Figure(dpi=DPI)
        self.bottom = float(MARGIN)  # of what has been placed
        self._flip = Affine2D()  # known once the height is
        self.points = self._flip + self.figure.dpi_scale_trans
        self._charts: list[tuple[Axes, list[tuple[float, float]]]] = []

    def reach(self, y: float) -> None:
        self.bottom = max(self.bottom, y)

    def text(self, x: float, y: float, text: str, size: float = SIZE, **look: Any) -> None:
        """One line, whose middle is at the height `y`."""
        self.figure.text(x, y + 0.35 * size, text, size=size, transform=self.points, **look)
        self.reach(y + size * LEADING / 2)

    def lines(
        self, x: float, y: float, lines: Sequence[str], size: float = SIZE, **look: Any
    ) -> None:
        """Several lines, whose middle is at the height `y`."""
        for at, line in enumerate(lines):
            self.text(x, y + (at - (len(lines) - 1) / 2) * size * LEADING, line, size, **look)

    def line(self, xs: Sequence[float], ys: Sequence[float], **look: Any) -> None:
        self.figure.add_artist(Line2D(xs, ys, transform=self.points, **look))
        self.reach(max(ys))

    def chart(self, x: float, y: float, width: float, height: float, below: float = 32) -> Axes:
        """Axes in this box. Their ticks and titles take some 40 points to its left, and `below`."""
        axes = self.figure.add_axes((0, 0, 1, 1))
        self._charts.append((axes, [(x, y + height), (x + width, y)]))
        axes.xaxis.set_major_locator(MaxNLocator(max(int(width // 38), 2), steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(max(int(height // 22), 2), steps=[1, 2, 5, 10]))
        self.reach(y + height + below)
        return axes

    def heading(self, x: float, y: float, text: str, room: float) -> None:
        fitted = lettering.shorten(text, room / lettering.BOLD)
        self.text(x, y, fitted, weight="bold")

    def legend(
        self,
        entries: Sequence[tuple[str, Mapping[str, Any]]],
        left: float = MARGIN,
        y: float | None = None,
        room: float = INNER,
    ) -> None:
        """Names, each after a sample of its line, in rows; by default under all that is there."""
        x, y = left, y or self.bottom + 8
        for name, look in entries:
            fitted = lettering.shorten(name, min(room, INNER / 2) - 38)
            needed = 22 + lettering.width(fitted)
            if x + needed > left + room:
                x, y = left, y + 14
            self.line([x, x + 8, x + 16], [y] * 3, markevery=[1], **look)
            self.text(x + 22, y, fitted)
            x += needed + 16

    def color_bar(
        self, x: float, y: float, width: float, colors: Colormap, low: str, high: str
    ) -> None:
        """A strip of the colours, with what its two ends mean under it."""
        step = width / _BAR_STEPS
        for at in range(_BAR_STEPS):
            look = {"color": colors(at / (_BAR_STEPS - 1)), "solid_capstyle": "butt"}
            self.line([x + at * step, x + width], [y + 3] * 2, linewidth=6, **look)
        self.text(x, y + 13, low, SMALL, color=GREY)
        self.text(x + width, y + 13, high, SMALL, color=GREY, ha="right")

    def files(self) -> dict[str, bytes]:
        """The same bytes each time, by suffix."""
        height = round(self.bottom + MARGIN)
        self.figure.set_size_inches(WIDTH / 72, height / 72)
        self._flip.clear().scale(1, -1).translate(0, height).scale(1 / 72)
        for axes, corners in self._charts:
            axes.set_position(Bbox((self.points - self.figure.transFigure).transform(corners)))
        png, svg = io.BytesIO(), io.BytesIO()
        self.figure.savefig(png, format="png", metadata={"Software": None})
        unsigned = dict.fromkeys(["Creator", "Date", "Format", "Type"])
        self.figure.savefig(svg, format="svg", metadata=unsigned)
        return {"png": png.getvalue(), "svg": svg.getvalue()}
