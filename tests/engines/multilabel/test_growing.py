import numpy as np
import pytest
from numpy.random import default_rng

from mlsom_cli.config.classifier import ClassifierSettings
from mlsom_cli.config.som import SomSettings
from mlsom_cli.engines.multilabel.classifier import TrainingRows
from mlsom_cli.engines.multilabel.growing import enlarge, fit_growing, grow, label_guide
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import Map

FEATURES = default_rng(0).random((600, 2))


def all_known(features, labels):
    return TrainingRows(features, labels, np.ones(len(labels), dtype=bool))


def fitted(rows, **keys):
    return fit_growing(rows, SomSettings(**keys), ClassifierSettings(), default_rng(0))


def squares(features, count):
    dark = np.floor(count * features).sum(axis=1) % 2 == 0
    return np.column_stack([dark, ~dark])


@pytest.mark.parametrize("turned", [False, True])
def test_new_neurons_go_where_the_error_is(turned):
    sheet = np.array([[[x, y] for x in (0.0, 10.0, 20.0, 30.0)] for y in (0.0, 1.0)])
    rows = np.array([[0.0, 0.0], [24.0, 0.0], [26.0, 1.0]])
    if turned:
        sheet = sheet.swapaxes(0, 1)
    grown = enlarge(Map(Grid(*sheet.shape[:2]), sheet.reshape(-1, 2)), rows)
    along = grown[:, 0, 0] if turned else grown[0, :, 0]
    assert grown.size == 2 * 2 * len(along)
    assert along[along < 12].tolist() == [0, 10]
    assert 25 in along


def test_the_map_takes_the_shape_of_the_rows():
    *_, last = grow(FEATURES * [1, 10], SomSettings(), 100, default_rng(0))
    shorter, longer = sorted([last.grid.rows, last.grid.columns])
    assert 3 * shorter < longer <= 4 * shorter
    assert 70 < last.grid.size < 150


@pytest.mark.parametrize("topology", ["rectangular", "hexagonal"])
@pytest.mark.parametrize("training", ["sequential", "batch"])
def test_a_fine_pattern_gets_a_map_that_can_hold_it(topology, training):
    model = fitted(all_known(FEATURES, squares(FEATURES, 5)), topology=topology, training=training)
    new = default_rng(1).random((500, 2))
    assert model.map.weights.shape == (model.map.grid.size, 2)
    assert model.map.grid.size > 50
    assert (model.classify(new).labels == squares(new, 5)).mean() > 0.75


def test_labels_that_are_noise_get_a_small_map():
    labels = default_rng(1).random((600, 40)) < np.linspace(0.05, 0.7, 40)
    assert fitted(all_known(FEATURES, labels)).map.grid.size < 25


@pytest.mark.parametrize("rows", [1, 2, 3, 9])
@pytest.mark.parametrize("features", [FEATURES, np.ones((9, 2))], ids=["varied", "constant"])
def test_a_few_rows_are_enough(rows, features):
    model = fitted(all_known(features[:rows], np.tile([True, False], (rows, 1))))
    assert (model.classify(FEATURES).labels == [True, False]).all()


def test_the_guide_follows_labels_that_can_be_learnt_and_fades_on_noise():
    features = default_rng(0).random((600, 20))
    learnt = label_guide(all_known(features, features[:, :1] > 0.5), default_rng(0))
    noise = label_guide(all_known(features, default_rng(1).random((600, 30)) > 0.5), default_rng(0))
    assert abs(np.corrcoef(learnt[:, 0], features[:, 0])[0, 1]) > 0.95
    assert noise.var(axis=0).sum() < 0.05 * learnt.var()
