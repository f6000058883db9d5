import numpy as np
import pytest

from mlsom_cli.common.arrays import Floats
from mlsom_cli.experiments.runner.tasks import Cost, Failure, Runner
from mlsom_cli.experiments.runner.threads import in_threads
from mlsom_cli.experiments.runner.workers import Workers
from mlsom_cli.storage.checkpoints import Checkpoints

COST = Cost([0.1] * 4)


def invert(calls, number) -> Floats:
    calls.append(number)
    return np.array([1 / number])


def run(folder, tasks, environment="today", label="Inverting"):
    calls = []
    runner = Runner(Workers(1), Checkpoints(folder, environment))
    return list(runner.attempt(label, invert, calls, tasks, COST)), calls


def test_finished_tasks_are_kept_and_failures_are_not(tmp_path):
    first, calls = run(tmp_path, [1, 0, 4])
    assert calls == [1, 0, 4]
    assert first == [1, Failure("ZeroDivisionError: division by zero"), 0.25]
    assert run(tmp_path, [1, 0, 4, 2]) == ([*first, 0.5], [0, 2])


def test_work_is_not_reused_by_other_code_or_another_step(tmp_path):
    run(tmp_path, [1])
    assert run(tmp_path, [1], environment="tomorrow")[1] == [1]
    assert run(tmp_path, [1], label="Inverting again")[1] == [1]


def test_a_damaged_checkpoint_is_computed_again(tmp_path):
    run(tmp_path, [4])
    (kept,) = tmp_path.iterdir()
    kept.write_bytes(kept.read_bytes()[:100])
    assert run(tmp_path, [4]) == ([0.25], [4])


def test_run_raises_what_a_task_raises():
    with pytest.raises(ZeroDivisionError):
        list(Runner(Workers(1)).run("Inverting", invert, [], [0], COST))


@pytest.mark.parametrize(
    ("jobs", "seconds", "memory", "here"),
    [(None, 0.1, 0, True), (None, 100, 2**31, True), (1, 100, 0, True), (2, 0.1, 0, False)],
)
def test_processes_start_only_when_asked_for_or_worth_it(jobs, seconds, memory, here):
    def note_call(calls, number) -> int:
        calls.append(number)
        return number

    calls, cost = [], Cost([seconds] * 4, memory)
    outcomes = Runner(Workers(jobs)).run("Counting", note_call, calls, [3, 2, 1, 0], cost)
    assert list(outcomes) == [3, 2, 1, 0]
    assert bool(calls) == here


@pytest.mark.parametrize("jobs", [None, 1, 2])
def test_short_numeric_tasks_share_this_process_and_keep_their_order(jobs):
    calls, numbers = [], range(1, 40)
    cost = Cost([0.01] * len(numbers), threads=True)
    outcomes = Runner(Workers(jobs)).run("Inverting", invert, calls, numbers, cost)
    assert list(outcomes) == [1 / number for number in numbers]
    assert sorted(calls) == list(numbers)


def test_threads_read_only_a_little_ahead():
    items = iter(range(100))
    assert next(in_threads(str, items, 2)) == (0, "0")
    assert next(items) == 3
