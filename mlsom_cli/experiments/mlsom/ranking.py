"""Measures of how well scores rank the labels, whatever rule then picks them.

A row that has nothing to rank is left out, as Mulan's average precision leaves out a row without
labels. Counted as perfect, it would flatter every method. On the other rows these equal
scikit-learn's, which loop over the rows in Python and take longer than most fits.
"""

import numpy as np
from scipy.stats import rankdata

from mlsom_cli.common.arrays import Bools, Floats, Ints


def ranking_measures(truth: Bools, scores: Floats) -> dict[str, float]:
    """From two (rows, labels) tables. A tie counts against the method, except in the AUC."""
    relevant = truth.sum(axis=1)
    pairs = relevant * (truth.shape[1] - relevant)
    # For each relevant label: how many labels, and how many relevant ones, score at least as high.
    rank = rankdata(-scores, "max", axis=1)
    relevant_rank = rankdata(np.where(truth, -scores, np.inf), "max", axis=1)
    misordered = ((rank - relevant_rank) * truth).sum(axis=1)
    precision = (relevant_rank / rank * truth).sum(axis=1)
    return {
        "ranking_loss": _mean_ratio(misordered, pairs),
        "average_precision": _mean_ratio(precision, relevant),
        "auc": _mean_auc(truth, scores),
    }


def _mean_auc(truth: Bools, scores: Floats) -> float:
    """Over the labels that some test rows have and others lack."""
    positives = truth.sum(axis=0)
    pairs = positives * (len(truth) - positives)
    ordered = (rankdata(scores, axis=0) * truth).sum(axis=0) - positives * (positives + 1) / 2
    return _mean_ratio(ordered, pairs)


def _mean_ratio(parts: Floats, wholes: Ints) -> float:
    """Where the whole is not 0."""
    return float((parts[wholes > 0] / wholes[wholes > 0]).mean()) if wholes.any() else np.nan
