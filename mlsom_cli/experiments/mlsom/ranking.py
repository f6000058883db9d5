"""Measures of how well scores rank the labels, whatever rule then picks them.

A row that has nothing to rank is left out, as Mulan's average precision leaves out a row without
labels. Counted as perfect, it would flatter every method. On the other rows these equal Mulan's
and scikit-learn's, which loop over the rows in Python and take longer than most fits.
"""

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints

PRECISION_AT, NDCG_AT = (1, 3, 5), (3, 5)
MOST_CELLS = 2**23  # of more, evenly spaced rows are measured


def ranking_measures(truth: Bools, scores: Floats) -> dict[str, float]:
    """From two (rows, labels) tables.

    A tie counts against the method, but as a half in an AUC. At the top, the earlier label wins it,
    as in `predict --top`.
    """
    rows = slice(None, None, truth.size // MOST_CELLS + 1)
    truth, scores = truth[rows], scores[rows]
    hits, rank = _ranked(truth, scores)
    relevant = hits.sum(axis=1)
    # For each relevant label: how many labels, and how many relevant ones, score at least as high.
    relevant_rank = np.take_along_axis(hits.cumsum(axis=1), rank - 1, axis=1)
    misordered = ((rank - relevant_rank) * hits).sum(axis=1)
    top, counted = hits[:, : max(PRECISION_AT)], np.minimum(relevant, 1)
    discounts = 1 / np.log2(np.arange(top.shape[1]) + 2)
    ideal = np.append(0, discounts.cumsum())
    return {
        "ranking_loss": _mean_ratio(misordered, relevant * (truth.shape[1] - relevant)),
        "average_precision": _mean_ratio((relevant_rank / rank * hits).sum(axis=1), relevant),
        "auc": _mean_auc(truth.T, scores.T),
        "one_error": _mean_ratio(~top[:, 0], counted),
        "coverage": _mean_ratio((rank * hits).max(axis=1) - 1, counted),
        **{f"precision_at_{k}": _mean_ratio(top[:, :k].sum(1), k * counted) for k in PRECISION_AT},
        **{
            f"ndcg_at_{k}": _mean_ratio(top[:, :k] @ discounts[:k], ideal[np.minimum(relevant, k)])
            for k in NDCG_AT
        },
        "micro_auc": _mean_auc(truth.reshape(1, -1), scores.reshape(1, -1)),
    }


def _ranked(truth: Bools, scores: Floats) -> tuple[Bools, Ints]:
    """Each row's truth by falling score, and each cell's rank from 1: the last of its tie."""
    order = np.argsort(-scores, axis=1, kind="stable")
    ordered, places = np.take_along_axis(scores, order, axis=1), np.arange(1, scores.shape[1] + 1)
    falls = np.diff(ordered, axis=1, append=-np.inf) < 0
    last = np.minimum.accumulate(np.where(falls, places, places[-1])[:, ::-1], axis=1)
    return np.take_along_axis(truth, order, axis=1), last[:, ::-1]


def _mean_auc(truth: Bools, scores: Floats) -> float:
    """Over the rows of these tables that have both positives and negatives."""
    positives, ordered = truth.sum(axis=1), np.zeros(len(truth))
    for at, (own, chances) in enumerate(zip(truth, scores, strict=True)):
        negatives, wanted = np.sort(chances[~own]), np.sort(chances[own])
        ordered[at] = sum(negatives.searchsorted(wanted, s).sum() for s in ("left", "right")) / 2
    return _mean_ratio(ordered, positives * (truth.shape[1] - positives))


def _mean_ratio(parts: Floats | Ints | Bools, wholes: Floats | Ints) -> float:
    """Where the whole is not 0."""
    return float((parts[wholes > 0] / wholes[wholes > 0]).mean()) if wholes.any() else np.nan
