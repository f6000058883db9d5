import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from typer.testing import CliRunner

from mlsom_cli.data.catalogue import downloads

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """No test may reach the real address, or the user's cache."""
    monkeypatch.setattr(downloads, "ADDRESS", "offline://nowhere")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def shared(monkeypatch):
    """Public data that the project may not hold, if it lies beside the checkout."""
    if not SHARED.is_dir():
        pytest.skip("../shared is absent")
    monkeypatch.setenv("MLSOM_DATA", str(SHARED / "datasets" / "mulan"))
    return SHARED


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """`cli("mlsom train ...")` runs a command in this process, in an empty folder.

    It checks the exit code, and returns a result with `.stdout` and `.stderr`.
    """
    monkeypatch.chdir(tmp_path)

    def run(command, code=0):
        program, *arguments = shlex.split(command)
        app = __import__(f"mlsom_cli.cli.{program}", fromlist=["app"]).app
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return result

    return run


@pytest.fixture
def start(tmp_path):
    """`start("mlsom train ...")` starts a command as a process of its own, in an empty folder."""
    processes = []

    def popen(command, **options):
        program, *arguments = shlex.split(command)
        process = subprocess.Popen(
            [Path(sys.executable).with_name(program), *arguments],
            cwd=tmp_path,
            text=True,
            start_new_session=True,
            **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options},
        )
        processes.append(process)
        return process

    yield popen
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, 9)
            process.communicate()
