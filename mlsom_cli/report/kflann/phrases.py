"""Numbers, tables and sentences that the summaries of `select` and `cluster` share."""

import math
from collections.abc import Sequence

import pandas as pd

from mlsom_cli.common.wording import counted, listed
from mlsom_cli.experiments.kflann.facts import ClusterFacts, Subset
from mlsom_cli.experiments.kflann.frames import REFERENCE
from mlsom_cli.report.blocks import Table

TICK = "✓"
MOST_TICK_COLUMNS = 13  # what fits in 80 columns
MOST_NAMES = 12
LOSS_WORDS = {
    "error_rate": "error",
    "balanced_error_rate": "balanced error",
    "unexplained": "unexplained variance",
}


def rate(percent: float) -> str:
    return "-" if math.isnan(percent) else f"{percent:.2f}"


def named(subset: Subset, facts: ClusterFacts) -> str:
    """As `3 petal_length, 4 petal_width`."""
    names = [f"{number} {facts.feature_names[number - 1]}" for number in subset[:MOST_NAMES]]
    rest = len(subset) - len(names)
    return ", ".join(names) + (f" and {rest:,} more" if rest else "")


def short(subset: Subset, width: int = 40) -> str:
    """In at most `width` characters: the first numbers, and the last."""
    text = " ".join(map(str, subset))
    if len(text) <= width:
        return text
    ending = f" ... {subset[-1]}"
    return text[: width - len(ending) + 1].rpartition(" ")[0] + ending


def about_copies(facts: ClusterFacts) -> str:
    """A sentence to end a finding with, or nothing."""
    if not facts.copies:
        return ""
    return (
        f" {listed(facts.copies)} {'copy' if facts.copies[1:] else 'copies'} the class. If that "
        "is not known beforehand, leave it out with --ignore."
    )


def rate_columns(facts: ClusterFacts) -> dict[str, str]:
    """The columns of a table of subsets that are worth showing, with their headings."""
    if facts.loss == "unexplained":
        return {"unexplained": "unexplained %"}
    balanced = {"balanced_error_rate": "balanced %"} if facts.loss != "error_rate" else {}
    return {"error_rate": "error %", **balanced}


def subset_cells(subsets: Sequence[Subset], features: int) -> tuple[list[str], list[list[str]]]:
    """Headings and cells: a tick for each feature or, where they would not fit, a list."""
    held = [set(subset) for subset in subsets]
    shown = range(1, features + 1) if features <= MOST_TICK_COLUMNS else sorted(set().union(*held))
    if len(" ".join(map(str, shown))) + len(shown) > 3 * MOST_TICK_COLUMNS + 3:
        return ["features"], [[short(subset)] for subset in subsets]
    return [*map(str, shown)], [[TICK * (number in each) for number in shown] for each in held]


def about_data(facts: ClusterFacts) -> str:
    classes = len(facts.class_names)
    sizes = [counted(facts.rows, "row"), counted(len(facts.feature_names), "feature")]
    sizes.append(counted(classes, "class") if classes else "no classes")
    how = ", a number chosen from the rows" if facts.clusters_chosen else ""
    wanted = counted(facts.wanted_clusters, "cluster")
    return f"{facts.name}: {', '.join(sizes)}. K-FLANN aims at {wanted}{how}."


def about_variance(facts: ClusterFacts) -> str:
    """Without classes: whose variance is meant."""
    if facts.judged_features == len(facts.feature_names):
        return "Unexplained is the variance of all features that is left within the clusters."
    return (
        "Unexplained is the variance left within the clusters, over "
        f"{counted(facts.judged_features, 'feature')} of {len(facts.feature_names):,}: "
        "those that are neither constant nor screened out as noise."
    )


def measures_table(title: str, summary: pd.DataFrame, note: str = "") -> Table:
    """A column for each subset of summary.csv, and a row for each measure."""
    titles = {
        "size": ("features", "{:.0f}"),
        "clusters": ("clusters", "{:.0f}"),
        "vigilance": ("vigilance", "{:.2f}"),
        "error_rate": ("error %", "{:.2f}"),
        "balanced_error_rate": ("balanced error %", "{:.2f}"),
        "one_to_one_error_rate": ("one-to-one error %", "{:.2f}"),
        "adjusted_rand_index": ("adjusted Rand index", "{:.3f}"),
        "unexplained": ("unexplained variance %", "{:.2f}"),
        "held_out_error_rate": ("held-out error %", "{:.2f}"),
        "held_out_balanced_error_rate": ("held-out balanced %", "{:.2f}"),
        "held_out_unexplained": ("held-out unexplained %", "{:.2f}"),
    }
    rows = [
        [words, *("" if math.isnan(value) else form.format(value) for value in summary[column])]
        for column, (words, form) in titles.items()
        if column in summary and summary[column].notna().any()
    ]
    heads = summary["subset"].replace(REFERENCE, "centroid")
    return Table(title, ["", *heads], rows, note)
