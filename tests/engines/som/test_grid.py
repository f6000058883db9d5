import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mlsom_cli.engines.som.grid import Grid
from tests.oracles.som import squared_grid_distances

grids = st.builds(
    Grid, st.integers(1, 11), st.integers(1, 11), st.sampled_from(["rectangular", "hexagonal"])
)


def all_pairs(grid):
    return squared_grid_distances(grid.rows, grid.columns, grid.topology)


@given(grids)
def test_distances_agree_with_the_positions(grid):
    neurons, places = np.arange(grid.size), grid.positions
    assert grid.squared_distances(neurons[:, None], neurons) == pytest.approx(all_pairs(grid))
    assert np.allclose(((places[:, None] - places) ** 2).sum(axis=2), all_pairs(grid))


@given(grids)
def test_neighbors_are_the_neurons_within_reach(grid):
    for count in grid.neighbor_counts:
        reach = {0: 0, 4: 1, 6: 1, 8: 2}[count] + 1e-9
        for listed, apart in zip(grid.neighbors(count), all_pairs(grid), strict=True):
            near = np.flatnonzero((apart > 0) & (apart <= reach)).tolist()
            assert listed.tolist() == near + [-1] * (count - len(near))


@given(grids, st.sampled_from([0.01, 0.5, 3.0]))
def test_blur_is_a_gaussian_of_the_distance(grid, radius):
    values = np.random.default_rng(0).random((grid.size, 3))
    expected = np.exp(-all_pairs(grid) / (2 * radius**2)) @ values
    assert np.allclose(grid.blur(values, radius), expected)
