"""Choosing a threshold, or a number of labels, from scores of held-out rows.

Lowering a threshold and raising a count both switch the cells of a (rows, labels) table on, step
by step. Given the step at which each cell comes on, one pass yields the measure at every step.
"""

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.config.classifier import Measure
from mlsom_cli.engines.multilabel.measures import f1_from_counts, label_f1

ROUNDING = 1e-9  # a score this little below a threshold counts as equal to it
THRESHOLD_STEPS = 1000  # the thresholds tried are 1, 0.999, ... 0.001
TUNING_ROWS = 20_000
TUNING_CELLS = 4_000_000


def tuning_rows(rows: int, labels: int) -> Ints:
    """The rows to tune on: all, or an evenly spread sample beyond which a choice hardly moves."""
    count = min(rows, TUNING_ROWS, max(TUNING_CELLS // labels, 100))
    return np.arange(count) * rows // count


def tune_threshold(truth: Bools, scores: Floats, measure: Measure) -> float:
    """The one threshold that serves the measure best."""
    curve = _curve(truth, _threshold_steps(scores), THRESHOLD_STEPS, measure)
    return 1 - middle_best(curve) / THRESHOLD_STEPS


def best_f1(truth: Bools, scores: Floats) -> float:
    """The example-based F1 at the best threshold, less that of predicting nothing."""
    return float(_curve(truth, _threshold_steps(scores), THRESHOLD_STEPS, "f1").max())


def tune_label_thresholds(truth: Bools, scores: Floats, measure: Measure) -> Floats:
    """A threshold for each label, (labels,).

    From the best common threshold, each label in turn moves to its own best while the others
    stay. That is the optimum for macro F1 and Hamming loss, where the labels do not interact.
    """
    steps = _threshold_steps(scores)
    common = middle_best(_curve(truth, steps, THRESHOLD_STEPS, measure))
    cuts = np.full(truth.shape[1], common)
    on = steps <= common
    hits, true, chosen = (on & truth).sum(axis=1), truth.sum(axis=1), on.sum(axis=1)
    for label, (column, step) in enumerate(zip(truth.T.copy(), steps.T.copy(), strict=True)):
        hits -= column & (step <= common)
        chosen -= step <= common
        best = _best(_label_curve(column, step, hits, true, chosen, measure))
        cuts[label] = best[np.abs(best - common).argmin()]
        hits += column & (step <= cuts[label])
        chosen += step <= cuts[label]
    return np.asarray(1 - cuts / THRESHOLD_STEPS)


def tune_count(truth: Bools, ranks: Ints, measure: Measure) -> int:
    """The best number of labels a row, given each label's rank in its row, counted from 0."""
    return int(_best(_curve(truth, ranks, truth.shape[1], measure))[0]) + 1


def middle_best(curve: Floats) -> int:
    """The middle one of the best positions, which is the safest for new rows."""
    best = _best(curve)
    return int(best[len(best) // 2])


def _best(curve: Floats) -> Ints:
    return np.flatnonzero(curve >= curve.max() - ROUNDING)


def _threshold_steps(scores: Floats) -> Ints:
    reached = (np.clip(scores + ROUNDING, 0, 1) * THRESHOLD_STEPS).astype(np.int16)
    return np.asarray(THRESHOLD_STEPS - reached)


def _running_sum(steps: Ints, length: int, weights: Floats | None = None) -> Ints:
    """For each step below `length`, the number (or weight) of the cells that are on by then."""
    return np.asarray(np.bincount(steps.ravel(), weights, minlength=length)[:length].cumsum())


def _curve(truth: Bools, steps: Ints, length: int, measure: Measure) -> Floats:
    """At each step, a merit that rises and falls with the measure, (length,)."""
    if measure == "f1":
        return _example_f1_curve(truth, steps, length)
    if measure == "macro-f1":
        curves = (
            _pooled_curve(*pair, length, measure) for pair in zip(truth.T, steps.T, strict=True)
        )
        return sum(curves, start=np.zeros(length))
    return _pooled_curve(truth, steps, length, measure)


def _pooled_curve(truth: Bools, steps: Ints, length: int, measure: Measure) -> Floats:
    """The merit of these cells taken as one set."""
    hits, chosen = _running_sum(steps[truth], length), _running_sum(steps, length)
    if measure == "hamming-loss":
        return 2.0 * hits - chosen
    return (label_f1 if measure == "macro-f1" else f1_from_counts)(hits, truth.sum(), chosen)


def _example_f1_curve(truth: Bools, steps: Ints, length: int) -> Floats:
    # With the truth in the lowest bit, one sort puts both in the order of switching on.
    ordered = np.sort(2 * steps.astype(np.int32) + truth, axis=1)
    true = truth.sum(axis=1, keepdims=True)
    f1 = 2 * (ordered & 1).cumsum(axis=1) / (true + np.arange(1, truth.shape[1] + 1))
    gains = np.diff(f1, axis=1, prepend=true == 0)
    return _running_sum(ordered >> 1, length, gains.ravel()) / len(truth)


def _label_curve(
    column: Bools, steps: Ints, hits: Ints, true: Ints, chosen: Ints, measure: Measure
) -> Floats:
    """The merit at each threshold of one label, given each row's counts without that label."""
    if measure == "f1":
        gains = f1_from_counts(hits + column, true, chosen + 1) - f1_from_counts(hits, true, chosen)
        return _running_sum(steps, THRESHOLD_STEPS, gains) / len(column)
    if measure == "micro-f1":
        all_hits = hits.sum() + _running_sum(steps[column], THRESHOLD_STEPS)
        all_chosen = chosen.sum() + _running_sum(steps, THRESHOLD_STEPS)
        return f1_from_counts(all_hits, true.sum(), all_chosen)
    return _pooled_curve(column, steps, THRESHOLD_STEPS, measure)
