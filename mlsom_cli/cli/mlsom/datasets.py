"""`mlsom datasets` and `mlsom init`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from mlsom_cli.cli import options
from mlsom_cli.errors import InputError

app = Typer(help="List, fetch and look at data sets.", no_args_is_help=True, rich_markup_mode=None)

SHOWN_FAULTS = 3
NameOrFile = Annotated[str, Argument(metavar="NAME_OR_FILE", help="A data set, or your file.")]


@app.command("list")
def list_sets() -> None:
    """List the data sets that can be asked for by name."""
    from mlsom_cli.report.datasets import catalogue_table
    from mlsom_cli.report.render import console

    console.show([catalogue_table()])


@app.command()
def fetch(names: Annotated[list[str], Argument(metavar="NAME...", help="Or 'all'.")]) -> None:
    """Download and check data sets, and print where their files are."""
    from mlsom_cli.data.catalogue.entries import named_entries

    for entry in named_entries(names):
        print(*entry.fetch(), sep="\n")


@app.command()
def show(
    dataset: NameOrFile,
    labels: options.Labels = None,
    target: options.Target = None,
    no_target: options.NoTarget = False,
    ignore: options.Ignore = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
    as_json: Annotated[bool, Option("--json", help="Print the counts as JSON.")] = False,
) -> None:
    """Show how a data set is read: its features, labels or classes, and what is left out."""
    from mlsom_cli.cli import running
    from mlsom_cli.config.dataset import DatasetOnly
    from mlsom_cli.config.loading import load_settings
    from mlsom_cli.report.datasets import dataset_blocks, dataset_counts
    from mlsom_cli.report.render import console

    flags = options.dataset_flags(
        dataset,
        labels=labels,
        target=target,
        no_target=no_target,
        ignore=ignore,
        transpose=transpose,
    )
    data = running.load(load_settings(DatasetOnly, None, assignments or (), flags).dataset, "show")
    if as_json:
        print(json.dumps(dataset_counts(data), indent=2))
    else:
        console.show(dataset_blocks(data))
    if data.faults:
        raise InputError("\n".join(data.faults[:SHOWN_FAULTS]))


def init(
    file: NameOrFile,
    labels: options.Labels = None,
    target: options.Target = None,
    no_target: options.NoTarget = False,
    ignore: options.Ignore = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
    out: Annotated[
        Path | None, Option("--out", metavar="FILE", help="The config.  [default: NAME.yaml]")
    ] = None,
) -> None:
    """Write a commented config for your file.

    It is for mlsom. With --target it serves kflann too, and with --no-target only kflann.
    """
    from mlsom_cli.cli import running
    from mlsom_cli.config.dataset import DatasetOnly
    from mlsom_cli.config.loading import load_settings
    from mlsom_cli.report.render import console
    from mlsom_cli.report.starter import write_starter

    flags = options.dataset_flags(
        file, labels=labels, target=target, no_target=no_target, ignore=ignore, transpose=transpose
    )
    settings = load_settings(DatasetOnly, None, assignments or (), flags).dataset
    console.note(write_starter(settings, running.load(settings, "any"), out))
