"""`mlsom map`: its quality and speed beside MiniSom, its odd rows, and a million rows."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from minisom import MiniSom
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

from benchmarks.generated import write_table
from benchmarks.harness import Check, Race, race, run_process, show
from benchmarks.tables import find, lacks
from mlsom_cli.common.seeds import generator
from mlsom_cli.config.dataset import DatasetSettings
from mlsom_cli.config.maps import GridSettings
from mlsom_cli.data.encoders.matrix import WILD, fit_encoding
from mlsom_cli.data.loading import load_dataset
from mlsom_cli.engines.som.overview import grid_for, train_overview
from mlsom_cli.engines.som.winners import map_errors

SETS = ("segment", "olive", "creditcard")


def load(name):
    path = find(name)
    ignore = tuple(pd.read_csv(path, nrows=0).columns.intersection(["class"]))
    return load_dataset(DatasetSettings(str(path), ignore=ignore), "map")


def beside_minisom(dataset):
    table = fit_encoding(dataset.features, dataset.values, "robust").apply(dataset.values)
    grid = grid_for(len(table), GridSettings())

    def minisom():
        peer = MiniSom(grid.rows, grid.columns, table.shape[1], sigma=1.5, random_seed=0)
        peer.pca_weights_init(table)
        peer.train(table, 500 * grid.size, random_order=True)
        return peer.get_weights().reshape(grid.size, -1)

    def ours():
        return train_overview(grid, table, generator(0, 0, "model"), WILD).weights

    peer_seconds, our_seconds, *weights = race(minisom, ours, rounds=2)
    theirs, mine = (map_errors(grid, own, table) for own in weights)
    return Race(
        f"Map of {dataset.name}, {grid.rows}×{grid.columns}",
        "MiniSom",
        peer_seconds,
        our_seconds,
        required=30,
        quality="quantization and topographic error "
        + "{:.3f}, {:.3f} (peer), {:.3f}, {:.3f} (ours)".format(*theirs, *mine),
        equal_quality=mine[0] <= 1.05 * theirs[0] and mine[1] <= theirs[1],
    )


def planted(values, kind):
    """One row in fifty is made odd: by a wild cell, or by taking each cell from another row."""
    random, values = np.random.default_rng(0), np.nan_to_num(values)
    odd = random.choice(len(values), len(values) // 50, replace=False)
    if kind == "a wild cell":
        columns = random.choice(np.flatnonzero(values.std(axis=0)), len(odd))
        values[odd, columns] += 6 * values.std(axis=0)[columns]
    else:
        values[odd] = random.permuted(values, axis=0)[odd]
    return values, np.isin(np.arange(len(values)), odd)


def odd_rows(datasets, kind):
    areas = []
    for dataset in datasets:
        values, odd = planted(dataset.values, kind)
        with tempfile.TemporaryDirectory() as folder:
            pd.DataFrame(values).add_prefix("f").to_csv(Path(folder, "odd.csv"), index=False)
            run_process("mlsom map --dataset odd.csv --out out", folder)
            distances = pd.read_csv(Path(folder, "out", "rows.csv"))["distance"]
        forest = -IsolationForest(random_state=0).fit(values).score_samples(values)
        areas.append([roc_auc_score(odd, own) for own in (distances, forest)])
    ours, theirs = np.mean(areas, axis=0)
    figures = f"{ours:.3f}; IsolationForest {theirs:.3f}"
    return Check(
        f"Mean AUC for planted rows, {kind}", figures, "about the peer's", ours > theirs - 0.02
    )


def a_million_rows():
    with tempfile.TemporaryDirectory() as folder:
        write_table(Path(folder, "tall.csv"), 1_000_000, features=20)
        process = run_process("mlsom map --dataset tall.csv --color class", folder)
    figures = f"{process.seconds:.0f} s, {process.megabytes:,.0f} MB"
    passed = process.seconds < 60 and process.megabytes < 2000
    return Check("mlsom map on 1,000,000 × 20", figures, "60 s and 2,000 MB", passed)


def run():
    datasets = [] if lacks(SETS) else list(map(load, SETS))
    yield from map(beside_minisom, datasets)
    for kind in ("a wild cell", "mixed cells") if datasets else ():
        yield odd_rows(datasets, kind)
    yield a_million_rows()


if __name__ == "__main__":
    show(run())
