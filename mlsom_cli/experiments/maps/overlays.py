"""What a column that the map has not seen looks like on it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.data.dataset import Overlay
from mlsom_cli.data.encoders import Feature
from mlsom_cli.storage.tables import with_columns

MOST_PLANES = 24  # classes or tags of one column: the commonest


@dataclass(frozen=True)
class OverlayFacts:
    name: str
    kind: Literal["class", "number", "tags"]
    names: list[str]  # each has a column in colors.csv, in this order
    # How well a row's fellows in its neuron tell its value: the share of classes that they get
    # right, or else of the variance that they explain.
    told: float
    feature: Feature | None  # to spell a number


def lay_over(
    overlays: Sequence[Overlay], winners: Ints, neurons: int
) -> tuple[list[OverlayFacts], pd.DataFrame]:
    """Also, for each neuron, its rows' mean of each number and share of each class or tag."""
    facts = []
    columns: list[tuple[str, Floats]] = []
    for overlay in overlays:
        names, values = _planes(overlay)
        known = ~np.isnan(values)
        sums, counts = (
            np.column_stack([np.bincount(winners, own, neurons) for own in table.T]).astype(float)
            for table in (np.nan_to_num(values), known)
        )
        means = sums / np.where(counts > 0, counts, np.nan)
        prefix = "" if overlay.kind == "number" else f"{overlay.name}="
        columns += zip((prefix + name for name in names), means.T, strict=True)
        sample = slice(None, None, len(winners) // 50_000 + 1)
        told = _told(overlay.kind, values[sample], sums[winners[sample]], counts[winners[sample]])
        facts.append(OverlayFacts(overlay.name, overlay.kind, names, told, overlay.feature))
    return facts, with_columns({"neuron": np.arange(neurons)}, columns)


def _planes(overlay: Overlay) -> tuple[list[str], Floats]:
    """(rows, planes), with NaN where the row's cell is missing."""
    values = overlay.values
    if overlay.kind == "class":
        sizes = np.bincount(values[values >= 0], minlength=len(overlay.names))
        kept = np.argsort(-sizes, kind="stable")[:MOST_PLANES]
        values = np.where(values[:, None] >= 0, values[:, None] == kept, np.float32(np.nan))
    else:
        kept = np.argsort(-np.nansum(values, axis=0), kind="stable")[:MOST_PLANES]
        values = values[:, kept]
    return [overlay.names[at] for at in kept], values


def _told(kind: str, values: Floats, sums: Floats, counts: Floats) -> float:
    """A row has no say in its own guess. One that is alone gets the mean of all rows."""
    rows = ~np.isnan(values).any(axis=1)
    if rows.sum() < 2:
        return 0.0
    values, overall = values[rows], values[rows].mean(axis=0)
    guesses = (sums[rows] - values + 1e-3 * overall) / (counts[rows] - 1 + 1e-3)
    if kind == "class":
        return float(values[np.arange(len(values)), guesses.argmax(axis=1)].mean())
    return max(
        1 - float(((guesses - values) ** 2).sum() / (((values - overall) ** 2).sum() + 1e-12)), 0
    )
