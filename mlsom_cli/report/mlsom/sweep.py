"""The summary of `mlsom sweep`."""

from collections.abc import Iterator

import pandas as pd

from mlsom_cli.experiments.mlsom.facts import DataFacts, SweepFacts
from mlsom_cli.report.blocks import Block, Summary, Table, Text
from mlsom_cli.report.mlsom import phrases
from mlsom_cli.report.mlsom.caveats import Caveats
from mlsom_cli.report.mlsom.phrases import MEASURE_TITLES, score, with_spread
from mlsom_cli.storage.results import Result

SHOWN_POINTS = 12
_CAUTION = "These are test scores: the best of them is flattered by being picked from them."


def summarize_sweep(result: Result[SweepFacts]) -> Summary:
    summary, keys, lead = result.tables["summary"], result.facts.keys, result.facts.datasets[0]
    blocks: list[Block] = [*map(phrases.protocol, result.facts.datasets)]
    blocks += [Text(f"Left out: {reason}") for reason in result.facts.skipped]
    details: list[Block] = []
    if result.facts.mode == "grid":
        blocks += _grid_tables(summary[summary["varied"] == "grid"], keys, lead)
    else:
        varied = [key for key in keys if any(summary["varied"] == key)]
        blocks.append(_spans(summary, varied, lead))
        details += [curve_table(summary, key, lead) for key in varied]
    blocks.append(Text(_CAUTION))
    bases = summary[summary["varied"] == "base"].to_dict("records")
    runs = result.tables["runs"].query("varied == 'base'")
    caveats = "".join(
        f" On {data.name}, as the config is:{text}"
        for line, data in zip(bases, result.facts.datasets, strict=True)
        if (text := Caveats(line, runs, data).sentences())
    )
    if "recommended" not in result.tables:
        low, high = summary[lead.measure].min(), summary[lead.measure].max()
        span = f"The test {MEASURE_TITLES[lead.measure]} ranges from {score(low)} to {score(high)}."
        return Summary(span + caveats, blocks, details)
    recommended = result.tables["recommended"]
    (blocks if len(recommended) > 1 else details).append(_recommended_table(recommended))
    return Summary(_finding(recommended) + caveats, blocks, details)


def _spans(summary: pd.DataFrame, keys: list[str], lead: DataFacts) -> Table:
    rows = []
    for key in keys:
        means = summary[summary["varied"] == key].groupby(key, sort=False)[lead.measure].mean()
        ordered = means.sort_values(ascending=lead.sign < 0, kind="stable")
        ends = [(str(ordered.index[at]), score(ordered.iloc[at])) for at in (0, -1)]
        rows.append([key, *ends[0], *ends[1]])
    title = MEASURE_TITLES[lead.measure]
    header = ["setting", "best value", title, "worst value", title]
    return Table(f"How far each setting moves the test {title}", header, rows)


def curve_table(summary: pd.DataFrame, key: str, lead: DataFacts) -> Table:
    """One key's values, while the other keys stay as the config has them."""
    points = summary[summary["varied"] == key].drop_duplicates(["dataset", key])
    sets, measures = list(points["dataset"].unique()), lead.main_measures
    if len(sets) == 1:
        rows = [
            [row[key], *(with_spread(row, name) for name in measures)]
            for row in points.to_dict("records")
        ]
        return Table(
            f"Test scores against {key}", [key, *(MEASURE_TITLES[m] for m in measures)], rows
        )
    frame = points.pivot(index=key, columns="dataset", values=lead.measure)
    cells = frame.reindex(index=points[key].unique(), columns=sets).map(score)
    title = f"Test {MEASURE_TITLES[lead.measure]} against {key}"
    return Table(title, [key, *sets], cells.reset_index().to_numpy().tolist())


def _grid_tables(summary: pd.DataFrame, keys: list[str], lead: DataFacts) -> Iterator[Table]:
    title = MEASURE_TITLES[lead.measure]
    for name, points in summary.groupby("dataset", sort=False):
        best = phrases.best_first(points, lead)[:SHOWN_POINTS]
        yield Table(
            f"{name}: the best {len(best)} of {len(points):,} points, by test {title}",
            [*(key.rpartition(".")[2] for key in keys), title],
            [[*(row[key] for key in keys), with_spread(row, lead.measure)] for row in best],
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
