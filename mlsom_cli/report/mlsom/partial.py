"""The summary of a train, compare or sweep that was interrupted."""

from mlsom_cli.report.blocks import Summary, Table
from mlsom_cli.report.mlsom.phrases import score
from mlsom_cli.storage.results import Result

SHOWN = 20


def summarize_partial(result: Result[None]) -> Summary:
    summary = result.tables["summary"]
    names = [name for name in ("dataset", "method", "setting") if name in summary]
    best = summary.nlargest(SHOWN, "f1").to_dict("records")
    rows = [[*(row[name] for name in names), str(row["runs"]), score(row["f1"])] for row in best]
    table = Table("The best so far", [*names, "runs", "F1"], rows, left=range(len(names)))
    return Summary("The experiment has not finished.", [table])
