"""The summary of `mlsom sweep`."""

from collections.abc import Iterator

import pandas as pd

from mlsom_cli.experiments.mlsom.facts import SweepFacts
from mlsom_cli.report.blocks import Block, Summary, Table, Text
from mlsom_cli.report.mlsom import phrases
from mlsom_cli.report.mlsom.caveats import Caveats
from mlsom_cli.report.mlsom.phrases import MAIN_MEASURES, MEASURE_TITLES, score, with_spread
from mlsom_cli.storage.results import Result

SHOWN_POINTS = 12
_CAUTION = "These are test scores: the best of them is flattered by being picked from them."


def summarize_sweep(result: Result[SweepFacts]) -> Summary:
    summary, keys = result.tables["summary"], result.facts.keys
    blocks: list[Block] = [*map(phrases.protocol, result.facts.datasets)]
    blocks += [Text(f"Left out: {reason}") for reason in result.facts.skipped]
    if result.facts.mode == "grid":
        blocks += _grid_tables(summary[summary["varied"] == "grid"], keys)
    else:
        blocks += [curve_table(summary, key) for key in keys if any(summary["varied"] == key)]
    blocks.append(Text(_CAUTION))
    bases = summary[summary["varied"] == "base"].to_dict("records")
    runs = result.tables["runs"].query("varied == 'base'")
    caveats = "".join(
        f" On {data.name}, as the config is:{text}"
        for line, data in zip(bases, result.facts.datasets, strict=True)
        if (text := Caveats(line, runs, data).sentences())
    )
    if "recommended" not in result.tables:
        low, high = summary["f1"].min(), summary["f1"].max()
        return Summary(f"The test F1 ranges from {score(low)} to {score(high)}.{caveats}", blocks)
    recommended = result.tables["recommended"]
    return Summary(_finding(recommended) + caveats, [*blocks, _recommended_table(recommended)])


def curve_table(summary: pd.DataFrame, key: str) -> Table:
    """One key's values, while the other keys stay as the config has them."""
    points = summary[summary["varied"] == key].drop_duplicates(["dataset", key])
    title, sets = f"Test F1 against {key}", list(points["dataset"].unique())
    if len(sets) == 1:
        rows = [
            [row[key], *(with_spread(row, name) for name in MAIN_MEASURES)]
            for row in points.to_dict("records")
        ]
        return Table(f"Test scores against {key}", [key, "precision", "recall", "F1"], rows)
    frame = points.pivot(index=key, columns="dataset", values="f1")
    cells = frame.reindex(index=points[key].unique(), columns=sets).map(score)
    return Table(title, [key, *sets], cells.reset_index().to_numpy().tolist())


def _grid_tables(summary: pd.DataFrame, keys: list[str]) -> Iterator[Table]:
    for name, points in summary.groupby("dataset", sort=False):
        best = points.nlargest(SHOWN_POINTS, "f1").to_dict("records")
        yield Table(
            f"{name}: the best {len(best)} of {len(points):,} points, by test F1",
            [*(key.rpartition(".")[2] for key in keys), "F1"],
            [[*(row[key] for key in keys), with_spread(row, "f1")] for row in best],
            left=(),
        )


def _recommended_table(recommended: pd.DataFrame) -> Table:
    rows = [
        [
            row["dataset"],
            row["setting"].replace(" ", "\n") or "as it is",
            MEASURE_TITLES[row["measure"]],
            score(row["test_score_when_each_run_chooses"]),
            score(row["test_score_of_base"]),
        ]
        for row in recommended.to_dict("records")
    ]
    return Table(
        "Chosen on inner splits of the training rows",
        ["data set", "recommended", "measure", "tuned", "untuned"],
        rows,
        "Tuned is the test score when each run chooses from its own training rows. Untuned is "
        "that of the config as it is.",
        left=(0, 1, 2),
    )


def _finding(recommended: pd.DataFrame) -> str:
    tuned = recommended["test_score_when_each_run_chooses"].mean()
    base = recommended["test_score_of_base"].mean()
    first = recommended.iloc[0]
    worth = f"test {MEASURE_TITLES[first['measure']]} of {score(tuned)}"
    worth += f", against {score(base)} for the config as it is."
    gain = base - tuned if first["measure"] == "hamming_loss" else tuned - base
    if gain <= 0:
        worth += " So tuning these keys did not pay here."
    if len(recommended) > 1:
        return f"Choosing on inner splits gives a mean {worth}"
    flags = " ".join(f"--set {change}" for change in first["setting"].split())
    return f"The inner splits recommend {flags or 'no change'}. Choosing so gives a {worth}"
