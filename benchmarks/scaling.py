"""Large inputs: the memory that they need, and how each command grows with the rows."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.generated import write_table
from benchmarks.harness import Check, run_process, show

MILLION = 1_000_000
LABELLED = "--dataset labels.csv --labels last:8 --set split.runs=2 --jobs 1"
CLASSED = "--dataset classes.csv --target class --jobs 1"
SHORT = "--set som.epochs=10"
COMMANDS = {
    "mlsom datasets show": "mlsom datasets show labels.csv --labels last:8",
    "mlsom init": "mlsom init labels.csv --labels last:8",
    "mlsom train": f"mlsom train {LABELLED} {SHORT} --save map.npz --out trained",
    "mlsom train, ensemble": f"mlsom train {LABELLED} --method som-ensemble",
    "mlsom compare": f"mlsom compare {LABELLED} {SHORT} --method ml-som,growing-som,constant",
    "mlsom sweep": f"mlsom sweep {LABELLED} --set som.epochs=2",
    "mlsom predict": "mlsom predict map.npz labels.csv --out predicted.csv",
    "mlsom explain": "mlsom explain map.npz labels.csv --row 9000",
    "mlsom report": "mlsom report trained",
    "kflann select": f"kflann select {CLASSED} --search exhaustive --holdout 0 --out selected",
    "kflann cluster": f"kflann cluster {CLASSED} --save clusters.npz",
    "kflann assign": "kflann assign clusters.npz classes.csv --out assigned.csv",
    "kflann report": "kflann report selected",
}


def growth(folder):
    measured = []
    for rows in (10_000, 100_000):
        here = folder / str(rows)
        here.mkdir()
        write_table(here / "labels.csv", rows, features=50, labels=8)
        write_table(here / "classes.csv", rows, features=8)
        measured.append([run_process(command, here) for command in COMMANDS.values()])
    for name, small, large in zip(COMMANDS, *measured, strict=True):
        ratios = large.seconds / small.seconds, large.megabytes / small.megabytes
        figures = (
            f"{small.seconds:.1f} to {large.seconds:.1f} s, "
            f"{small.megabytes:.0f} to {large.megabytes:.0f} MB"
        )
        yield Check(f"{name}, 10,000 to 100,000 rows", figures, "about 10×", max(ratios) <= 12)


def within(what, command, folder, megabytes):
    process = run_process(command, folder)
    figures = f"{process.megabytes:,.0f} MB, {process.seconds:.0f} s"
    return Check(what, figures, f"{megabytes:,} MB", process.megabytes <= megabytes)


def memory(folder):
    write_table(folder / "labels.csv", MILLION, features=100, labels=8)
    batch = f"mlsom train {LABELLED} {SHORT} --set som.training=batch --save map.npz"
    yield within("Batch ML-SOM on 1,000,000 × 100", batch, folder, 3 * 800)
    yield within("predict on 1,000,000 × 100", COMMANDS["mlsom predict"], folder, 500)
    write_table(folder / "classes.csv", MILLION, features=10)
    yield within("K-FLANN on 1,000,000 × 10", f"kflann cluster {CLASSED}", folder, 2000)
    write_table(folder / "wide.csv", rows=178, features=24)
    search = "kflann select --dataset wide.csv --target class --search exhaustive"
    yield within("All 2^24 subsets of 178 rows, largest process", search, folder, 500)


def sparse_text(folder):
    random = np.random.default_rng(0)
    with (folder / "text.libsvm").open("w") as file:
        for _ in range(20_000):
            words = np.unique([*random.integers(1, 50_000, 50), 50_000])
            print(random.integers(20), *(f"{word}:1" for word in words), file=file)
    return within(
        "mlsom train, sparse 20,000 × 50,000", "mlsom train --dataset text.libsvm", folder, 500
    )


def run():
    with tempfile.TemporaryDirectory() as scratch:
        yield from growth(Path(scratch))
        yield sparse_text(Path(scratch))
        yield from memory(Path(scratch))


if __name__ == "__main__":
    show(run())
