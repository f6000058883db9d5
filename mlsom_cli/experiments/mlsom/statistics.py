"""Whether methods differ by more than the splits do."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from mlsom_cli.common.arrays import Floats

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Ranking:
    mean_ranks: Floats  # (methods,) 1 is the best
    p: float  # Friedman's test
    critical_difference: float  # Nemenyi's, at SIGNIFICANCE


def paired_t_test(differences: Floats, test_to_train: float = 0) -> float:
    """The two-sided p of one difference for each run.

    Repeated splits overlap, which makes the plain test too sure. The ratio of test rows to
    training rows corrects that (Nadeau and Bengio, 2003).
    """
    runs = len(differences)
    if runs < 2:
        return np.nan
    error = np.sqrt((1 / runs + test_to_train) * differences.var(ddof=1))
    if error < 1e-12:
        # The same gap in every run, as with one test file and no randomness, is one observation.
        return np.nan if differences.any() else 1.0
    return float(2 * stats.t.sf(abs(differences.mean()) / error, runs - 1))


def holm(p: Floats) -> Floats:
    """Adjust a family of p-values. Those that are NaN stay out of it."""
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return adjusted


def rank_methods(scores: Floats) -> Ranking:
    """From (data sets, methods) scores, of which higher is better (Demšar, 2006)."""
    sets, methods = scores.shape
    ranks = stats.rankdata(-scores, axis=1)
    middle = (methods + 1) / 2
    spread = ((ranks - middle) ** 2).sum()  # less where there are ties
    between = ((ranks.sum(axis=0) - sets * middle) ** 2).sum()
    p = stats.chi2.sf((methods - 1) * between / spread, methods - 1) if spread else 1.0
    q = stats.studentized_range.ppf(1 - SIGNIFICANCE, methods, np.inf) / np.sqrt(2)
    difference = q * np.sqrt(methods * (methods + 1) / (6 * sets))
    return Ranking(ranks.mean(axis=0), float(p), float(difference))
