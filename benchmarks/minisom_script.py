"""The job of `mlsom train --config emotions.yaml`, as a MiniSom user would write it."""

import sys

import numpy as np
from minisom import MiniSom

table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
features, labels = table[:, :-6], table[:, -6:] > 0
places = np.indices((5, 5)).reshape(2, -1).T
pooled = np.abs(places[:, None] - places).sum(axis=2) <= 1

scores = []
for run in range(10):
    test, train = np.split(np.random.default_rng(run).permutation(len(table)), [178])
    scaled = (features - features[train].min(axis=0)) / np.ptp(features[train], axis=0)
    som = MiniSom(5, 5, 72, 1.0, 0.05, "linear_decay_to_zero", random_seed=run)
    som.random_weights_init(scaled[train])
    som.train(scaled[train], 100 * len(train), random_order=True)
    winners = np.array([np.ravel_multi_index(som.winner(row), (5, 5)) for row in scaled])
    voters = pooled[np.ix_(winners[test], winners[train])].astype(float)
    predicted = voters @ labels[train] >= 0.4 * np.maximum(voters.sum(axis=1, keepdims=True), 1)
    hits = (predicted & labels[test]).sum(axis=1)
    scores.append(np.mean(2 * hits / (predicted.sum(axis=1) + labels[test].sum(axis=1))))
print(np.mean(scores))
