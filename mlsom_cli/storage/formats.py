"""The kinds of stored file, and the steps that bring an older format up to date.

A change to a stored field raises FORMAT_VERSION, and adds a step to each table below. A step works
on plain records, so it goes on working whatever becomes of the classes that it once described.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mlsom_cli import __version__
from mlsom_cli.errors import InputError

FORMAT_VERSION = 2

# Each kind of archive: the id that its files hold, and its name in a message.
LABEL_MODEL, CLUSTER_MODEL, TEST_SCORES, TASK = "label-model", "cluster-model", "scores", "task"
MAP_MODEL = "map-model"
KINDS = {
    MAP_MODEL: "a map",
    LABEL_MODEL: "an mlsom model",
    CLUSTER_MODEL: "a kflann model",
    TEST_SCORES: "a run's test scores",
    TASK: "a finished task",
}

Record = dict[str, Any]
Steps = Mapping[int, Callable[[Record], None]]  # by the format that each starts from


def upgrade(path: Path, record: Record, steps: Steps) -> None:
    """In place. `record` is an archive's header with its content, or a folder's run.json."""
    if record["format"] > FORMAT_VERSION:
        raise InputError(
            f"{path} was written by a newer mlsom ({record['written_by']}, format "
            f"{record['format']}). This one ({__version__}) reads formats up to {FORMAT_VERSION}: "
            "upgrade it."
        )
    for version in range(record["format"], FORMAT_VERSION):
        steps[version](record)


_KINDS_OF_1 = {
    "an mlsom model": LABEL_MODEL,
    "a kflann model": CLUSTER_MODEL,
    "a run's test scores": TEST_SCORES,
    "a finished task": TASK,
}


def _archive_from_1(archive: Record) -> None:
    archive["kind"], model = _KINDS_OF_1[archive["kind"]], archive["content"]
    if archive["kind"] == LABEL_MODEL:
        model["novelty"] = model.pop("survey")
    if archive["kind"] in (LABEL_MODEL, CLUSTER_MODEL):
        encoding = model["encoding"]
        # A mark is now left open only by a file of whole numbers. Others held theirs typed.
        sizes = [feature.get("largest", 0) for feature in encoding["features"]]
        mark = (
            "point"
            if np.any(np.append(sizes, 2 * encoding["fill"][encoding["levels"] < 0]) % 1)
            else None
        )
        encoding["opposites"] = np.full(len(encoding["levels"]), -1)
        for at, unseen in encoding.pop("unseen", ()):
            names = encoding["features"][at]["categories"]
            names[:] = ["" if code in unseen else name for code, name in enumerate(names)]
        encoding["features"] = [_feature_from_1(each, mark) for each in encoding["features"]]


def _feature_from_1(old: Record, mark: str | None) -> Record:
    new = {key: old[key] for key in ("name", "categories", "missing")}
    if old["categories"]:
        return new | {"kind": "category", "new_is_missing": True}
    if old["is_date"]:
        order = {True: "day first", False: "month first", None: None}[old["day_first"]]
        return new | {"kind": "date", "order": order, "first_year": 1969}
    number = {"decimal": old["decimal"] or mark, "unit": old["unit"], "largest": old["largest"]}
    return new | {"kind": "number"} | number


def _folder_from_1(run: Record) -> None:
    run["archives"] = {name: _KINDS_OF_1[kind] for name, kind in run["archives"].items()}
    facts = run["facts"]
    if run["kind"] == "compare":
        facts["friedman"] = facts["friedman"] or None
    if run["kind"] == "select":
        lowest = facts.pop("lowest_loss")
        subset = [int(number) for number in lowest["features"].split()]
        facts["lowest"] = {
            "features": subset,
            "clusters": lowest["clusters"],
            "loss": lowest[facts["loss"]],
        }
    # It did not count its tables' rows, but the facts tell a few.
    rows: Record = {}
    if run["kind"] == "train":
        rows = {"labels": facts["datasets"][0]["labels"], "summary": len(facts["times"])}
    if run["kind"] == "compare" and not run["failures"]:
        rows = {"summary": len(facts["times"])}
    if run["kind"] == "select":
        rows = {"features": len(facts["feature_names"]), "summary": 4}
    with_subsets = ("subsets", "sizes", "summary", "path", "holdout")
    for name, text in run["tables"].items():
        subsets = ["features"] if name in with_subsets and "features" in text else []
        run["tables"][name] = {"text": text, "subsets": subsets, "rows": rows.get(name)}


ARCHIVE_STEPS: Steps = {1: _archive_from_1}
FOLDER_STEPS: Steps = {1: _folder_from_1}
