"""The commented config that `mlsom init` writes. Every value in it is a default, or the user's."""

import json
import os
import re
import shlex
from dataclasses import fields, replace
from functools import reduce
from pathlib import Path

from mlsom_cli.common.wording import counted, listed
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.kflann import KflannSettings
from mlsom_cli.config.mlsom import TrainSettings
from mlsom_cli.data.dataset import Dataset
from mlsom_cli.errors import InputError
from mlsom_cli.storage.files import check_output, write_text

_COMMENT_COLUMN = 30
_DATASET = {
    "path": "relative to this config",
    "labels": "a,b,c or first:6, last:6, tag_*, tags:COLUMN or FILE.xml",
    "target": "the class column: its name, or its number from 1",
    "ignore": "columns to leave out",
    "categorical": "columns whose numbers stand for categories",
    "text": "columns of free text, if they are not found as such",
    "lists": "columns whose cells list several items, likewise",
    "keep": "features, although they look like ids",
    "group": "rows that share this column's value stay on one side of a split",
    "missing": "further spellings of a missing cell, such as -999",
}
_MLSOM = {
    "method": "'mlsom train --help' lists the others",
    "split.test_size": "the share of the rows that is scored",
    "split.runs": "how many random splits; auto is 10, or fewer for a large table",
    "split.folds": "a number here makes each run a cross-validation",
    "split.stratify": "keep each label's share the same on both sides",
    "split.seed": "",
    "classifier.measure": "what to serve: f1, micro-f1, macro-f1 or hamming-loss",
    "ensemble.maps": "more are slower, and a little steadier",
}
_KFLANN = {
    "kflann.clusters": "auto: one for each class, or found from the rows",
    "kflann.vigilance": "the share of the features that must match",
    "search.mode": "auto, exhaustive, forward, backward, floating or genetic",
    "search.criterion": "balanced-error or error",
    "search.max_features": "the largest subset to try",
    "search.holdout": "folds that score the choice on rows that did not make it",
    "search.seed": "",
}


def write_starter(settings: DatasetSettings, dataset: Dataset, out: Path | None) -> str:
    """Write the config, and say what to do next."""
    out = out or Path(f"{dataset.name}.yaml")
    if out.exists():
        raise InputError(f"{out} exists, and is left as it is. Name a new file with --out.")
    check_output(out, dataset.files)
    clustering = settings.no_target or dataset.classes is not None
    programs = ["mlsom train"] * (not settings.no_target) + ["kflann select"] * clustering
    command = ", or ".join(f"{each} --config {shlex.quote(str(out))}" for each in programs)
    settings = replace(settings, target=settings.target or dataset.target_name)
    lines = [
        *_comments(f"Run it with: {command}", *_found(dataset)),
        *_dataset_section(settings, dataset, out.absolute().parent, clustering),
        *(() if settings.no_target else _sections(TrainSettings(settings), _MLSOM)),
        *(_sections(KflannSettings(settings), _KFLANN) if clustering else ()),
    ]
    write_text(out, "\n".join(lines) + "\n")
    ready = clustering or dataset.labels is not None
    return f"Wrote {out}. {'Next' if ready else 'Name the labels in it, and then run'}: {command}"


def _found(dataset: Dataset) -> list[str]:
    sizes = f"{counted(len(dataset.values), 'row')} and {counted(len(dataset.features), 'feature')}"
    return [
        f"The data has {sizes}.",
        f"Its columns: {listed(dataset.columns, 12)}.",
        *dataset.notes,
    ]


def _comments(*remarks: str) -> list[str]:
    """On one line each, whatever a column's name holds."""
    return [
        "# " + "".join(letter if letter.isprintable() else " " for letter in remark)
        for remark in remarks
    ]


def _dataset_section(
    settings: DatasetSettings, dataset: Dataset, folder: Path, clustering: bool
) -> list[str]:
    lines = ["", "dataset:"]
    for field in fields(settings):
        name, value = field.name, getattr(settings, field.name)
        if (
            isinstance(value, str)
            and name in ("path", "test", "labels")
            and Path(value).is_absolute()
        ):
            value = os.path.relpath(
                Path(value).parent.resolve() / Path(value).name, folder.resolve()
            )
        if value != field.default:
            lines.append(_line(f"  {name}", value, _DATASET.get(name, "")))
        elif name == "labels" and not clustering and dataset.labels is None:
            lines.append(_line("  # labels", dataset.likely_labels or "", _DATASET[name]))
        elif name in _DATASET and name not in ("labels", "target"):
            lines.append(_line(f"  {name}", value, _DATASET[name]))
    return lines


def _sections(defaults: object, comments: dict[str, str]) -> list[str]:
    lines, current = [], None
    for key, comment in comments.items():
        section, _, name = key.rpartition(".")
        if section != current:
            lines += ["", f"{section}:"] if section else [""]
            current = section
        value = reduce(getattr, key.split("."), defaults)
        lines.append(_line(f"  {name}" if section else name, value, comment))
    return lines


def _line(key: str, value: object, comment: str) -> str:
    plain = isinstance(value, str) and re.fullmatch(r"(?!(?i:null)$)\w[\w./-]*", value)
    text = f"{key}: {value if plain else json.dumps(value, ensure_ascii=False)}"
    return f"{text:{_COMMENT_COLUMN}}  # {comment}" if comment else text
