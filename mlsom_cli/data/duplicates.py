"""Test rows that have the very same features as a training row."""

from collections.abc import Sequence

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.common.chunking import blocks
from mlsom_cli.common.seeds import generator
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.sparse import Numbers, SparseNumbers, csr
from mlsom_cli.data.splits import Split


def find_twins(dataset: Dataset, splits: Sequence[Split]) -> list[Bools]:
    """For each split, (test rows,): whether the row has a twin among the training rows."""
    kinds = np.unique(row_hashes(dataset), return_inverse=True)[1]
    return [
        np.bincount(kinds[split.train], minlength=len(kinds))[kinds[split.test]] > 0
        for split in splits
    ]


def row_hashes(dataset: Dataset) -> Ints:
    hashes = fingerprints(dataset.values)
    for at, bag in dataset.bags.items():
        hashes += bag.hashes[bag.codes] * np.uint64(2 * at + 1)
    return hashes


def fingerprints(values: Numbers) -> Ints:
    """A 64-bit hash of each row, so that a million rows compare without a sorted copy."""
    factors = (
        2 * generator(0, 0, "twins").integers(2**63, size=values.shape[1], dtype=np.uint64) + 1
    )
    if isinstance(values, SparseNumbers):
        cells = values.cells
        bits = csr((_bits(cells.data), cells.indices, cells.indptr), shape=cells.shape)
        return np.asarray(bits @ factors)
    return np.concatenate([_bits(values[block]) @ factors for block in blocks(*values.shape)])


def _bits(numbers: Floats) -> Ints:
    cells = np.add(numbers, 0.0, dtype=np.float64)  # -0 is 0
    cells[np.isnan(cells)] = np.inf
    bits = cells.view(np.uint64)
    bits ^= bits >> 32  # round numbers differ only in their top bits
    return bits
