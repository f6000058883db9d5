"""The one place that runs tasks: here, on every core or on a cluster, keeping each as it ends."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, nullcontext
from dataclasses import dataclass
from typing import Any, TypeVar, get_type_hints

from mlsom_cli.errors import InputError
from mlsom_cli.experiments.runner.workers import Workers, with_one_thread
from mlsom_cli.storage.checkpoints import Checkpoints

Shared = TypeVar("Shared")
Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

# Given a label and a total, a context in which to report amounts of finished work.
Progress = Callable[[str, float], AbstractContextManager[Callable[[float], None]]]


def no_progress(label: str, total: float) -> AbstractContextManager[Callable[[float], None]]:
    return nullcontext(lambda amount: None)


@dataclass(frozen=True)
class Cost:
    """What tasks need, estimated from the data's size. It decides where they run, nothing more."""

    seconds: Sequence[float]  # of each task, on one core
    memory: int = 0  # bytes, of one task
    threads: bool = False  # whether they are NumPy's work alone, and so can share a process


@dataclass(frozen=True)
class Failure:
    """Stands for the outcome of a task that raised an error."""

    message: str


@dataclass(frozen=True)
class Runner:
    workers: Workers
    checkpoints: Checkpoints | None = None
    progress: Progress = no_progress

    def run(
        self,
        label: str,
        function: Callable[[Shared, Task], Outcome],
        shared: Shared,
        tasks: Sequence[Task],
        cost: Cost,
    ) -> Iterator[Outcome]:
        """Yield `function(shared, task)` for each task, in order.

        `shared` goes to each worker once, and must follow from the experiment's data and
        settings and the `label`. Tasks and outcomes are what an archive can hold. A kept outcome
        is rebuilt as the function's return annotation says.
        """
        return self._run(label, function, shared, tasks, cost, tolerant=False)

    def attempt(
        self,
        label: str,
        function: Callable[[Shared, Task], Outcome],
        shared: Shared,
        tasks: Sequence[Task],
        cost: Cost,
    ) -> Iterator[Outcome | Failure]:
        """As `run`, but a task that raises gives a Failure, which is not kept."""
        return self._run(label, function, shared, tasks, cost, tolerant=True)

    def _run(
        self,
        label: str,
        function: Callable[[Any, Any], Any],
        shared: Any,
        tasks: Sequence[Any],
        cost: Cost,
        tolerant: bool,
    ) -> Iterator[Any]:
        store = self.checkpoints
        keys = [(label, function.__name__, task) for task in tasks]
        kept = {at for at, key in enumerate(keys) if store and store.has(key)}
        calls = [(at, function, task, tolerant) for at, task in enumerate(tasks) if at not in kept]
        seconds = sum(cost.seconds[at] for at, *_ in calls)
        if self.workers.scheduler and calls:
            with self.progress("Waiting for a Dask worker", 0):
                _ = self.workers.cluster
        arriving = self.workers.map(_call, shared, calls, seconds, cost.memory, cost.threads)
        waiting: dict[int, Any] = {}
        with closing(arriving), self.progress(label, seconds) as advance:
            for turn in range(len(tasks)):
                if store and turn in kept:
                    try:
                        waiting[turn] = store.read(keys[turn], get_type_hints(function)["return"])
                    except InputError:  # cut short by a power failure, say
                        call = turn, function, tasks[turn], tolerant
                        waiting[turn] = with_one_thread(_call, shared, *call)[1]
                while turn not in waiting:
                    at, waiting[at] = next(arriving)
                    if store and not isinstance(waiting[at], Failure):
                        store.write(keys[at], waiting[at])
                    advance(cost.seconds[at])
                yield waiting.pop(turn)
            next(arriving, None)  # lets the workers end in good order


def _call(
    shared: Any, at: int, function: Callable[[Any, Any], Any], task: Any, tolerant: bool
) -> tuple[int, Any]:
    try:
        return at, function(shared, task)
    except Exception as error:
        if not tolerant:
            raise
        plain = isinstance(error, InputError)
        return at, Failure(str(error) if plain else f"{type(error).__name__}: {error}")
