import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import mlsom_cli
from mlsom_cli import SOM, GrowingSOMClassifier, MLSOMClassifier, SOMEnsembleClassifier
from mlsom_cli.errors import InputError

CLASSIFIERS = [
    MLSOMClassifier(epochs=10),
    GrowingSOMClassifier(epochs=10),
    SOMEnsembleClassifier(5),
]
every_classifier = pytest.mark.parametrize(
    "model", CLASSIFIERS, ids=lambda model: type(model).__name__, indirect=True
)

X = np.random.default_rng(0).random((200, 3))
Y = (X > 0.5).astype(int)


@pytest.fixture
def model(request):
    return clone(request.param)


@parametrize_with_checks([SOM(epochs=5), SOM(epochs=5, training="batch", init="pca"), *CLASSIFIERS])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_the_map_measures_its_distances():
    som = SOM(3, 4, epochs=5).fit(X + 1e8)
    distances = np.linalg.norm((X + 1e8)[:, None] - som.weights_, axis=2)
    assert np.allclose(som.transform(X + 1e8), distances)
    assert np.array_equal(som.fit_predict(X + 1e8), distances.argmin(axis=1))
    assert som.quantization_error(X + 1e8) == pytest.approx(distances.min(axis=1).mean())
    first, second = distances.argsort(axis=1)[:, :2].T
    apart = som.grid_.squared_distances(first, second) > 2
    assert som.topographic_error(X + 1e8) == pytest.approx(apart.mean())


def test_the_seed_alone_decides_the_map():
    first, again, other = (
        SOM(epochs=2, random_state=s).fit(X).weights_ for s in (1, np.int8(1), 2)
    )
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)
    assert np.array_equal(
        MLSOMClassifier(epochs=2, random_state=1).fit(X, Y).model_.map.weights, first
    )


@every_classifier
@pytest.mark.parametrize(
    "form", [sparse.csr_array, sparse.coo_matrix, pd.DataFrame, np.ndarray.tolist]
)
def test_every_form_of_table_gives_the_same_result(model, form):
    expected = model.fit(X, Y).predict(X), model.predict_proba(X)
    model.fit(form(X), form(Y))
    assert np.array_equal(model.predict(form(X)), expected[0])
    assert np.allclose(model.predict_proba(form(X)), expected[1])
    assert (expected[0] == Y).mean() > 0.8


@every_classifier
@pytest.mark.parametrize("classes", [[10, 20], ["low", "high"], [False, True]])
def test_classes_come_back_as_given(model, classes):
    y = np.array(classes)[Y[:, 0]]
    predicted = pickle.loads(pickle.dumps(model.fit(X, y))).predict(X)
    assert predicted.dtype == y.dtype
    assert (predicted == y).mean() > 0.8


@every_classifier
def test_one_column_of_labels_stays_a_table(model):
    assert model.fit(X, Y[:, :1]).predict(X).shape == (200, 1)


@every_classifier
def test_a_row_with_an_unknown_label_does_not_vote(model):
    partly = Y.astype(float)
    partly[100:, 0] = np.nan
    expected = model.fit(X, partly).predict_proba(X)
    partly[100:, 1:] = 1 - partly[100:, 1:]
    for form in (
        partly,
        pd.DataFrame(partly).astype("Int64"),
        pd.DataFrame(partly).astype("boolean"),
    ):
        assert np.array_equal(model.fit(X, form).predict_proba(X), expected)
    assert model.score(X, partly) == model.score(X[:100], Y[:100])


@every_classifier
def test_labels_that_never_vary_are_predicted(model):
    labels = np.column_stack([Y[:, 0], np.zeros(200), np.ones(200)])
    assert (model.fit(X, labels).predict(X)[:, 1:] == [0, 1]).all()


