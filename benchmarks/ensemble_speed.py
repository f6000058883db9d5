"""The ensemble's fit and predict, beside extra trees and a tuned kernel, and as the table grows."""

import time
import tracemalloc
from functools import partial
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import DATASETS, predict, runs
from benchmarks.harness import Check, Race, race, show
from benchmarks.kernel_ridge import kernel_ridge
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.mlsom import Setup
from mlsom_cli.engines.multilabel.classifier import TrainingRows
from mlsom_cli.engines.multilabel.measures import measure
from mlsom_cli.methods.table import Fitting

# What grows tenfold, and the (rows, features, labels) before and after.
GROWTH = {
    "rows": ((10_000, 100, 10), (100_000, 100, 10)),
    "labels": ((10_000, 100, 100), (10_000, 100, 1000)),
    "features": ((2000, 2000, 20), (2000, 20_000, 20)),
}
MOST_GROWTH = 20


def run():
    for name in ("yeast", "scene"):
        yield beside_extra_trees(name)
    yield beside_kernel()
    for what, shapes in GROWTH.items():
        before, after = (np.array(cost(*shape)) for shape in shapes)
        size = "{:,} × {:,} with {:,} labels".format(*shapes[1])
        yield Check(
            f"Ensemble with ten times the {what}, up to {size}",
            f"{before[0]:.1f} s to {after[0]:.1f} s, {before[1]:.0f} MB to {after[1]:.0f} MB",
            f"each at most {MOST_GROWTH} times as much",
            (after / before).max() <= MOST_GROWTH,
        )


def beside_extra_trees(name):
    fitting, test, truth = next(runs(name, "som-ensemble"))
    works = (partial(predict, method, fitting, test) for method in ("extra-trees", "som-ensemble"))
    peer_seconds, our_seconds, *predictions = race(*works, rounds=5)
    theirs, ours = (measure(truth, predicted)["f1"] for predicted in predictions)
    return Race(
        f"Ensemble fit and predict, {name}",
        "100 extra trees",
        peer_seconds,
        our_seconds,
        required=1,
        aim=2,
        quality=f"F1 {theirs:.3f} (peer), {ours:.3f} (ours)",
        equal_quality=ours >= theirs,
    )


def beside_kernel():
    """On the first three default splits of each of the nine sets."""

    def kernel(fitting, test):
        return kernel_ridge(*fitting.training.labelled(), test)

    def mean_f1(method, classify):
        splits = [split for name in DATASETS for split in islice(runs(name, method), 3)]
        return lambda: np.mean([measure(truth, classify(*given))["f1"] for *given, truth in splits])

    works = mean_f1("knn-br", kernel), mean_f1("som-ensemble", partial(predict, "som-ensemble"))
    peer_seconds, our_seconds, theirs, ours = race(*works, rounds=1)
    return Race(
        "Ensemble fit and predict, nine sets",
        "tuned Laplacian kernel ridge",
        peer_seconds,
        our_seconds,
        required=4,
        quality=f"mean F1 {theirs:.3f} (peer), {ours:.3f} (ours)",
        equal_quality=ours >= theirs - 0.003,  # what other rounding can move
    )


def cost(rows, features, labels):
    """Seconds and peak megabytes to fit on 70% of a generated table and predict the rest."""
    random = np.random.default_rng(0)
    table = random.normal(size=(rows, features))
    tags = table[:, :25] @ random.normal(size=(25, labels)) > 7
    cut = rows * 7 // 10
    training = TrainingRows(table[:cut], tags[:cut], np.ones(cut, dtype=bool))
    fitting = Fitting(training, Setup(DatasetSettings("generated")), 0)
    tracemalloc.start()
    with threadpool_limits(1):
        started = time.process_time()
        predict("som-ensemble", fitting, table[cut:])
        seconds = time.process_time() - started
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


if __name__ == "__main__":
    show(run())
