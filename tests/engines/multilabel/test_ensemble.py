import numpy as np
import pytest

from mlsom_cli.config.classifier import ClassifierSettings, EnsembleSettings
from mlsom_cli.engines.multilabel.classifier import TrainingRows
from mlsom_cli.engines.multilabel.ensemble import members
from mlsom_cli.engines.multilabel.ensemble import model as ensemble
from mlsom_cli.engines.multilabel.ensemble.model import Ensemble, fit_ensemble
from mlsom_cli.engines.multilabel.measures import measure
from mlsom_cli.engines.som.winners import map_errors
from mlsom_cli.storage.records import from_record, to_record

pytestmark = pytest.mark.filterwarnings("error")


def fit(features, labels, known=None, maps=20, **settings):
    known = np.ones(len(labels), dtype=bool) if known is None else known
    return fit_ensemble(
        TrainingRows(features, labels, known),
        EnsembleSettings(maps),
        ClassifierSettings(**settings),
        np.random.default_rng(0),
    )


def errors(features, labels, **settings):
    """The Hamming loss on the last third of the rows."""
    cut = 2 * len(labels) // 3
    predicted = fit(features[:cut], labels[:cut], **settings).classify(features[cut:]).labels
    return measure(labels[cut:], predicted)["hamming_loss"]


def curved(rows=600, columns=4):
    """A disc, a checkerboard and a half plane, in the first two columns."""
    features = np.random.default_rng(1).uniform(-1, 1, (rows, columns))
    x, y = features[:, :2].T
    return features, np.column_stack([np.hypot(x, y) < 0.8, x * y > 0, x > 0])


@pytest.mark.parametrize("columns", [2, 30, 300])
def test_curved_boundaries_are_found_among_noise_columns(columns):
    assert errors(*curved(900, columns)) < 0.07


def test_heavy_tails_and_a_mistyped_cell_do_little_harm():
    features, labels = curved()
    features = np.exp(8 * features)
    features[0, 0] = 1e12
    assert errors(features, labels) < 0.08


def test_units_and_constant_columns_change_nothing():
    features, labels = curved(200)
    other = np.column_stack([features * [2.0**-60, 1, 2.0**60, 4], np.full(200, 7.0)])
    scores = [fit(each, labels).classify(each).scores for each in (features, other)]
    assert scores[0] == pytest.approx(scores[1])


def test_the_last_bit_and_the_memory_order_change_nothing():
    features, labels = curved(200, 120)
    other = np.asfortranarray(np.nextafter(features, 2))
    scores = [fit(each, labels).classify(each).scores for each in (features, other)]
    assert scores[0] == pytest.approx(scores[1])


def test_rare_keywords_are_found_in_a_wide_sparse_table():
    counts = np.random.default_rng(0).poisson(0.04, (600, 5000)).astype(float)
    assert errors(counts, counts[:, -6:] > 0) < 0.005


def test_labels_that_are_noise_get_scores_near_their_means():
    generator = np.random.default_rng(0)
    labels = generator.random((300, 6)) < 0.3
    scores = fit(generator.random((300, 200)), labels).classify(generator.random((99, 200))).scores
    assert np.abs(scores - 0.3).mean() < 0.05


def test_scores_are_chances():
    generator = np.random.default_rng(0)
    features = generator.normal(size=(2000, 5))
    chances = 1 / (1 + np.exp(1 - 2 * features[:, :3]))
    labels = generator.random(chances.shape) < chances
    scores = fit(features[:1500], labels[:1500]).classify(features[1500:]).scores
    assert np.abs(scores - chances[1500:]).mean() < 0.045


def test_mostly_empty_rows_are_predicted_empty():
    features, _ = curved()
    labels = features[:, :2] > 0.8
    predicted = fit(features[:400], labels[:400]).classify(features[400:]).labels
    assert measure(labels[400:], predicted)["f1"] > 0.93


def test_rows_without_labels_shape_the_maps_but_do_not_vote():
    features, labels = curved(300)
    known = np.arange(300) < 40
    model = fit(features, labels, known)
    assert {member.tally.rows.sum() for member in model.members} == {32}
    assert model.members[0].map.grid.size > 100
    flipped = fit(features, labels ^ ~known[:, None], known)
    assert (flipped.classify(features).scores == model.classify(features).scores).all()


@pytest.mark.parametrize("rows", [1, 2, 3, 7])
@pytest.mark.parametrize("columns", [1, 150])
@pytest.mark.parametrize("kind", ["random", "constant", "twins"])
def test_tiny_and_degenerate_tables_give_valid_scores(rows, columns, kind):
    generator = np.random.default_rng(0)
    features = generator.random((rows, columns)) * (kind != "constant")
    features = features[np.arange(rows) % 2] if kind == "twins" else features
    labels = np.column_stack([np.arange(rows) % 2 == 0, np.ones((rows, 2)) * [1, 0] > 0])
    prediction = fit(features, labels).classify(generator.normal(0, 1e9, (4, columns)))
    assert ((prediction.scores >= 0) & (prediction.scores <= 1)).all()
    assert (prediction.scores[:, 1:] == [1, 0]).all()
    assert (prediction.labels[:, 1:] == [True, False]).all()


def test_one_label_is_enough():
    features, labels = curved()
    assert errors(features, labels[:, :1]) < 0.06


@pytest.mark.parametrize("rule", ["threshold", "per-label", "fixed-count", "gfm"])
def test_any_rule_can_decide(rule):
    features, _ = curved(300)
    assert errors(features, features == features.max(axis=1, keepdims=True), rule=rule) < 0.12


@pytest.mark.parametrize(("maps", "trained"), [(1, 4), (20, 20), (25, 28)])
def test_maps_come_in_whole_chains(maps, trained):
    assert len(fit(*curved(60), maps=maps).members) == trained


def test_a_row_is_scored_the_same_alone_and_after_saving():
    features, labels = curved(1100, 120)
    model = fit(features[:200], labels[:200])
    together = model.classify(features).scores
    restored = from_record(Ensemble, to_record(model))
    for row in (0, 500, 1099):
        assert restored.classify(features[[row]]).scores[0] == pytest.approx(together[row], 1e-9)
    assert model.classify(features[:0]).labels.shape == (0, 3)


def test_members_are_ordered_maps_whose_winners_have_rows():
    features, labels = curved(900, 2)
    model = fit(features, labels, maps=4)
    table = model.chains[0].select(model.scale.apply(features))
    for member, winners in zip(model.members, model.winners(features), strict=True):
        points, weights = member.view.apply(table), member.map.weights
        distances = np.linalg.norm(points[:, None] - weights, axis=2)
        nearest = distances[:, member.tally.rows > 0].min(axis=1)
        assert distances[np.arange(900), winners] == pytest.approx(nearest, abs=1e-5)
        assert map_errors(member.map.grid, weights, points)[1] < 0.35


def test_large_tables_are_sampled_and_large_maps_have_fewer_voters(monkeypatch):
    monkeypatch.setattr(ensemble, "CHAIN_ROWS", 300)
    monkeypatch.setattr(members, "MOST_VOTERS", 80)
    features, labels = curved(900)
    model = fit(features[:700], labels[:700])
    assert {(one.tally.rows.sum(), len(one.votes) <= 80) for one in model.members} == {(300, True)}
    assert (model.classify(features[700:]).labels != labels[700:]).mean() < 0.07
