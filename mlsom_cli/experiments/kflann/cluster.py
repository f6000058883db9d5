"""`kflann cluster`: one subset of the features."""

from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from mlsom_cli.config.kflann import KflannSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.engines.arrays import Bools
from mlsom_cli.engines.search.fitting import Fit, fit_subset, refuse_overflow
from mlsom_cli.engines.search.problem import make_scorer
from mlsom_cli.engines.search.scoring import Scorer
from mlsom_cli.experiments.kflann import frames
from mlsom_cli.experiments.kflann.models import MODEL_KIND, pack_model
from mlsom_cli.experiments.kflann.rows import encode, find_features, remarks_on_rows
from mlsom_cli.experiments.tasks import Runner
from mlsom_cli.storage.archive import write_archive
from mlsom_cli.storage.results import Archive, Result


def cluster(
    settings: KflannSettings, dataset: Dataset, runner: Runner, save: Path | None = None
) -> Result:
    member = find_features(dataset, settings.features) | (not settings.features)
    with runner.progress("Clustering", 0):
        network = settings.kflann
        if dataset.classes is None and network.clusters == "auto" and not member.all():
            network = replace(network, clusters=_clusters_within(settings, dataset, member))
        _, table = encode(dataset, network.outliers)
        scorer = make_scorer(table, dataset.classes, network, settings.search)
        fit = fit_subset(scorer, member)
    refuse_overflow(fit, scorer)
    result = describe_clusters("cluster", dataset, scorer, fit, save)
    result.tables["summary"] = frames.summary_frame({"these features": fit}, dataset, scorer)
    result.tables["subsets"] = frames.numbered(
        frames.subsets_frame(fit.scores, dataset, scorer), "rank"
    )
    result.facts["remarks"] = remarks_on_rows(dataset, table, member)
    return result


def describe_clusters(
    kind: str, dataset: Dataset, scorer: Scorer, fit: Fit, save: Path | None
) -> Result:
    """What `cluster` and `select` both write of their one network."""
    model = pack_model(dataset, scorer, fit)
    if save:
        write_archive(save, MODEL_KIND, model)
    tables = {
        "nodes": frames.nodes_frame(fit, dataset, model.cluster_classes),
        "clusters": frames.rows_frame(dataset, np.zeros(len(dataset.features), bool), fit.labels),
        "sample": frames.sample_frame(dataset, fit),
    }
    loss = {"error": "error_rate", "balanced-error": "balanced_error_rate"}[scorer.search.criterion]
    facts: dict[str, Any] = {
        "name": dataset.name,
        "rows": scorer.table.rows,
        "feature_names": [feature.name for feature in dataset.features],
        "class_names": list(dataset.class_names),
        "loss": "unexplained" if dataset.classes is None else loss,  # the column that ranks
        "wanted_clusters": scorer.clusters,
        "clusters_chosen": dataset.classes is None and scorer.network.clusters == "auto",
        "converged": fit.converged,
    }
    return Result(kind, tables, facts, {"model": Archive(MODEL_KIND, model)}, ("nodes", "selected"))


def _clusters_within(settings: KflannSettings, dataset: Dataset, member: Bools) -> int:
    """The number of clusters that these features show, whatever the others do."""
    features = tuple(compress(dataset.features, member))
    narrowed = replace(dataset, features=features, values=dataset.values.compress(member, axis=1))
    _, table = encode(narrowed, settings.kflann.outliers)
    return make_scorer(table, None, settings.kflann, settings.search).clusters
