"""The tables of a result folder. Features are numbered from 1, and rates are in per cent."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress, pairwise
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.arrays import Bools, Floats, Ints
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.encoders import Feature
from mlsom_cli.data.encoders.dates import Date
from mlsom_cli.data.encoders.durations import Duration
from mlsom_cli.data.encoders.numbers import Number
from mlsom_cli.engines.kflann.search.agreement import adjusted_rand_index, one_to_one_error
from mlsom_cli.engines.kflann.search.criteria import count_classes
from mlsom_cli.engines.kflann.search.fitting import Fit
from mlsom_cli.engines.kflann.search.held_out import HeldOut
from mlsom_cli.engines.kflann.search.scoring import Scorer, Scores
from mlsom_cli.engines.kflann.segments.choice import Segments
from mlsom_cli.experiments.kflann.facts import Subset
from mlsom_cli.storage.tables import with_columns

SAMPLE_ROWS = 2000
SAMPLE_FEATURES = 30
REFERENCE = "nearest centroid"


def subset_of(member: Bools) -> Subset:
    return tuple((np.flatnonzero(member) + 1).tolist())


def subsets_frame(scores: Scores, dataset: Dataset, scorer: Scorer) -> pd.DataFrame:
    names = ["", *(feature.name for feature in dataset.features)]
    chosen = tuple((np.nonzero(scores.members)[1] + 1).tolist())
    subsets = [chosen[start:end] for start, end in pairwise([0, *np.cumsum(scores.sizes).tolist()])]
    columns: dict[str, Any] = {
        "features": subsets,
        "names": [", ".join([names[at] for at in subset]) for subset in subsets],
        "size": scores.sizes,
        "clusters": scores.clusters,
        "error_rate": 100 * scores.error,
        "balanced_error_rate": 100 * scores.balanced_error,
    }
    if scorer.classes is None:
        columns["unexplained"] = 100 * scores.loss
    if scorer.network.vigilance == "auto":
        varying = np.count_nonzero(scores.members & scorer.table.varying, axis=1)
        columns["vigilance"] = 1 - scores.slack / np.maximum(varying, 1)
    return pd.DataFrame(columns)


def numbered(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """With a first column that counts from 1."""
    frame.insert(0, name, np.arange(1, len(frame) + 1))
    return frame


def summary_frame(fits: Mapping[str, Fit], dataset: Dataset, scorer: Scorer) -> pd.DataFrame:
    """A row for each named subset, and a last one for having no clusters."""
    error, balanced, loss = scorer.without_clusters()
    nothing: dict[str, Any] = {
        "subset": "no clusters",
        "features": (),
        "names": "",
        "size": 0,
        "clusters": 1,
    }
    rates = {"error_rate": 100 * error, "balanced_error_rate": 100 * balanced}
    rates |= {"unexplained": 100 * loss} if scorer.classes is None else {}
    rows = [
        {
            "subset": name,
            **subsets_frame(fit.scores, dataset, scorer).iloc[0].to_dict(),
            **_agreement(fit.labels, scorer.classes),
            "vigilance": fit.vigilance,
            "tolerance": fit.tolerance,
            "epochs": fit.epochs,
        }
        for name, fit in fits.items()
    ]
    one_cluster = np.zeros(scorer.table.rows, np.uint8)
    return pd.DataFrame([*rows, nothing | rates | _agreement(one_cluster, scorer.classes)])


def with_reference(summary: pd.DataFrame, reference: HeldOut, features: int) -> pd.DataFrame:
    """The summary, with a row for the nearest centroid before its last."""
    row = {"subset": REFERENCE, "features": (), "names": "", "size": features}
    row |= {"clusters": len(np.unique(reference.classes))} | held_out_rates(reference)
    return pd.concat([summary[:-1], pd.DataFrame([row]), summary[-1:]], ignore_index=True)


def counts_frame(segments: Segments) -> pd.DataFrame:
    """A row for each number of clusters that was tried."""
    return pd.DataFrame(
        {
            "clusters": segments.counts,
            "quality": segments.quality,
            "stability": segments.stability,
            "score": segments.scores,
            "silhouette": segments.silhouette,
            "explained": 100 * segments.explained,
            "chosen": (segments.counts == segments.clusters).astype(int),
        }
    )


def held_out_rates(trial: HeldOut, prefix: str = "") -> dict[str, float]:
    shares = {"error_rate": trial.error}
    if len(trial.classes):
        shares["balanced_error_rate"] = trial.balanced_error
    else:
        shares["unexplained"] = trial.unexplained
    return {prefix + name: 100 * share for name, share in shares.items()}


def with_held_out(summary: pd.DataFrame, trials: Mapping[str, HeldOut]) -> pd.DataFrame:
    """The summary, with the held-out rates of the subsets of these names."""
    rates = {name: held_out_rates(trial, "held_out_") for name, trial in trials.items()}
    return summary.join(pd.DataFrame(rates).T, on="subset")


def _agreement(labels: Ints, classes: Ints | None) -> dict[str, float]:
    if classes is None:
        return {}
    counts = count_classes(labels[None], classes)[0]
    return {
        "one_to_one_error_rate": 100 * one_to_one_error(counts),
        "adjusted_rand_index": adjusted_rand_index(counts),
    }


def nodes_frame(fit: Fit, dataset: Dataset, cluster_classes: tuple[str, ...]) -> pd.DataFrame:
    """For each cluster: its size, its classes, and the row that its node lies on."""
    columns: dict[str, Any] = {
        "cluster": np.arange(len(fit.nodes)),
        "rows": np.bincount(fit.labels),
    }
    if dataset.classes is not None:
        counts = count_classes(fit.labels[None], dataset.classes)[0]
        columns["class"] = cluster_classes
        columns |= {
            f"class={name}": each for name, each in zip(dataset.class_names, counts.T, strict=False)
        }
    return with_columns(columns, _cells(dataset, fit.scores.members[0], fit.nodes).items())


def rows_frame(dataset: Dataset, member: Bools, labels: Ints) -> pd.DataFrame:
    """The user's own ids, these features and the class, with each row's cluster."""
    own: dict[str, Any] = dataset.ids | _cells(dataset, member, slice(None))
    if dataset.classes is not None:
        own[dataset.target_name or "class"] = _words(dataset.class_names, dataset.classes)
    return with_columns(own, [("cluster", labels)])


def sample_frame(dataset: Dataset, fit: Fit) -> pd.DataFrame:
    """Evenly spaced rows for a picture: cluster, class, and then the subset's first features."""
    rows = np.arange(0, len(fit.labels), -(-len(fit.labels) // SAMPLE_ROWS))
    member = fit.scores.members[0]
    columns: dict[str, Any] = {"cluster": fit.labels[rows], "class": ""}
    if dataset.classes is not None:
        columns["class"] = _words(dataset.class_names, dataset.classes[rows])
    # An axis needs a date as a number.
    plain = (each if each.categories else Number(each.name) for each in dataset.features)
    undated = replace(dataset, features=tuple(plain))
    shown = member & (member.cumsum() <= SAMPLE_FEATURES)
    return with_columns(columns, _cells(undated, shown, rows).items())


def _cells(dataset: Dataset, member: Bools, rows: Ints | slice) -> dict[str, Any]:
    chosen = compress(enumerate(dataset.features), member)
    return {feature.name: _as_read(feature, dataset.values[rows, at]) for at, feature in chosen}


def _as_read(feature: Feature, values: Floats) -> Any:
    """Categories and dates spelled out, whole numbers without a point, and missing cells empty."""
    missing = np.isnan(values)
    present = np.where(missing, 0, values)
    if feature.categories:
        return _words(feature.categories, np.where(missing, -1, present).astype(np.intp))
    if isinstance(feature, Date | Duration):
        days, places = np.unique(present, return_inverse=True)
        return np.where(missing, "", np.array([*map(feature.spell, days.tolist())], "O")[places])
    if (np.abs(present) < 2**53).all() and (present == np.rint(present)).all():
        return pd.arrays.IntegerArray(present.astype(np.int64), missing)
    return values


def _words(words: tuple[str, ...], indices: Ints) -> Any:
    """Index −1 gives an empty cell."""
    return pd.Categorical.from_codes(indices + 1, pd.Index(["", *words]))
