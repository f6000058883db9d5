from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlsom_cli.config.kflann import NetworkSettings
from mlsom_cli.engines.kflann.network import lockstep, matching
from mlsom_cli.engines.kflann.network.lockstep import allowed_misses, cluster_subsets
from mlsom_cli.engines.kflann.network.table import make_table
from mlsom_cli.errors import InputError
from tests.oracles import kflann as oracle

DEFAULTS = NetworkSettings(outliers="clip")  # the oracle starts from a linear scale
NETWORKS = st.builds(
    NetworkSettings,
    vigilance=st.sampled_from(["highest", 1.0, 0.75, 0.5, 0.1]),
    winner=st.sampled_from(["most-matches", "nearest"]),
    tolerance=st.sampled_from(["auto", "auto", "auto", 0.0, 0.3, 1.0]),
    tuning=st.sampled_from(["fill", "bisect", "halfway"]),
    order=st.sampled_from(["outermost", "file"]),
    outliers=st.sampled_from(["clip", "keep"]),
    max_nodes=st.sampled_from(["auto", 6]),
)


def awkward_table(random, rows, features):
    """Ties, duplicates, constants, wild values and categories."""
    kinds = [
        lambda: random.normal(size=(rows, 1)),
        lambda: random.standard_cauchy((rows, 1)),
        lambda: random.integers(2, size=(rows, 1)),
        lambda: random.integers(5, size=(rows, 1)),
        lambda: np.full((rows, 1), 7),
        lambda: np.eye(3)[random.integers(3, size=rows)],
    ]
    parts = [kinds[kind]() for kind in random.integers(len(kinds), size=features)]
    sources = np.repeat(np.arange(features), [part.shape[1] for part in parts])
    return np.hstack(parts).astype(float)[random.integers(rows, size=rows)], sources


def run(values, members, clusters, network=DEFAULTS, sources=None):
    sources = np.arange(values.shape[1]) if sources is None else sources
    table = make_table(values, sources, network.outliers)
    vigilance = 1 if network.vigilance == "highest" else network.vigilance
    slack = allowed_misses((members & table.varying).sum(axis=1), vigilance)
    return cluster_subsets(table, members, slack, clusters, network)


def assert_equals_oracle(values, sources, members, clusters, network, checked):
    fast = run(values, members, clusters, network, sources)
    for at in checked:
        columns = members[at][sources]
        slow = oracle.kflann(values[:, columns], clusters, network, sources[columns])
        assert fast.labels[at].tolist() == slow.labels
        assert (fast.tolerance[at], fast.slack[at]) == (slow.tolerance, slow.slack)
        assert fast.overflowed[at] == slow.overflowed
        if not slow.overflowed:
            assert (fast.epochs[at], fast.clusters[at]) == (slow.epochs, len(set(slow.labels)))


@settings(max_examples=250)
@given(NETWORKS, st.integers(1, 30), st.integers(1, 6), st.integers(1, 5), st.integers(0, 10**6))
def test_equals_the_oracle(network, rows, features, clusters, seed):
    random = np.random.default_rng(seed)
    values, sources = awkward_table(random, rows, features)
    members = random.random((random.choice([3, 40]), features)) < 0.6
    members[~members.any(axis=1), 0] = True
    assert_equals_oracle(values, sources, members, clusters, network, range(3))


@pytest.mark.parametrize("vigilance", ["highest", 0.7])
@pytest.mark.parametrize("features", [64, 65, 300])
def test_any_number_of_features(features, vigilance):
    random = np.random.default_rng(features)
    values = random.normal(size=(12, features)) + 3 * random.integers(2, size=(12, 1))
    members = random.random((14, features)) < 0.95
    network = replace(DEFAULTS, vigilance=vigilance)
    assert_equals_oracle(values, np.arange(features), members, 3, network, [0, 13])


@pytest.mark.parametrize("order", ["outermost", "file"])
def test_more_rows_than_float32_adds_exactly(order):
    values = np.random.default_rng(0).exponential(size=(1100, 2)).round(2)
    members = np.array([[True, True], [False, True]])
    assert_equals_oracle(values, np.arange(2), members, 2, replace(DEFAULTS, order=order), [0, 1])


def test_distances_that_differ_by_less_than_float32_sees():
    random = np.random.default_rng(1)
    values = 32768.0 * random.integers(3, size=(40, 3)) + random.integers(2, size=(40, 3))
    values = np.minimum(values, 65536)
    members = (np.arange(1, 8)[:, None] >> np.arange(3) & 1).astype(bool)
    for tolerance in (0.55, 1.0):
        network = replace(DEFAULTS, tolerance=tolerance)
        assert_equals_oracle(values, np.arange(3), members, 3, network, range(7))


@pytest.mark.parametrize("absent", [[], [1], [30_000], [65_535]])
def test_the_tolerance_test_is_exact_when_rows_fill_the_grid(absent):
    values = np.delete(np.arange(65_537), absent)
    table = make_table(values[:, None] * 1.0, np.arange(1), "keep")
    nodes = np.array([0, 1, 29_999, 30_000, len(values) - 2, len(values) - 1])
    for reach in (0, 1, 2, 35_535, 65_535):
        outside = table.outside(np.zeros_like(nodes), nodes, np.array(reach))
        assert (outside == (np.abs(values - values[nodes, None]) > reach)).all()


def test_a_full_store_of_shared_words_changes_nothing(monkeypatch):
    random = np.random.default_rng(2)
    values, members = random.normal(size=(20, 6)), random.random((50, 6)) < 0.7
    roomy = run(values, members, 3)
    monkeypatch.setattr(matching, "SHARED_BYTES", 20 * 15)
    assert (run(values, members, 3).labels == roomy.labels).all()


@settings(max_examples=60)
@given(st.integers(2, 200), st.integers(0, 10**6))
def test_by_default_neither_row_order_nor_other_columns_matter(rows, seed):
    random = np.random.default_rng(seed)
    values, sources = awkward_table(random, rows, 5)
    first_three = (np.arange(5) < 3)[None]
    labels = run(values, first_three, 3, sources=sources).labels[0]
    shuffle, columns = random.permutation(rows), sources < 3
    alone = run(values[shuffle][:, columns], first_three[:, :3], 3, sources=sources[columns])
    assert (alone.labels[0] == labels[shuffle]).all()


def test_binary_columns_overflow_at_full_vigilance_but_not_by_default():
    values = np.random.default_rng(3).integers(2, size=(500, 10)).astype(float)
    everything = np.ones((1, 10), bool)
    assert run(values, everything, 3, replace(DEFAULTS, vigilance=1.0)).overflowed[0]
    lowered = run(values, everything, 3)
    assert not lowered.overflowed[0] and lowered.slack[0] > 0


def test_refuses_more_nodes_than_memory_would_hold(monkeypatch):
    monkeypatch.setattr(lockstep, "MAX_NODE_ROWS", 1000)
    with pytest.raises(InputError, match="can hold 10 nodes"):
        run(np.arange(100.0)[:, None], np.ones((1, 1), bool), 3)


@pytest.mark.parametrize("cell", [np.nan, np.inf, -1e308])
def test_refuses_numbers_that_it_cannot_scale(cell):
    with pytest.raises(InputError, match="finite"):
        make_table(np.array([[1.0], [cell]]), np.arange(1), "clip")
