"""Test rows that have the very same features as a training row."""

from collections.abc import Sequence

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.seeds import generator
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.splits import Split


def find_twins(dataset: Dataset, splits: Sequence[Split]) -> list[Bools]:
    """For each split, (test rows,): whether the row has a twin among the training rows."""
    kinds = np.unique(fingerprints(dataset.values), return_inverse=True)[1]
    return [
        np.bincount(kinds[split.train], minlength=len(kinds))[kinds[split.test]] > 0
        for split in splits
    ]


def fingerprints(values: Floats) -> Ints:
    """A 64-bit hash of each row, so that a million rows compare without a sorted copy."""
    factors = generator(0, 0, "twins").integers(2**63, size=values.shape[1], dtype=np.uint64)
    prints = np.empty(len(values), dtype=np.uint64)
    for block in blocks(*values.shape):
        cells = np.add(values[block], 0.0, dtype=np.float64)  # -0 is 0
        cells[np.isnan(cells)] = np.inf
        bits = cells.view(np.uint64)
        bits ^= bits >> 32  # round numbers differ only in their top bits
        prints[block] = bits @ (2 * factors + 1)
    return prints
