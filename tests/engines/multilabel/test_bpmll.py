import numpy as np

from mlsom_cli.config.mlsom import BaselineSettings
from mlsom_cli.engines.multilabel.baselines.bpmll import descend, fit_bpmll
from mlsom_cli.engines.multilabel.measures import measure


def loss(hidden, output, inputs, labels):
    c = np.tanh(np.append(np.tanh(inputs @ hidden), 1) @ output)
    pairs = [np.exp(-(relevant - other)) for relevant in c[labels] for other in c[~labels]]
    return np.mean(pairs) if pairs else 0.0


def numerical_gradient(function, weights):
    gradient = np.empty_like(weights)
    for at in np.ndindex(weights.shape):
        nudge = np.zeros_like(weights)
        nudge[at] = 1e-6
        gradient[at] = (function(weights + nudge) - function(weights - nudge)) / 2e-6
    return gradient


def numerical_step(hidden, output, row, labels, rate):
    return (
        hidden - rate * numerical_gradient(lambda w: loss(w, output, row, labels), hidden),
        output - rate * numerical_gradient(lambda w: loss(hidden, w, row, labels), output),
    )


def test_a_block_equals_one_numerical_gradient_step_for_each_row():
    random = np.random.default_rng(0)
    hidden, output = random.normal(size=(2, 4, 3)), random.normal(size=(2, 4, 5))
    inputs, labels = random.random((2, 7, 4)), random.random((2, 7, 5)) < 0.4
    labels[0, 1], labels[1, 2] = False, True
    expected = []
    for *weights, rows, truth in zip(hidden, output, inputs, labels, strict=True):
        for row, own in zip(rows, truth, strict=True):
            weights = numerical_step(*weights, row, own, rate=0.3)
        expected.append(weights)
    descend(hidden, output, inputs, labels, rate=0.3)
    for network, (first, second) in enumerate(expected):
        np.testing.assert_allclose(hidden[network], first, atol=1e-7)
        np.testing.assert_allclose(output[network], second, atol=1e-7)


def test_learns_simple_labels():
    random = np.random.default_rng(0)
    features = random.random((300, 4))
    labels = features > np.median(features, axis=1, keepdims=True)
    settings = BaselineSettings(bpmll_hidden_share=2, bpmll_epochs=30)
    (network,) = fit_bpmll(features[None, :200], labels[None, :200], settings, [random])
    assert measure(labels[200:], network.classify(features[200:]).labels)["f1"] > 0.85
