"""Whole processes, start-up included."""

import tempfile
from pathlib import Path

import pandas as pd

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


def run():
    yield against_minisom()
    for command, limit in [(TRAIN, 1.2), (SELECT, 1.2), ("mlsom -h", 0.3), ("kflann -h", 0.3)]:
        seconds = best_seconds(command)
        yield Check(command, f"{seconds:.2f} s", f"{limit} s", seconds <= limit)


if __name__ == "__main__":
    show(run())
