"""Generated clusters in a few informative columns, hidden among many columns of noise."""

import numpy as np

INFORMATIVE, NOISE = 5, 95


def _levels(random, clusters, step):
    """Each column puts the clusters at even steps, in an order of its own."""
    return step * np.array([random.permutation(clusters) for _ in range(INFORMATIVE)]).T


def _normal(random, rows, columns):
    return random.normal(size=(rows, columns))


def _uniform(random, rows, columns):
    return random.uniform(size=(rows, columns))


def _heavy(random, rows, columns):
    return random.standard_t(4, (rows, columns))


def _correlated(random, rows, columns):
    return _normal(random, rows, columns) + _normal(random, rows, 1) * (np.arange(columns) < 20)


def _mixed(random, rows, columns):
    """Binary, skewed, whole and normal."""
    values = _normal(random, rows, columns)
    values[:, :20] = values[:, :20] > 0.5
    values[:, 20:40] = np.exp(values[:, 20:40])
    values[:, 40:60] = random.integers(random.integers(3, 30, 20), size=(rows, 20))
    return values


def _anywhere(clusters, side):
    return lambda random: random.uniform(-side, side, (clusters, INFORMATIVE))


# name: the centres, the clusters' shares, the scatter within them, the noise
KINDS = {
    "3 far apart": (_anywhere(3, 10), None, _normal, _normal),
    "4, uniform noise": (_anywhere(4, 10), None, _normal, _uniform),
    "8 close together": (_anywhere(8, 5), None, _normal, _normal),
    "3 at even steps": (lambda random: _levels(random, 3, 2.0), None, _normal, _normal),
    "3 that overlap": (lambda random: _levels(random, 3, 1.0), None, _normal, _normal),
    "2 on a diagonal": (lambda _: np.outer([0, 1.5], np.ones(INFORMATIVE)), None, _normal, _normal),
    "5, one a column": (lambda _: 4 * np.eye(INFORMATIVE), None, _normal, _normal),
    "3 of unequal size": (_anywhere(3, 4), [0.7, 0.2, 0.1], _normal, _normal),
    "3, heavy tails": (_anywhere(3, 4), None, _heavy, _heavy),
    "3, correlated noise": (_anywhere(3, 5), None, _normal, _correlated),
    "3, mixed noise": (_anywhere(3, 5), None, _normal, _mixed),
}


def hidden_clusters(kind, seed, rows):
    """The values, the classes, and which columns are informative."""
    place, shares, scatter, noise = KINDS[kind]
    random = np.random.default_rng(seed)
    centres = place(random)
    classes = random.choice(len(centres), rows, p=shares)
    informative = centres[classes] + scatter(random, rows, INFORMATIVE)
    order = random.permutation(INFORMATIVE + NOISE)
    values = np.hstack([informative, noise(random, rows, NOISE)])[:, order]
    return values, classes, order < INFORMATIVE
