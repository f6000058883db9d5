"""The strongest peer on dense tables: kernel ridge regression with the Laplacian (L1) kernel."""

import numpy as np
from scipy.spatial.distance import cdist

from mlsom_cli.config.classifier import ClassifierSettings
from mlsom_cli.engines.multilabel.decisions import fit_decision
from mlsom_cli.engines.multilabel.ensemble.blending import calibrated, fit_calibration

WIDTHS = (0.25, 0.5, 1, 2)  # of the mean distance
PENALTIES = (0.03, 0.1, 0.3, 1, 3)


def kernel_ridge(rows, labels, new):
    """The labels of new rows. Leave-one-out chooses the settings, and calibrates the scores."""
    distances, means = cdist(rows, rows, "cityblock"), labels.mean(axis=0)
    targets, best = labels - means, (np.inf,)
    for width in np.multiply(WIDTHS, distances.mean()):
        values, vectors = np.linalg.eigh(np.exp(-distances / width))
        turned, squares = vectors.T @ targets, vectors**2
        for penalty in PENALTIES:
            weights = vectors @ (turned / (values + penalty)[:, None])
            errors = weights / (squares @ (1 / (values + penalty)))[:, None]
            if (error := np.square(errors).mean()) < best[0]:
                best = error, width, weights, labels - errors
    _, width, weights, left_out = best
    curve = fit_calibration(left_out, labels, means)
    rule = fit_decision(ClassifierSettings(), "top-k", labels, lambda: calibrated(left_out, curve))
    estimates = means + np.exp(-cdist(new, rows, "cityblock") / width) @ weights
    return rule.apply(calibrated(estimates, curve))
