"""Long searches are cut into tasks, and give the same bytes however those are run."""

from pathlib import Path

import pandas as pd
import pytest

from mlsom_cli.engines.kflann.search import planning, selection
from mlsom_cli.engines.kflann.search.scoring import Scorer
from mlsom_cli.experiments.kflann import searching

SELECT = "kflann select --dataset wine --holdout 2"


def tables(folder):
    return {file.name: file.read_bytes() for file in Path(folder).glob("*.csv")}


@pytest.fixture
def long_jobs(monkeypatch):
    """Wine counts as a long job, with tasks of about a thousand subsets."""
    monkeypatch.setattr(searching, "SHORT_SECONDS", 0)
    monkeypatch.setattr(selection, "TASK_SECONDS", 0.01)


@pytest.mark.parametrize("mode", ["exhaustive", "floating", "genetic"])
def test_ctrl_c_shows_the_best_so_far_and_the_same_command_goes_on(cli, monkeypatch, request, mode):
    command = f"{SELECT} --search {mode} --jobs 1"
    cli(f"{command} --out short")
    request.getfixturevalue("long_jobs")
    calls, score = [], Scorer.score

    def score_until(self, members):
        calls.append(members)
        if len(calls) == last_call:
            raise KeyboardInterrupt
        return score(self, members)

    monkeypatch.setattr(Scorer, "score", score_until)
    last_call = 0
    cli(f"{command} --out unbroken")
    all_calls, last_call = len(calls), len(calls) + 4
    stopped = cli(f"{command} --out out", code=1)
    assert "The best of" in stopped.stdout and "so far" in stopped.stderr
    assert "Shapley" not in stopped.stdout and not tables("out")
    cli(f"{command} --out out")
    assert len(calls) == 2 * all_calls + 1  # only the broken task ran twice
    assert tables("out") == tables("unbroken") == tables("short")


def test_two_jobs_give_the_bytes_of_one(cli, long_jobs):
    for jobs in (1, 2):
        cli(f"{SELECT} --jobs {jobs} --out {jobs}")
    assert tables("1") == tables("2") != {}


def test_every_row_is_listed_only_up_to_a_count_or_on_request(cli, monkeypatch):
    monkeypatch.setattr(planning, "ALWAYS_LISTED", 5000)
    command = "kflann select --details --dataset wine --holdout 0"
    assert "lists the best 1,000" in " ".join(cli(f"{command} --out some").stdout.split())
    cli(f"{command} --set search.list_all=true --out all")
    some, every = pd.read_csv("some/subsets.csv"), pd.read_csv("all/subsets.csv")
    assert len(every) == 8191 and some.equals(every.head(1000))
    assert tables("some")["features.csv"] == tables("all")["features.csv"]
