"""A chain of maps trained on the same rows, each in a view that the one before has sharpened."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.engines.multilabel.ensemble.members import Member, View, fit_member
from mlsom_cli.engines.multilabel.trend import TINY, fit_trend, relevance
from mlsom_cli.engines.som.projection import principal_axes


@dataclass(frozen=True)
class Stage:
    """The recipe for one map of a chain."""

    side: int  # for USUAL_ROWS
    growth: float  # with more rows, the side grows by this power of their number
    reach: float = 1000  # of a neuron's activity; see `fit_member`
    trend_share: float = 0.0  # of the view's variance that comes from the trend's estimates
    sharpens: bool = False  # whether its sensitivity to the columns sets the next map's stretch

    def side_for(self, rows: int) -> int:
        grown = round(self.side * max(rows / USUAL_ROWS, 1) ** self.growth)
        return max(2, min(grown, LONGEST_SIDE, math.isqrt(rows // ROWS_PER_NEURON)))


STAGES = (
    Stage(20, growth=0.4, reach=2, sharpens=True),
    Stage(12, growth=0.1, sharpens=True),
    Stage(14, growth=0.2, reach=4),
    Stage(8, growth=0.2, trend_share=0.8),
)
USUAL_ROWS = 1400
ROWS_PER_NEURON = 2  # at least, so few rows get smaller maps
LONGEST_SIDE = 52  # keeps the time for a row about constant
MOST_COLUMNS = 4096  # of a wider table, a chain takes the most relevant
MAP_COLUMNS = 96  # of more, a map sees the most relevant, and principal axes of the rest
SUMMARY_AXES = 48
AXES_ROWS = 2000  # enough to find principal axes
TREND_AXES = 32
FIRST_POWER = 0.125  # of the relevance: mild, since a column may matter only with another


@dataclass(frozen=True)
class Chain:
    """Maps, and the linear trend that guides them."""

    columns: Ints  # the most relevant first
    centre: Floats  # (columns,)
    summary: Floats  # (columns, axes) of the columns that a map cannot see one by one
    trend: Floats  # (axes + columns, labels)
    members: tuple[Member, ...]

    def select(self, table: Floats) -> Floats:
        """The table as the members take it."""
        return _summarised(table.take(self.columns, axis=1) - self.centre, self.summary)

    def opinions(self, table: Floats) -> Iterator[Floats]:
        """The trend's opinion (rows, labels), and then the two of each map."""
        table = self.select(table)
        yield table @ self.trend
        for member in self.members:
            yield from member.opinions(table)


def fit_chain(
    table: Floats,
    labels: Bools,
    held_table: Floats,
    held_labels: Bools,
    generator: np.random.Generator,
    grow: bool = True,
) -> Chain:
    """Fit on `table`, whose first rows have `labels`. Held-out rows only stop the trend.

    Unless they `grow`, the maps of many rows are no larger than usual.
    """
    known = len(labels)
    centre, means = table[:known].mean(axis=0), labels.mean(axis=0, dtype=np.float32)
    table, targets = table - centre, labels - means
    relevances = relevance(table[:known], targets)
    columns = np.argsort(-relevances, kind="stable")[:MOST_COLUMNS]
    table, centre = table.take(columns, axis=1), centre[columns]
    stretch = relevances[columns] ** FIRST_POWER
    summary = _summary(table, stretch, generator)
    table = _summarised(table, summary)
    held_table = _summarised(held_table[:, columns] - centre, summary)
    trend = fit_trend(table[:known], targets, held_table, held_labels - means)
    stretch = np.pad(stretch, (summary.shape[1], 0), constant_values=1)[:MAP_COLUMNS]
    rows = len(table) if grow else min(len(table), USUAL_ROWS)
    members = _fit_members(table, labels, targets, stretch, trend, rows, generator)
    return Chain(columns, centre, summary, trend, tuple(members))


def _fit_members(
    table: Floats,
    labels: Bools,
    targets: Floats,
    stretch: Floats,
    trend: Floats,
    rows: int,
    generator: np.random.Generator,
) -> Iterator[Member]:
    """A map for each stage, sized for so many rows, in a view whose variance is 1."""
    variances = table[:, :MAP_COLUMNS].var(axis=0)
    for stage in STAGES:
        view = View(
            _to_variance(stretch, variances @ stretch**2, 1 - stage.trend_share),
            _projection(table, trend, stage.trend_share, generator),
        )
        side = stage.side_for(rows)
        member = fit_member(view, side, stage.reach, table, labels, targets, generator)
        yield member
        if stage.sharpens:
            sensitivity = member.sensitivity(table, generator)
            stretch = np.sqrt(sensitivity / (sensitivity.mean() + TINY) + 1e-4)


def _summary(table: Floats, stretch: Floats, generator: np.random.Generator) -> Floats:
    """(columns, axes): principal axes of the less relevant columns, if there are too many."""
    if table.shape[1] <= MAP_COLUMNS:
        return np.empty((table.shape[1], 0), dtype=np.float32)
    rest = stretch * (np.arange(len(stretch)) >= MAP_COLUMNS - SUMMARY_AXES)
    return rest[:, None] * principal_axes(table[:AXES_ROWS] * rest, SUMMARY_AXES, generator)


def _summarised(table: Floats, summary: Floats) -> Floats:
    return np.hstack([table @ summary, table]) if summary.size else table


def _projection(
    table: Floats, trend: Floats, variance: float, generator: np.random.Generator
) -> Floats:
    """(columns, axes): onto the leading axes of the trend, with this variance in all."""
    if not variance:
        return trend[:, :0]
    estimates = table[:AXES_ROWS] @ trend
    axes = principal_axes(estimates, TREND_AXES, generator)
    return _to_variance(trend @ axes, (estimates @ axes).var(axis=0).sum(), variance)


def _to_variance(factors: Floats, present: float, wanted: float) -> Floats:
    return factors * math.sqrt(wanted / (present + 1e-6))
