"""The summary of `kflann cluster`."""

from mlsom_cli.data.wording import counted
from mlsom_cli.report.blocks import Block, Summary, Table, Text
from mlsom_cli.report.kflann.phrases import about_data, measures_table, named, rate
from mlsom_cli.storage.results import Result

MOST_CLASS_COLUMNS = 6


def summarize_cluster(result: Result) -> Summary:
    facts, summary = result.facts, result.tables["summary"]
    own, nothing = summary.iloc[0], summary.iloc[-1]
    ending = "and had settled" if facts["converged"] else "without settling"
    blocks: list[Block] = [
        Text(
            f"{about_data(facts)} With a tolerance of {own['tolerance']:.3f} it stopped after "
            f"{counted(int(own['epochs']), 'epoch')}, {ending}."
        ),
        *map(Text, facts["remarks"]),
        clusters_table(result),
        measures_table("Measures", summary, "All are measured on the rows that were clustered."),
    ]
    finding = f"Features {named(own['features'], facts)} give {counted(own['clusters'], 'cluster')}"
    if own["clusters"] != facts["wanted_clusters"]:
        finding += f" (not the {facts['wanted_clusters']} aimed at)"
    if facts["class_names"]:
        finding += (
            f", with an error rate of {rate(own['error_rate'])}%. "
            f"With no clusters it is {rate(nothing['error_rate'])}%."
        )
    else:
        finding += f", which leave {rate(own['unexplained'])}% of the variance unexplained."
    return Summary(finding, blocks)


def clusters_table(result: Result) -> Table:
    """Each cluster's size and class and, if the classes are few, its rows of each."""
    nodes, classes = result.tables["nodes"], result.facts["class_names"]
    columns = {"cluster": "cluster", "rows": "rows"} | ({"class": "class"} if classes else {})
    if len(classes) <= MOST_CLASS_COLUMNS:
        columns |= {f"class={name}": name for name in classes if f"class={name}" in nodes}
    rows = nodes[list(columns)].astype(str).to_numpy().tolist()
    return Table("Clusters", list(columns.values()), rows, left=(0, 2))
