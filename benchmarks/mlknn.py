"""ML-kNN on yeast, beside scikit-multilearn-ng."""

import subprocess
import sys
import tempfile
import timeit
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.harness import Race, show
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.mlsom import Setup
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.data.splits import make_splits
from mlsom_cli.engines.multilabel.baselines.mlknn import fit_mlknn
from mlsom_cli.engines.multilabel.measures import measure
from mlsom_cli.experiments.mlsom.trials import encode_training
from mlsom_cli.methods.table import METHODS

# The peer has scikit-multilearn's import name, so it runs in a process of its own.
PEER = """
import sys, timeit
sys.path.insert(0, sys.prefix + "/ng")
import numpy as np
from skmultilearn.adapt import MLkNN
from threadpoolctl import threadpool_limits

data = dict(np.load("split.npz"))
def work():
    return MLkNN(k=10, s=1).fit(data["features"], data["labels"].astype(int)).predict(data["test"])
with threadpool_limits(1):
    print(min(timeit.repeat(work, number=1, repeat=3)))
np.save("predicted.npy", work().toarray() > 0)
"""


def run():
    setup = Setup(DatasetSettings("yeast"))
    dataset = load_dataset(setup.dataset, "labels")
    split = make_splits(dataset, setup.split)[0]
    encoded = encode_training(dataset, METHODS["mlknn"], setup, split.train)
    encoding, training = encoded.encoding, encoded.training
    features, labels = training.labelled()
    test = encoding.apply(dataset.values, split.test)

    def work():
        return fit_mlknn(features, labels, k=10, smoothing=1).classify(test).labels

    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        np.savez(Path(folder, "split.npz"), features=features, labels=labels, test=test)
        peer_seconds = float(subprocess.check_output([sys.executable, "-c", PEER], cwd=folder))
        our_seconds = min(timeit.repeat(work, number=1, repeat=3))
        predictions = np.load(Path(folder, "predicted.npy")), work()
    theirs, ours = (measure(dataset.labels[split.test], each)["f1"] for each in predictions)
    yield Race(
        "ML-kNN fit and predict, yeast",
        "scikit-multilearn-ng",
        peer_seconds,
        our_seconds,
        required=10,
        aim=20,
        quality=f"F1 {theirs:.3f} (peer), {ours:.3f} (ours)",
        equal_quality=ours > theirs - 0.02,
    )


if __name__ == "__main__":
    show(run())
