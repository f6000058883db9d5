"""What `select` says of each recommended feature, and of whether the choice repeats."""

import pandas as pd

from mlsom_cli.common.wording import clipped
from mlsom_cli.experiments.kflann.facts import SelectFacts
from mlsom_cli.report.blocks import Table
from mlsom_cli.report.kflann.phrases import LOSS_WORDS, named
from mlsom_cli.storage.results import Result

MOST_ROWS = 20
WORDS_WIDTH = 58  # characters that 80 columns leave for names, directions and stand-ins
REPEATS = 0.3  # the overlap of two folds' subsets, from which nearly half of each is in the other
RECURS = 50  # per cent of the resamples


def recommended_table(result: Result[SelectFacts]) -> Table:
    chosen = _recommended(result).sort_values("recurrence", ascending=False, kind="stable")
    shown, folds = chosen.head(MOST_ROWS), len(result.tables.get("holdout", ()))
    names, directions = _clipped(shown["name"], 24), _clipped(shown["direction"], 34)
    room = max(WORDS_WIDTH - max(map(len, names)) - max(map(len, directions)), 9)
    columns = {
        "feature": names,
        "direction": directions,
        "recurs": [f"{share:.0f}%" for share in shown["recurrence"]],
    }
    note = f"Recurs: the resamples in which it is among the {2 * len(chosen)} strongest."
    if folds > 1:
        columns["folds"] = [f"{count:.0f}/{folds}" for count in shown["chosen_in_folds"]]
        note += " Folds: how often the whole search chose it."
    columns["stand-ins"] = _clipped(shown["stand_ins"].fillna(""), room)
    note += " A stand-in is a correlated feature that does as well in its place."
    note += f" features.csv has all {len(chosen)}." * (len(chosen) > MOST_ROWS)
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table("The recommended features", list(columns), rows, note, (0, 1, len(columns) - 1))


def about_repeating(result: Result[SelectFacts]) -> str:
    """A sentence to end a finding with, if the choice does not repeat."""
    overlap, recurs = result.facts.overlap, _recommended(result)["recurrence"].mean()
    if overlap is not None and overlap < REPEATS:
        why = f"the subsets of two folds have {overlap:.0%} of their features in common"
    elif overlap is None and result.facts.mode == "panel" and recurs < RECURS:
        why = f"its features are among the strongest in {recurs:.0f}% of resamples"
    else:
        return ""
    return f" This choice does not repeat: {why}, so other rows would give other features."


def about_more_clusters(facts: SelectFacts) -> str:
    """A sentence to end a finding with, or nothing."""
    if not (more := facts.more_clusters):
        return ""
    using = f", using {named(more.features, facts)}" if more.features else ""
    return (
        f" More clusters are clearly better: in a trial on held-out rows, {more.clusters} cut the "
        f"{LOSS_WORDS[facts.loss]} from {more.loss_before:.0f}% to {more.loss:.0f}%{using}. "
        f"Try --clusters {more.clusters}."
    )


def _recommended(result: Result[SelectFacts]) -> pd.DataFrame:
    features = result.tables["features"]
    return features[features["recommended"] == 1]


def _clipped(cells: "pd.Series[str]", width: int) -> list[str]:
    return [clipped(cell, width) for cell in cells]
