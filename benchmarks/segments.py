"""`kflann select --no-target` beside KMeans with the silhouette: quality, repeating and time."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.harness import Check, Race, race, run_process, show
from benchmarks.kmeans_script import by_silhouette
from benchmarks.tables import find, lacks, with_classes
from mlsom_cli import KFLANN, KFLANNSelector

SETS = (  # noqa: SIM905
    "iris wine new-thyroid glass ionosphere seeds vehicle wdbc biopsy dermatology ecoli oils olive "
    "penguins4 segment wholesale zoo tissue"
).split()
RESAMPLED = {"penguins4": ["class"], "country": ["country"], "mall": ["CustomerID"]}
# name: the column to leave out, how many times as fast as the peer is required, and the aim
TIMED = {"colon": ("class", 0.3, 1), "creditcard": ("customer_id", 1, 2)}
SCRIPT = Path(__file__).with_name("kmeans_script.py")


def quality():
    ours, theirs, shares = [], [], []
    for name in SETS:
        values, classes = with_classes(name)
        selector = KFLANNSelector().fit(values)
        labels = KFLANN(selector.n_clusters_).fit_predict(selector.transform(values))
        ours.append(adjusted_rand_score(classes, labels))
        theirs.append(adjusted_rand_score(classes, by_silhouette(values)))
        shares += [selector.support_.mean()] * (values.shape[1] > 10)
        print(
            f"       {name}: {ours[-1]:.2f} against {theirs[-1]:.2f}; {labels.max() + 1} clusters "
            f"by {selector.support_.sum()} of {values.shape[1]} columns"
        )
    yield Check(
        f"Segments of {len(SETS)} tables: mean adjusted Rand index",
        f"{np.mean(ours):.3f}; KMeans with the silhouette {np.mean(theirs):.3f}",
        "that of KMeans (aim 0.63)",
        np.mean(ours) >= np.mean(theirs),
    )
    largest = max(shares)
    what = "Segments: the largest share of more than ten columns that is kept"
    yield Check(what, f"{largest:.0%}", "50%", largest <= 0.5)


def repeating(name, left_out):
    frame = pd.get_dummies(pd.read_csv(find(name)).drop(columns=left_out), drop_first=True)
    samples = (frame.fillna(frame.median()).sample(frac=0.95, random_state=n) for n in range(10))
    counts = Counter(KFLANNSelector().fit(sample.astype(float)).n_clusters_ for sample in samples)
    ((count, times),) = counts.most_common(1)
    what = f"Segments: the same K on ten 95% samples of {name}"
    return Check(what, f"{times} times, K = {count}", "8 times", times >= 8)


def timing(name, left_out, required, aim):
    command = f"kflann select --dataset {find(name)} --no-target --ignore {left_out} --jobs 1"
    peer_seconds, seconds, *_ = race(
        lambda: run_process(f"python {SCRIPT} {find(name)} {left_out}"),
        lambda: run_process(command),
        rounds=2,
    )
    work = f"kflann select --no-target, {name}"
    return Race(work, "KMeans with the silhouette", peer_seconds, seconds, required, aim)


def run():
    if not lacks([*SETS, *RESAMPLED, *TIMED]):
        yield from quality()
        yield from (repeating(*each) for each in RESAMPLED.items())
        yield from (timing(name, *each) for name, each in TIMED.items())


if __name__ == "__main__":
    show(run())
