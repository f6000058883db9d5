import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC
from skmultilearn.problem_transform import BinaryRelevance

import mlsom_cli


def test_a_users_estimators_meet_the_same_splits():
    estimators = {
        "forest": RandomForestClassifier(10),
        "logistic": OneVsRestClassifier(LogisticRegression()),
        "ridge": RidgeClassifier(),
        "one label only": LogisticRegression(),
    }
    first, second = (
        mlsom_cli.compare("emotions", ["constant"], estimators, {"split.runs": 2}, jobs=1)
        for _ in range(2)
    )
    assert first.tables["runs"].equals(second.tables["runs"])
    summary = first.tables["summary"].set_index("method")
    assert (summary.loc[["forest", "logistic"], "auc"] > 0.75).all()
    assert summary.loc["ridge", "f1"] > summary.loc["constant", "f1"]
    assert len(first.failures) == 1
    assert first.failures[0].startswith("one label only on emotions: ValueError")


def test_a_built_in_name_is_not_for_reuse():
    with pytest.raises(ValueError, match="built-in"):
        mlsom_cli.compare("flags", ["mlknn"], estimators={"mlknn": RidgeClassifier()})


def test_a_wrapper_that_has_no_probabilities():
    wrapped = {"mine": BinaryRelevance(SVC())}
    result = mlsom_cli.compare("emotions", ["constant"], wrapped, {"split.runs": 1})
    f1 = result.tables["summary"]["f1"]
    assert not result.failures and f1[1] > f1[0]


TWICE = """
from mlsom_cli import compare
settings = {"dataset.labels": "last:3", "split.runs": 1, "rules": "own"}
first, second = (compare("ties.csv", ["knn-br"], None, settings, jobs=1) for _ in range(2))
assert first.tables["runs"].equals(second.tables["runs"])
"""


def test_the_task_that_imports_scikit_learn_breaks_ties_as_later_ones_do(tmp_path):
    cells = np.random.default_rng(0).random((700, 43)) < 0.2
    pd.DataFrame(cells.astype(int)).add_prefix("c").to_csv(tmp_path / "ties.csv", index=False)
    subprocess.run([sys.executable, "-c", TWICE], cwd=tmp_path, check=True, env={})
