"""Reading files, beside pandas and liac-arff."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Check, Race, race, run_process, show
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.data.catalogue.entries import CATALOGUE
from mlsom_cli.data.loading import load_dataset

FEATURES, LABELS = 94, 6
NAMES = [f"x{at}" for at in range(FEATURES)] + [f"label{at}" for at in range(LABELS)]
MOST_TIMES_PANDAS = 2.5


def make_table(rows, untidy=False):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(rows, FEATURES)).round(6), columns=NAMES[:FEATURES])
    if untidy:
        table = table.mask(random.random(table.shape) < 0.01)
        table["x0"] = [f"row{at}" for at in range(rows)]
        for name in NAMES[1:6]:
            table[name] = random.choice(["north", "south", "east", "west"], rows)
    return table.assign(**{name: random.integers(0, 2, rows) for name in NAMES[FEATURES:]})


def load(path):
    return load_dataset(DatasetSettings(str(path), labels=f"last:{LABELS}"), "labels")


def against_pandas(work, path, **options):
    sides = partial(pd.read_csv, path, **options), partial(load, path)
    # From 3.1 on, pandas reads a plain file on a pool of threads, which keep their first cores.
    with pd.option_context("mode.max_threads", 1):
        peer, ours, frame, dataset = race(*sides, rounds=7)
    last = frame.iloc[:, FEATURES - 1].to_numpy()
    equal = np.allclose(last, dataset.values[:, -1], rtol=1e-14, equal_nan=True)
    required = 1 / MOST_TIMES_PANDAS
    yield Race(work, "pandas.read_csv", peer, ours, required, None, "the same numbers", equal)


def large_files(folder):
    csv, arff, untidy = folder / "table.csv", folder / "table.arff", folder / "untidy.csv"
    make_table(100_000).to_csv(csv, index=False)
    header = [f"@attribute {name} {'numeric' if name[0] == 'x' else '{0,1}'}" for name in NAMES]
    rows = csv.read_text().partition("\n")[2]
    arff.write_text("\n".join(["@relation table", *header, "@data", rows]))
    make_table(100_000, untidy=True).to_csv(untidy, index=False)
    yield from against_pandas("Load a CSV, 100,000 × 100", csv)
    yield from against_pandas(
        "Load an ARFF, 100,000 × 100", arff, header=None, skiprows=len(header) + 2
    )
    # pandas only parses this one. We also find the ids, and number the categories.
    yield from against_pandas("Load a CSV with ids, categories and blanks, 100,000 × 100", untidy)

    with csv.open("a") as file:
        for _ in range(9):
            file.write(rows)
    process = run_process(f"mlsom datasets show {csv} --labels last:{LABELS} --json")
    times = process.megabytes / (1_000_000 * len(NAMES) * 8 / 1e6)
    measured = f"{process.megabytes:.0f} MB, {times:.2f} times the array"
    yield Check("Memory to load 1,000,000 × 100", measured, "at most 1.5 times", times <= 1.5)


def genbase():
    import arff

    entry = CATALOGUE["genbase"]
    if not entry.at_hand:
        yield Check("Load genbase", "not run", "'mlsom datasets fetch genbase' first", False)
        return
    path = entry.fetch()[0]
    peer, ours, theirs, dataset = race(
        lambda: arff.loads(path.read_text()),
        lambda: load_dataset(DatasetSettings("genbase"), "labels"),
    )
    equal = np.array_equal(np.array(theirs["data"])[:, 1 : -entry.outputs] == "YES", dataset.values)
    yield Race("Load genbase", "liac-arff", peer, ours, 3, None, "the same cells", equal)


def run():
    with tempfile.TemporaryDirectory() as folder:
        yield from large_files(Path(folder))
    yield from genbase()


if __name__ == "__main__":
    show(run())
