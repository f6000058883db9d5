"""The summary of `mlsom compare`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.wording import significant
from mlsom_cli.experiments.mlsom.facts import DataFacts, StudyFacts, sign_of
from mlsom_cli.report.blocks import Block, Summary, Table, Text
from mlsom_cli.report.mlsom import phrases
from mlsom_cli.report.mlsom.caveats import Caveats
from mlsom_cli.report.mlsom.phrases import (
    MEASURE_TITLES,
    MORE_MEASURES,
    RANKING_MEASURES,
    TOP_MEASURES,
    p_value,
    score,
)
from mlsom_cli.report.render.export import latex, markdown
from mlsom_cli.storage.results import Result
from mlsom_cli.storage.tables import Row

SIGNIFICANCE = 0.05
SETS_IN_A_TABLE = 6
TESTS_NOTE = (
    "p is the plain paired t-test's, which is too sure because the splits overlap. Corrected is "
    "Nadeau and Bengio's; Holm adjusts that for the number of methods."
)


def summarize_comparison(result: Result[StudyFacts]) -> Summary:
    summary, sets = result.tables["summary"], result.facts.datasets
    lead, protocols = sets[0], [*map(phrases.protocol, sets)]
    blocks: list[Block]
    details: list[Block]
    if len(sets) == 1:
        blocks, details = [_one_data_set(result), *protocols], [*_more_on_one(result)]
    else:
        others = (
            scores_table(summary, name) for name in lead.main_measures if name != lead.measure
        )
        blocks = [*_in_parts(scores_table(summary, lead.measure))]
        details = [*protocols, *chain.from_iterable(map(_in_parts, others)), means_table(result)]
        details += _in_parts(_against_best(result.tables["tests"], summary, lead))
    blocks += [Text(result.facts.rule)] if result.facts.rule else []
    for data in sets:
        finished = summary[summary["dataset"] == data.name].dropna(subset=lead.measure)
        for line in phrases.best_first(finished, lead)[:1]:
            details += Caveats(line, result.tables["runs"], data).details()
    return Summary(_finding(result), blocks, details)


def with_exports(result: Result[StudyFacts]) -> Result[StudyFacts]:
    """With its tables in Markdown and LaTeX, for a paper."""
    summary, sets = result.tables["summary"], result.facts.datasets
    names = dict.fromkeys([sets[0].measure, *MEASURE_TITLES])
    tables = [scores_table(summary, name) for name in names if name in summary and sets[1:]]
    if not sets[1:]:
        lines = phrases.best_first(summary, sets[0])
        groups = (MORE_MEASURES, RANKING_MEASURES, TOP_MEASURES)
        tables = [
            replace(
                phrases.measures_table("Further measures", lines, own),
                strong=_best_cells(lines, own),
            )
            for own in groups
            if {*own} <= {*summary}
        ]
    untimed = replace(result, facts=replace(result.facts, times=[]))  # so that the files repeat
    tables = [_one_data_set(untimed) if len(sets) == 1 else means_table(result), *tables]
    writers = {"tables.md": markdown, "tables.tex": latex}
    return replace(
        result, texts={name: "\n".join(map(write, tables)) for name, write in writers.items()}
    )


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
        cells.iloc[row, column] = phrases.failure_cell(line["failure"]) if line["failure"] else "-"
    signed = sign_of(measure) * frame
    best = zip(*(signed == signed.max()).to_numpy().nonzero(), strict=True)
    return Table(
        f"{phrases.heading(measure)} on the test rows, the mean of the runs",
        ["method", *frame.columns],
        cells.reset_index().to_numpy().tolist(),
        strong={(int(row), int(column) + 1) for row, column in best},
    )


def means_frame(result: Result[StudyFacts]) -> pd.DataFrame:
    """For each method that finished everywhere: its mean rank, and means over the sets."""
    summary = result.tables["summary"]
    measures = [
        name
        for name in (result.facts.datasets[0].measure, *RANKING_MEASURES[:3])
        if name in summary
    ]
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
    header = [
        "method",
        f"rank by {MEASURE_TITLES[frame.columns[2]]}",
        *(MEASURE_TITLES[name] for name in frame.columns[2:]),
    ]
    return Table("Means over the data sets", header, rows, note or "")


def tests_table(title: str, tests: pd.DataFrame, measure: str) -> Table:
    shown = {"p": "p", "p_corrected": "corrected", "p_holm": "Holm"}
    shown |= {"p_holm_without_twins": "Holm, without twins"}
    shown = {name: words for name, words in shown.items() if name in tests and tests[name].count()}
    columns = ["method", f"{measure}_difference", *shown]
    rows = [
        [method, f"{gap:+.3f}", *map(p_value, values)]
        for method, gap, *values in tests[columns].to_numpy()
    ]
    return Table(
        title,
        ["method", f"{MEASURE_TITLES[measure]} difference", *shown.values()],
        rows,
        TESTS_NOTE * bool(shown),
    )


def _one_data_set(result: Result[StudyFacts]) -> Table:
    data, tests = result.facts.datasets[0], result.tables["tests"]
    seconds = {time.method: significant(time.seconds, 2) for time in result.facts.times}
    lines = phrases.best_first(result.tables["summary"], data)
    main = phrases.measures_table("Test scores, best first", lines, data.main_measures)
    p = tests[tests["role"] == "best"].set_index("method")["p_holm"].dropna().map(p_value).to_dict()
    extra = {name: cells for name, cells in (("p", p), ("seconds", seconds)) if cells}
    return Table(
        main.title,
        [*main.header, *extra],
        [[*row, *(own.get(row[0], "-") for own in extra.values())] for row in main.rows],
        f"{phrases.about_spread(data)} ".lstrip()
        + "p is the corrected t-test's against the best, with Holm's adjustment. " * bool(p)
        + "Seconds are for one fit with its predictions." * bool(seconds),
        strong=_best_cells(lines, data.main_measures),
    )


def _best_cells(lines: list[Row], measures: tuple[str, ...]) -> set[tuple[int, int]]:
    frame = pd.DataFrame(lines).reindex(columns=measures).round(3) * [*map(sign_of, measures)]
    return {(int(row), int(at) + 1) for row, at in np.argwhere((frame == frame.max()).to_numpy())}


def _more_on_one(result: Result[StudyFacts]) -> Iterator[Block]:
    data, summary = result.facts.datasets[0], result.tables["summary"]
    if "auc" in summary:
        scoring = phrases.best_first(summary.dropna(subset="average_precision"), data)
        yield phrases.measures_table("How well the scores rank labels", scoring, RANKING_MEASURES)
        yield phrases.measures_table("The top labels", scoring, TOP_MEASURES)
    tests = result.tables["tests"]
    tests = tests[(tests["role"] == "best") | data.from_catalogue]
    tests = tests.sort_values(f"{data.measure}_difference", ascending=data.sign < 0, kind="stable")
    best = phrases.best_first(summary, data)[0]["method"]
    for reference, family in tests.drop_duplicates(["method", "against"]).groupby("against"):
        role = "the best on these test rows" if reference == best else "the paper's reference"
        yield tests_table(f"Against {reference}, {role}", family, data.measure)


def _against_best(tests: pd.DataFrame, summary: pd.DataFrame, lead: DataFacts) -> Table:
    tests = tests[tests["role"] == "best"]
    cells = _by_method_and_set(tests, summary, "p_holm").map(p_value)
    for dataset, best in tests[["dataset", "against"]].to_numpy():
        cells.loc[best, dataset] = "best"
    return Table(
        f"Is the {MEASURE_TITLES[lead.measure]} worse than the best method's on these test rows?",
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
    lead = result.facts.datasets[0]
    means = scores_frame(result.tables["summary"], lead.measure).iloc[:, -1].dropna()
    if means.empty:
        return "No method finished on every data set."
    best, sets, summary = (
        str((lead.sign * means).idxmax()),
        result.facts.datasets,
        result.tables["summary"],
    )
    title, top = MEASURE_TITLES[lead.measure], score(means[best])
    lines = summary[summary["method"] == best].to_dict("records")
    caveats = [Caveats(line, result.tables["runs"], d) for line, d in zip(lines, sets, strict=True)]
    if len(sets) > 1:
        finding = f"Over {len(sets)} data sets, {best} has the best mean {title}, {top}."
        finding += _rivals(_close_in_rank(result, best), len(means), "Nemenyi's test")
        return finding + "".join(
            f" On {c.data.name}:{c.sentences()}" for c in caveats if c.sentences()
        )
    (own,) = caveats
    finding = f"On {sets[0].name}, {best} has the best {title}, {top}"
    level = [str(name) for name in means.index[means == means[best]] if name != best]
    finding += (
        f", as {'has' if len(level) == 1 else 'have'} {_named(level)}" * bool(level)
        + f".{own.sentences()}"
    )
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
