"""From the maps' opinions to chances, fitted on rows that those maps did not see."""

from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.engines.som.projection import principal_axes

PRIOR_CELLS = 15  # the evidence that it takes to move a weight from its default
LABEL_AXES = 32
MARGIN = 0.03  # keeps the logit of an estimate finite
CALIBRATION_CELLS = 200_000
CALIBRATION_PENALTY = 0.3
NEWTON_STEPS = 12


@dataclass(frozen=True)
class Blend:
    """The last steps, in order: weigh the opinions, share them among labels, and calibrate."""

    weights: Floats  # (opinions,) none negative
    kinship: Floats  # (labels, axes): times its transpose, it is about the labels' correlation
    sharing: Floats  # (2,) the weights of a label's own opinion and of its kin's
    means: Floats  # (labels,)
    calibration: Floats  # the coefficients of `_terms`

    def chances(self, opinion: Floats) -> Floats:
        """From the weighted sum of the opinions; both are (rows, labels)."""
        estimates = self.means + np.tensordot(self.sharing, _with_kin(opinion, self.kinship), 1)
        chances = calibrated(estimates, self.calibration)
        # A label that always or never occurred keeps its certainty.
        return np.where(_varies(self.means), chances, self.means)


def fit_blend(
    opinions: Floats, truth: Bools, means: Floats, generator: np.random.Generator
) -> Blend:
    """Fit on held-out opinions (opinions, rows, labels). `means` are those of all the labels."""
    targets = np.subtract(truth, means, dtype=np.float32)
    weights = _regress(opinions, targets, np.full(len(opinions), 1 / len(opinions)))
    kinship = _kinship(targets, generator)
    with_kin = _with_kin(np.tensordot(weights, opinions, 1), kinship)
    sharing = _regress(with_kin, targets, np.array([1.0, 0.0]))
    calibration = fit_calibration(means + np.tensordot(sharing, with_kin, 1), truth, means)
    return Blend(weights, kinship, sharing, means, calibration)


def fit_calibration(estimates: Floats, truth: Bools, means: Floats) -> Floats:
    """One curve for all labels, from held-out estimates (rows, labels) of about 0 to 1."""
    sample, varies = slice(None, None, truth.size // CALIBRATION_CELLS + 1), _varies(means)
    terms = _terms(estimates[sample])[..., varies]
    return _calibrate(terms.reshape(len(terms), -1), truth[sample, varies].ravel())


def calibrated(estimates: Floats, calibration: Floats) -> Floats:
    return _logistic(np.tensordot(calibration, _terms(estimates), 1))


def _regress(opinions: Floats, targets: Floats, default: Floats) -> Floats:
    """Weights, none negative, with the least squared error, pulled towards the default."""
    flat = opinions.reshape(len(opinions), -1)
    pull = PRIOR_CELLS * float(targets.var()) + 1e-6
    system = flat @ flat.T + pull * np.eye(len(flat))
    right = flat @ targets.ravel() + pull * default
    return _solve_nonnegative(system, right, len(flat)).astype(np.float32)


def _solve_nonnegative(system: Floats, right: Floats, bounded: int) -> Floats:
    """Solve, fixing at 0 the most negative of the first `bounded` unknowns until none is."""
    free = np.ones(len(right), dtype=bool)
    while True:
        solution = np.zeros(len(right))
        solution[free] = np.linalg.solve(system[np.ix_(free, free)], right[free])
        if not (solution[:bounded] < 0).any():
            return solution
        free[solution[:bounded].argmin()] = False


def _kinship(targets: Floats, generator: np.random.Generator) -> Floats:
    """A factor of the labels' correlation matrix, scaled to a largest eigenvalue of 1."""
    standard = targets / (targets.std(axis=0) + 1e-3)
    axes = principal_axes(standard, LABEL_AXES, generator)
    _, lengths, turn = np.linalg.svd(standard @ axes, full_matrices=False)
    return np.asarray(axes @ turn.T * (lengths / (lengths[0] + 1e-6)))


def _with_kin(opinion: Floats, kinship: Floats) -> Floats:
    return np.stack([opinion, opinion @ kinship @ kinship.T])


def _terms(estimates: Floats) -> Floats:
    """(4, rows, labels): the estimate's logit, itself, the row's other labels, and a constant."""
    shares = estimates.clip(0, 1)
    logit = np.log((shares + MARGIN) / (1 + MARGIN - shares))
    others = np.log(shares.sum(axis=1, keepdims=True) - shares + 0.1)
    return np.stack([logit, estimates, others, np.ones_like(shares)])


def _calibrate(terms: Floats, truth: Bools) -> Floats:
    """Logistic regression on (terms, cells), by Newton's method, pulled towards no change.

    The first two coefficients may not be negative, so a higher estimate means a higher chance.
    """
    coefficients = default = np.array([1.0, 0.0, 0.0, 0.0])
    for _ in range(NEWTON_STEPS):
        logits = coefficients @ terms
        chances = _logistic(logits)
        weighted = terms * (chances * (1 - chances) + 1e-4)
        system = weighted @ terms.T + CALIBRATION_PENALTY * np.eye(len(terms))
        right = weighted @ logits + terms @ (truth - chances) + CALIBRATION_PENALTY * default
        step = _solve_nonnegative(system, right, 2) - coefficients
        longest = np.abs(step).max()
        coefficients = coefficients + step / max(1, float(longest) / 2)  # a long step may overshoot
        if longest < 1e-2:
            break
    return coefficients


def _logistic(logits: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-logits.clip(-30, 30))))


def _varies(means: Floats) -> Bools:
    return (means > 0) & (means < 1)
