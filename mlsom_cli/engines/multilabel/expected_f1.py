"""The F1 that a row can expect from predicting its k best labels, for every k from 1."""

import math

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats

SIZES_AT_ONCE = 256


def plug_in_f1(ranked: Floats) -> Floats:
    """F1 of the expected counts, 2·Σ_{i≤k} p_i / (k + Σp).

    `ranked` holds each row's scores in falling order. It and the result are (rows, labels).
    """
    hits = ranked.cumsum(axis=1)
    expected: Floats = 2 * hits / (np.arange(1, ranked.shape[1] + 1) + hits[:, -1:])
    return expected


def independent_f1(ranked: Floats) -> Floats:
    """Expected F1 if each label is present by its own chance. Shapes as in `plug_in_f1`.

    Since 1/n = ∫ tⁿ⁻¹ dt over [0, 1], the expectation is 2 ∫ tᵏ · Π_j g_j · Σ_{i≤k} p_i/g_i dt
    with g = 1 − p + p·t. Gauss-Legendre quadrature is exact for this polynomial with a node for
    each label, and about 3·√labels nodes already give eight digits.
    """
    labels = ranked.shape[1]
    nodes, weights = np.polynomial.legendre.leggauss(min(labels, 3 * math.isqrt(labels) + 3))
    sizes = np.arange(1, labels + 1)
    expected = np.zeros_like(ranked)
    for t, weight in zip((nodes + 1) / 2, weights, strict=True):
        factors = 1 - ranked * (1 - t)
        terms = (ranked / factors).cumsum(axis=1)
        terms *= factors.prod(axis=1, keepdims=True)
        terms *= weight * t**sizes
        expected += terms
    return expected


def best_label_set(pool: Bools) -> Bools:
    """The set (labels,) with the best mean F1 against the rows of `pool` (rows, labels).

    This is the General F-measure Maximizer of Dembczyński et al. (2011). Ties go to the smaller
    set, then to the earlier label.
    """
    best = np.zeros(pool.shape[1], dtype=bool)
    present = np.flatnonzero(pool.any(axis=0))
    if not len(present):
        return best
    row_sizes = pool.sum(axis=1)
    true_sizes = np.unique(row_sizes)
    counts = np.stack([pool[row_sizes == size].sum(axis=0)[present] for size in true_sizes])
    best_total = float(np.count_nonzero(row_sizes == 0))  # that of predicting nothing
    for first in range(0, len(present), SIZES_AT_ONCE):
        sizes = np.arange(first, min(first + SIZES_AT_ONCE, len(present))) + 1
        if 2 * (row_sizes / (row_sizes + sizes[0])).sum() <= best_total:
            break  # from this size on, not even full recall would do better
        # gains[k, i] is what label i adds to the summed F1 of a prediction of sizes[k] labels.
        gains = ((2 / (sizes[:, None] + true_sizes)) @ counts).round(9)
        totals = np.sort(gains, axis=1)[:, ::-1].cumsum(axis=1).diagonal(first).round(6)
        at = totals.argmax()
        if totals[at] > best_total:
            best_total, best[:] = totals[at], False
            best[present[np.argsort(-gains[at], kind="stable")[: sizes[at]]]] = True
    return best
