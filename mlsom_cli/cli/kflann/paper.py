"""The steps of `kflann tables`."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

from mlsom_cli.cli import running
from mlsom_cli.cli.progress import progress
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.kflann import KflannSettings
from mlsom_cli.config.loading import load_settings
from mlsom_cli.errors import InputError, refuse_unknown
from mlsom_cli.experiments.kflann.paper import Study
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.experiments.runner.workers import Workers
from mlsom_cli.report.kflann.paper import EXHIBITS
from mlsom_cli.report.render.console import note, show
from mlsom_cli.report.render.export import SUFFIXES, export_table
from mlsom_cli.storage.files import check_folder
from mlsom_cli.storage.outputs import check_replaceable

PROTOCOL = "wine.yaml"  # the paper's three configs differ only in their data


def write_tables(
    names: Sequence[str],
    datasets: Sequence[str],
    assignments: Sequence[str],
    flags: dict[str, Any],
    out: Path,
    overwrite: bool,
    workers: Workers,
) -> None:
    refuse_unknown("table", names, EXHIBITS)
    check_folder(out)

    @cache
    def study(source: str) -> Study:
        if source.lower().endswith((".yaml", ".yml")):
            settings = load_settings(KflannSettings, source, assignments, flags)
        else:
            changes = ["kflann.clusters=auto", *assignments]
            settings = load_settings(
                KflannSettings, PROTOCOL, changes, flags | {"dataset.path": source}
            )
        data = running.load(settings.dataset, "target")
        if data.classes is None:
            raise InputError(
                f"The paper's tables need classes, and {data.name} has none. Add --target."
            )
        # A user's file may bear the name of one of the paper's sets.
        is_the_papers = settings.dataset == DatasetSettings(data.name)
        return Study(settings, data, Runner(workers, None, progress), is_the_papers)

    exhibits = {}
    # Table 3 is Table 1 for another set, so on other data it would only repeat it.
    for name in names or [name for name in EXHIBITS if name != "table3" or not datasets]:
        own, parts = EXHIBITS[name]
        studies = [study(source) for source in datasets or [f"{each}.yaml" for each in own]]
        for stem, make in parts.items():
            inputs = [file for each in studies for file in each.dataset.files]
            for suffix in SUFFIXES:
                check_replaceable(out / f"{stem}{suffix}", inputs, overwrite)
            exhibits[stem] = make(studies)
    for stem, (numbers, table) in exhibits.items():
        export_table(out / stem, numbers, table)
    show(table for _, table in exhibits.values())
    note(f"The tables are in {out}")
