"""`mlsom explain`."""

from typing import Annotated

from typer import Option

from mlsom_cli.cli import options

RowNumber = Annotated[
    int, Option("--row", metavar="N", min=1, help="The row, counted from 1 without the header.")
]


def explain(
    model: options.ModelFile,
    file: options.NewRowsFile,
    row: RowNumber,
    transpose: options.Transpose = False,
    assignments: options.Assignments = None,
) -> None:
    """Show why a saved model gives one row its labels."""
    from mlsom_cli.cli import running
    from mlsom_cli.experiments.mlsom.explain import explain_row, find_row
    from mlsom_cli.experiments.mlsom.models import load_model
    from mlsom_cli.report.mlsom.explain import summarize_explanation
    from mlsom_cli.report.render.console import show_summary

    loaded = load_model(model)
    found = find_row(running.new_rows(file, loaded, assignments, transpose), row)
    show_summary(summarize_explanation(explain_row(loaded, found)))
