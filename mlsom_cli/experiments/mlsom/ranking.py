"""Measures of how well scores rank the labels, whatever rule then picks them.

They equal scikit-learn's, which loop over the rows in Python and take longer than most fits.
"""

import numpy as np
from scipy.stats import rankdata

from mlsom_cli.common.arrays import Bools, Floats


def ranking_measures(truth: Bools, scores: Floats) -> dict[str, float]:
    """From two (rows, labels) tables. A tie counts against the method, except in the AUC."""
    relevant = truth.sum(axis=1)
    pairs = relevant * (truth.shape[1] - relevant)
    # For each relevant label: how many labels, and how many relevant ones, score at least as high.
    rank = rankdata(-scores, "max", axis=1)
    relevant_rank = rankdata(np.where(truth, -scores, np.inf), "max", axis=1)
    misordered = ((rank - relevant_rank) * truth).sum(axis=1)
    precision = (relevant_rank / rank * truth).sum(axis=1) / np.maximum(relevant, 1)
    return {
        "ranking_loss": float((misordered / np.maximum(pairs, 1)).mean()),
        "average_precision": float(np.where(pairs > 0, precision, 1).mean()),
        "auc": _mean_auc(truth, scores),
    }


def _mean_auc(truth: Bools, scores: Floats) -> float:
    """Over the labels that some test rows have and others lack."""
    positives = truth.sum(axis=0)
    pairs = positives * (len(truth) - positives)
    ordered = (rankdata(scores, axis=0) * truth).sum(axis=0) - positives * (positives + 1) / 2
    return float((ordered[pairs > 0] / pairs[pairs > 0]).mean()) if pairs.any() else np.nan
