import numpy as np
import pytest

from mlsom_cli.config.classifier import ClassifierSettings
from mlsom_cli.engines.multilabel.classifier import TrainingRows
from mlsom_cli.engines.multilabel.measures import merit
from mlsom_cli.engines.multilabel.voting import fit_voting, leave_one_out
from mlsom_cli.engines.som.grid import Grid
from mlsom_cli.engines.som.maps import Map
from mlsom_cli.engines.som.winners import find_winners
from mlsom_cli.errors import InputError
from tests.oracles import labelling

LAYOUTS = [("rectangular", n) for n in (0, 4, 8)] + [("hexagonal", n) for n in (0, 6)]


def example(rows, topology="rectangular", seed=0):
    generator = np.random.default_rng(seed)
    grid = Grid(4, 5, topology)
    trained = Map(grid, grid.positions / 4 + generator.normal(0, 0.05, (grid.size, 2)))
    features = generator.random((rows, 2))
    labels = generator.random((rows, 4)) < features[:, [0, 1, 0, 1]] * [1, 1, 0.3, 0]
    return trained, features, labels, generator.random((15, 2))


def fit(trained, features, labels, **settings):
    training = TrainingRows(features, labels, np.ones(len(labels), dtype=bool))
    return fit_voting(trained, training, ClassifierSettings(**settings))


@pytest.mark.parametrize("rows", [3, 25])  # three rows leave most pools empty
@pytest.mark.parametrize(("topology", "neighbors"), LAYOUTS)
def test_votes_equal_the_literal_ones(topology, neighbors, rows):
    trained, features, labels, new = example(rows, topology)
    model = fit(trained, features, labels, neighbors=neighbors, threshold=0.4)
    expected = np.array([labelling.vote(trained, features, labels, neighbors, x) for x in new])
    prediction = model.classify(new)
    assert prediction.scores == pytest.approx(expected)
    assert (prediction.labels == (expected >= 0.4)).all()
    winners = find_winners(features, trained.weights)
    held_out = leave_one_out(trained, model.tally, neighbors, features, labels, winners)
    assert held_out == pytest.approx(labelling.leave_one_out(trained, features, labels, neighbors))


@pytest.mark.parametrize("name", ["f1", "micro-f1", "hamming-loss"])
def test_auto_takes_the_pair_that_is_best_with_each_row_left_out(name):
    trained, features, labels, _ = example(25, seed=1)
    scores = {n: labelling.leave_one_out(trained, features, labels, n) for n in (0, 4, 8)}
    best = max(merit(labels, s >= t / 200, name) for s in scores.values() for t in range(1, 201))
    model = fit(trained, features, labels, measure=name)
    assert merit(labels, model.decision.apply(scores[model.neighbors]), name) == pytest.approx(best)


def test_gfm_is_exact_for_the_pooled_rows():
    trained, features, labels, new = example(30)
    predictions = fit(trained, features, labels, neighbors=4, rule="gfm").classify(new).labels
    for row, predicted in zip(new, predictions.tolist(), strict=True):
        pool = labels[labelling.voters(trained, features, 4, row)]
        best = max(labelling.mean_f1(pool, choice) for choice in labelling.label_sets(4))
        assert labelling.mean_f1(pool, predicted) == pytest.approx(best)


def test_rows_without_labels_do_not_vote():
    trained, features, labels, new = example(40)
    known = np.arange(40) % 2 == 0
    model = fit_voting(trained, TrainingRows(features, labels, known), ClassifierSettings())
    without = fit(trained, features[known], labels[known])
    assert (model.classify(new).scores == without.classify(new).scores).all()


@pytest.mark.parametrize("rule", ["threshold", "per-label", "top-k", "gfm"])
def test_a_single_labelled_row_is_predicted_everywhere(rule):
    trained, features, _, new = example(1)
    labels = np.array([[True, False, True]])
    assert (fit(trained, features, labels, rule=rule).classify(new).labels == labels).all()


@pytest.mark.parametrize(("topology", "neighbors"), [("rectangular", 6), ("hexagonal", 4)])
def test_a_count_that_the_topology_lacks_is_refused(topology, neighbors):
    trained, features, labels, _ = example(5, topology)
    with pytest.raises(InputError, match=f"is {neighbors}, which a {topology} grid"):
        fit(trained, features, labels, neighbors=neighbors)
