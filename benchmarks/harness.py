"""Timing, and the tables that the benchmarks fill.

A benchmark module has a function `run()` that yields `Race` and `Check` rows, and ends with
`if __name__ == "__main__": show(run())`, so that `python -m benchmarks.NAME` runs it alone.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Race:
    """The same work done by a peer and by us, on one core each."""

    work: str
    peer: str
    peer_seconds: float
    our_seconds: float
    required: float  # how many times as fast we must be
    aim: float | None = None
    quality: str = ""  # the measure that shows equal results: "error 1.02 (peer), 1.01 (ours)"
    equal_quality: bool = True
    default_seconds: float | None = None  # ours, where it is free to use every core

    @property
    def ratio(self):
        return self.peer_seconds / self.our_seconds

    @property
    def passed(self):
        return self.ratio >= self.required and self.equal_quality


@dataclass(frozen=True)
class Check:
    """A figure with a target, and no peer."""

    what: str
    measured: str
    target: str
    passed: bool


@dataclass(frozen=True)
class Process:
    seconds: float
    megabytes: float  # peak resident memory of the largest process
    code: int
    output: str


@contextmanager
def one_core():
    """For this thread, and the threads and processes that it starts."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def race(peer, ours, rounds=3, cores=one_core):
    """Call each in turn, on one core. Returns the best seconds and the last value of each."""
    seconds, values = [float("inf")] * 2, [None, None]
    with threadpool_limits(1), cores():
        for _ in range(rounds):
            for side, function in enumerate((peer, ours)):
                started = time.perf_counter()
                values[side] = function()
                seconds[side] = min(seconds[side], time.perf_counter() - started)
    return (*seconds, *values)


# Linux counts a parent's peak memory in its child's, so a small process stands between them.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[2:])
seconds = time.perf_counter() - started
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=open(sys.argv[1], "w"))
sys.exit(code)
"""


def arguments_of(command):
    program, *arguments = shlex.split(command)
    return [str(Path(sys.executable).with_name(program)), *arguments]


def run_process(command, folder=None, check=True):
    """Run `mlsom ...`, `kflann ...` or `python ...` in the folder, or else in an empty one."""
    with tempfile.TemporaryDirectory() as scratch:
        figures = Path(scratch, ".figures")
        done = subprocess.run(
            [sys.executable, "-S", "-c", _MEASURE, figures, *arguments_of(command)],
            cwd=folder or scratch,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if check and done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stdout}")
        seconds, peak = map(float, figures.read_text().split())
    peak_bytes = peak if sys.platform == "darwin" else peak * 1024
    return Process(seconds, peak_bytes / 1e6, done.returncode, done.stdout)


def show(rows):
    """Print each row as it comes, and return them all."""
    shown = []
    for row in rows:
        shown.append(row)
        if isinstance(row, Race):
            aim = f", aim {row.aim:g}x" if row.aim else ""
            line = (
                f"{row.work}: {row.ratio:.2f}x {row.peer} ({row.peer_seconds:.3g} s against "
                f"{row.our_seconds:.3g} s; required {row.required:.2g}x{aim}). {row.quality}"
            )
            line += (
                f" Ours on every core: {row.default_seconds:.3g} s." if row.default_seconds else ""
            )
        else:
            line = f"{row.what}: {row.measured} (target: {row.target})"
        print("ok    " if row.passed else "MISSED", line, flush=True)
    return shown
