"""The tables of the ML-SOM paper, from a comparison and a sweep."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd

from mlsom_cli.common.shipped import shipped_folder
from mlsom_cli.experiments.mlsom.statistics import holm
from mlsom_cli.report.blocks import Table
from mlsom_cli.report.mlsom import compare
from mlsom_cli.report.mlsom.phrases import MAIN_MEASURES, MEASURE_TITLES, heading, p_value, score
from mlsom_cli.storage.results import Result

Exhibit = tuple[pd.DataFrame, Table]  # the numbers, and the same for reading


def _scores(number: int, measure: str, result: Result[Any]) -> Exhibit:
    summary = result.tables["summary"]
    table = compare.scores_table(summary, measure)
    titled = replace(table, title=f"Table {number}. {table.title}", note="All cells are measured.")
    return compare.scores_frame(summary, measure).reset_index(), titled


def _t_tests(result: Result[Any]) -> Exhibit:
    tests = result.tables["tests"]
    tests = tests[(tests["role"] == "reference") & (tests["method"] == "ml-som")]
    measure = result.facts.datasets[0].measure
    frame = tests[["dataset", f"{measure}_difference", "p", "p_corrected"]].copy()
    frame["p_holm"] = holm(frame["p_corrected"].to_numpy(float))
    published = pd.read_csv(shipped_folder("datasets") / "published" / "mlsom_t_tests.csv")
    # A user's file may bear the name of one of the paper's sets.
    own = [data.name for data in result.facts.datasets if data.from_catalogue]
    published = published[published["dataset"].isin(own)]
    frame["published_p"] = frame["dataset"].map(published.set_index("dataset")["p"]).astype(float)
    rows = [
        [name, f"{gap:+.3f}", *map(p_value, values), "-" if pd.isna(given) else f"{given:f}"]
        for name, gap, *values, given in frame.to_numpy()
    ]
    return frame, Table(
        f"{heading(measure)} of ML-SOM against SOM-MLL",
        [
            "data set",
            f"{MEASURE_TITLES[measure]} difference",
            "p",
            "corrected",
            "Holm",
            "published p",
        ],
        rows,
        "p is the plain paired t-test's. Corrected is Nadeau and Bengio's, and Holm adjusts that "
        "for the number of data sets. Only the last column is from the paper, which claims that "
        "each difference is positive.",
    )


def _ranks(result: Result[Any]) -> Exhibit:
    return compare.means_frame(result), compare.means_table(result)


def _curves(result: Result[Any]) -> Exhibit:
    summary = result.tables["summary"]
    points = summary[summary["varied"] != "base"]
    frame = points[["dataset", "setting", *MAIN_MEASURES, "f1_sd"]]
    f1 = points.pivot_table("f1", "setting", "dataset", sort=False)
    f1 = f1.reindex(index=points["setting"].unique(), columns=points["dataset"].unique())
    return frame, Table(
        "Figure 1. Test F1, with one setting varied at a time",
        ["setting", *f1.columns],
        f1.map(score).reset_index().to_numpy().tolist(),
        "The other settings are the paper's for that data set. All cells are measured.",
    )


# Each name, with the kind of result that it is made from.
EXHIBITS: dict[str, tuple[str, Callable[[Result[Any]], Exhibit]]] = {
    "table1": ("compare", partial(_scores, 1, "precision")),
    "table2": ("compare", partial(_scores, 2, "recall")),
    "table3": ("compare", partial(_scores, 3, "f1")),
    "t-tests": ("compare", _t_tests),
    "ranks": ("compare", _ranks),
    "figure1": ("sweep", _curves),
}
