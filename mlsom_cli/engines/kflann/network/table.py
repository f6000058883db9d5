"""The scaled rows, laid out for matching and for distances."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.seeds import generator
from mlsom_cli.config.kflann import Outliers
from mlsom_cli.engines.kflann.network.order import Outwardness, measure_outwardness
from mlsom_cli.engines.kflann.network.scaling import GRID, Scaling, fit_scaling
from mlsom_cli.errors import InputError

CENTRE = GRID // 2
MAX_CELLS = 2**30  # rows × columns; past this, sums of squares overflow 64 bits


@dataclass(frozen=True)
class ScaledTable:
    """A feature is one column, or the one-hot columns of a category.

    Vigilance counts features, so a category matches or fails as one. Distances use the columns.
    """

    # (features, rows): the grid point, or the category's number. The grid has one point too many
    # for 16 bits, which are twice as fast as 32, so cells above a point that no row has are 1 less.
    cells: Ints
    holes: Ints  # (features,) that point
    gaps: Ints  # (features,) the least tolerance: between the two smallest values
    spans: Ints  # (features,) the greatest tolerance
    varying: Bools  # (features,)
    points: Floats  # (columns, rows) grid points less CENTRE, which float32 holds exactly
    sources: Ints  # (columns,) each column's feature, in rising order
    scaling: Scaling
    outwardness: Outwardness

    @property
    def rows(self) -> int:
        return int(self.cells.shape[1])

    @property
    def features(self) -> int:
        return len(self.cells)

    def reach(self, features: Ints, tolerance: Floats | float) -> Ints:
        """The greatest difference that is still below the paper's δ. At 0, only equals match."""
        gaps = self.gaps[features]
        delta = np.ceil(gaps + tolerance * (self.spans[features] - gaps)).astype(np.int32)
        return (delta - 1) * (np.asarray(tolerance) > 0)

    def outside(self, features: Ints, nodes: Ints, reach: Ints) -> Bools:
        """Which rows are beyond reach of the nodes. The arguments broadcast; rows come last."""
        holes = self.holes[features]
        centres = self.cells[features, nodes].astype(np.int32)
        centres += centres >= holes
        low, high = np.maximum(centres - reach, 0), np.minimum(centres + reach, GRID)
        low -= low > holes
        high -= high >= holes
        # Below `low`, an unsigned difference wraps round, so one comparison tests both sides.
        shifted = self.cells[features] - low.astype(self.cells.dtype)[..., None]
        return np.asarray(shifted > (high - low).astype(self.cells.dtype)[..., None])


def make_table(values: Floats, sources: Ints, outliers: Outliers) -> ScaledTable:
    """From (rows, columns) values and each column's feature."""
    if values.size > MAX_CELLS:
        raise InputError(f"K-FLANN takes at most {MAX_CELLS:,} cells. Use a sample of the rows.")
    is_category = np.bincount(sources) > 1
    clip = ~is_category[sources] & (outliers != "keep")
    scaling = fit_scaling(values, clip, tame=outliers == "tame")
    columns = np.ascontiguousarray(scaling.apply(values).T)
    cells = feature_cells(columns, sources)
    points = (columns - CENTRE).astype(np.float32)
    holes = np.array([_first_hole(feature) for feature in cells], np.int32)
    gaps = cells.min(axis=1, where=cells > 0, initial=GRID)
    return ScaledTable(
        cells=(cells - (cells > holes[:, None])).astype(
            np.uint16 if holes.max() <= GRID else np.uint32
        ),
        holes=holes,
        gaps=np.where(is_category, 1, gaps),
        spans=np.where(is_category, 1, GRID),
        varying=cells.min(axis=1) < cells.max(axis=1),
        points=points,
        sources=sources,
        scaling=scaling,
        outwardness=measure_outwardness(points),
    )


def sample_rows(table: ScaledTable, most: int, classes: Ints | None = None) -> Ints:
    """Up to `most` rows, evenly spaced along an arbitrary direction within each known class.

    So neither the sample nor its order depends on the order of the file.
    """
    direction = generator(0, 0, "sample").integers(2**20, size=len(table.points)).astype(float)
    parts = blocks(table.rows, len(direction))
    along = np.concatenate([direction @ table.points[:, part] for part in parts])
    order = np.argsort(along) if classes is None else np.lexsort((along, classes))
    order = order if classes is None else order[classes[order] >= 0]
    return order[np.linspace(0, len(order) - 1, min(most, len(order))).round().astype(np.intp)]


def by_feature(scores: Floats, sources: Ints) -> Floats:
    """(..., columns) to (..., features): the greatest among each feature's columns."""
    return np.maximum.reduceat(scores, np.flatnonzero(np.diff(sources, prepend=-1)), axis=-1)


def _first_hole(cells: Ints) -> int:
    """The least whole number that is not among the cells."""
    top = min(len(cells), GRID + 1)
    return int(np.bincount(cells[cells <= top], minlength=top + 1).argmin())


def feature_cells(columns: Ints, sources: Ints) -> Ints:
    """(columns, rows) to (features, rows). Categories count from 1; a missing or new one is 0."""
    widths = np.bincount(sources)
    starts = np.cumsum(widths) - widths
    cells: Ints = columns[starts]
    for feature in np.flatnonzero(widths > 1):
        one_hot = columns[starts[feature] : starts[feature] + widths[feature]]
        cells[feature] = np.where(one_hot.max(axis=0) == GRID, one_hot.argmax(axis=0) + 1, 0)
    return cells
