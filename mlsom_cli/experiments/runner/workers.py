"""Where tasks run: in this process, in one process for each core, or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from threadpoolctl import threadpool_limits

from mlsom_cli.experiments.runner.dask_cluster import Cluster
from mlsom_cli.experiments.runner.threads import Outcome, in_threads

WORTH_PROCESSES = 2.0  # seconds of work; starting the processes takes about half a second
MEMORY_BUDGET = 2**30  # bytes for all tasks at once, unless --jobs asks for more


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None  # None: every core, if the work repays starting them
    scheduler: str | None = None

    def map(
        self,
        function: Callable[..., Any],
        shared: Any,
        calls: Sequence[tuple[Any, ...]],
        seconds: float,
        memory: int,
        threads: bool = False,
    ) -> Generator[Any, None, None]:
        """Yield `function(shared, *call)` for each call, in the order in which they end.

        With `threads`, work that is too short to repay processes is shared among threads.
        """
        limited = partial(with_one_thread, function)
        if self.scheduler and calls:
            yield from self.cluster.map(limited, shared, calls)
        elif (cores := self._cores(len(calls), threads or seconds >= WORTH_PROCESSES, memory)) < 2:
            yield from (limited(shared, *call) for call in calls)
        elif threads and seconds < WORTH_PROCESSES:
            pairs = in_threads(lambda call: function(shared, *call), calls, cores)
            yield from (outcome for _, outcome in pairs)
        else:
            options = {"initializer": _start_worker, "initargs": (os.getpid(),)}
            yield from _in_parallel(limited, shared, calls, n_jobs=cores, **options)

    @cached_property
    def cluster(self) -> Cluster:
        return Cluster(str(self.scheduler))

    def _cores(self, calls: int, repays: bool, memory: int) -> int:
        if self.jobs == 1 or (self.jobs is None and not repays):
            return 1
        from joblib import cpu_count

        affordable = MEMORY_BUDGET // max(memory, 1)
        wanted = self.jobs if self.jobs and self.jobs > 0 else min(cpu_count(), affordable)
        return int(min(wanted, calls, 4 * cpu_count()))


def with_one_thread(function: Callable[..., Outcome], *arguments: Any) -> Outcome:
    """Of BLAS, wherever a task runs: the last bits of a product depend on their number."""
    with threadpool_limits(1):
        return function(*arguments)


def _in_parallel(
    function: Callable[..., Any], shared: Any, calls: Sequence[tuple[Any, ...]], **options: Any
) -> Iterator[Any]:
    from joblib import Parallel, delayed

    parallel = Parallel(return_as="generator_unordered", batch_size=1, **options)
    with warnings.catch_warnings():
        # joblib remarks on the tasks that Ctrl-C cancels.
        warnings.filterwarnings("ignore", category=UserWarning, module="joblib")
        with _ctrl_c_held():
            outcomes = parallel(delayed(function)(shared, *call) for call in calls)
        yield from outcomes


@contextmanager
def _ctrl_c_held() -> Iterator[None]:
    """Workers that start meanwhile inherit the mask, and so leave Ctrl-C to their parent."""
    if sys.platform == "win32":
        yield
        return
    from multiprocessing import resource_tracker

    from joblib.externals.loky.backend import resource_tracker as joblib_tracker

    for tracker in (resource_tracker, joblib_tracker):  # starting one lifts the mask
        tracker.ensure_running()
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _start_worker(parent: int) -> None:
    """A worker must not outlive a parent that was killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
