import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from mlsom_cli import KFLANN, KFLANNSelector
from mlsom_cli.common.shipped import shipped_folder

WINE = pd.read_csv(shipped_folder("datasets") / "wine.csv")
X, Y = WINE.drop(columns="class"), WINE["class"]


@parametrize_with_checks([KFLANN(), KFLANN(3), KFLANNSelector()])
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("flags", ["", "--search genetic --set search.seed=3", "--no-target"])
def test_the_selector_gives_the_commands_numbers(cli, flags):
    cli(f"kflann select --dataset wine --holdout 0 --out out {flags}")
    selector = KFLANNSelector("genetic" if "genetic" in flags else "auto", random_state=3)
    selector.fit(X, None if flags == "--no-target" else Y)
    features, subsets = pd.read_csv("out/features.csv"), pd.read_csv("out/subsets.csv")
    assert list(selector.get_feature_names_out()) == list(
        features["name"][features["recommended"] == 1]
    )
    loss = subsets.get("unexplained", subsets["balanced_error_rate"])
    np.testing.assert_allclose(100 * selector.losses_, loss, rtol=1e-6)
    np.testing.assert_allclose(100 * selector.shapley_values_, features["shapley"], atol=1e-6)


@pytest.mark.parametrize(("clusters", "flags"), [(3, ""), ("auto", "--no-target")])
def test_kflann_gives_the_commands_clusters(cli, clusters, flags):
    cli(f"kflann cluster --dataset wine --features 1,7,10,13 --out out {flags}")
    values = X.iloc[:, [0, 6, 9, 12]]
    network = KFLANN(clusters).fit(values)
    assert network.labels_.tolist() == pd.read_csv("out/clusters.csv")["cluster"].tolist()
    assert (network.predict(values) == network.labels_).all()
    assert (KFLANN(clusters).fit_predict(csr_array(values.to_numpy())) == network.labels_).all()


def test_in_a_pipeline_and_a_grid_search():
    pipeline = make_pipeline(KFLANNSelector("forward"), StandardScaler(), KNeighborsClassifier())
    grid = GridSearchCV(pipeline, {"kflannselector__max_features": np.array([1, 5])}, cv=3).fit(
        X, Y
    )
    assert grid.best_params_ == {"kflannselector__max_features": 5} and grid.best_score_ > 0.85
    grid = GridSearchCV(
        KFLANN(),
        {"n_clusters": [2, 3, 8]},
        scoring="adjusted_rand_score",
        cv=[(np.arange(178),) * 2],
    )
    assert grid.fit(X, Y).best_params_ == {"n_clusters": 3}


def test_keep_takes_names_and_positions():
    assert KFLANNSelector("forward", keep=["magnesium", 7]).fit(X, Y).get_support()[[4, 7]].all()


@pytest.mark.parametrize(
    ("estimator", "target", "message"),
    [
        (KFLANN(0), None, "clusters"),
        (KFLANN(vigilance=0), None, "vigilance"),
        (KFLANN(3, tolerance=0.01), None, "more than 32 nodes"),
        (KFLANNSelector("flaoting"), Y, "Did you mean 'floating'"),
        (KFLANNSelector(keep=[13]), Y, "from 0 to 12"),
        (KFLANNSelector(), X["alcohol"], "continuous"),
    ],
)
def test_bad_input(estimator, target, message):
    with pytest.raises(ValueError, match=message):
        estimator.fit(X, target)


def test_one_class_is_refused():
    with pytest.raises(ValueError, match="same class"):
        KFLANNSelector().fit(np.arange(20.0).reshape(10, 2), np.zeros(10, int))


@pytest.mark.parametrize(
    ("model", "name"), [(KFLANN(0), "'n_clusters'"), (KFLANNSelector("all"), "'search'")]
)
def test_a_bad_parameter_is_reported_under_its_own_name(model, name):
    with pytest.raises(ValueError, match=name):
        model.fit(np.arange(20.0).reshape(10, 2))


@pytest.mark.parametrize("classes", [None, np.arange(90) % 3])
def test_the_selector_warns_of_pure_noise(classes):
    with pytest.warns(UserWarning, match="found nothing"):
        KFLANNSelector().fit(np.random.default_rng(0).normal(size=(90, 9)), classes)
