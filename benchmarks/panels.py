"""Gene panels beside mRMR's, which the nearest centroid scores, in three times five folds."""

from itertools import combinations

import numpy as np
import pandas as pd
from mrmr import mrmr_classif
from sklearn.feature_selection import f_classif
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.harness import Check, show
from benchmarks.selection_quality import held_out_error
from benchmarks.tables import lacks, with_classes
from mlsom_cli import KFLANN, KFLANNSelector

SETS = ["khan", "colon", "allaml", "tissue"]
FOLDS, MOST_GENES = 5, 20


def peer_error(panel, train, test):
    model = make_pipeline(StandardScaler(), NearestCentroid()).fit(train[0][:, panel], train[1])
    return 100 - 100 * model.score(test[0][:, panel], test[1])


def correlations(target_column, features, X):
    """What mRMR computes by default, but in one product: its own loop takes minutes here."""
    values = X.to_numpy()[:, features]
    values, target = values - values.mean(axis=0), X[target_column] - X[target_column].mean()
    lengths = np.linalg.norm(values, axis=0) * np.linalg.norm(target)
    return pd.Series(target.to_numpy() @ values / lengths, features)


def mrmr_order(values, classes):
    return mrmr_classif(
        pd.DataFrame(values),
        pd.Series(classes),
        MOST_GENES,
        relevance=lambda X, y: pd.Series(f_classif(X, y)[0]).fillna(0),
        redundancy=correlations,
        show_progress=False,
    )


def study(name):
    values, classes = with_classes(name)
    panels, errors = [], []
    folds = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=3, random_state=0)
    for split in folds.split(values, classes):
        train, test = ((values[rows], classes[rows]) for rows in split)
        panels.append(panel := KFLANNSelector().fit(*train).support_)
        order = mrmr_order(*train)
        theirs = (peer_error(order[:size], train, test) for size in (panel.sum(), MOST_GENES))
        errors.append([held_out_error(KFLANN(classes.max() + 1), panel, train, test), *theirs])
    repeats = (panels[start : start + FOLDS] for start in range(0, len(panels), FOLDS))
    pairs = (pair for repeat in repeats for pair in combinations(repeat, 2))
    overlap = np.mean([(one & other).sum() / (one | other).sum() for one, other in pairs])
    figures = [*np.mean(errors, axis=0), overlap, np.mean(np.sum(panels, axis=1))]
    line = "{:.1f}% against {:.1f}% and {:.1f}%; overlap {:.2f}, {:.1f} genes".format(*figures)
    print(f"       {name}: {line}", flush=True)
    return figures


def run():
    if lacks(SETS):
        return
    ours, as_many, twenty, overlap, genes = np.mean([study(name) for name in SETS], axis=0)
    yield Check(
        "Panels of four gene tables: held-out error",
        f"{ours:.1f}% with {genes:.1f} genes; mRMR {as_many:.1f}% with as many, and {twenty:.1f}% "
        f"with {MOST_GENES}",
        f"mRMR's with as many (aim: with {MOST_GENES})",
        ours <= as_many and genes <= MOST_GENES,
    )
    yield Check("Panels: overlap of the folds (Jaccard)", f"{overlap:.2f}", "0.3", overlap >= 0.3)


if __name__ == "__main__":
    show(run())
