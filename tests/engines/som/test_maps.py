import numpy as np
import pytest
from numpy.random import default_rng

from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.som.maps import check_size, train_maps
from mlsom_cli.errors import InputError

every_way = pytest.mark.parametrize(
    "way",
    [
        {"training": training, "init": init}
        for training in ("sequential", "batch")
        for init in ("rows", "pca")
    ],
    ids=str,
)


def trained(table, **keys):
    return train_maps([table], [SomSettings(**keys)], [default_rng(0)])[0].weights


@every_way
@pytest.mark.parametrize("shape", [(11, 7), (7, 11), (1, 1), (6, 1)])
def test_hexagonal_maps_of_any_shape_train(way, shape):
    table = default_rng(0).random((80, 3))
    weights = trained(table, rows=shape[0], columns=shape[1], topology="hexagonal", **way)
    assert weights.shape == (shape[0] * shape[1], 3)
    assert np.abs(weights - 0.5).max() < 0.6


@every_way
@pytest.mark.parametrize("rows", [1, 30, 2500])
def test_equal_rows_give_that_row(way, rows):
    assert np.allclose(trained(np.tile([0.1, -7.0], (rows, 1)), epochs=2, **way), [0.1, -7.0])


@every_way
def test_the_table_is_left_as_it_was(way):
    table = default_rng(0).random((50, 3))
    table.flags.writeable = False
    assert np.isfinite(trained(table, epochs=2, **way)).all()


@pytest.mark.parametrize(("rows", "columns"), [(3, 8), (8, 3)])
def test_pca_lays_the_longer_side_along_the_widest_spread(rows, columns):
    table = 100 + default_rng(0).standard_normal((5000, 30)) * [1, 1, 10, 1, 5, *[1] * 25]
    weights = trained(table, rows=rows, columns=columns, init="pca", epochs=1, learning_rate=1e-12)
    sheet = weights.reshape(rows, columns, -1)
    longer, shorter = (1, 0) if columns > rows else (0, 1)
    assert sheet.std(axis=longer)[0, 2] == pytest.approx(10, rel=0.05)
    assert sheet.std(axis=shorter)[0, 4] == pytest.approx(5, rel=0.05)
    assert weights.mean(axis=0) == pytest.approx(100, abs=1)


def test_training_goes_on_from_given_weights():
    table, start = np.array([[1.0, 5.0]]), np.array([[3.0, 9.0]])
    settings = SomSettings(1, 1, epochs=1, learning_rate=0.5)
    (fitted,) = train_maps([table], [settings], [default_rng(0)], [start])
    assert fitted.weights[0] == pytest.approx([2, 7])


@pytest.mark.parametrize("cell", [np.nan, np.inf, -np.inf, 1e200])
def test_an_unusable_cell_is_refused_with_its_feature(cell):
    table = np.ones((10, 4))
    table[3, 2] = cell
    with pytest.raises(InputError, match="Feature 3"):
        trained(table)


@pytest.mark.parametrize(
    ("settings", "shape", "cause"),
    [
        (SomSettings(1000, 1000), (10, 2), "1,000,000 neurons"),
        (SomSettings(100, 100), (10, 20_000), "200,000,000 weights"),
        (SomSettings(100, 100, epochs=100_000), (100_000, 50), "many hours"),
        (SomSettings(), (0, 3), "at least one"),
    ],
)
def test_too_large_a_job_is_refused(settings, shape, cause):
    with pytest.raises(InputError, match=cause):
        train_maps([np.broadcast_to(0.0, shape)], [settings], [default_rng(0)])


def test_a_large_map_on_a_million_rows_is_within_the_limits():
    assert check_size(SomSettings(100, 100), 1_000_000, 100) is None
