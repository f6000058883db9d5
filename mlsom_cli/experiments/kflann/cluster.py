"""`kflann cluster`: one subset of the features."""

from dataclasses import replace
from itertools import compress
from pathlib import Path

import numpy as np

from mlsom_cli.common.arrays import Bools
from mlsom_cli.config.kflann import KflannSettings
from mlsom_cli.data.copies import find_class_copies
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.engines.kflann.search.fitting import Fit, fit_subset, refuse_overflow
from mlsom_cli.engines.kflann.search.problem import MAX_FEATURES, make_scorer
from mlsom_cli.engines.kflann.search.scoring import Scorer
from mlsom_cli.engines.kflann.search.screening import screen
from mlsom_cli.engines.kflann.segments.choice import Segments
from mlsom_cli.experiments.kflann import frames
from mlsom_cli.experiments.kflann.facts import ClusterFacts
from mlsom_cli.experiments.kflann.holdout import split_at_test_file, try_subset
from mlsom_cli.experiments.kflann.models import pack_model
from mlsom_cli.experiments.kflann.rows import (
    encode,
    find_features,
    remarks_on_rows,
    without_test_file,
)
from mlsom_cli.experiments.profiles import profile_clusters
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.storage.archive import write_archive
from mlsom_cli.storage.formats import CLUSTER_MODEL
from mlsom_cli.storage.results import Archive, Facts, Result


def cluster(
    settings: KflannSettings, whole: Dataset, runner: Runner, save: Path | None = None
) -> Result[ClusterFacts]:
    dataset, network = without_test_file(whole), settings.kflann
    remarks: list[str] = []
    segments = None
    member = find_features(dataset, settings.features) | (not settings.features)
    with runner.progress("Clustering", 0):
        if dataset.classes is None and network.clusters == "auto":
            segments, remarks = _clusters_within(settings, dataset, member)
            network = replace(network, clusters=segments.clusters)
        encoding, table = encode(dataset, network.outliers)
        scorer, _ = make_scorer(table, dataset.classes, network, settings.search)
        fit = fit_subset(scorer, member)
    refuse_overflow(fit, scorer)
    remarks += remarks_on_rows(dataset, table, member)
    result = describe_clusters(settings, dataset, scorer, fit, remarks, segments)
    summary = frames.summary_frame({"these features": fit}, dataset, scorer)
    if whole.test_rows:
        fold = try_subset(whole, split_at_test_file(whole), encoding, scorer, fit)
        summary = frames.with_held_out(summary, {"these features": fold.chosen})
    subsets = frames.numbered(frames.subsets_frame(fit.scores, dataset, scorer), "rank")
    result.tables.update(summary=summary, subsets=subsets)
    return saved(result, save)


def saved(result: Result[Facts], path: Path | None) -> Result[Facts]:
    """The model that is saved is the one that was scored, so a test file has no part in it."""
    if path:
        write_archive(path, CLUSTER_MODEL, result.archives["model"].value)
    return result


def describe_clusters(
    settings: KflannSettings,
    dataset: Dataset,
    scorer: Scorer,
    fit: Fit,
    remarks: list[str],
    segments: Segments | None,
) -> Result[ClusterFacts]:
    """What `cluster` and `select` both write of their one network."""
    model = pack_model(dataset, scorer, fit)
    tables = {
        "nodes": frames.nodes_frame(fit, dataset, model.cluster_classes),
        "clusters": frames.rows_frame(dataset, np.zeros(len(dataset.features), bool), fit.labels),
        "sample": frames.sample_frame(dataset, fit),
        "profiles": profile_clusters(dataset, fit.labels),
    }
    if segments and settings.kflann.clusters == "auto" and len(segments.counts):
        tables["cluster_counts"] = frames.counts_frame(segments)
    loss = "balanced_error_rate" if scorer.is_balanced else "error_rate"
    judged = () if scorer.variance is None else scorer.table.sources[scorer.variance.columns]
    chosen = [feature.name for feature in model.encoding.features]
    facts = ClusterFacts(
        name=dataset.name,
        rows=scorer.table.rows,
        feature_names=[feature.name for feature in dataset.features],
        class_names=list(dataset.class_names),
        loss="unexplained" if dataset.classes is None else loss,
        wanted_clusters=scorer.clusters,
        clusters_chosen=dataset.classes is None and settings.kflann.clusters == "auto",
        converged=fit.converged,
        remarks=remarks,
        judged_features=len(set(judged)),
        copies=sorted(find_class_copies(dataset), key=lambda name: name not in chosen),
        are_clear=segments is None or segments.are_clear,
    )
    archives = {"model": Archive(CLUSTER_MODEL, model)}
    return Result("cluster", tables, facts, archives, verbatim=("nodes", "selected"))


def _clusters_within(
    settings: KflannSettings, dataset: Dataset, member: Bools
) -> tuple[Segments, list[str]]:
    """The clusters that these features show, whatever the others do; and any doubt."""
    features = tuple(compress(dataset.features, member))
    narrowed = replace(dataset, features=features, values=dataset.values.compress(member, axis=1))
    _, table = encode(narrowed, settings.kflann.outliers)
    _, segments = make_scorer(table, None, settings.kflann, settings.search)
    assert segments is not None
    if table.features > MAX_FEATURES or screen(table, None).passed.any():
        return segments, []
    return segments, [
        "None of these features shows more structure than noise would, so the clusters and their "
        "number may be arbitrary."
    ]
