"""`mlsom map`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from mlsom_cli.cli import options

Colors = Annotated[
    list[str] | None,
    Option(
        "--color",
        metavar="COLUMN",
        help="Show a class, a number or tags:COLUMN, and do not train on it. Repeatable.",
    ),
]
SaveMap = Annotated[
    Path | None, Option("--save", metavar="FILE", help="Write the map, for predict.")
]


def make_map(
    config: options.Config = None,
    dataset: options.DatasetName = None,
    color: Colors = None,
    ignore: options.Ignore = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
    save: SaveMap = None,
    report: options.Report = False,
    details: options.Details = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
) -> None:
    """Lay any table out on a map, and find its segments and its oddest rows."""
    from mlsom_cli.cli import running
    from mlsom_cli.config.loading import load_settings
    from mlsom_cli.config.maps import MapSettings
    from mlsom_cli.experiments.maps.overview import map_table
    from mlsom_cli.report.maps.summary import summarize_map

    flags = options.dataset_flags(dataset, ignore=ignore, transpose=transpose) | {"color": color}
    settings = load_settings(MapSettings, config, assignments or (), flags)
    data = running.load(settings.dataset, "map", settings.color)
    how = running.run_options(config, out, None, None, overwrite, save)
    experiment = partial(map_table, settings, data, save=save)
    running.run_and_show("map", settings, [data], experiment, summarize_map, how, report, details)
