"""The map in the terminal."""

import numpy as np
import pytest
from rich.cells import cell_len

from mlsom_cli.engines.multilabel.voting import Tally
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import Map
from mlsom_cli.methods.maps import MapView
from mlsom_cli.report.mlsom.label_map import make_label_map
from mlsom_cli.report.render.console import show


@pytest.fixture
def draw(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")

    def lines(grid, rows, positives, names):
        weights = np.zeros((grid.size, 1))
        tally = Tally(np.array(rows), np.array(positives))
        show([make_label_map(MapView(Map(grid, weights), tally, weights, "map", False), names)])
        return capsys.readouterr().out.splitlines()[1:]

    return lines


def test_a_label_that_most_rows_have_does_not_name_every_neuron(draw):
    positives = [[10, 8], [9, 1], [0, 0], [10, 0], [1, 2], [3, 4]]
    lines = draw(Grid(2, 3), [10, 10, 0, 10, 10, 10], positives, ["common", "[red]rare"])
    assert lines[0].split() == ["[red]rare", "common", "."]
    assert lines[1].split() == ["common", "-", "[red]rare"]


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("shape", [(5, 5), (11, 7), (7, 11), (2, 26), (1, 38), (1, 900), (99, 100)])
@pytest.mark.parametrize("name", ["a", "une étiquette très longue", "漢字のラベル名"])
def test_any_map_fits_80_columns_and_needs_no_colour(draw, topology, shape, name):
    grid, names = Grid(*shape, topology), [f"{name} {number}" for number in range(30)]
    positives = np.eye(30, dtype=int)[np.arange(grid.size) * 30 // grid.size]
    lines = draw(grid, np.ones(grid.size, int), positives, names)
    assert max(map(cell_len, lines)) <= 80
    assert len(lines) <= 24 + 14 + 3  # the map, its key and its note
    assert names[0] in "\n".join(lines)
    assert "\x1b" not in "".join(lines)


def test_a_terminal_gets_colours(draw, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    first, second = draw(Grid(2, 1), [1, 1], [[1, 0], [0, 1]], ["x", "y"])[:2]
    assert "48;" in first  # a background
    assert first.replace("x", "y") != second


@pytest.mark.parametrize(("method", "drawn"), [("som-mll", True), ("mlknn", False)])
def test_train_draws_the_map_if_there_is_one(cli, method, drawn):
    printed = cli(
        f"mlsom train --dataset flags --method {method} --set split.runs=1 --details"
    ).stdout
    assert ("main label on the first run's 5×5 hexagonal map" in printed) == drawn
