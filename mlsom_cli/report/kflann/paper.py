"""The tables of the K-FLANN paper. Every published cell is in a column named `published_...`."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from mlsom_cli.common.shipped import shipped_folder
from mlsom_cli.experiments.kflann.paper import Study
from mlsom_cli.report.blocks import Table
from mlsom_cli.report.kflann.phrases import rate, short

Exhibit = tuple[pd.DataFrame, Table]  # the numbers, and the same for reading

MOST_SUBSETS = 31
BEST_SUBSETS = 13
FREQUENT_AMONG = 75
SOURCE = "Published: doi 10.5815/ijitcs.2012.10.03. Errors are in per cent."
_MEASURED = ["features", "clusters", "error_rate"]
# For reading, in 80 columns. The CSV alone has the columns that are not here.
_HEADINGS = {
    "dataset": "data set",
    "rank": "rank",
    "step": "step",
    "search": "search",
    "features": "features",
    "clusters": "clusters",
    "error_rate": "error",
    "published_clusters": "published K",
    "published_error_rate": "published error",
    "feature": "feature",
    "name": "name",
    "count": "count",
    "out_of": "of",
    "in_best_five": "best 5",
    "published_claim": "published",
    "bisect_adds": "bisect",
    "bisect_error_rate": "error",
    "halfway_adds": "halfway",
    "halfway_error_rate": "error",
    "published_adds": "published",
    "default_error_rate": "defaults",
    "default_held_out_error_rate": "held out",
}


def _published(study: Study, table: str) -> pd.DataFrame:
    path = shipped_folder("datasets") / "published" / "kflann_tables.csv"
    cells = pd.read_csv(
        path, dtype={"table": "str", "row": "str", "features": "str", "clusters": "Int64"}
    )
    cells["features"] = [tuple(map(int, each.split())) for each in cells["features"].fillna("")]
    own = (cells["table"] == table) & (cells["dataset"] == study.dataset.name) & study.is_the_papers
    return cells[own].reset_index(drop=True).add_prefix("published_")


def _all_subsets(table: str, study: Study) -> pd.DataFrame:
    subsets = study.by_protocol("exhaustive").tables["subsets"].head(MOST_SUBSETS)
    published = _published(study, table).rename(columns={"published_features": "features"})
    cells = published[["features", "published_clusters", "published_error_rate"]]
    return subsets[["rank", *_MEASURED]].merge(
        cells.astype({"features": object}), "left", "features"
    )


def _best_subsets(study: Study) -> pd.DataFrame:
    subsets = study.by_protocol("exhaustive").tables["subsets"].head(BEST_SUBSETS)
    cells = _published(study, "2")[["published_clusters", "published_error_rate"]]
    return subsets[["rank", *_MEASURED]].join(cells)


def _frequencies(study: Study) -> pd.DataFrame:
    result, claims = study.by_protocol("exhaustive"), _published(study, "2-text")
    subsets = result.tables["subsets"]
    errors = subsets["error_rate"].round(3)
    bar = claims["published_error_rate"].max() if len(claims) else errors.head(FREQUENT_AMONG).max()
    good = subsets["features"][errors <= bar]
    frame = result.tables["features"][["feature", "name"]].copy()
    for column, chosen in (("count", good), ("in_best_five", subsets["features"].head(5))):
        numbers = np.array([number for each in chosen for number in each], int)
        frame[column] = np.bincount(numbers, minlength=len(frame) + 1)[1:]
    frame.insert(3, "out_of", len(good))
    said = {
        number: claim
        for claim, features in zip(
            claims["published_row"], claims["published_features"], strict=True
        )
        for number in features
    }
    return frame.assign(published_claim=frame["feature"].map(said))


def _forward_paths(study: Study) -> pd.DataFrame:
    paths = {
        "bisect": study.by_protocol("forward", "bisect").tables["path"],
        "halfway": study.by_protocol("forward", "halfway").tables["path"],
        "published": _published(study, "4").rename(columns=lambda name: name.split("_", 1)[1]),
    }
    parts = []
    for name, path in paths.items():
        held = map(set, path["features"])
        adds = [tuple(sorted(now - was)) for was, now in pairwise([set(), *held])]
        parts.append(
            path.assign(adds=pd.Series(adds, dtype=object))[
                ["adds", "features", "error_rate"]
            ].add_prefix(f"{name}_")
        )
    frame = pd.concat(parts, axis=1)
    frame.insert(0, "step", frame.index + 1)
    return frame


def _searches(study: Study) -> pd.DataFrame:
    published = _published(study, "5").set_index("published_row")["published_error_rate"]
    rows = []
    for mode in ("exhaustive", "forward"):
        protocol = study.by_protocol(mode).tables["subsets"].iloc[0]
        default = study.by_default(mode).tables["summary"].set_index("subset")
        held_out = default.get("held_out_error_rate", {"recommended": np.nan})
        rows.append(
            {
                "search": mode,
                "published_error_rate": published.get(mode, np.nan),
                "protocol_features": protocol["features"],
                "clusters": protocol["clusters"],
                "error_rate": protocol["error_rate"],
                "default_features": default["features"]["best"],
                "default_error_rate": default["error_rate"]["best"],
                "default_held_out_error_rate": held_out["recommended"],
            }
        )
    return pd.DataFrame(rows)


def _exhibit(
    title: str, note: str, part: Callable[[Study], pd.DataFrame], studies: Sequence[Study]
) -> Exhibit:
    names = [study.dataset.name for study in studies]
    frame = pd.concat(map(part, studies), keys=names, names=["dataset"]).reset_index(0)
    shown = frame[[name for name in frame if name in _HEADINGS]].dropna(axis=1, how="all")
    if len(studies) == 1:
        shown, title = shown.drop(columns="dataset"), f"{title}: {names[0]}"
    header = [_HEADINGS[name] for name in shown.columns]
    rows = [
        [_cell(str(name), value) for name, value in row.items()] for row in shown.to_dict("records")
    ]
    words = [at for at, kind in enumerate(shown.dtypes) if kind.kind not in "iuf"]
    return frame, Table(title, header, rows, f"{note} {SOURCE}", left=words)


def _cell(column: str, value: Any) -> str:
    if isinstance(value, tuple):
        return short(value)
    return "" if pd.isna(value) else rate(value) if column.endswith("error_rate") else str(value)


_EVERY = "Every subset, best first, scored on the rows that were clustered."
_THREE = ("iris", "wine", "new-thyroid")
# Each table: the shipped configs that it is about, and its parts by the name of their files.
EXHIBITS: dict[str, tuple[tuple[str, ...], dict[str, Callable[[Sequence[Study]], Exhibit]]]] = {
    "table1": (
        ("iris",),
        {"table1": partial(_exhibit, "Table 1. Subsets", _EVERY, partial(_all_subsets, "1"))},
    ),
    "table2": (
        ("wine",),
        {
            "table2": partial(
                _exhibit,
                "Table 2. The best subsets",
                "The published cells are those of the same rank. We lack their features.",
                _best_subsets,
            ),
            "table2-frequency": partial(
                _exhibit,
                "Table 2, continued. How often each feature is in a good subset",
                "Good is at or below the paper's 4.494% on wine, or else the 75th best error.",
                _frequencies,
            ),
        },
    ),
    "table3": (
        ("new-thyroid",),
        {"table3": partial(_exhibit, "Table 3. Subsets", _EVERY, partial(_all_subsets, "3"))},
    ),
    "table4": (
        _THREE,
        {
            "table4": partial(
                _exhibit,
                "Table 4. Paths of forward search",
                "The feature that each step adds, under either rule for tuning the tolerance.",
                _forward_paths,
            )
        },
    ),
    "table5": (
        _THREE,
        {
            "table5": partial(
                _exhibit,
                "Table 5. Exhaustive against forward search",
                "The best subset's error under the config's protocol, then our defaults. Held out "
                "is the error of the defaults' whole search on rows that it did not see.",
                _searches,
            )
        },
    ),
}
