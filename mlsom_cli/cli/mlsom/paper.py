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
from mlsom_cli.report.render.export import SUFFIXES, export_table
from mlsom_cli.storage.files import check_folder
from mlsom_cli.storage.outputs import check_replaceable
from mlsom_cli.storage.results import Result

STUDIES: dict[str, tuple[type, Callable[..., Result[Any]]]] = {
    "compare": (CompareSettings, compare),
    "sweep": (SweepSettings, sweep),
}


def write_tables(
    names: Sequence[str],
    settings_from: dict[str, Any],
    out: Path,
    overwrite: bool,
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
    inputs = [file for data in loaded if data for file in data.files]
    for name in wanted:
        for suffix in (*SUFFIXES, *(".png", ".svg") * (name == "figure1")):
            check_replaceable(out / f"{name}{suffix}", inputs, overwrite)
    results = {kind: _run(kind, settings, load, how) for kind, settings in studies.items()}
    exhibits = {name: make(results[kind]) for name, (kind, make) in wanted.items()}
    faults = [f"Failed: {each}" for result in results.values() for each in result.failures]
    faults += ["Data sets are missing. See above for how to add them."] * (not all(loaded))
    if not faults:
        for name, (numbers, table) in exhibits.items():
            export_table(out / name, numbers, table)
        if "figure1" in exhibits:
            from mlsom_cli.report.mlsom.figures.sweep import write_sweep_figure

            write_sweep_figure(results["sweep"], out / "figure1")
    show(table for _, table in exhibits.values())
    if faults:
        note("\n".join([*faults, f"{out} is left as it was."]))
        raise typer.Exit(1)
    note(f"The tables are in {out}")


def _load_if_available(settings: DatasetSettings) -> Dataset | None:
    try:
        return running.load(settings, "labels")
    except Unavailable as error:
        note(f"Leaving out {settings.path}. {error}")
        return None


def _run(
    kind: str, settings: Any, load: Callable[[DatasetSettings], Dataset | None], how: RunOptions
) -> Result[Any]:
    present = {setup: data for setup in settings.datasets if (data := load(setup.dataset))}
    if not present:
        raise InputError("None of the data sets could be had.")
    settings, datasets = replace(settings, datasets=tuple(present)), list(present.values())
    result, folder = record(
        kind, settings, datasets, partial(STUDIES[kind][1], settings, datasets), how
    )
    note(f"Every run of the {kind} is in {folder}")
    return result
