"""Extra columns that draw a growing map's neurons to where the labels change."""

import numpy as np

from mlsom_cli.engines.arrays import Floats
from mlsom_cli.engines.multilabel import TrainingRows

SAMPLE_ROWS = 2000
COLUMNS = 16
PENALTY = 0.3  # times the mean of the features' sums of squares
SPREAD = 1.3  # of a perfect estimate, against that of the features


def label_guide(training: TrainingRows, generator: np.random.Generator) -> Floats:
    """(rows, a few columns): the main directions of a ridge estimate of each row's labels.

    It is scaled by how well such an estimate does on other rows, so one that is noise fades out.
    """
    known = np.flatnonzero(training.known)
    sample = generator.choice(known, min(len(known), SAMPLE_ROWS), replace=False)
    features, labels = training.features[sample], training.labels[sample]
    features, labels = features - features.mean(axis=0), labels - labels.mean(axis=0)
    skill = _held_out_correlation(features, labels)
    if skill <= 0:
        return np.empty((len(training.features), 0))
    slopes = _ridge(features, labels)
    _, lengths, directions = np.linalg.svd(features @ slopes, full_matrices=False)
    scale = SPREAD * skill * np.linalg.norm(features) / (np.linalg.norm(lengths[:COLUMNS]) or 1)
    return np.asarray(training.features @ (scale * slopes @ directions[:COLUMNS].T))


def _held_out_correlation(features: Floats, labels: Floats) -> float:
    """Between the labels of a third of the rows, and their estimate from the other rows."""
    third = len(labels) // 3
    estimate = features[:third] @ _ridge(features[third:], labels[third:])
    lengths = np.linalg.norm(estimate) * np.linalg.norm(labels[:third])
    return float(np.vdot(estimate, labels[:third]) / (lengths or 1))


def _ridge(features: Floats, labels: Floats) -> Floats:
    """Slopes (features, labels), from the smaller of the two systems that give them."""
    rows, width = features.shape
    penalty = PENALTY * np.vdot(features, features) / width or 1
    if width > rows:
        return features.T @ np.linalg.solve(features @ features.T + penalty * np.eye(rows), labels)
    return np.linalg.solve(features.T @ features + penalty * np.eye(width), features.T @ labels)