def test_a_grid_of_numpy_values_is_searched_in_a_pipeline():
    grid = {
        "mlsomclassifier__rows": np.array([1, 6]),
        "mlsomclassifier__neighbors": np.array([0, 4]),
        "mlsomclassifier__threshold": np.array([0.5], dtype=np.float32),
    }
    pipeline = make_pipeline(MinMaxScaler(), MLSOMClassifier(epochs=5))
    search = GridSearchCV(pipeline, grid, scoring="f1_samples", cv=2, error_score="raise")
    assert search.fit(X, np.column_stack([Y, np.ones(200)])).best_estimator_[-1].rows == 6


@pytest.mark.parametrize(
    ("keys", "labels", "message"),
    [
        ({"radius": 0}, Y, "'radius' is '0'"),
        ({"training": "bach"}, Y, "Did you mean 'batch'"),
        ({"neighbors": 6}, Y, "rectangular grid"),
        ({"random_state": -1}, Y, "random_state"),
        ({}, 2 * Y - 1, r"y\[0, 1\] is -1"),
        ({}, np.where(Y, "yes", "no"), "holds 0, 1"),
        ({}, np.full(Y.shape, np.nan), "Every row"),
    ],
)
def test_bad_input_names_its_cause(keys, labels, message):
    with pytest.raises(InputError, match=message):
        MLSOMClassifier(epochs=1, **keys).fit(X, labels)


def test_a_sparse_table_too_large_to_be_dense_is_refused():
    with pytest.raises(InputError, match="TruncatedSVD"):
        SOM().fit(sparse.eye_array(20_000, 50_000))


def test_unknown_labels_can_be_searched_on():
    partly = np.where(np.arange(200)[:, None] % 3 == 0, np.nan, Y)
    search = GridSearchCV(MLSOMClassifier(epochs=5), {"rows": [1, 6]}, cv=KFold(2))
    assert search.fit(X, partly).best_params_ == {"rows": 6}


@pytest.mark.parametrize(
    ("method", "estimator"),
    [
        ("ml-som", MLSOMClassifier),
        ("growing-som", GrowingSOMClassifier),
        ("som-ensemble", SOMEnsembleClassifier),
    ],
)
def test_a_pipeline_gives_the_numbers_of_a_saved_model(cli, method, estimator):
    features = X * [1, 50, 3] + 7
    pd.DataFrame(np.hstack([features, Y]), columns=[*"abcxyz"]).to_csv("rows.csv", index=False)
    options = f"--method {method} --set split.seed=3 --set split.runs=1 --jobs 1"
    cli(f"mlsom train --dataset rows.csv --labels last:3 {options} --save model.npz")
    cli("mlsom predict model.npz rows.csv --scores --out predicted.csv")
    written = pd.read_csv("predicted.csv")
    pipeline = make_pipeline(MinMaxScaler(), estimator(random_state=3)).fit(features, Y)
    assert np.array_equal(written[[*"xyz"]], pipeline.predict(features))
    assert np.allclose(written.filter(like="score"), pipeline.predict_proba(features), atol=1e-3)


def test_the_manual_s_examples_run():
    page = (Path(__file__).parents[2] / "docs" / "python.md").read_text("utf-8")
    names = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert names["scores"].shape == (300, 5)
    assert len(set(names["clusters"])) == 3


@pytest.mark.parametrize("scoring", ["roc_auc", "average_precision", "f1_samples"])
@pytest.mark.parametrize("labels", [2, 3])
def test_scikit_learns_scorers_take_any_number_of_labels(scoring, labels):
    features = np.random.default_rng(0).normal(size=(150, labels))
    truth = (features > -0.5).astype(int)
    for model in (mlsom_cli.MLSOMClassifier(epochs=10), mlsom_cli.SOMEnsembleClassifier(4)):
        assert cross_val_score(model, features, truth, scoring=scoring, cv=3).min() > 0.7
        assert (
            cross_val_predict(model, features, truth, method="predict_proba").shape == truth.shape
        )
