"""Public tables that are not bundled. MLSOM_SETS names a folder with them, at any depth."""

import os
from pathlib import Path

import pandas as pd

from mlsom_cli.common.shipped import shipped_folder

FOLDER = Path(os.environ.get("MLSOM_SETS", Path(__file__).parents[2] / "shared" / "datasets"))


def find(name):
    """NAME.csv or NAME.csv.gz, or None."""
    places = [shipped_folder("datasets"), FOLDER.resolve()]
    return next((file for place in places for file in place.rglob(f"{name}.csv*")), None)


def lacks(names):
    """Says which are missing, since a mean over the others would be another figure."""
    missing = [name for name in names if not find(name)]
    if missing:
        print(f"Left out, since MLSOM_SETS has no {', '.join(missing)}.")
    return bool(missing)


def with_classes(name):
    """The values, and the classes of the last column."""
    frame = pd.read_csv(find(name))
    return frame.iloc[:, :-1].to_numpy(float), pd.factorize(frame.iloc[:, -1])[0]
