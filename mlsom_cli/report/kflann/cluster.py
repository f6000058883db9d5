"""The summary of `kflann cluster`."""

from mlsom_cli.common.wording import counted
from mlsom_cli.experiments.kflann.facts import ClusterFacts
from mlsom_cli.report.blocks import Block, Summary, Table, Text
from mlsom_cli.report.kflann.phrases import (
    about_copies,
    about_data,
    about_variance,
    measures_table,
    named,
    rate,
)
from mlsom_cli.report.kflann.segments import about_count, segment_tables
from mlsom_cli.storage.results import Result

TABLE_WIDTH = 80


def summarize_cluster(result: Result[ClusterFacts]) -> Summary:
    facts, summary = result.facts, result.tables["summary"]
    own, nothing = summary.iloc[0], summary.iloc[-1]
    ending = "and had settled" if facts.converged else "without settling"
    held_out = "held_out_error_rate" in summary
    note = "All are measured on the rows that were clustered"
    note += ", but the held-out ones on the test file." if held_out else "."
    if not facts.class_names:
        note += f" {about_variance(facts)}"
    tables = [] if facts.class_names else segment_tables(result)
    blocks: list[Block] = [*(tables or [clusters_table(result)]), *map(Text, facts.remarks)]
    details: list[Block] = [
        Text(
            f"{about_data(facts)} With a tolerance of {own['tolerance']:.3f} it stopped after "
            f"{counted(int(own['epochs']), 'epoch')}, {ending}."
        ),
        measures_table("Measures", summary, note),
    ]
    subject = "Feature {} gives " if own["size"] == 1 else "Features {} give "
    finding = subject.format(named(own["features"], facts)) + counted(own["clusters"], "cluster")
    if own["clusters"] != facts.wanted_clusters:
        finding += f" (not the {facts.wanted_clusters} aimed at)"
    if facts.class_names:
        finding += (
            f", with an error rate of {rate(own['error_rate'])}%. "
            f"With no clusters it is {rate(nothing['error_rate'])}%."
        )
    else:
        finding += f", leaving {rate(own['unexplained'])}% of that variance unexplained."
    if held_out:
        column = "held_out_error_rate" if facts.class_names else "held_out_unexplained"
        finding += f" On the test file the clusters give {rate(own[column])}%."
    return Summary(finding + about_count(result) + about_copies(facts), blocks, details)


def clusters_table(result: Result[ClusterFacts]) -> Table:
    """Each cluster's size and class and, if they fit, its rows of each."""
    nodes, classes = result.tables["nodes"], result.facts.class_names
    columns = {"cluster": "cluster", "rows": "rows"} | ({"class": "class"} if classes else {})
    digits = len(str(nodes["rows"].max()))
    widths = [7, max(4, digits), max(map(len, ["class", *classes]))]
    widths += [max(len(name), digits) for name in classes]
    if sum(widths) + 2 * (len(widths) - 1) <= TABLE_WIDTH:
        columns |= {f"class={name}": name for name in classes if f"class={name}" in nodes}
    rows = nodes[list(columns)].astype(str).to_numpy().tolist()
    return Table("Clusters", list(columns.values()), rows, left=(0, 2))
