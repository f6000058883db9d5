"""The summary of `mlsom compare`."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from mlsom_cli.experiments.mlsom.facts import StudyFacts
from mlsom_cli.report.blocks import Block, Summary, Table
from mlsom_cli.report.mlsom import phrases
from mlsom_cli.report.mlsom.caveats import Caveats
from mlsom_cli.report.mlsom.phrases import (
    MAIN_MEASURES,
    MEASURE_TITLES,
    RANKING_MEASURES,
    p_value,
    score,
)
from mlsom_cli.storage.results import Result

SIGNIFICANCE = 0.05
SETS_IN_A_TABLE = 6
TESTS_NOTE = (
    "p is the plain paired t-test's, which is too sure because the splits overlap. Corrected is "
    "Nadeau and Bengio's; Holm adjusts that for the number of methods."
)


def summarize_comparison(result: Result[StudyFacts]) -> Summary:
    summary = result.tables["summary"]
    blocks: list[Block] = [*map(phrases.protocol, result.facts.datasets)]
    if len(result.facts.datasets) == 1:
        blocks += _one_data_set(result)
    else:
        for measure in MAIN_MEASURES:
            blocks += _in_parts(scores_table(summary, measure))
        blocks += [means_table(result), *_in_parts(_against_best(result.tables["tests"], summary))]
    for data in result.facts.datasets:
        best = summary[summary["dataset"] == data.name].dropna(subset="f1").nlargest(1, "f1")
        for line in best.to_dict("records"):
            blocks += Caveats(line, result.tables["runs"], data).details()
    return Summary(_finding(result), blocks)


def scores_frame(summary: pd.DataFrame, measure: str) -> pd.DataFrame:
    """Methods by data sets, then the mean over the sets, which a failure leaves empty."""
    frame = _by_method_and_set(summary, summary, measure)
    frame.insert(frame.shape[1], "mean", frame.mean(axis=1, skipna=False), allow_duplicates=True)
    return frame


def scores_table(summary: pd.DataFrame, measure: str) -> Table:
    frame = scores_frame(summary, measure).round(3)
    cells = frame.map(score).astype(object)
    for line in summary[summary[measure].isna()].to_dict("records"):
        row, column = [*frame.index].index(line["method"]), [*frame].index(line["dataset"])
        cells.iloc[row, column] = phrases.failure_cell(line.get("failure"))
    best = zip(*(frame == frame.max()).to_numpy().nonzero(), strict=True)
    title = MEASURE_TITLES[measure]
    return Table(
        f"{title[0].upper()}{title[1:]} on the test rows, the mean of the runs",
        ["method", *frame.columns],
        cells.reset_index().to_numpy().tolist(),
        strong={(int(row), int(column) + 1) for row, column in best},
    )


def means_frame(result: Result[StudyFacts]) -> pd.DataFrame:
    """For each method that finished everywhere: its mean rank by F1, and means over the sets."""
    summary = result.tables["summary"]
    measures = [name for name in ("f1", *RANKING_MEASURES) if name in summary]
    means = summary.groupby("method")[measures].mean()
    return result.tables["ranks"][["method", "mean_rank"]].join(means, on="method")


def means_table(result: Result[StudyFacts]) -> Table:
    frame, friedman = means_frame(result), result.facts.friedman
    rows = [
        [method, f"{rank:.1f}", *map(score, scores)] for method, rank, *scores in frame.to_numpy()
    ]
    note = friedman and (
        f"Friedman's test of the ranks gives p = {p_value(friedman.p)}. Mean ranks must differ "
        f"by {friedman.critical_difference:.1f} to pass Nemenyi's test at {SIGNIFICANCE}."
    )
    header = ["method", "rank by F1", *(MEASURE_TITLES[name] for name in frame.columns[2:])]
    return Table("Means over the data sets", header, rows, note or "")


def tests_table(title: str, tests: pd.DataFrame) -> Table:
    shown = {"p": "p", "p_corrected": "corrected", "p_holm": "Holm"}
    shown |= {"p_holm_without_twins": "Holm, without twins"}
    shown = {name: words for name, words in shown.items() if name in tests and tests[name].count()}
    columns = ["method", "f1_difference", *shown]
    rows = [
        [method, f"{gap:+.3f}", *map(p_value, values)]
        for method, gap, *values in tests[columns].to_numpy()
    ]
    return Table(
        title, ["method", "F1 difference", *shown.values()], rows, TESTS_NOTE * bool(shown)
    )


def _one_data_set(result: Result[StudyFacts]) -> Iterator[Block]:
    summary = result.tables["summary"].sort_values("f1", ascending=False, kind="stable")
    seconds = {time.method: f"{time.seconds:.2g}" for time in result.facts.times}
    main = phrases.measures_table(
        "Test scores, best first", summary.to_dict("records"), MAIN_MEASURES
    )
    yield Table(
        main.title,
        [*main.header, "seconds"],
        [[*row, seconds.get(row[0], "-")] for row in main.rows],
        "± is the standard deviation over the runs. Seconds are for one fit with its predictions.",
    )
    if "auc" in summary:
        scoring = summary.dropna(subset="ranking_loss").to_dict("records")
        yield phrases.measures_table("How well the scores rank labels", scoring, RANKING_MEASURES)
    tests = result.tables["tests"].sort_values("f1_difference", ascending=False, kind="stable")
    for reference, family in tests.drop_duplicates(["method", "against"]).groupby("against"):
        best = reference == summary["method"].iloc[0]
        role = "the best on these test rows" if best else "the paper's reference"
        yield tests_table(f"Against {reference}, {role}", family)


def _against_best(tests: pd.DataFrame, summary: pd.DataFrame) -> Table:
    tests = tests[tests["role"] == "best"]
    cells = _by_method_and_set(tests, summary, "p_holm").map(p_value)
    for dataset, best in tests[["dataset", "against"]].to_numpy():
        cells.loc[best, dataset] = "best"
    return Table(
        "Is the F1 below that of the best method on these test rows?",
        ["method", *cells.columns],
        cells.reset_index().to_numpy().tolist(),
        "p of the corrected resampled t-test, with Holm's adjustment within each data set. "
        "tests.csv also has the plain t-test.",
    )


def _by_method_and_set(table: pd.DataFrame, summary: pd.DataFrame, column: str) -> pd.DataFrame:
    frame = table.pivot(index="method", columns="dataset", values=column).astype(float)
    return frame.reindex(index=summary["method"].unique(), columns=summary["dataset"].unique())


def _in_parts(table: Table) -> Iterator[Table]:
    """A table of many data sets as several that fit the terminal."""
    starts = range(1, len(table.header), SETS_IN_A_TABLE)
    for start in starts:
        kept = [0, *range(len(table.header))[start : start + SETS_IN_A_TABLE]]
        yield Table(
            table.title if start == 1 else f"{table.title} (continued)",
            [table.header[at] for at in kept],
            [[row[at] for at in kept] for row in table.rows],
            table.note if start == starts[-1] else "",
            strong={(row, kept.index(at)) for row, at in table.strong if at in kept},
        )


def _finding(result: Result[StudyFacts]) -> str:
    means = scores_frame(result.tables["summary"], "f1").iloc[:, -1].dropna()
    if means.empty:
        return "No method finished on every data set."
    best, sets, summary = means.idxmax(), result.facts.datasets, result.tables["summary"]
    lines = summary[summary["method"] == best].to_dict("records")
    caveats = [Caveats(line, result.tables["runs"], d) for line, d in zip(lines, sets, strict=True)]
    if len(sets) > 1:
        finding = f"Over {len(sets)} data sets, {best} has the best mean F1, {score(means.max())}."
        finding += _rivals(_close_in_rank(result, best), len(means), "Nemenyi's test")
        return finding + "".join(
            f" On {c.data.name}:{c.sentences()}" for c in caveats if c.sentences()
        )
    (own,) = caveats
    finding = f"On {sets[0].name}, {best} has the best F1, {score(means.max())}.{own.sentences()}"
    if sets[0].is_one_split:
        return finding + " No test is made, as the runs share one split." * (len(means) > 1)
    tests = result.tables["tests"]
    column, test = "p_holm", "The corrected t-test"
    if own.rests_on_twins and "p_holm_without_twins" in tests:
        if not own.learns_beyond_twins:
            return finding
        column, test = "p_holm_without_twins", "Without the repeated rows, the corrected t-test"
    p = tests[tests["role"] == "best"].set_index("method")[column]
    close, untested = list(p.index[p >= SIGNIFICANCE]), list(p.index[p.isna()])
    if close or not untested:
        finding += _rivals(close, len(means), test)
    if untested:
        finding += f" No test is possible against {_named(untested)}, for want of runs that differ."
    return finding


def _close_in_rank(result: Result[StudyFacts], best: Any) -> list[str]:
    ranks = result.tables["ranks"].set_index("method")["mean_rank"]
    if not result.facts.friedman:
        return []
    close = ranks - ranks[best] < result.facts.friedman.critical_difference
    return list(ranks[close].index.drop(best))


def _rivals(close: list[str], methods: int, test: str) -> str:
    if methods == 1:
        return ""
    if not close:
        return f" {test} sets it apart from every other method."
    return f" {test} cannot tell it from {_named(close)}."


def _named(methods: list[str]) -> str:
    return ", ".join(methods) if len(methods) <= 4 else f"{len(methods)} of the other methods"
