import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlsom_cli.config.kflann import SearchSettings
from mlsom_cli.engines.kflann.network.model import make_network
from mlsom_cli.engines.kflann.network.scaling import GRID, fit_scaling
from mlsom_cli.engines.kflann.network.table import make_table
from mlsom_cli.engines.kflann.search.fitting import fit_subset
from mlsom_cli.engines.kflann.search.problem import make_scorer
from tests.engines.kflann.test_lockstep import NETWORKS, awkward_table


@settings(max_examples=100)
@given(NETWORKS, st.integers(0, 10**6))
def test_training_rows_go_back_to_their_clusters(network, seed):
    random = np.random.default_rng(seed)
    values, sources = awkward_table(random, 40, 5)
    member = np.array([True, False, True, True, False])
    table = make_table(values, sources, network.outliers)
    scorer, _ = make_scorer(table, np.arange(40) % 3, network, SearchSettings())
    fit = fit_subset(scorer, member)
    if fit.converged:
        labels, matched = fit.network.assign(values[:, member[sources]])
        assert (labels == fit.labels).all()
        assert matched.all() or network.outliers == "clip"  # what was pulled in lies far out


def two_nodes(tolerance):
    table = make_table(np.array([[0.0, 0], [0.01, 0.01], [10, 10], [4, 4]]), np.arange(2), "keep")
    return make_network(table, np.ones(2, bool), np.array([0, 3]), tolerance, 0, "nearest")


def test_an_unmatched_row_gets_the_nearest_node_and_a_far_one_is_unmatched():
    labels, matched = two_nodes(0.1).assign(np.array([[0.5, 0.5], [9, 9], [-1e9, 0], [0, 3]]))
    assert labels.tolist() == [0, 1, 0, 0]
    assert matched.tolist() == [True, False, False, False]


@pytest.mark.parametrize(("winner", "label"), [("most-matches", 1), ("nearest", 0)])
def test_the_winner_rules_differ(winner, label):
    table = make_table(np.array([[0.0, 0], [6, 3], [10, 10], [0.01, 0.01]]), np.arange(2), "keep")
    network = make_network(table, np.ones(2, bool), np.array([0, 1]), 0.32, 1, winner)
    # Nearer the first node, but within 3.2 of the second alone in both features.
    assert network.assign(np.array([[3.3, 0]]))[0].tolist() == [label]


def test_at_most_two_isolated_values_are_pulled_in_at_each_end():
    ordinary = np.linspace(0, 1, 50)
    values = np.array([[*ordinary, -1e6, 1e6, 2e6], [*ordinary, 1e6, 1e6, 1e6]]).T
    scaling = fit_scaling(values, np.ones(2, bool))
    assert scaling.count_isolated(values).tolist() == [3, 0]
    assert scaling.apply(values)[49].tolist() == [GRID, 0]
