"""The `mlsom` command. Each command imports what it needs, so that --help stays quick."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any, get_args

from typer import Argument, Option

from mlsom_cli.cli import options
from mlsom_cli.cli.app import make_app
from mlsom_cli.cli.mlsom import datasets, explain, maps
from mlsom_cli.config.mlsom import CompareSettings, MethodName, SweepSettings, TrainSettings

app = make_app(
    "Predict several labels for each row with self-organizing maps, and compare that with the "
    "usual methods.\n\nTo begin: mlsom train --config emotions.yaml"
)

_METHODS = ", ".join(get_args(MethodName))
Method = Annotated[str | None, Option("--method", metavar="NAME", help=f"One of {_METHODS}.")]
Methods = Annotated[
    list[str] | None,
    Option(
        "--method",
        metavar="NAME",
        help=f"Repeatable: {_METHODS}, or paper or all.  [default: a few strong and quick ones]",
    ),
]
Datasets = Annotated[
    list[str] | None,
    Option("--dataset", metavar="NAME_OR_FILE", help="A data set, or its config. Repeatable."),
]
TestFile = Annotated[
    str | None, Option("--test", metavar="FILE", help="Score on this file, not on random splits.")
]


@app.command()
def train(
    config: options.Config = None,
    dataset: options.DatasetName = None,
    labels: options.Labels = None,
    target: options.Target = None,
    ignore: options.Ignore = None,
    method: Method = None,
    test: TestFile = None,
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
    """Score one method on repeated splits, and save a model."""
    from mlsom_cli.cli import running
    from mlsom_cli.config.loading import load_settings
    from mlsom_cli.experiments.mlsom.train import remarks, train
    from mlsom_cli.methods.table import METHODS
    from mlsom_cli.report.mlsom.train import summarize_train
    from mlsom_cli.report.render.console import note

    flags = options.dataset_flags(
        dataset, labels=labels, target=target, ignore=ignore, transpose=transpose
    )
    flags |= {"method": method, "dataset.test": test}
    settings = load_settings(TrainSettings, config, assignments or (), flags)
    data = running.load(settings.dataset, "labels")
    for remark in remarks(settings, save):
        note(remark)
    how = running.run_options(config, out, jobs, scheduler, overwrite, save)
    experiment = partial(train, settings, data, save=save)
    next_step = METHODS[settings.method].advice
    running.run_and_show(
        "train", settings, [data], experiment, summarize_train, how, report, details, next_step
    )


@app.command()
def compare(
    config: options.Config = None,
    dataset: Datasets = None,
    labels: options.Labels = None,
    target: options.Target = None,
    ignore: options.Ignore = None,
    method: Methods = None,
    test: TestFile = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
    report: options.Report = False,
    details: options.Details = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run several methods on the same splits, and test the gaps."""
    from mlsom_cli.cli import running
    from mlsom_cli.config.loading import load_study
    from mlsom_cli.experiments.mlsom.compare import compare
    from mlsom_cli.report.mlsom.compare import summarize_comparison, with_exports

    flags = options.dataset_flags(labels=labels, target=target, ignore=ignore, transpose=transpose)
    flags |= {"methods": ",".join(method) if method else None, "dataset.test": test}
    settings = load_study(CompareSettings, config, dataset or (), assignments or (), flags)
    data = [running.load(setup.dataset, "labels") for setup in settings.datasets]
    how = running.run_options(config, out, jobs, scheduler, overwrite)

    def experiment(runner: Any) -> Any:
        return with_exports(compare(settings, data, runner))

    running.run_and_show(
        "compare", settings, data, experiment, summarize_comparison, how, report, details
    )


@app.command()
def sweep(
    config: options.Config = None,
    dataset: Datasets = None,
    labels: options.Labels = None,
    target: options.Target = None,
    ignore: options.Ignore = None,
    method: Method = None,
    test: TestFile = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
    report: options.Report = False,
    details: options.Details = False,
    out: options.Out = None,
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Vary settings, one at a time or on a grid, and recommend one."""
    from mlsom_cli.cli import running
    from mlsom_cli.config.loading import load_study
    from mlsom_cli.experiments.mlsom.sweep import sweep
    from mlsom_cli.report.mlsom.sweep import summarize_sweep

    flags = options.dataset_flags(labels=labels, target=target, ignore=ignore, transpose=transpose)
    flags |= {"method": method, "dataset.test": test}
    settings = load_study(SweepSettings, config, dataset or (), assignments or (), flags)
    data = [running.load(setup.dataset, "labels") for setup in settings.datasets]
    how = running.run_options(config, out, jobs, scheduler, overwrite)
    experiment = partial(sweep, settings, data)
    running.run_and_show("sweep", settings, data, experiment, summarize_sweep, how, report, details)


@app.command()
def predict(
    model: options.ModelFile,
    file: options.NewRowsFile,
    out: options.OutFile = None,
    overwrite: options.Overwrite = False,
    scores: Annotated[bool, Option("--scores", help="Also write each label's score.")] = False,
    tags: Annotated[
        bool, Option("--tags", help="Write one column of the labels' names, the best first.")
    ] = False,
    top: Annotated[
        int | None, Option("--top", metavar="K", min=1, help="Give each row its K best labels.")
    ] = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
) -> None:
    """Give new rows their labels, their class or their place on a map, with a saved model."""
    from mlsom_cli.cli import running
    from mlsom_cli.experiments.mlsom.predictions import Wanted
    from mlsom_cli.experiments.saved import apply_model, read_model
    from mlsom_cli.report.render.console import note

    loaded = read_model(model)
    chunks = running.new_rows(file, loaded, assignments, transpose)
    apply = partial(apply_model, loaded, wanted=Wanted(scores, tags, top), note=note)
    running.write_rows(chunks, apply, out, [model, file], overwrite)


app.command("map")(maps.make_map)
app.command()(explain.explain)


@app.command()
def report(folder: options.ResultDir) -> None:
    """Write an HTML page and figures from a result folder."""
    from mlsom_cli.cli import running

    running.write_report(folder)


@app.command()
def tables(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[NAME]...", help="table1, table2, table3, t-tests, ranks or figure1."),
    ] = None,
    dataset: Datasets = None,
    labels: options.Labels = None,
    ignore: options.Ignore = None,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
    out: Annotated[Path, Option("--out", metavar="DIR", help="Where to write the tables.")] = Path(
        "results/tables/mlsom"
    ),
    overwrite: options.Overwrite = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Repeat the ML-SOM paper's study, on its data or on yours."""
    from mlsom_cli.cli import running
    from mlsom_cli.cli.mlsom import paper

    flags = options.dataset_flags(labels=labels, ignore=ignore, transpose=transpose)
    given = {"datasets": dataset or (), "assignments": assignments or (), "flags": flags}
    how = running.run_options(None, None, jobs, scheduler, overwrite=False)
    paper.write_tables(names or (), given, out, overwrite, how)


app.command()(datasets.init)
app.add_typer(datasets.app, name="datasets")
