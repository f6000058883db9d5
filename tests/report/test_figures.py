"""What the figures compute, and that it lands where it belongs."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.image import imread

from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import Map
from mlsom_cli.report.drawing import lettering
from mlsom_cli.report.drawing.canvas import DPI, Canvas, house_style
from mlsom_cli.report.drawing.lattice import Lattice
from mlsom_cli.report.mlsom.figures.compare import alike_groups


def test_the_u_matrix_by_hand():
    weights = np.array([[0, 0], [3, 4], [0, 1], [3, 1]], dtype=float)
    assert Map(Grid(2, 2), weights).u_matrix().tolist() == [3, 4, 2, 3]


def test_bars_join_the_longest_runs_within_the_critical_difference():
    assert alike_groups([1, 1.5, 2.4, 3.2, 6], 1.5) == [(1, 2.4), (2.4, 3.2)]
    assert alike_groups([1, 2, 3], 1) == []


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("cell", [4, 20])  # as a bitmap, and as shapes
def test_each_neuron_is_painted_at_its_own_place(topology, cell):
    grid = Grid(7, 11, topology)
    colors = np.column_stack([np.random.default_rng(0).random((grid.size, 3)), np.ones(grid.size)])
    with house_style():
        canvas, lattice = Canvas(), Lattice.within(grid, 600, 600, cell)
        lattice.paint(canvas, 10, 30, colors)
        image = imread(io.BytesIO(canvas.files()["png"]))
    x, y = (lattice.centres(10, 30) * DPI / 72).astype(int).T
    assert image[y, x] == pytest.approx(colors, abs=0.01)
    assert x[1] > x[0] and y[11] > y[0] and (x[11] > x[0]) == (topology == "hexagonal")


@given(st.text("aWé _-\n\x00漢$", max_size=80), st.floats(20, 200), st.integers(1, 4))
def test_a_name_fits_its_place(name, room, most):
    with house_style():
        lines = lettering.wrap(name, room, most)
        assert len(lines) <= most
        assert all(lettering.width(line) <= room + 1e-6 and line.isprintable() for line in lines)
    if "…" not in lines[-1]:
        assert "".join("".join(lines).split()) == "".join(name.replace("\x00", "").split())


def test_names_that_differ_at_the_end_stay_apart():
    names = [f"Mean_Acc1298_Std_Mem40_MFCC_{number}" for number in range(12)]
    assert len({lettering.shorten(name, 70) for name in names}) == 12
