"""What sets each cluster of a table's rows apart, in the file's own units."""

from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Floats, Ints
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders import Feature

COLUMNS = ["cluster", "rows", "name", "value", "overall", "effect_size", "share", "overall_share"]


def profile_clusters(dataset: Dataset, labels: Ints) -> pd.DataFrame:
    """A line for each cluster and feature. `labels` count from 0; a row of −1 is left out.

    `value` is the cluster's median, and `overall` that of all rows. For a category, or a column of
    two values, they are the commonest ones, and the shares, in per cent, are those of `value`.
    The effect size, from −1 to 1, is Cliff's: the chance that a row of the cluster is above a row
    outside it, less the chance that it is below. For shares it is their difference.
    """
    clusters = np.unique(labels[labels >= 0]).tolist()
    rows = [np.flatnonzero(labels == cluster) for cluster in clusters]
    lines: list[list[Any]] = [[] for _ in clusters]
    for feature, column in zip(dataset.features, dataset.values.T, strict=True):
        parts = [np.sort(column[own]) for own in rows]
        parts = [part[: part.searchsorted(np.nan)] for part in parts]
        every = np.sort(np.concatenate(parts))
        describe = _shares if feature.categories or _has_two_values(every) else _medians
        for cluster, own, part, found in zip(clusters, rows, parts, lines, strict=True):
            cells = describe(feature, part, every) if len(part) else ("", "", 0.0, np.nan, np.nan)
            found.append((cluster, len(own), feature.name, *cells))
    return pd.DataFrame([line for found in lines for line in found], columns=COLUMNS)


def _has_two_values(ordered: Floats) -> bool:
    return bool(len(ordered)) and not ((ordered > ordered[0]) & (ordered < ordered[-1])).any()


def _medians(feature: Feature, own: Floats, every: Floats) -> tuple[str, str, float, float, float]:
    """Both are in order."""
    below, above = every.searchsorted(own), len(every) - every.searchsorted(own, "right")
    effect = (below - above).sum() / (len(own) * max(len(every) - len(own), 1))
    value, overall = (
        (each[(len(each) - 1) // 2] + each[len(each) // 2]) / 2 for each in (own, every)
    )
    return feature.spell(value), feature.spell(overall), effect, np.nan, np.nan


def _shares(feature: Feature, own: Floats, every: Floats) -> tuple[str, str, float, float, float]:
    (value, count), (overall, _) = _commonest(own), _commonest(every)
    total, others = np.count_nonzero(every == value), len(every) - len(own)
    effect = count / len(own) - (total - count) / others if others else 0.0
    shares = 100 * count / len(own), 100 * total / len(every)
    return feature.spell(value), feature.spell(overall), effect, *shares


def _commonest(ordered: Floats) -> tuple[float, int]:
    counts = ordered.searchsorted(ordered, "right") - np.arange(len(ordered))
    return float(ordered[counts.argmax()]), int(counts.max())
