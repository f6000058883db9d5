import tracemalloc

import numpy as np
import pytest

from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.winners import find_winners, map_errors


@pytest.mark.parametrize("offset", [0, 1e9])
def test_winners_are_the_nearest_neurons(offset):
    generator = np.random.default_rng(0)
    rows, weights = offset + generator.random((3000, 4)), offset + generator.random((60, 4))
    weights[7] = 1e14  # one wild neuron must not blur the others
    ranked = ((rows[:, None] - weights) ** 2).sum(axis=2).argsort(axis=1)
    assert np.array_equal(find_winners(rows, weights), ranked[:, 0])
    assert np.array_equal(find_winners(rows, weights, barred=ranked[:, 0]), ranked[:, 1])


def test_the_first_of_equal_neurons_wins():
    assert find_winners(np.array([[1.0], [3.0]]), np.array([[0.0], [2.0], [2.0]])).tolist() == [
        0,
        1,
    ]


def test_errors_worked_by_hand():
    twisted = np.array([[0.0], [10.0], [1.0]])
    errors = map_errors(Grid(1, 3), twisted, np.array([[0.25], [8.0], [9.0], [11.75]]))
    assert errors == pytest.approx(((0.25 + 2 + 1 + 1.75) / 4, 1 / 4))


def test_neurons_that_share_a_corner_touch():
    weights, row = np.array([[0.0], [8.0], [9.0], [1.0]]), np.array([[0.4]])
    assert map_errors(Grid(2, 2), weights, row)[1] == 0
    assert map_errors(Grid(2, 2, "hexagonal"), weights, row)[1] == 1


def test_one_neuron_has_no_topographic_error():
    assert map_errors(Grid(1, 1), np.zeros((1, 2)), np.array([[3.0, 4.0]])) == (5, 0)


def test_errors_of_a_million_rows_need_little_memory():
    generator = np.random.default_rng(0)
    rows, weights = generator.random((1_000_000, 3)), generator.random((25, 3))
    tracemalloc.start()
    map_errors(Grid(5, 5), weights, rows)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < rows.nbytes / 8
