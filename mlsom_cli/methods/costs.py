"""Rough seconds for one fit, from the data's size.

They cut an experiment into tasks and say whether it repays more processes. They never read the
clock, so the tasks are the same on every machine.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from mlsom_cli.config.mlsom import Setup


@dataclass(frozen=True)
class Shape:
    rows: int
    features: int
    labels: int


def counting(shape: Shape, setup: Setup) -> float:
    return 1e-3 + shape.rows * (shape.features + shape.labels) * 1e-8


def single_map(shape: Shape, setup: Setup) -> float:
    som = setup.som
    per_neuron = 1e-8 + shape.features * 6e-11 if som.training == "sequential" else 2e-9
    return shape.rows * som.epochs * (2e-7 + som.rows * som.columns * per_neuron)


def growing_map(shape: Shape, setup: Setup) -> float:
    return 5 * single_map(shape, setup)


def ensemble(shape: Shape, setup: Setup) -> float:
    return setup.ensemble.maps * (2e-3 + shape.rows * (shape.features + shape.labels) * 5e-8)


def svm(shape: Shape, setup: Setup) -> float:
    return 2e-3 + shape.rows**2 * (shape.features + 50) * 2e-10


def logistic(shape: Shape, setup: Setup) -> float:
    return 4e-3 + shape.rows * shape.features * 2e-7


def chain(shape: Shape, setup: Setup) -> float:
    return logistic(Shape(shape.rows, shape.features + shape.labels // 2, 1), setup)


def rakel(shape: Shape, setup: Setup) -> float:
    return 6 * logistic(shape, setup)


def tuned_svm(shape: Shape, setup: Setup) -> float:
    """Four settings are tried, and three more fits calibrate the margins."""
    return 10 * svm(shape, setup)


def boosting(shape: Shape, setup: Setup) -> float:
    return 0.1 + shape.features * (4e-3 + shape.rows * 5e-7)


def tree(shape: Shape, setup: Setup) -> float:
    return 2e-3 + shape.rows * shape.features * 8e-7


def neighbors(shape: Shape, setup: Setup) -> float:
    return 2e-3 + shape.rows**2 * (shape.features + 50) * 2e-11


def forest(shape: Shape, setup: Setup) -> float:
    per_tree = shape.rows * (math.sqrt(shape.features) + shape.labels) * 2e-7
    return setup.baselines.extra_trees * (5e-4 + per_tree)


def network(shape: Shape, setup: Setup) -> float:
    return shape.rows * setup.baselines.bpmll_epochs * (3e-6 + shape.labels * 2e-8)


def per_label(one: Callable[[Shape, Setup], float]) -> Callable[[Shape, Setup], float]:
    return partial(_times_labels, one)


def _times_labels(one: Callable[[Shape, Setup], float], shape: Shape, setup: Setup) -> float:
    return shape.labels * one(shape, setup)
