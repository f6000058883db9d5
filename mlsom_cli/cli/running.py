"""The steps that every experiment command shares: load, run, record, show."""

import shlex
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import typer

from mlsom_cli.cli.options import dataset_flags
from mlsom_cli.cli.progress import progress
from mlsom_cli.common.arrays import Bools
from mlsom_cli.config.dataset import DatasetOnly, DatasetSettings
from mlsom_cli.config.loading import find_config, load_settings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.data.loading import Job, load_dataset
from mlsom_cli.data.new_rows import NewRows
from mlsom_cli.errors import InputError
from mlsom_cli.experiments.runner.recording import Interrupted, RunOptions, record
from mlsom_cli.experiments.runner.tasks import Runner, no_progress
from mlsom_cli.report.blocks import Summary
from mlsom_cli.report.render.console import note, show_summary
from mlsom_cli.storage.outputs import check_replaceable, write_output
from mlsom_cli.storage.results import Result
from mlsom_cli.storage.tables import csv_bytes

_NOT_CSV = ".xlsx .xls .ods .tsv .gz .bz2 .xz .zip .arff .npz .parquet .json .jsonl".split()  # noqa: SIM905


def load(settings: DatasetSettings, job: Job, colors: Sequence[str] = ()) -> Dataset:
    """Read a data set, and pass on what the reading found."""
    with progress(f"Reading {Path(settings.path).name}"):
        dataset = load_dataset(settings, job, colors)
    for remark in dataset.notes:
        note(f"{dataset.name}: {remark}")
    return dataset


def new_rows(
    file: Path, model: Any, assignments: list[str] | None, transpose: bool
) -> Iterator[NewRows]:
    """A file's rows for a saved model of either kind. `--set` may tell the file's form."""
    flags = dataset_flags(str(file), transpose=transpose)
    from mlsom_cli.experiments.saved import rows_for

    form = load_settings(DatasetOnly, None, assignments or (), flags).dataset
    return rows_for(model, file, form)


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
    experiment: Callable[[Runner], Result[Any]],
    summarize: Callable[[Result[Any]], Summary],
    options: RunOptions,
    report: bool = False,
    details: bool = False,
    next_step: str = "",
) -> None:
    """After Ctrl-C, shows the result that the experiment put in its `Interrupted`."""
    try:
        result, folder = record(kind, settings, datasets, experiment, options)
    except Interrupted as interruption:
        from mlsom_cli.report.mlsom.partial import summarize_partial

        note("Interrupted. These are the results so far, not the final ones.")
        partial = interruption.partial
        show_summary((summarize_partial if partial.kind == "partial" else summarize)(partial))
        raise
    if report:  # first, since whoever reads the output may stop at its first line
        page = _draw_report(folder)
    show_summary(summarize(result), details)
    note(f"Results are in {folder}")
    if options.save:
        note(f"The model is in {options.save}")
    if report:
        note(f"The report is in {page}")
    program, verb = ("kflann", "assign") if kind in ("select", "cluster") else ("mlsom", "predict")
    if options.save:
        note(f"Next: {program} {verb} {shlex.quote(str(options.save))} NEW_ROWS.csv")
    elif next_step:
        note(f"Next: {next_step}")
    elif not report:
        note(f"Next: {program} report {shlex.quote(str(folder))}")
    for failure in result.failures:
        note(f"Failed: {failure}")
    if result.failures:
        raise typer.Exit(1)


def write_report(folder: Path) -> None:
    note(f"The report is in {_draw_report(folder)}")


def _draw_report(folder: Path) -> Path:
    from mlsom_cli.report.render.page import write_page

    with progress("Drawing the report"):
        return write_page(folder)


def write_rows(
    chunks: Iterator[NewRows],
    apply: Callable[[Iterator[NewRows]], Iterable[tuple[pd.DataFrame, Bools]]],
    out: Path | None,
    inputs: Sequence[Path],
    overwrite: bool,
) -> None:
    """Write the table that `apply` makes of new rows. Its parts come with the file's blank rows."""
    if out is not None:
        check_replaceable(out, inputs, overwrite)
        if out.suffix.lower() in _NOT_CSV:
            raise InputError(
                f"The rows are written as CSV. Give --out a name such as {out.stem}.csv."
            )
    shown = no_progress if out is None and sys.stdout.isatty() else progress
    with shown(f"Writing {out.name if out else 'the rows'}", 1) as advance:

        def counted() -> Iterator[NewRows]:
            for chunk in chunks:
                yield chunk
                advance(chunk.share)

        parts = enumerate(apply(counted()))
        encoded = (csv_bytes(rows, header=not at, blank=blank) for at, (rows, blank) in parts)
        if out is None:
            sys.stdout.buffer.writelines(encoded)
            return
        write_output(out, encoded)
    note(f"The rows are in {out}")
