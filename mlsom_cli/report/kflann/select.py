"""The summary of `kflann select`."""

import textwrap
from itertools import pairwise

import pandas as pd

from mlsom_cli.common.wording import clipped, counted
from mlsom_cli.experiments.kflann.facts import SelectFacts
from mlsom_cli.experiments.kflann.frames import REFERENCE
from mlsom_cli.experiments.kflann.holdout import FEWEST_ROWS
from mlsom_cli.report.blocks import Block, Summary, Table, Text
from mlsom_cli.report.kflann import phrases
from mlsom_cli.report.kflann.phrases import LOSS_WORDS, rate
from mlsom_cli.report.kflann.recommended import (
    about_more_clusters,
    about_repeating,
    recommended_table,
)
from mlsom_cli.report.kflann.segments import about_count, segment_tables
from mlsom_cli.storage.results import Result

LEADING_SHOWN, BEST_SHOWN = 5, 10  # by name, and in the details
MOST_ROWS = 20  # of the other tables; the files have them all
PATH_WIDTH = 27  # characters that 80 columns leave for a step's features
WORTH_A_HINT = 5  # points of loss


def summarize_select(result: Result[SelectFacts]) -> Summary:
    facts, tables = result.facts, result.tables
    blocks: list[Block] = []
    details: list[Block] = [Text(f"{phrases.about_data(facts)} {_about_search(result)}")]
    # Of a panel's few subsets the ranking tells little, and segments are wanted for what they are.
    if facts.mode != "panel" and (facts.class_names or "profiles" not in tables):
        blocks.append(_leading_table(result))
        details += [best_table(result), *([path_table(result)] if "path" in tables else [])]
        details += [sizes_table(result), contributions_table(result)]
    finding = _finding(result) + _without_twins(result)
    if facts.found and "direction" in tables["features"]:
        blocks.append(recommended_table(result))
        finding += about_repeating(result)
    if not facts.class_names:
        blocks += segment_tables(result)
        finding += about_count(result) * facts.found
    if remarks := [*facts.remarks, *_remarks(result)]:
        blocks.append(Text("\n".join(remarks)))
    note = f"{_about_recommendation(facts)} {_about_holdout(result)}"
    if not facts.class_names:
        note += f" {phrases.about_variance(facts)}"
    details.append(phrases.measures_table("The recommendation", tables["summary"], note))
    finding += about_more_clusters(facts) + phrases.about_copies(facts)
    return Summary(finding, blocks, details)


def _leading_table(result: Result[SelectFacts]) -> Table:
    facts, columns = result.facts, phrases.rate_columns(result.facts)
    rows = []
    for row in result.tables["subsets"].head(LEADING_SHOWN).to_dict("records"):
        names = ", ".join(clipped(facts.feature_names[n - 1], 30) for n in row["features"])
        lines = textwrap.fill(
            names, 42, max_lines=2, placeholder=f" … ({len(row['features'])} in all)"
        )
        rows.append(
            [str(row["rank"]), lines, str(row["clusters"]), *(rate(row[n]) for n in columns)]
        )
    title = f"The best of {counted(facts.scored, 'subset')}"
    note = "These figures are from the rows that chose the subsets, so they flatter."
    return Table(title, ["rank", "features", "clusters", *columns.values()], rows, note, left=(1,))


def best_table(result: Result[SelectFacts]) -> Table:
    facts, best = result.facts, result.tables["subsets"].head(BEST_SHOWN)
    columns = phrases.rate_columns(facts)
    features, ticks = phrases.subset_cells(list(best["features"]), len(facts.feature_names))
    rows = [
        [str(row["rank"]), *cells, str(row["clusters"]), *(rate(row[name]) for name in columns)]
        for row, cells in zip(best.to_dict("records"), ticks, strict=True)
    ]
    nothing = result.tables["summary"].iloc[-1]
    first = "by distance from the wanted clusters, then " if facts.exact_clusters else ""
    note = f"Ranked {first}by {LOSS_WORDS[facts.loss]}, then by size. "
    if facts.class_names:
        note += (
            "The error is measured on the rows that chose the subset, so it flatters. "
            f"With no clusters at all it is {rate(nothing['error_rate'])}%."
        )
    else:
        note += (
            f"{phrases.about_variance(facts)} It is measured on the rows that chose the subset. "
            "With no clusters at all it is 100%."
        )
    header = ["rank", *features, "clusters", *columns.values()]
    return Table("Best subsets", header, rows, note, left=(1,) if features == ["features"] else ())


def path_table(result: Result[SelectFacts]) -> Table:
    facts, path = result.facts, result.tables["path"]
    shown = path.assign(change=path_changes(path)).tail(MOST_ROWS)
    title = f"Path of the {facts.mode} search"
    return _subsets_table(title, shown, ["step", "change"], facts, _left_out(len(path), "path"))


def path_changes(path: pd.DataFrame) -> list[str]:
    """What each step did, as in `+3` or `+3 -7`."""
    held = map(set, path["features"])
    return [_change(*pair) for pair in pairwise([set(), *held])]


