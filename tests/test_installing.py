"""The package, installed outside the checkout."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="scripts are not in bin/ there")
def test_the_wheel_runs_both_headline_commands_with_the_newest_dependencies(tmp_path):
    pip = [sys.executable, "-m", "pip"]
    run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT)
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    scripts = tmp_path / "venv" / "bin"
    run(*pip, "--python", scripts / "python", "install", "--no-compile", *tmp_path.glob("*.whl"))
    empty = tmp_path / "empty"
    empty.mkdir()
    assert "ml-som" in run(scripts / "mlsom", "train", "--config", "emotions.yaml", cwd=empty)
    select = ["select", "--dataset", "wine", "--search", "exhaustive", "--report"]
    assert "proline" in run(scripts / "kflann", *select, cwd=empty)
