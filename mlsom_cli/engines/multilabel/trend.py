"""Each column's relevance to the labels, and their linear trend. Both guide the maps.

Every table here is centred: `table` is (rows, columns), and `targets` (rows, labels) holds the
labels less their means.
"""

import numpy as np

from mlsom_cli.common.arrays import Floats

CHANCE = 2  # an unrelated column explains one variance of a label, on average; discount twice that
FLOOR = 0.3  # in variances too, so that no column is ruled out
TREND_STEPS = 16
TREND_PATIENCE = 4
TINY = 1e-12


def relevance(table: Floats, targets: Floats) -> Floats:
    """(columns,): how much of the labels each column explains alone, by a line or a parabola."""
    bend = table * table
    bend -= bend.mean(axis=0)
    bend -= table * (column_dots(bend, table) / (column_dots(table, table) + TINY))
    explained = _explained(table, targets) + _explained(bend, targets)
    return np.asarray(explained.sum(axis=1) + FLOOR * _variances(targets).sum())


def fit_trend(table: Floats, targets: Floats, held_table: Floats, held_targets: Floats) -> Floats:
    """Slopes (columns, labels) of a ridge regression whose penalty spares the relevant columns.

    Conjugate gradients solve for all labels at once. Stopping early shrinks the slopes further,
    so the step with the least error on the held-out rows is kept.
    """
    freedom = _slope_variances(table, targets)
    gram = table.T @ table if table.shape[1] < len(table) else None
    residual = table.T @ targets
    slopes = best = np.zeros_like(residual)
    direction = freedom * residual
    size = column_dots(residual, direction)
    solved = 1e-10 * size + TINY  # past this, single precision has only noise to offer
    least_error, best_step = np.inf, 0
    for step in range(TREND_STEPS):
        image = table.T @ (table @ direction) if gram is None else gram @ direction
        image += direction / freedom
        length = (size > solved) * size / (column_dots(direction, image) + TINY)
        slopes = slopes + length * direction
        error = _clipped_error(held_table @ slopes, held_targets)
        if error < least_error:
            best, least_error, best_step = slopes, error, step
        elif step - best_step >= TREND_PATIENCE:
            break
        residual -= length * image
        steepest = freedom * residual
        last_size, size = size, column_dots(residual, steepest)
        direction = steepest + size / (last_size + TINY) * direction
    return np.asarray(best)


def _slope_variances(table: Floats, targets: Floats) -> Floats:
    """(columns, labels): the inverse penalties, half from a label's own evidence, half from all."""
    variances = _variances(targets)
    own = _explained(table, targets) / variances
    shared = own @ (variances / variances.sum())
    freedom = ((own + shared[:, None]) / 2 + FLOOR) ** 0.75
    return np.asarray(freedom / (_variances(table) @ freedom))


def _explained(table: Floats, targets: Floats) -> Floats:
    """(columns, labels): the sum of squares that a column explains of a label, beyond chance."""
    # The constant silences columns that hold only rounding, as the bend of a 0/1 column does.
    squares = (table.T @ targets) ** 2 / (column_dots(table, table)[:, None] + 1e-4)
    return np.asarray(np.maximum(squares - CHANCE * _variances(targets), 0))


def _clipped_error(estimates: Floats, targets: Floats) -> float:
    """The squared error, forgiving an estimate that overshoots in the right direction."""
    errors = estimates - targets
    return float(np.vdot(errors * (errors * targets <= 0), errors))


def _variances(centred: Floats) -> Floats:
    return column_dots(centred, centred) / len(centred) + 1e-6


def column_dots(first: Floats, second: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->j", first, second))
