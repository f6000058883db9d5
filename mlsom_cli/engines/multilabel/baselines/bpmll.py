"""BP-MLL (Zhang and Zhou, 2006): a network trained to rank a row's labels above the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mlsom_cli.common.arrays import Bools, Floats
from mlsom_cli.config.mlsom import BaselineSettings
from mlsom_cli.engines.multilabel.classifier import Prediction

BLOCK_ROWS = 16


@dataclass(frozen=True)
class BpMll:
    """In each array the last row is the bias."""

    hidden: Floats  # (features + 1, units)
    output: Floats  # (units + 1, labels)
    threshold: Floats  # (labels + 1,) a linear function of the outputs

    def classify(self, features: Floats) -> Prediction:
        outputs = _forward(features, self.hidden, self.output)
        threshold = _with_bias(outputs) @ self.threshold
        return Prediction(outputs > threshold[:, None], (outputs + 1) / 2)


def fit_bpmll(
    features: Floats,
    labels: Bools,
    settings: BaselineSettings,
    generators: Sequence[np.random.Generator],
) -> list[BpMll]:
    """One network for each table of a stack: (networks, rows, features) and (..., labels)."""
    _, rows, width = features.shape
    units = max(round(settings.bpmll_hidden_share * width), 1)
    hidden = np.stack([_random_layer(width, units, each) for each in generators])
    output = np.stack([_random_layer(units, labels.shape[2], each) for each in generators])
    inputs = _with_bias(features)
    used = inputs.any(axis=(0, 1))  # a column of zeros moves no weight, and genbase has a thousand
    inputs, moving = inputs[..., used], hidden[:, used]
    networks = np.arange(len(generators))[:, None]
    for _ in range(settings.bpmll_epochs):
        order = np.stack([each.permutation(rows) for each in generators])
        for start in range(0, rows, BLOCK_ROWS):
            block = networks, order[:, start : start + BLOCK_ROWS]
            descend(moving, output, inputs[block], labels[block], settings.bpmll_learning_rate)
    hidden[:, used] = moving
    return [
        BpMll(first, second, _fit_threshold(_forward(table, first, second), truth))
        for table, truth, first, second in zip(features, labels, hidden, output, strict=True)
    ]


def descend(hidden: Floats, output: Floats, inputs: Floats, labels: Bools, rate: float) -> None:
    """One gradient step for each row in turn, in place. The first axis counts the networks.

    A row's loss is the mean of exp(−(c_relevant − c_irrelevant)) over its pairs of labels, which
    is Σ exp(−c_relevant) · Σ exp(c_irrelevant) / pairs.
    """
    networks, rows, width = labels.shape
    relevant = labels.sum(axis=2, keepdims=True)
    sign = np.where(labels, -1.0, 1.0)
    # A row with no label, or with all, has no pair: one of its two sums is empty, so it is 0.
    step = -rate * sign / np.maximum(relevant * (width - relevant), 1)
    sides = np.stack([labels, ~labels], axis=3).astype(float)
    opposite = np.ascontiguousarray(sides[..., ::-1].swapaxes(2, 3))

    # The weights before a row are those at the start plus the earlier rows' outer products, so
    # a layer's response follows from products of rows, and the weights change once, at the end.
    responses, products = inputs @ hidden, inputs @ inputs.swapaxes(1, 2)
    hidden_steps = np.zeros_like(responses)
    output_steps = np.zeros((networks, rows, width))
    activity = np.ones((networks, rows, output.shape[1]))
    for t in range(rows):
        now = np.s_[:, t : t + 1]
        active = np.tanh(responses[now] + products[now] @ hidden_steps)
        activity[:, t : t + 1, :-1] = active
        overlap = activity[now] @ activity.swapaxes(1, 2)
        c = np.tanh(activity[now] @ output + overlap @ output_steps)
        terms = np.exp(sign[now] * c)
        change = terms * (terms @ sides[:, t] @ opposite[:, t]) * step[now] * (1 - c * c)
        back = change @ output.swapaxes(1, 2) + change @ output_steps.swapaxes(1, 2) @ activity
        hidden_steps[now] = back[..., :-1] * (1 - active * active)
        output_steps[now] = change
    hidden += inputs.swapaxes(1, 2) @ hidden_steps
    output += activity.swapaxes(1, 2) @ output_steps


def _fit_threshold(outputs: Floats, labels: Bools) -> Floats:
    """Least squares onto the threshold that would misplace the fewest of each row's labels."""
    order = np.argsort(outputs, axis=1)
    ranked = np.take_along_axis(outputs, order, axis=1)
    bounds = np.hstack([ranked[:, :1] - 0.2, ranked, ranked[:, -1:] + 0.2])
    # Raising the threshold past a label adds a mistake if it is relevant, and mends one if not.
    mistakes = np.where(np.take_along_axis(labels, order, axis=1), 1, -1).cumsum(axis=1)
    best = np.pad(mistakes, ((0, 0), (1, 0))).argmin(axis=1)
    each = np.arange(len(outputs))
    targets = (bounds[each, best] + bounds[each, best + 1]) / 2
    # Outputs that hardly vary would get huge coefficients, which new rows would set off.
    weights: Floats = np.linalg.lstsq(_with_bias(outputs), targets, rcond=1e-3)[0]
    return weights


def _forward(features: Floats, hidden: Floats, output: Floats) -> Floats:
    active = np.tanh(features @ hidden[:-1] + hidden[-1])
    outputs: Floats = np.tanh(active @ output[:-1] + output[-1])
    return outputs


def _random_layer(inputs: int, units: int, generator: np.random.Generator) -> Floats:
    reach = 1 / np.sqrt(inputs + 1)
    return generator.uniform(-reach, reach, (inputs + 1, units))


def _with_bias(table: Floats) -> Floats:
    return np.concatenate([table, np.ones((*table.shape[:-1], 1))], axis=-1)
