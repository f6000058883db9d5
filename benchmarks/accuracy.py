"""F1 when only some training rows have labels: `python -m benchmarks.accuracy [DATASET ...]`."""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
from threadpoolctl import threadpool_limits

from mlsom_cli.common.seeds import generator
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.mlsom import Setup
from mlsom_cli.data.encoders.table import encode
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.data.splits import make_splits
from mlsom_cli.engines.multilabel.measures import measure
from mlsom_cli.experiments.mlsom.trials import encode_training
from mlsom_cli.methods.fitting import fit_method
from mlsom_cli.methods.table import METHODS, Fitting
from mlsom_cli.report.blocks import Table
from mlsom_cli.report.render.export import markdown

DATASETS = ["flags", "emotions", "cal500", "yeast", "genbase", "scene", "medical", "enron", "birds"]
SHARES = [0.05, 0.1, 0.25]
# Each contender's method, and whether it is given the rows without labels.
CONTENDERS = {
    "ensemble": ("som-ensemble", True),
    "ensemble, labelled rows only": ("som-ensemble", False),
    "extra trees": ("extra-trees", False),
}


@cache
def loaded(name):
    return load_dataset(DatasetSettings(name), "labels")


def runs(name, method, share=1, keep_rows=True):
    """For each of the default splits: what to fit on, the test rows, and their labels.

    The same share of the rows keep their labels for every method, and at every larger share.
    """
    setup, whole = Setup(DatasetSettings(name)), loaded(name)
    for run, split in enumerate(make_splits(whole, setup.split)):
        order = generator(0, run, "labelled").permutation(len(split.train))
        known = np.isin(np.arange(len(whole.known)), split.train[order < round(share * len(order))])
        dataset = replace(whole, known=known, labels=whole.labels & known[:, None])
        rows = split.train if keep_rows else np.flatnonzero(known)
        encoded = encode_training(dataset, METHODS[method], setup, rows)
        test = encode(encoded.encoding, encoded.terms, dataset, split.test)
        yield Fitting(encoded.training, setup, run), test, whole.labels[split.test]


def predict(method, fitting, test):
    return next(fit_method(METHODS[method], [fitting])).classify(test).labels


def mean_f1(name, method, share, keep_rows):
    splits = runs(name, method, share, keep_rows)
    return np.mean([measure(truth, predict(method, *given))["f1"] for *given, truth in splits])


def few_labels(names):
    rows = []
    for share in SHARES:
        for contender, (method, keep_rows) in CONTENDERS.items():
            f1 = [mean_f1(name, method, share, keep_rows) for name in names]
            rows.append([f"{share:.0%}", contender, *(f"{x:.3f}" for x in (*f1, np.mean(f1)))])
    header = ["Labels", "Method", *names, "Mean"]
    return Table("F1 with a share of the training labels", header, rows, left=(1,))


if __name__ == "__main__":
    with threadpool_limits(1):
        print(markdown(few_labels(sys.argv[1:] or DATASETS)))
