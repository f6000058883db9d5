"""The words for a table of `profile_clusters`."""

import math
from typing import Any

import pandas as pd

from mlsom_cli.common.wording import clipped, significant
from mlsom_cli.report.blocks import Table

MOST_TRAITS = 3
NOTABLE = 0.3  # effect size; Cliff's is called medium from about here
MOST_CLUSTERS = 12
LONGEST_NAME = 28


def traits(profiles: pd.DataFrame, most: int = MOST_TRAITS) -> pd.DataFrame:
    """The lines that set each cluster apart, the strongest first; at least one for each."""
    ordered = profiles.sort_values("effect_size", key=abs, ascending=False, kind="stable")
    place = ordered.groupby("cluster").cumcount()
    is_notable = (ordered["effect_size"].abs() >= NOTABLE) & (place < most)
    return ordered[is_notable | (place == 0)].sort_values("cluster", kind="stable")


def profile_table(profiles: pd.DataFrame, noun: str = "cluster") -> Table:
    """The largest clusters, each with its size and its traits."""
    sizes = profiles.groupby("cluster")["rows"].first()
    shown = traits(profiles[profiles["cluster"].isin(sizes.nlargest(MOST_CLUSTERS).index)])
    rows = []
    for cluster, lines in shown.groupby("cluster"):
        size = lines["rows"].iloc[0]
        first = [str(cluster), f"{size:,} ({size / sizes.sum():.0%})"]
        for line in lines.to_dict("records"):
            rows.append([*first, clipped(line["name"], LONGEST_NAME), *trait_cells(line)])
            first = ["", ""]
    note = "Numbers are medians. profiles.csv has every column"
    note += f", and all {len(sizes)} {noun}s." if len(sizes) > MOST_CLUSTERS else "."
    header = [noun, "rows", "set apart by", "here", "all rows"]
    return Table(f"What sets each {noun} apart", header, rows, note, left=(0, 2, 3, 4))


def trait_cells(line: dict[Any, Any]) -> tuple[str, str]:
    """Of the cluster, and of all rows."""
    if not math.isnan(line["share"]):
        value = rounded(line["value"])
        return f"{value} in {line['share']:.0f}%", f"in {line['overall_share']:.0f}%"
    effect = line["effect_size"]
    way = "a bit " * (abs(effect) < NOTABLE) + ("high" if effect > 0 else "low")
    return f"{way if effect else 'usual'}: {rounded(line['value'])}", rounded(line["overall"])


def rounded(value: str) -> str:
    """A measurement with about three digits. Words, dates and whole numbers stay as they are."""
    try:
        number = float(value) if "." in value else math.nan
    except ValueError:
        number = math.nan
    if math.isnan(number):
        return clipped(value, 14)
    return significant(number)
