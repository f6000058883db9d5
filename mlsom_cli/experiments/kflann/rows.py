"""A data set as K-FLANN takes it."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from mlsom_cli.common.arrays import Bools, Ints
from mlsom_cli.common.wording import listed
from mlsom_cli.config.kflann import Column, Outliers
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders.matrix import Encoding, fit_encoding
from mlsom_cli.engines.kflann.network.table import ScaledTable, make_table
from mlsom_cli.errors import InputError, did_you_mean
from mlsom_cli.experiments.kflann.blanks import fill_few_blanks

NOTABLE_BEND = 1.0  # the low end of such a column is stretched twice as much as the high end


def without_test_file(dataset: Dataset) -> Dataset:
    """The rows that may shape a result. Those of a test file only score it."""
    own = slice(len(dataset.known) - dataset.test_rows)
    return replace(
        dataset,
        values=dataset.values[own],
        known=dataset.known[own],
        classes=None if dataset.classes is None else dataset.classes[own],
        groups=None if dataset.groups is None else dataset.groups[own],
        ids={name: cells[own] for name, cells in dataset.ids.items()},
        test_rows=0,
    )


def encode(
    dataset: Dataset, outliers: Outliers, rows: Ints | None = None
) -> tuple[Encoding, ScaledTable]:
    """Fitted on all rows, or on these. K-FLANN does its own scaling."""
    encoding = fit_encoding(dataset.features, dataset.values, "none", rows)
    encoding = fill_few_blanks(encoding, dataset.values, rows)
    return encoding, make_table(encoding.apply(dataset.values, rows), encoding.sources, outliers)


def find_features(dataset: Dataset, columns: Sequence[Column]) -> Bools:
    """Mark the features that are given by name, or by number from 1."""
    names = [feature.name for feature in dataset.features]
    member = np.zeros(len(names), bool)
    # `1 3 7` is how a result spells a subset.
    spelled = (
        c.split() if c.replace(" ", "").isdecimal() and c not in names else [c] for c in columns
    )
    for column in chain.from_iterable(spelled):
        place = names.index(column) if column in names else None
        # Numbers come first, so that those in a result mean the same here, whatever the header.
        if column.isdecimal() and len(column) < 10 and 0 < int(column) <= len(names):
            place = int(column) - 1
        if place is None:
            if cut := [at for at, name in enumerate(names) if name.startswith(f"{column},")]:
                raise InputError(
                    f"Commas separate features, so give '{names[cut[0]]}' by its number, "
                    f"{cut[0] + 1}."
                )
            raise InputError(
                f"{dataset.name} has no feature '{column}'. Give names, or numbers from 1 to "
                f"{len(names)}, with commas between.{did_you_mean(column, names)}"
            )
        member[place] = True
    return member


def remarks_on_rows(dataset: Dataset, table: ScaledTable, member: Bools) -> list[str]:
    """What was done to these features, and to rows without a class."""
    remarks = []
    fenced = np.isfinite(table.scaling.fences).any(axis=0) & member[table.sources]
    if fenced.any():
        columns = np.flatnonzero(fenced)
        features = table.sources[columns]
        counts = table.scaling.take(columns).count_isolated(dataset.values[:, features])
        cells = [
            f"{count} in {dataset.features[at].name}"
            for at, count in zip(features, counts, strict=True)
        ]
        remarks.append(
            f"Isolated values were pulled in to the rest: {_some(cells)}. "
            "Set kflann.outliers=keep to leave them."
        )
    if table.scaling.bends is not None:
        bent = table.sources[(table.scaling.bends > NOTABLE_BEND) & member[table.sources]]
        if len(bent):
            names = listed([dataset.features[at].name for at in bent])
            remarks.append(
                f"Skewed amounts were put on a logarithmic scale: {names}. "
                "Set kflann.outliers=clip to leave them."
            )
    if dataset.classes is not None and (unknown := int((dataset.classes < 0).sum())):
        remarks.append(f"Rows without a class ({unknown:,}) are clustered, but not scored.")
    return remarks


def _some(words: Sequence[str], most: int = 5) -> str:
    rest = f", and others in {len(words) - most} more columns" if len(words) > most else ""
    return ", ".join(words[:most]) + rest
