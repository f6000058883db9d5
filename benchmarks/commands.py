"""Whole processes, start-up included."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.generated import write_table
from benchmarks.harness import Check, Race, one_core, run_process, show
from mlsom_cli.common.shipped import shipped_folder

TRAIN = "mlsom train --config emotions.yaml"
SELECT = "kflann select --dataset wine --search exhaustive"
ROUNDS = 5


def best_seconds(command):
    return min(run_process(command).seconds for _ in range(ROUNDS))


def against_minisom():
    script = Path(__file__).with_name("minisom_script.py")
    command = f"python {script} {shipped_folder('datasets') / 'emotions.csv'}"
    with one_core():
        peer = min((run_process(command) for _ in range(2)), key=lambda process: process.seconds)
        seconds = best_seconds(TRAIN)
    with tempfile.TemporaryDirectory() as folder:
        run_process(f"{TRAIN} --out .", folder)
        ours, theirs = pd.read_csv(Path(folder, "summary.csv"))["f1"][0], float(peer.output)
    return Race(
        f"{TRAIN}, whole process",
        "a MiniSom script",
        peer.seconds,
        seconds,
        required=6,
        aim=10,
        quality=f"F1 {theirs:.3f} (peer), {ours:.3f} (ours)",
        equal_quality=ours > theirs - 0.03,  # the noise of ten runs
        default_seconds=best_seconds(TRAIN),
    )


def many_levels():
    with tempfile.TemporaryDirectory() as folder:
        frame = pd.read_csv(write_table(Path(folder, "shops.csv"), rows=20_000, features=6))
        frame["shop"] = [f"shop {n}" for n in np.random.default_rng(0).integers(5000, size=20_000)]
        frame.to_csv(Path(folder, "shops.csv"), index=False)
        process = run_process("kflann select --dataset shops.csv --target class", folder)
    return Check(
        "kflann select, 20,000 rows with a category of 5,000 levels",
        f"{process.seconds:.1f} s, {process.megabytes:.0f} MB",
        "5 s, 500 MB",
        process.seconds <= 5 and process.megabytes <= 500,
    )


def run():
    yield against_minisom()
    for command, limit in [(TRAIN, 1.2), (SELECT, 1.2), ("mlsom -h", 0.3), ("kflann -h", 0.3)]:
        seconds = best_seconds(command)
        yield Check(command, f"{seconds:.2f} s", f"{limit} s", seconds <= limit)
    for command, aim in [("mlsom compare --dataset yeast", 5), ("mlsom sweep --dataset yeast", 8)]:
        seconds = run_process(command).seconds
        yield Check(command, f"{seconds:.1f} s", f"15 s (aim {aim} s)", seconds <= 15)
    yield many_levels()


if __name__ == "__main__":
    show(run())
