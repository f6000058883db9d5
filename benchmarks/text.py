"""Text and sparse sets beside TF-IDF with logistic regression, and napkinXC."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfTransformer
from threadpoolctl import threadpool_limits

from benchmarks import text_script
from benchmarks.generated import write_documents
from benchmarks.harness import Check, Race, one_core, run_process, show
from benchmarks.tables import find, lacks
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.catalogue.entries import CATALOGUE
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.engines.multilabel.decisions import Decision
from mlsom_cli.engines.multilabel.measures import row_f1

TAGS = {"goemotions": "emotions", "netflix": "listed_in"}
# Required, and the aim.
F1 = {
    "goemotions": (0.60, 0.62),
    "netflix": (0.695, 0.72),
    "bibtex": (0.50, 0.52),
    "delicious": (0.375, 0.39),
}
PEERS = {"logistic": "logistic regression", "napkinxc": "napkinXC"}


def files(name):
    """The training file, the test file, and the value of --labels."""
    if name in TAGS:
        parts = (find(f"{name}-{part}") for part in ("train", "test"))
        return *parts, f"tags:{TAGS[name]}"
    return tuple(path.absolute() for path in CATALOGUE[name].fetch())


def peer_tables(name):
    train, test, labels = files(name)
    if name in TAGS:
        return text_script.tables(train, test, TAGS[name])
    dataset = load_dataset(DatasetSettings(str(train), str(labels), test=str(test)), "labels")
    rows, first = dataset.values.cells, len(dataset.known) - dataset.test_rows
    weighted = TfidfTransformer(sublinear_tf=True).fit(rows[:first]).transform(rows).astype("f")
    return weighted[:first], dataset.labels[:first], weighted[first:], dataset.labels[first:]


def f1(scores, truth):
    return row_f1(truth, Decision("top-k").apply(scores)).mean()


def tuned(peer, rows, labels, new, truth):
    """The best C on a fifth of the training rows, and the test F1 with it."""
    held = np.arange(len(labels)) % 5 == 0
    inner = rows[~held], labels[~held], rows[held]
    c = max((1, 3, 10), key=lambda c: f1(text_script.scores(peer, c, *inner), labels[held]))
    return c, f1(text_script.scores(peer, c, rows, labels, new), truth)


def ours(name, more=""):
    train, test, labels = files(name)
    command = f"mlsom train --dataset {train} --test {test} --labels {labels} --out . {more}"
    with tempfile.TemporaryDirectory() as folder:
        process = run_process(command, folder)
        return pd.read_csv(Path(folder, "summary.csv")).iloc[0], process


def accuracy(name):
    tables = peer_tables(name)
    with threadpool_limits(1):
        peers = {peer: tuned(peer, *tables) for peer in PEERS}
    own, (required, aim) = ours(name)[0]["f1"], F1[name]
    beside = ", ".join(f"{PEERS[peer]} {score:.3f}" for peer, (_, score) in peers.items())
    figures = f"{own:.3f}; {beside}"
    yield Check(f"F1 on the test file, {name}", figures, f"{required} (aim {aim})", own >= required)
    if name == "goemotions":
        macro = ours(name, "--set classifier.measure=macro-f1")[0]["macro_f1"]
        yield Check(f"Macro F1, {name}", f"{macro:.3f}", "0.49 (aim 0.54)", macro >= 0.49)
        yield from speed(name, peers, own)


def speed(name, peers, own):
    """The peers get their tuned C for nothing."""
    train, test, _ = files(name)
    for peer, (c, score) in peers.items():
        script = f"python {text_script.__file__} {peer} {c} {train} {test} {TAGS[name]} scores"
        with one_core():
            rounds = [(run_process(script).seconds, ours(name)[1].seconds) for _ in range(3)]
        yield Race(
            f"From the file to predictions, {name}, whole process",
            f"TF-IDF with {PEERS[peer]}",
            *np.min(rounds, axis=0),
            required=1 if peer == "logistic" else 0,
            aim=None if peer == "logistic" else 2,
            quality=f"F1 {score:.3f} (peer), {own:.3f} (ours)",
            equal_quality=own >= score,
        )


def growth():
    """With one job, since the large table would get only one, to save memory."""
    train = "mlsom train --dataset texts.csv --labels tags:tags --set split.runs=1 --save m.npz"
    train += " --jobs 1"
    measured = []
    for rows in (50_000, 500_000):
        with tempfile.TemporaryDirectory() as folder:
            write_documents(Path(folder, "texts.csv"), rows, labels=100)
            predict = "mlsom predict m.npz texts.csv --out predicted.csv"
            measured.append([run_process(command, folder) for command in (train, predict)])
    for name, limit, small, large in zip(
        ("train", "predict"), (4000, 1000), *measured, strict=True
    ):
        yield Check(
            f"mlsom {name}, 50,000 to 500,000 documents with 100 labels",
            f"{small.seconds:.0f} to {large.seconds:.0f} s, "
            f"{small.megabytes:,.0f} to {large.megabytes:,.0f} MB",
            f"about 10×, and {limit:,} MB",
            large.megabytes <= limit and large.seconds <= 12 * small.seconds,
        )


def run():
    for name in F1:
        if name in CATALOGUE or not lacks([f"{name}-train", f"{name}-test"]):
            yield from accuracy(name)
    yield from growth()


if __name__ == "__main__":
    show(run())
