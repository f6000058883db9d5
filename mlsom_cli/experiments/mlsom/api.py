"""`mlsom_cli.compare`: the comparison, from Python, with your own estimators in it."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from typing import Any

from mlsom_cli.config.loading import load_study
from mlsom_cli.config.mlsom import CompareSettings
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.mlsom import compare as comparison
from mlsom_cli.experiments.mlsom.facts import StudyFacts
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.experiments.runner.workers import Workers
from mlsom_cli.methods.table import estimator_method
from mlsom_cli.storage.results import Result


def compare(
    datasets: str | PathLike[str] | Sequence[str | PathLike[str]],
    methods: Sequence[str] | None = None,
    estimators: Mapping[str, Any] | None = None,
    settings: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Result[StudyFacts]:
    """Run methods on identical splits, as `mlsom compare` does, and write nothing.

    Args:
        datasets: Catalogue names, files or configs.
        methods: Built-in methods, by name, or `paper` or `all`. By default, a few strong ones.
        estimators: scikit-learn estimators that take a 0/1 table of labels, by the name that
            each is to have in the tables. They get the encoded and scaled features.
        settings: Keys of the config, such as `{"split.runs": 5, "dataset.labels": "last:6"}`.
        jobs: The number of processes. By default every core, if the work repays it.
        scheduler: The address of a Dask scheduler.

    Returns:
        A result whose `tables` are DataFrames: summary, runs, labels, tests and ranks.
    """
    estimators = estimators or {}
    if taken := sorted(estimators.keys() & {*(methods or ())}):
        raise InputError(
            f"'{taken[0]}' names a built-in method too. Give your estimator another name."
        )
    entries = [datasets] if isinstance(datasets, str | PathLike) else datasets
    flags = {**(settings or {}), "methods": methods}
    study = load_study(CompareSettings, None, [fspath(entry) for entry in entries], flags=flags)
    loaded = [load_dataset(setup.dataset, "labels") for setup in study.datasets]
    more = [estimator_method(name, estimator) for name, estimator in estimators.items()]
    return comparison.compare(study, loaded, Runner(Workers(jobs, scheduler)), more)
