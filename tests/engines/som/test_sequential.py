import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import train_maps
from mlsom_cli.engines.som.sequential import enough_precision
from mlsom_cli.engines.som.winners import map_errors
from tests.oracles.som import train_sequential

KINDS = {
    "plain": lambda table: table,
    "ties": lambda table: np.round(3 * table),
    "duplicates": lambda table: table[np.arange(len(table)) % (len(table) // 2 + 1)],
    "constant columns": lambda table: np.insert(table, [0, 1], [7.0, 0.0], axis=1),
    "far from the origin": lambda table: table + 1e4,
}


def trained(table, settings, seed=0, exact=True):
    return train_maps([table], [settings], [default_rng(seed)], exact=exact)[0].weights


def assert_literal(table, settings, seed=0):
    expected = train_sequential(table, settings, default_rng(seed))
    np.testing.assert_allclose(trained(table, settings, seed), expected, rtol=0, atol=1e-9)


@given(
    settings=st.builds(
        SomSettings,
        rows=st.integers(1, 6),
        columns=st.integers(1, 6),
        topology=st.sampled_from(["rectangular", "hexagonal"]),
        epochs=st.integers(1, 5),
        learning_rate=st.sampled_from([0.001, 0.05, 0.3]),
        radius=st.sampled_from([1e-3, 0.4, 1.0, 2.5]),
    ),
    shape=st.tuples(st.integers(1, 70), st.integers(3, 12)),
    kind=st.sampled_from(list(KINDS)),
    seed=st.integers(0, 1000),
)
def test_blocks_give_the_weights_of_single_steps(settings, shape, kind, seed):
    assert_literal(KINDS[kind](default_rng(seed).random(shape)), settings, seed)


@pytest.mark.parametrize(
    ("shape", "settings"),
    [
        pytest.param((60, 5), SomSettings(epochs=3, learning_rate=1), id="rate 1"),
        pytest.param((60, 5), SomSettings(epochs=3, learning_rate=1e-300), id="no rate"),
        pytest.param((60, 5), SomSettings(epochs=2, radius=10_000), id="huge radius"),
        pytest.param((60, 5), SomSettings(epochs=3, radius=1e-30), id="no radius"),
        pytest.param((60, 1), SomSettings(1, 9, epochs=5), id="one feature"),
        pytest.param((4, 6), SomSettings(epochs=20), id="fewer rows than neurons"),
        pytest.param((20, 400), SomSettings(epochs=20), id="wide"),
        pytest.param((50, 3), SomSettings(35, 31, "hexagonal", epochs=2), id="large map"),
        pytest.param((41, 3), SomSettings(2, 2, epochs=900), id="several lots of epochs"),
        pytest.param((35_000, 2), SomSettings(2, 2, epochs=2), id="long epochs"),
    ],
)
def test_extremes_give_the_weights_of_single_steps(shape, settings):
    assert_literal(default_rng(1).random(shape), settings)


def test_one_wild_cell_does_not_blur_the_other_rows():
    table = default_rng(0).random((200, 4))
    table[17, 2] = 1e5
    assert_literal(table, SomSettings(epochs=5))


@pytest.mark.parametrize("scale", [1, 1e49])
def test_the_strongest_pull_on_every_neuron_does_not_overflow(scale):
    table = scale * default_rng(0).random((500, 3))
    weights = trained(table, SomSettings(epochs=2, learning_rate=1, radius=10_000))
    assert ((weights >= 0) & (weights <= scale)).all()


def test_every_row_is_presented_in_the_last_epoch():
    table = np.eye(40)
    assert (trained(table, SomSettings(1, 1, epochs=1)) > 1e-4).all()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("rows", [3, 60])
def test_a_stack_gives_the_weights_of_single_steps(kind, rows):
    tables = [KINDS[kind](default_rng(i).random((rows, 5))) for i in range(10)]
    settings = SomSettings(epochs=4)
    stack = train_maps(tables, [settings] * 10, [default_rng(i) for i in range(10)], exact=True)
    for i, stacked in enumerate(stack):
        expected = train_sequential(tables[i], settings, default_rng(i))
        np.testing.assert_allclose(stacked.weights, expected, rtol=0, atol=1e-9)


def test_a_map_is_the_same_alone_and_in_a_stack():
    generator = default_rng(0)
    tables = [generator.random((90 + i % 3, 10)) for i in range(12)]
    tables[1][:, 4] = 3.0
    tables[2] = generator.random((300, 30))
    settings = [
        SomSettings(epochs=8, learning_rate=(0.05, 0.3)[i % 2], radius=(1, 0.3, 2, 1)[i % 4])
        for i in range(9)
    ]
    settings += [SomSettings(3, 4, epochs=8), SomSettings(training="batch"), SomSettings(epochs=9)]
    together = train_maps(tables, settings, [default_rng(i) for i in range(12)], exact=True)
    for i, stacked in enumerate(together):
        assert np.abs(stacked.weights - trained(tables[i], settings[i], i)).max() < 1e-12


def with_wild_cell(table):
    table[17, 2] = 1e5
    return table


@pytest.mark.parametrize(
    ("change", "rate", "precision"),
    [
        *((change, 0.05, np.float32) for change in KINDS.values()),
        (lambda table: table + 1e9, 0.05, np.float32),
        (KINDS["plain"], 0.3, np.float32),
        (KINDS["plain"], 0.999, np.float64),
        (KINDS["plain"], 1e-5, np.float64),
        (lambda table: table * 1e-20, 0.05, np.float64),
        (lambda table: table * 1e20, 0.05, np.float64),
        (with_wild_cell, 0.05, np.float64),
    ],
)
def test_single_precision_is_used_where_its_maps_are_as_good(change, rate, precision):
    table, settings = (
        change(default_rng(0).random((300, 6))),
        SomSettings(epochs=20, learning_rate=rate),
    )
    assert enough_precision(table, table[:25], settings) is precision
    quick, exact = (
        np.mean(
            [
                map_errors(Grid(5, 5), trained(table, settings, seed, exact), table)[0]
                for seed in range(4)
            ]
        )
        for exact in (False, True)
    )
    assert quick == pytest.approx(exact, rel=0.01, abs=0)