def sizes_table(result: Result[SelectFacts]) -> Table:
    sizes = result.tables["sizes"]
    note = _left_out(len(sizes), "sizes")
    return _subsets_table("Best of each size", sizes.head(MOST_ROWS), ["size"], result.facts, note)


def contributions_table(result: Result[SelectFacts]) -> Table:
    facts, features = result.facts, result.tables["features"]
    by = ["recommended", "frequency"]
    shown = features.sort_values(by, ascending=False, kind="stable").head(MOST_ROWS)
    if len(features) > MOST_ROWS:
        shown = shown[shown["best_with"].notna()]
    columns = {
        "frequency": ("in best %", "{:.0f}".format),
        "best_with": ("with", rate),
        "best_without": ("without", rate),
    }
    loss = LOSS_WORDS[facts.loss]
    note = (
        f"In best: its share of the {counted(facts.frequency_among, 'best subset')}. "
        f"With, without: the {loss} of the best subset that has it, or lacks it."
    )
    if features["shapley"].notna().any():
        columns["shapley"] = ("Shapley", rate)
        note += f" Shapley: its exact share of the fall in {loss}, in points."
    if features["chosen_in_folds"].notna().any():
        columns["chosen_in_folds"] = ("folds", f"{{:.0f}}/{len(result.tables['holdout'])}".format)
        note += " Folds: how often it was chosen when rows were held out."
    rows = [
        [str(row["feature"]), row["name"], phrases.TICK * row["recommended"]]
        + [show(row[name]) for name, (_, show) in columns.items()]
        for row in shown.to_dict("records")
    ]
    header = ["", "feature", "", *(heading for heading, _ in columns.values())]
    note += f" {phrases.TICK}: recommended. {_left_out(len(features), 'features')}"
    return Table("Contribution of each feature", header, rows, note.strip(), left=(1, 2))


def _subsets_table(
    title: str, subsets: pd.DataFrame, first: list[str], facts: SelectFacts, note: str
) -> Table:
    columns, width = phrases.rate_columns(facts), PATH_WIDTH if "step" in first else 40
    rows = [
        [
            *(str(row[name]) for name in first),
            phrases.short(row["features"], width),
            str(row["clusters"]),
        ]
        + [rate(row[name]) for name in columns]
        for row in subsets.to_dict("records")
    ]
    header = [*first, "features", "clusters", *columns.values()]
    return Table(title, header, rows, note, left=range(1, len(first) + 1))


def _change(before: set[int], after: set[int]) -> str:
    steps = [f"+{n}" for n in sorted(after - before)] + [f"-{n}" for n in sorted(before - after)]
    return " ".join(steps) if len(steps) <= 3 else f"to {len(after)}"


def _left_out(rows: int, name: str) -> str:
    return f"{name}.csv has all {rows:,} rows." if rows > MOST_ROWS else ""


def _about_search(result: Result[SelectFacts]) -> str:
    facts, listed = result.facts, len(result.tables["subsets"])
    text = (
        f"{facts.mode.title()} search of {counted(facts.searched_features, 'feature')} "
        f"scored {counted(facts.scored, 'subset')}"
    )
    if facts.bounded:
        text += " within your limits"
    if listed < facts.scored:
        text += f"; subsets.csv lists the best {listed:,}"
    if facts.mode_chosen:
        if facts.mode == "panel":
            return f"{text}. That search was chosen because the features outnumber the rows."
        if facts.mode == "exhaustive":
            return f"{text}. That search was chosen because the job is small enough for it."
        return (
            f"{text}. That search was chosen because {len(facts.feature_names):,} features "
            "have too many subsets to try them all."
        )
    return f"{text}."


def _remarks(result: Result[SelectFacts]) -> list[str]:
    facts, remarks = result.facts, []
    features, passed = len(facts.feature_names), facts.passed_screen
    if facts.features_given:
        remarks.append(
            "The key 'features' is for 'kflann cluster', and does not bound this search. "
            "Use --keep or --ignore for that."
        )
    if passed is not None and passed < features:
        remarks.append(
            f"Features that stand out from noise: {passed:,} of {features:,}."
            + " The others are avoided; set search.screen=false to trust all."
            * bool(passed and facts.mode != "panel")
        )
    if facts.overflowed:
        remarks.append(
            f"{counted(facts.overflowed, 'subset')} needed more than {facts.node_limit} "
            "nodes, as happens with binary and categorical features. Such a subset is stopped, "
            "scored as having no clusters, and ranked last. A lower vigilance helps."
        )
    lowest, loss = facts.lowest, facts.loss
    gain = result.tables["summary"][loss].iloc[0] - lowest.loss
    # Without classes, more clusters always leave less unexplained.
    if (
        gain > WORTH_A_HINT
        and lowest.clusters != facts.wanted_clusters
        and facts.class_names
        and not facts.more_clusters
    ):
        remarks.append(
            f"With {counted(lowest.clusters, 'cluster')}, features "
            f"{phrases.short(lowest.features)} reach {rate(lowest.loss)}% {LOSS_WORDS[loss]}. "
            f"Try --clusters {lowest.clusters}."
        )
    return remarks


