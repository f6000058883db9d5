"""However a job is run, and however often it is stopped, it writes the same bytes."""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

JOB = (
    "mlsom compare --dataset emotions --dataset flags --method ml-som --method tree-br "
    "--method extra-trees --set split.runs=6"
)


def tables(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("*.csv")}


def finish(process, code=0):
    output, errors = process.communicate(timeout=300)
    assert process.returncode == code, errors
    assert "Traceback" not in errors
    return output + errors


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def kept(folder):
    return {file.name: file.stat().st_mtime_ns for file in folder.glob(".unfinished-*/[!.]*.npz")}


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    from benchmarks.harness import run_process

    folder = tmp_path_factory.mktemp("unbroken")
    run_process(f"{JOB} --jobs 1 --out .", folder)
    assert len(tables(folder)) == 5
    return tables(folder)


def test_ctrl_c_then_a_kill_then_the_same_command(start, tmp_path, unbroken):
    out = tmp_path / "out"
    process = start(f"{JOB} --jobs 2 --out out")
    wait_until(lambda: len(kept(out)) >= 3)
    os.killpg(process.pid, signal.SIGINT)
    assert "The best so far" in finish(process, code=1)
    assert not tables(out)

    before = kept(out)
    process = start(f"{JOB} --jobs 2 --out out")
    wait_until(lambda: len(kept(out)) > len(before))
    workers = psutil.Process(process.pid).children()
    process.kill()
    process.communicate(timeout=60)
    assert workers
    wait_until(lambda: not any(map(is_alive, workers)))
    assert before.items() < kept(out).items()

    finish(start(f"{JOB} --jobs 2 --out out"))
    assert tables(out) == unbroken
    assert not list(out.glob(".*"))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_full_disk_then_two_runs_in_one_folder(start, tmp_path, unbroken):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    assert "Make room" in finish(start(f"{JOB} --jobs 1 --out out", preexec_fn=small_disk), code=1)
    for process in [start(f"{JOB} --jobs 1 --out out") for _ in range(2)]:
        finish(process)
    assert tables(tmp_path / "out") == unbroken


QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
LOCAL = "--host 127.0.0.1 --no-dashboard --dashboard-address 127.0.0.1:0"


def start_scheduler(start, tmp_path):
    pytest.importorskip("distributed")
    start(f"dask scheduler {LOCAL} --port 0 --scheduler-file cluster.json", **QUIET)
    announced = tmp_path / "cluster.json"
    wait_until(lambda: announced.exists() and announced.read_text().rstrip().endswith("}"))
    return json.loads(announced.read_text())["address"]


def test_a_dask_cluster_that_loses_a_worker(start, tmp_path, unbroken):
    address = start_scheduler(start, tmp_path)
    workers = [
        start(f"dask worker {address} {LOCAL} --nthreads 1 --no-nanny", **QUIET) for _ in range(2)
    ]
    from distributed import Client

    with Client(address) as client:
        client.wait_for_workers(2, timeout=120)

    process = start(f"{JOB} --scheduler {address} --out out")
    wait_until(lambda: len(kept(tmp_path / "out")) >= 4)
    workers[0].kill()
    finish(process)
    assert tables(tmp_path / "out") == unbroken


def test_an_address_that_is_none(cli):
    pytest.importorskip("distributed")
    result = cli("mlsom train --dataset flags --scheduler nonsense://", code=2)
    assert "No Dask scheduler answers" in result.stderr


def test_a_cluster_with_no_worker_a_foreign_one_and_then_one(start, tmp_path):
    address = start_scheduler(start, tmp_path)
    job = f"mlsom train --dataset flags --set split.runs=2 --scheduler {address}"

    def outcome(patience):
        process = start(
            job, env=os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": patience}
        )
        errors = process.communicate(timeout=120)[1]
        assert "Traceback" not in errors
        return process.returncode, errors

    code, errors = outcome("3s")
    assert code == 2 and "Waiting for a Dask worker" in errors and "No worker" in errors
    (tmp_path / "hide.py").write_text("import sys\nsys.modules['mlsom_cli'] = None\n")
    worker = f"dask worker {address} {LOCAL} --nthreads 1 --no-nanny"
    foreign = start(f"{worker} --preload hide.py", **QUIET)
    code, errors = outcome("60s")
    assert code == 2 and "Install this same mlsom" in errors
    foreign.kill()
    start(worker, **QUIET)
    assert outcome("60s")[0] == 0
