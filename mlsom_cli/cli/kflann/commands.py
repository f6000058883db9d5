"""The `kflann` command. Each command imports what it needs, so that --help stays quick."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mlsom_cli.cli import options
from mlsom_cli.cli.app import make_app
from mlsom_cli.config.kflann import KflannSettings

app = make_app(
    "Find which columns of a table matter to its clusters, with the K-FLANN network.\n\n"
    "To begin: kflann select --dataset wine --search exhaustive"
)

SearchMode = Annotated[
    str | None,
    Option(
        "--search",
        metavar="NAME",
        help="exhaustive, forward, backward, floating, genetic or panel.  "
        "[default: by the table's size]",
    ),
]
Holdout = Annotated[
    str | None,
    Option(
        "--holdout",
        metavar="K",
        help="Repeat the search in K folds, and score the held-out rows; 0 for none.  "
        "[default: 5 for a small job]",
    ),
]
TestFile = Annotated[
    str | None,
    Option("--test", metavar="FILE", help="Held-out rows to score, in place of folds."),
]
Clusters = Annotated[
    str | None,
    Option(
        "--clusters",
        metavar="K",
        help="The number of clusters.  [default: one for each class, or chosen from the rows]",
    ),
]
MinFeatures = Annotated[
    int | None, Option("--min-features", metavar="N", help="The fewest features in a subset.")
]
MaxFeatures = Annotated[
    int | None, Option("--max-features", metavar="N", help="The most features in a subset.")
]
Keep = Annotated[
    list[str] | None,
    Option("--keep", metavar="FEATURES", help="Features for every subset: 1,3 or names."),
]
Features = Annotated[
    list[str] | None,
    Option("--features", metavar="FEATURES", help="Numbers from 1, or names: 3,4.  [default: all]"),
]


@app.command()
def select(
    config: options.Config = None,
    dataset: options.DatasetName = None,
    target: options.Target = None,
    no_target: options.NoTarget = False,
    ignore: options.Ignore = None,
    test: TestFile = None,
    search: SearchMode = None,
    holdout: Holdout = None,
    clusters: Clusters = None,
    min_features: MinFeatures = None,
    max_features: MaxFeatures = None,
    keep: Keep = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
    save: options.Save = None,
    report: options.Report = False,
    details: options.Details = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Search the subsets of the features, and recommend one."""
    from mlsom_cli.cli import running
    from mlsom_cli.config.loading import load_settings
    from mlsom_cli.experiments.kflann.select import select
    from mlsom_cli.report.kflann.select import summarize_select

    flags = options.dataset_flags(
        dataset, target=target, no_target=no_target, ignore=ignore, transpose=transpose
    ) | {
        "dataset.test": test,
        "kflann.clusters": clusters,
        "search.mode": search,
        "search.holdout": holdout,
        "search.min_features": min_features,
        "search.max_features": max_features,
        "search.keep": ",".join(keep) if keep else None,
    }
    settings = load_settings(KflannSettings, config, assignments or (), flags)
    data = running.load(settings.dataset, "target")
    how = running.run_options(config, out, jobs, scheduler, overwrite, save)
    experiment = partial(select, settings, data, save=save)
    running.run_and_show(
        "select", settings, [data], experiment, summarize_select, how, report, details
    )


@app.command()
def cluster(
    config: options.Config = None,
    dataset: options.DatasetName = None,
    target: options.Target = None,
    no_target: options.NoTarget = False,
    ignore: options.Ignore = None,
    test: TestFile = None,
    features: Features = None,
    clusters: Clusters = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
    save: options.Save = None,
    report: options.Report = False,
    details: options.Details = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Cluster the rows by one subset of the features."""
    from mlsom_cli.cli import running
    from mlsom_cli.config.loading import load_settings
    from mlsom_cli.experiments.kflann.cluster import cluster
    from mlsom_cli.report.kflann.cluster import summarize_cluster

    flags = options.dataset_flags(
        dataset, target=target, no_target=no_target, ignore=ignore, transpose=transpose
    )
    flags |= {
        "dataset.test": test,
        "kflann.clusters": clusters,
        "features": ",".join(features) if features else None,
    }
    settings = load_settings(KflannSettings, config, assignments or (), flags)
    data = running.load(settings.dataset, "target")
    how = running.run_options(config, out, jobs, scheduler, overwrite, save)
    experiment = partial(cluster, settings, data, save=save)
    running.run_and_show(
        "cluster", settings, [data], experiment, summarize_cluster, how, report, details
    )


@app.command()
def assign(
    model: options.ModelFile,
    file: options.NewRowsFile,
    out: options.OutFile = None,
    overwrite: options.Overwrite = False,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
) -> None:
    """Give new rows to the clusters of a saved model."""
    from mlsom_cli.cli import running
    from mlsom_cli.experiments.kflann.models import assign, load_model
    from mlsom_cli.report.render.console import note

    loaded = load_model(model)
    chunks = running.new_rows(file, loaded, assignments, transpose)
    running.write_rows(chunks, partial(assign, loaded, note=note), out, [model, file], overwrite)


@app.command()
def report(folder: options.ResultDir) -> None:
    """Write an HTML page and figures from a result folder."""
    from mlsom_cli.cli import running

    running.write_report(folder)


@app.command()
def tables(
    names: Annotated[
        list[str] | None, Argument(metavar="[TABLE]...", help="table1 to table5.  [default: all]")
    ] = None,
    dataset: Annotated[
        list[str] | None,
        Option(
            "--dataset",
            metavar="NAME_OR_FILE",
            help="Other data, under the paper's protocol; or a config, under its own. Repeatable.",
        ),
    ] = None,
    target: options.Target = None,
    ignore: options.Ignore = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
    out: Annotated[Path, Option("--out", metavar="DIR", help="Where the tables go.")] = Path(
        "results/tables/kflann"
    ),
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Repeat the K-FLANN paper's study, on its data or on yours."""
    from mlsom_cli.cli.kflann.paper import write_tables
    from mlsom_cli.experiments.runner.workers import Workers

    flags = options.dataset_flags(target=target, ignore=ignore, transpose=transpose)
    write_tables(
        names or (),
        dataset or (),
        assignments or (),
        flags,
        out,
        overwrite,
        Workers(jobs, scheduler),
    )