def _about_recommendation(facts: SelectFacts) -> str:
    passed = facts.passed_screen
    screened = 0 < (passed or 0) < len(facts.feature_names)
    if facts.mode == "panel":
        return (
            "Recommended is the panel of the strongest features that is within a row of the best."
        )
    text = (
        f"Recommended is the smallest subset within {rate(facts.margin)} points of the best that "
        "is no less sure of the classes, within the noise."
        if facts.class_names
        else "Recommended is the smallest good subset whose clusters are those that repeat."
    )
    return text + " Features that may be noise count only if they win clearly." * screened


def _about_holdout(result: Result[SelectFacts]) -> str:
    facts = result.facts
    if "holdout" not in result.tables:
        advice = ": add --holdout 5 to see how it does on new ones" * (facts.rows >= FEWEST_ROWS)
        return f"No rows were held out{advice}."
    folds = result.tables["holdout"]
    text = f"Held out: the whole search was repeated in each of {len(folds)} folds."
    if facts.test_file_rows:
        text = "Held out: the test file's rows, which had no say in the search."
    aims = sorted(set(folds["wanted_clusters"]))
    if facts.clusters_chosen and aims != [facts.wanted_clusters]:
        text += (
            f" The folds chose {' or '.join(map(str, aims))} clusters, so their figures do not "
            "compare with those above; --clusters fixes the number."
        )
    elif facts.clusters_chosen and len(folds) > 1:
        text += f" Each chose {aims[0]} clusters too."
    if facts.twins:
        rest = facts.error_without_twins
        text += f" Held-out rows that repeat a training row's features: {facts.twins:,}"
        text += ", which is all." if rest is None else f"; without them the error is {rest:.2f}%."
    return text


def _without_twins(result: Result[SelectFacts]) -> str:
    """If the held-out error owes much to rows that repeat a training row."""
    rest, own = result.facts.error_without_twins, result.tables["summary"].iloc[0]
    if not result.facts.twins or not result.facts.found:
        return ""
    if rest is None:
        return " Every held-out row repeats a training row, so none shows how it does on new ones."
    if rest < own["held_out_error_rate"] + WORTH_A_HINT:
        return ""
    return f" Without the held-out rows that repeat a training row, the error is {rest:.2f}%."


def _finding(result: Result[SelectFacts]) -> str:
    facts, summary = result.facts, result.tables["summary"].set_index("subset")
    own = summary.loc["recommended"]
    features = phrases.named(summary["features"].iloc[0], facts)
    if not facts.found:
        why = "The data has no clear clusters: no feature shows more structure than noise would"
        if facts.class_names:
            why = "The chosen features fit the classes no better than chance could"
        return f"Nothing was found. {why}, so do not rely on the ranking or on the choice."
    if not facts.class_names:
        clusters = counted(int(summary["clusters"].iloc[0]), "cluster")
        aim = f" (not the {facts.wanted_clusters} aimed at)"
        clusters += aim * bool(summary["clusters"].iloc[0] != facts.wanted_clusters)
        return (
            f"Recommended: {clusters}, by {features}. They leave {own['unexplained']:.2f}% of the "
            "variance unexplained, on the rows that chose them."
        )
    return f"Recommended: {features}. {_about_error(result)}{_about_reference(summary)}"


def _about_reference(summary: pd.DataFrame) -> str:
    if REFERENCE not in summary.index:
        return ""
    error = summary.get("held_out_error_rate", summary["error_rate"])[REFERENCE]
    return (
        f" The nearest centroid, a plain classifier on all features, has an error of {error:.2f}%."
    )


def _about_error(result: Result[SelectFacts]) -> str:
    facts, summary = result.facts, result.tables["summary"].set_index("subset")
    own, everything = summary.loc["recommended"], summary.loc["all features"]
    column, text = "error_rate", "The error is "
    if "holdout" not in result.tables:
        is_worse = own[facts.loss] > everything[facts.loss]
        return (
            f"{text}{own[column]:.2f}% on the rows that chose it, against "
            f"{everything[column]:.2f}% with all features{', which do better' * bool(is_worse)}."
        )
    selected, unselected = own[f"held_out_{column}"], everything[f"held_out_{column}"]
    text += (
        f"{own[column]:.2f}% on the rows that chose it. On held-out rows this selection gives "
        f"{selected:.2f}%, against {unselected:.2f}% with all features"
    )
    ranking = summary[f"held_out_{facts.loss}"]
    if selected < unselected:
        return f"{text}."
    if ranking["recommended"] < ranking["all features"]:
        return (
            f"{text}. It wins only by balanced error, in which small classes weigh more: "
            f"{ranking['recommended']:.2f}% against {ranking['all features']:.2f}%."
        )
    return f"{text}: selecting does no better."
