"""The summary of a train, compare or sweep that was interrupted."""

from mlsom_cli.report.blocks import Summary, Table
from mlsom_cli.report.mlsom.phrases import MEASURE_TITLES, score
from mlsom_cli.storage.results import Result

SHOWN = 20


def summarize_partial(result: Result[None]) -> Summary:
    summary = result.tables["summary"]
    names = [name for name in ("dataset", "method", "setting") if name in summary]
    measure = "f1" if "f1" in summary else "accuracy"
    best = summary.nlargest(SHOWN, measure).to_dict("records")
    rows = [[*(row[name] for name in names), str(row["runs"]), score(row[measure])] for row in best]
    table = Table(
        "The best so far", [*names, "runs", MEASURE_TITLES[measure]], rows, left=range(len(names))
    )
    return Summary("The experiment has not finished.", [table])
