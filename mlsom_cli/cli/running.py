"""The steps that every experiment command shares: load, run, record, show."""

import re
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import typer

from mlsom_cli.cli.progress import progress
from mlsom_cli.config.dataset import DatasetOnly, DatasetSettings
from mlsom_cli.config.loading import find_config, load_settings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.data.new_rows import NewRows, read_new_rows
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.runner.recording import Interrupted, RunOptions, record
from mlsom_cli.experiments.runner.tasks import Runner
from mlsom_cli.report.blocks import Summary
from mlsom_cli.report.mlsom.partial import summarize_partial
from mlsom_cli.report.render.console import note, show_summary
from mlsom_cli.storage.files import atomic_file, check_output
from mlsom_cli.storage.results import Result
from mlsom_cli.storage.tables import Columns, csv_bytes


def load(settings: DatasetSettings, job: Literal["labels", "target", "any"]) -> Dataset:
    """Read a data set, and pass on what the reading found."""
    with progress(f"Reading {Path(settings.path).name}"):
        dataset = load_dataset(settings, job)
    for remark in dataset.notes:
        note(f"{dataset.name}: {remark}")
    return dataset


def new_rows(file: Path, model: Any, assignments: list[str] | None) -> Iterator[NewRows]:
    """A file's rows for a saved model of either kind. `--set` may tell the file's form."""
    form = load_settings(DatasetOnly, None, assignments or (), {"dataset.path": str(file)}).dataset
    features, outputs = model.encoding.features, model.label_names
    return read_new_rows(file, features, model.id_names, form, model.columns, outputs=outputs)


def run_options(
    config: str | None,
    out: Path | None,
    jobs: int | None,
    scheduler: str | None,
    overwrite: bool,
    save: Path | None = None,
) -> RunOptions:
    command = shlex.join([Path(sys.argv[0]).name, *sys.argv[1:]])
    found = find_config(config) if config else None
    return RunOptions(out, jobs, scheduler, overwrite, save, found, command, progress)


def run_and_show(
    kind: str,
    settings: Any,
    datasets: Sequence[Dataset],
    experiment: Callable[[Runner], Result],
    summarize: Callable[[Result], Summary],
    options: RunOptions,
    report: bool = False,
) -> Result:
    """After Ctrl-C, shows the result that the experiment put in its `Interrupted`."""
    try:
        result, folder = record(kind, settings, datasets, experiment, options)
    except Interrupted as interruption:
        note("Interrupted. These are the results so far, not the final ones.")
        partial = interruption.partial
        show_summary((summarize_partial if partial.kind == "partial" else summarize)(partial))
        raise
    show_summary(summarize(result))
    note(f"Results are in {folder}")
    if options.save:
        note(f"The model is in {options.save}")
    if report:
        write_report(folder)
    for failure in result.failures:
        note(f"Failed: {failure}")
    if result.failures:
        raise typer.Exit(1)
    return result


def write_report(folder: Path) -> None:
    from mlsom_cli.report.render.page import write_page

    with progress("Drawing the report"):
        page = write_page(folder)
    note(f"The report is in {page}")


def write_rows(
    chunks: Iterable[Columns], model: Any, out: Path | None, inputs: Sequence[Path]
) -> None:
    """Write a table that comes in chunks, as `predict` and `assign` give it."""
    encoded = (csv_bytes(chunk, header=not at) for at, chunk in enumerate(chunks))
    if out is None:
        sys.stdout.buffer.writelines(encoded)
        return
    check_output(out, inputs)
    if out.suffix.lower() in (".xlsx", ".xls", ".tsv", ".gz", ".zip", ".arff", ".npz"):
        raise InputError(f"The rows are written as CSV. Give --out a name such as {out.stem}.csv.")
    if out.is_file() and _holds(out, [feature.name for feature in model.encoding.features]):
        raise InputError(f"{out} holds data with the model's features. Give --out another name.")
    with atomic_file(out) as file, progress(f"Writing {out.name}"):
        file.writelines(encoded)
    note(f"The rows are in {out}")


def _holds(path: Path, names: Sequence[str]) -> bool:
    """Whether the file's first line has all these names."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        header = set(re.split(r"\s*[,;\t|]\s*", file.readline(2**22).replace('"', "").strip()))
    return header.issuperset(names)
