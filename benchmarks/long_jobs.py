"""Long jobs: the gain from a second core, and the same bytes however they are run."""

import json
import random
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.generated import write_table
from benchmarks.harness import Check, arguments_of, run_process, show

SEARCH = "kflann select --dataset wide.csv --target class --search exhaustive"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@contextmanager
def dask_cluster(folder):
    """A scheduler and two workers on loopback. Gives the address."""
    local = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"
    announced = folder / "cluster.json"
    commands = [f"dask scheduler {local} --port 0 --scheduler-file {announced}"]
    commands += [f"dask worker {local} --nthreads 1 --no-nanny --scheduler-file {announced}"] * 2
    processes = [subprocess.Popen(arguments_of(each), cwd=folder, **QUIET) for each in commands]
    try:
        time.sleep(5)
        yield json.loads(announced.read_text())["address"]
    finally:
        for process in processes:
            process.kill()
            process.wait()
        announced.unlink(missing_ok=True)


def run_with_kills(command, folder, seconds):
    """Kill the command at four random moments, then let it finish."""
    moments = random.Random(0)
    for _ in range(4):
        with suppress(subprocess.TimeoutExpired):
            limit = moments.uniform(0.1, 0.25) * seconds
            subprocess.run(arguments_of(command), cwd=folder, timeout=limit, **QUIET)
    run_process(command, folder)


def second_core(name, one, two, required):
    gain = f"{one / two:.2f}× ({one:.1f} s and {two:.1f} s)"
    target = f"{required}× on two"
    return Check(f"{name}: every core against one", gain, target, one / two >= required)


def short_search(folder):
    """Here the start of the program and of its workers counts."""
    write_table(folder / "wide.csv", rows=178, features=19)
    commands = (f"{SEARCH} --overwrite --jobs 1", f"{SEARCH} --overwrite")
    one, two = (min(run_process(each, folder).seconds for _ in range(3)) for each in commands)
    return second_core("All subsets of 19 features", one, two, 1.6)


def measure(name, command, folder):
    ways = ["one", "two", "dask", "killed"]
    outs = [Path(tempfile.mkdtemp(way, dir=folder)) for way in ways]
    one = run_process(f"{command} --jobs 1 --out {outs[0]}", folder).seconds
    two = run_process(f"{command} --out {outs[1]}", folder).seconds
    yield second_core(name, one, two, 1.7)

    with dask_cluster(folder) as address:
        run_process(f"{command} --scheduler {address} --out {outs[2]}", folder)
    run_with_kills(f"{command} --out {outs[3]}", folder, two)
    tables = [{file.name: file.read_bytes() for file in out.glob("*.csv")} for out in outs]
    same = bool(tables[0]) and all(each == tables[0] for each in tables)
    what = f"{name}: tables from one job, two, Dask, and a run killed four times"
    yield Check(what, "identical" if same else "different", "identical", same)


def run():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from measure(
            "Five-set comparison", "mlsom compare --config paper-compare.yaml", folder
        )
        write_table(folder / "wide.csv", rows=178, features=22)
        yield from measure("All subsets of 22 features", SEARCH, folder)
        yield short_search(folder)


if __name__ == "__main__":
    show(run())
