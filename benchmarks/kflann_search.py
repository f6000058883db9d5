"""Exhaustive search, beside mlxtend's with KMeans."""

import numpy as np
from mlxtend.feature_selection import ExhaustiveFeatureSelector
from sklearn.cluster import KMeans
from sklearn.preprocessing import minmax_scale

from benchmarks.harness import Race, race, show
from mlsom_cli import KFLANNSelector
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.loading import load_dataset

PROTOCOLS = {
    "defaults": {},
    "paper's protocol": {
        "vigilance": 1.0,
        "tuning": "bisect",
        "order": "file",
        "outliers": "keep",
        "criterion": "error",
        "exact_clusters": False,
        "screen": False,
    },
}


def kmeans(clusters):
    return KMeans(clusters, n_init=1, random_state=0)


def purity(model, values, classes):
    """The share of the fitted rows that are in their cluster's majority class."""
    width = classes.max() + 1
    counts = np.bincount(model.labels_ * width + classes, minlength=model.n_clusters * width)
    return counts.reshape(-1, width).max(axis=1).sum() / len(classes)


def search_race(work, values, classes, keep, required, aim):
    def peer():
        search = ExhaustiveFeatureSelector(
            kmeans(3),
            min_features=max(1, len(keep)),
            max_features=values.shape[1],
            fixed_features=keep or None,
            scoring=purity,
            cv=0,
            print_progress=False,
        )
        return search.fit(minmax_scale(values), classes)

    for name, protocol in PROTOCOLS.items():
        selector = KFLANNSelector("exhaustive", keep=keep, **protocol)
        peer_seconds, seconds, theirs, ours = race(peer, lambda s=selector: s.fit(values, classes))
        assert len(theirs.subsets_) == len(ours.subsets_)
        errors = 100 * (1 - theirs.best_score_), 100 * ours.losses_[0]
        loss = "balanced error" if name == "defaults" else "error"
        yield Race(
            f"{work}, {name}",
            "mlxtend with KMeans",
            peer_seconds,
            seconds,
            required,
            aim,
            f"least error {errors[0]:.2f}% (peer), least {loss} {errors[1]:.2f}% (ours)",
            equal_quality=errors[1] <= errors[0] + 1,  # they are different clusterers
        )


def run():
    wine = load_dataset(DatasetSettings("wine"), "target")
    yield from search_race("All subsets of wine", wine.values, wine.classes, (), 30, 70)

    random = np.random.default_rng(0)
    rows = random.integers(len(wine.values), size=100_000)
    jitter = 0.3 * wine.values.std(axis=0) * random.normal(size=(len(rows), 13))
    tall = wine.values[rows] + jitter, wine.classes[rows]
    yield from search_race("256 subsets of 100,000 × 13", *tall, (0, 1, 2, 3, 4), 1, 2)


if __name__ == "__main__":
    show(run())
