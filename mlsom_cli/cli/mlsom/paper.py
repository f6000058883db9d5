"""The steps of `mlsom tables`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import typer

from mlsom_cli.cli import running
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.loading import load_study
from mlsom_cli.config.mlsom import CompareSettings, SweepSettings
from mlsom_cli.data.catalogue.downloads import Unavailable
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.errors import InputError, refuse_unknown
from mlsom_cli.experiments.mlsom.compare import compare
from mlsom_cli.experiments.mlsom.sweep import sweep
from mlsom_cli.experiments.runner.recording import RunOptions, record
from mlsom_cli.report.mlsom.paper import EXHIBITS
from mlsom_cli.report.render.console import note, show
from mlsom_cli.report.render.export import export_table
from mlsom_cli.storage.files import check_folder, check_output
from mlsom_cli.storage.results import Result

STUDIES: dict[str, tuple[type, Callable[..., Result]]] = {
    "compare": (CompareSettings, compare),
    "sweep": (SweepSettings, sweep),
}


def write_tables(
    names: Sequence[str],
    settings_from: dict[str, Any],
    out: Path,
    how: RunOptions,
) -> None:
    """`settings_from` has the arguments of `load_study` that come from the flags."""
    refuse_unknown("table", names, EXHIBITS)
    check_folder(out)
    wanted = {name: EXHIBITS[name] for name in names or EXHIBITS}
    studies: dict[str, Any] = {
        kind: load_study(STUDIES[kind][0], f"paper-{kind}.yaml", **settings_from)
        for kind, _ in wanted.values()
    }
    load = cache(_load_if_available)
    loaded = [load(setup.dataset) for study in studies.values() for setup in study.datasets]
    for name in wanted:
        check_output(out / f"{name}.csv", [file for data in loaded if data for file in data.files])
    results = {kind: _run(kind, settings, load, how) for kind, settings in studies.items()}
    exhibits = {name: make(results[kind]) for name, (kind, make) in wanted.items()}
    show(table for _, table in exhibits.values())

    if failures := [failure for result in results.values() for failure in result.failures]:
        note("\n".join([*(f"Failed: {each}" for each in failures), f"{out} is left as it was."]))
        raise typer.Exit(1)
    if not all(loaded):
        note(
            f"{out} is left as it was, since data sets are missing. See above for how to add them."
        )
        return
    for name, (numbers, table) in exhibits.items():
        export_table(out / name, numbers, table)
    if "figure1" in exhibits:
        from mlsom_cli.report.mlsom.figures.sweep import write_sweep_figure

        write_sweep_figure(results["sweep"], out / "figure1")
    note(f"The tables are in {out}")


def _load_if_available(settings: DatasetSettings) -> Dataset | None:
    try:
        return running.load(settings, "labels")
    except Unavailable as error:
        note(f"Leaving out {settings.path}. {error}")
        return None


def _run(
    kind: str, settings: Any, load: Callable[[DatasetSettings], Dataset | None], how: RunOptions
) -> Result:
    present = {setup: data for setup in settings.datasets if (data := load(setup.dataset))}
    if not present:
        raise InputError("None of the data sets could be had.")
    settings, datasets = replace(settings, datasets=tuple(present)), list(present.values())
    result, folder = record(
        kind, settings, datasets, partial(STUDIES[kind][1], settings, datasets), how
    )
    note(f"Every run of the {kind} is in {folder}")
    return result
