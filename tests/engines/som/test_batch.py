import tracemalloc

import numpy as np
import pytest
from numpy.random import default_rng

from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.som.maps import train_maps
from mlsom_cli.engines.som.winners import map_errors
from tests.oracles.som import train_batch


def trained(table, **keys):
    return train_maps([table], [SomSettings(training="batch", **keys)], [default_rng(0)])[0]


def literal(table, **keys):
    return train_batch(table, SomSettings(training="batch", **keys), default_rng(0))


def errors(fitted, table):
    return map_errors(fitted.grid, fitted.weights, table)


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("radius", [0.4, 1.0, 8.0])
@pytest.mark.parametrize("offset", [0, 1e4])
def test_weights_are_weighted_means_of_the_rows(topology, radius, offset):
    table = offset + default_rng(1).random((300, 5))
    keys = {"rows": 4, "columns": 7, "topology": topology, "radius": radius, "epochs": 6}
    assert np.allclose(trained(table, **keys).weights, literal(table, **keys), rtol=0, atol=1e-9)


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1, 1e7), (1e40, 0), (1e-40, 0)])
def test_single_precision_hardly_moves_the_weights(scale, offset):
    table = offset + scale * default_rng(1).random((3000, 5))
    gaps = trained(table, epochs=4).weights - literal(table, epochs=4)
    assert np.abs(gaps).max() < 0.01 * scale


def test_fine_detail_in_far_clusters_is_not_lost_to_single_precision():
    table = default_rng(1).random((4000, 3))
    table[::3] += 1e5
    keys = {"rows": 1, "columns": 40, "epochs": 15}
    fitted = trained(table, **keys)
    expected = map_errors(fitted.grid, literal(table, **keys), table)[0]
    assert errors(fitted, table)[0] == pytest.approx(expected, rel=0.05)


def test_a_wild_cell_does_not_overflow_single_precision():
    table = default_rng(1).random((3000, 3))
    table[1, 1] = 1e45
    assert np.isfinite(trained(table, epochs=5).weights).all()


@pytest.mark.parametrize("init", ["rows", "pca"])
@pytest.mark.parametrize("side", [5, 20])
def test_the_defaults_spread_an_ordered_map_over_a_square(side, init):
    table = default_rng(0).random((3000, 2))
    quantization, topographic = errors(trained(table, rows=side, columns=side, init=init), table)
    assert quantization < 0.42 / side  # the centres of equal cells would give 0.383 / side
    assert topographic < 0.03


def test_a_neuron_out_of_reach_keeps_its_weights():
    weights = trained(np.array([[0.0], [1.0]]), radius=1e-6, epochs=5).weights
    assert ((weights >= 0) & (weights <= 1)).all()
    assert weights.min() == pytest.approx(0) and weights.max() == pytest.approx(1)


@pytest.mark.parametrize("order", ["C", "F"])
def test_no_full_copy_of_the_table_is_made(order):
    table = np.asarray(default_rng(0).random((60_000, 100)), order=order)
    tracemalloc.start()
    trained(table, epochs=2, init="pca")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.65 * table.nbytes
