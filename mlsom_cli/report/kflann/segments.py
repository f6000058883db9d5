"""What `select` and `cluster` say of clusters without classes, and of their number."""

import pandas as pd

from mlsom_cli.engines.kflann.segments.choice import MOST_CLUSTERS
from mlsom_cli.experiments.kflann.facts import ClusterFacts
from mlsom_cli.report.blocks import Block, Table
from mlsom_cli.report.profiles import profile_table
from mlsom_cli.storage.results import Result

CLOSE = 0.8  # of the best score, from which the runner-up is about as good
NEAR_CAP = 0.9
STILL_RISING = 1.15  # times the chosen silhouette, at the last number tried


def segment_tables(result: Result[ClusterFacts]) -> list[Block]:
    """A folder of the first format has neither."""
    tables = result.tables
    blocks: list[Block] = [profile_table(tables["profiles"])] if "profiles" in tables else []
    return blocks + (
        [_counts_table(tables["cluster_counts"])] if "cluster_counts" in tables else []
    )


def about_count(result: Result[ClusterFacts]) -> str:
    """Sentences to end a finding with, or nothing."""
    text, counts = "", result.tables.get("cluster_counts")
    if not result.facts.are_clear:
        text = (
            " The data has no clear clusters: these lie no further apart than the parts of a "
            "single cloud would, so take them as one way to cut it."
        )
    if counts is None or len(counts) < 2:
        return text
    best, second = _leaders(counts)
    scores = counts.set_index("clusters")["score"]
    how = "nearly as good" if scores[second] >= CLOSE * scores[best] else "behind"
    text += f" Of the numbers of clusters, {best} repeats best; the runner-up, {second}, is {how}."
    most, silhouettes = scores.index.max(), counts.set_index("clusters")["silhouette"]
    if best >= NEAR_CAP * most or silhouettes[most] > STILL_RISING * silhouettes[best]:
        why = "" if most == MOST_CLUSTERS else " with so few rows"
        text += f" No more than {most} are tried{why}, and there may be more: give --clusters."
    return text


def _leaders(counts: pd.DataFrame) -> list[int]:
    ranked = counts.sort_values(["chosen", "score"], ascending=False, kind="stable")
    return ranked["clusters"].head(2).tolist()


def _counts_table(counts: pd.DataFrame) -> Table:
    marks = dict(zip(_leaders(counts), ("chosen", "runner-up"), strict=False))
    measures = ["quality", "stability", "score"]
    rows = [
        [str(count), *(f"{value:.3f}" for value in values), marks.get(count, "")]
        for count, *values in counts[["clusters", *measures]].itertuples(index=False)
    ]
    note = (
        "Quality: the silhouette times the share of variance explained. Stability: how much more "
        "runs on resamples agree on this many groups than on one more. The score is their product."
    )
    return Table("The number of clusters", ["clusters", *measures, ""], rows, note, left=(4,))
