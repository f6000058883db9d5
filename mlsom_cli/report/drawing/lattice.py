"""A map's neurons as squares or hexagons on a canvas."""

from dataclasses import dataclass

import numpy as np
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.image import BboxImage
from matplotlib.transforms import Bbox, TransformedBbox

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.report.drawing.canvas import Canvas
from mlsom_cli.report.drawing.palette import RULE

LEAST_SHAPE = 8  # points; smaller neurons are pixels of a bitmap, which keeps the SVG small
LEAST_SIDE = 10  # of a whole map, so that one of 1×1000 still shows


def extent(grid: Grid) -> Floats:
    """The map's width and height, with neurons one unit apart."""
    return np.asarray(np.ptp(grid.positions, axis=0) + np.ptp(grid.corners, axis=0))


@dataclass(frozen=True)
class Lattice:
    grid: Grid
    width: float
    height: float

    @classmethod
    def within(cls, grid: Grid, width: float, height: float, cell: float) -> "Lattice":
        """The largest undistorted one in this box, with neurons at most `cell` wide."""
        size = extent(grid)
        return cls(grid, *np.maximum(size * min(*((width, height) / size), cell), LEAST_SIDE))

    @property
    def cell(self) -> Floats:
        """The width and height of one unit."""
        return np.asarray((self.width, self.height) / extent(self.grid))

    def centres(self, x: float, y: float) -> Floats:
        """(neurons, 2), with the map's top left corner at x, y."""
        inset = self.grid.corners.max(axis=0)
        return np.asarray((self.grid.positions + inset) * self.cell + (x, y))

    def paint(self, canvas: Canvas, x: float, y: float, colors: Floats) -> None:
        """`colors` (neurons, 4). A transparent neuron is drawn as an outline, where that shows."""
        canvas.reach(y + self.height)
        if self.cell.min() < LEAST_SHAPE:
            right, bottom = x + self.width, y + self.height
            box = TransformedBbox(Bbox([[x, y], [right, bottom]]), canvas.points)
            image = BboxImage(box, interpolation="nearest")
            image.set_data(self._pixels(colors))
            canvas.figure.add_artist(image)
            canvas.line([x, right, right, x, x], [y, y, bottom, bottom, y], color=RULE, lw=0.5)
            return
        outline = self.grid.corners * (self.cell - min(0.05 * float(self.cell.min()), 2.5))
        shapes = PolyCollection(
            list(self.centres(x, y)[:, None] + outline),
            facecolors=colors,
            edgecolors=RULE,
            linewidths=np.where(colors[:, 3] == 0, 0.6, 0),
            transform=canvas.points,
        )
        canvas.figure.add_artist(shapes)

    def outline(self, canvas: Canvas, x: float, y: float, regions: Ints, color: str) -> None:
        """Draw the sides at which neurons of different `regions` (neurons,) meet."""
        centres, corners = self.centres(x, y), self.grid.corners
        neighbors = self.grid.neighbors(self.grid.neighbor_counts[1])
        own, which = np.nonzero((neighbors >= 0) & (regions[neighbors] < regions[:, None]))
        towards = self.grid.positions[neighbors[own, which]] - self.grid.positions[own]
        nearest = np.argsort(-towards @ corners.T, axis=1)[:, :2]
        sides = centres[own, None] + corners[nearest] * self.cell
        look = {"colors": color, "linewidths": 2, "capstyle": "round", "transform": canvas.points}
        canvas.figure.add_artist(LineCollection(list(sides), **look))  # type: ignore[arg-type]

    def _pixels(self, colors: Floats) -> Floats:
        """Hexagons become bricks two pixels wide."""
        pixels = (255 * colors).astype(np.uint8).reshape(self.grid.rows, self.grid.columns, 4)
        if self.grid.topology == "hexagonal" and self.grid.rows > 1:
            pixels = np.pad(pixels.repeat(2, axis=1), [(0, 0), (0, 1), (0, 0)])
            pixels[1::2] = np.roll(pixels[1::2], 1, axis=1)
        return pixels  # type: ignore[return-value]
