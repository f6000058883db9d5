"""How good the default selection is: on generated clusters, and on real sets beside mlxtend.

python -m benchmarks.selection_quality [FILE.csv ...], where each file ends with its class.
"""

import sys
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from mlxtend.feature_selection import SequentialFeatureSelector
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.preprocessing import MinMaxScaler
from threadpoolctl import threadpool_limits

from benchmarks.clusters import KINDS, hidden_clusters
from benchmarks.kflann_search import kmeans, purity
from mlsom_cli import KFLANN, KFLANNSelector
from mlsom_cli.common.shipped import shipped_folder
from mlsom_cli.report.blocks import Table
from mlsom_cli.report.render.export import markdown

SEEDS, ROWS, NEW_ROWS = 10, 1000, 10_000


def held_out_error(model, columns, train, test, balanced=True):
    """In per cent. Each cluster stands for the class that its training rows vote for.

    If `balanced`, every class weighs alike in that vote, as in the model that `kflann` saves.
    """
    labels = model.fit(train[0][:, columns]).labels_
    votes = pd.crosstab(labels, train[1], normalize=balanced and "columns").idxmax(axis=1)
    return 100 * np.mean(votes.reindex(model.predict(test[0][:, columns])).to_numpy() != test[1])


def timed(function, *arguments):
    started = time.process_time()
    return function(*arguments), time.process_time() - started


def generated_trial(kind, seed):
    values, classes, informative = hidden_clusters(kind, seed, ROWS + NEW_ROWS)
    train, test = (values[:ROWS], classes[:ROWS]), (values[ROWS:], classes[ROWS:])
    labelled, blind = KFLANNSelector().fit(*train), KFLANNSelector().fit(train[0])
    network = KFLANN(labelled.n_clusters_)
    chosen, five = (
        held_out_error(network, c, train, test) for c in (labelled.support_, informative)
    )
    return {
        "no noise": not labelled.support_[~informative].any(),
        "within a point": chosen <= five + 1,
        "error": chosen,
        "error of the five": five,
        "no noise, no classes": not blind.support_[~informative].any(),
        "right K, no classes": blind.n_clusters_ == labelled.n_clusters_,
    }


def generated_table():
    rows = []
    for kind in KINDS:
        trials = pd.DataFrame([generated_trial(kind, seed) for seed in range(SEEDS)])
        cells = [
            f"{column.sum()}" if column.dtype == bool else f"{column.mean():.1f}"
            for _, column in trials.items()
        ]
        rows.append([kind, *cells])
    return Table(f"Generated clusters, over {SEEDS} seeds", ["clusters", *trials.columns], rows)


def fold_trial(train, test):
    clusters = train[1].max() + 1
    ours, our_seconds = timed(KFLANNSelector().fit, *train)
    plain = KFLANNSelector(criterion="error").fit(*train)  # which is what the peer minimizes
    scaler = MinMaxScaler(clip=True).fit(train[0])
    scaled = [(scaler.transform(values), classes) for values, classes in (train, test)]
    peer = SequentialFeatureSelector(
        kmeans(clusters), k_features="best", floating=True, scoring=purity, cv=0
    )
    _, peer_seconds = timed(peer.fit, *scaled[0])
    everything = np.arange(train[0].shape[1])
    return {
        "kflann": held_out_error(KFLANN(clusters), ours.support_, train, test),
        "by plain error": held_out_error(KFLANN(clusters), plain.support_, train, test, False),
        "all features": held_out_error(KFLANN(clusters), everything, train, test),
        "mlxtend": held_out_error(kmeans(clusters), list(peer.k_feature_idx_), *scaled, False),
        "KMeans, all": held_out_error(kmeans(clusters), everything, *scaled, False),
        "features": len(everything),
        "kflann's": ours.support_.sum(),
        "mlxtend's": len(peer.k_feature_idx_),
        "kflann, s": our_seconds,
        "mlxtend, s": peer_seconds,
    }


def real_table(files):
    means = {}
    for file in files:
        frame = pd.read_csv(file)
        values, classes = frame.iloc[:, :-1].to_numpy(float), pd.factorize(frame.iloc[:, -1])[0]
        folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
        trials = [
            fold_trial(*((values[rows], classes[rows]) for rows in split))
            for split in folds.split(values, classes)
        ]
        means[file.stem] = pd.DataFrame(trials).mean()
    table = pd.DataFrame(means).T
    table.loc["mean"] = table.mean()
    rows = [
        [name, *(f"{value:.{3 if ', s' in column else 1}f}" for column, value in row.items())]
        for name, row in table.iterrows()
    ]
    return Table("Held-out error, subset size and time", ["data set", *table.columns], rows)


if __name__ == "__main__":
    bundled = [shipped_folder("datasets") / f"{n}.csv" for n in ("iris", "wine", "new-thyroid")]
    warnings.simplefilter("ignore", ConvergenceWarning)  # KMeans on a constant column
    with threadpool_limits(1):
        print(markdown(generated_table()), flush=True)
        print(markdown(real_table([*bundled, *map(Path, sys.argv[1:])])))
