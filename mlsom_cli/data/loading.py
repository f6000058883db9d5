"""From the `dataset` settings to a Dataset."""

import csv
import hashlib
import re
from pathlib import Path
from typing import Literal

import numpy as np

from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.catalogue import named_entry
from mlsom_cli.data.dataset import Dataset, Feature

Job = Literal["labels", "target", "any"]


def load_dataset(settings: DatasetSettings, job: Job) -> Dataset:
    """Read a set of the catalogue."""
    entry = named_entry(settings.path)
    paths = entry.fetch()
    if entry.parts:
        parts = [_arff(path) for path in paths[:-1]]
        names, rows = parts[0][0], [row for part in parts for row in part[1]]
    else:
        names, *rows = csv.reader(paths[0].read_text().splitlines())
    if entry.name == "genbase":
        names, rows = names[1:], [row[1:] for row in rows]
    cells, count = np.array(rows), entry.features
    values, features = cells[:, :count].astype(float), []
    for column, name in enumerate(names[:count]):
        levels = np.empty(0)
        if name in entry.categorical:
            levels, values[:, column] = np.unique(values[:, column], return_inverse=True)
        features.append(Feature(name, tuple(f"{level:g}" for level in levels)))
    checksum = hashlib.sha256(cells.tobytes()).hexdigest()
    common = (entry.name, checksum, tuple(features), values, np.ones(len(rows), dtype=bool))
    if entry.target is None:
        return Dataset(*common, cells[:, count:].astype(float) > 0, tuple(names[count:]))
    kinds, classes = np.unique(cells[:, -1], return_inverse=True)
    if settings.no_target:
        return Dataset(*common)
    return Dataset(*common, None, (), classes, tuple(kinds.tolist()), entry.target)


def _arff(path: Path) -> tuple[list[str], list[list[str]]]:
    header, body = path.read_text().split("@data")
    names = re.findall(r"@attribute ('.*?[^\\]'|\S+)", header)
    rows = []
    for line in body.replace("YES", "1").replace("NO", "0").strip().splitlines():
        row = line.split(",")
        if line.startswith("{"):
            row = ["0"] * len(names)
            for index, value in re.findall(r"(\d+) ([^,}]+)", line):
                row[int(index)] = value
        rows.append(row)
    return names, rows
