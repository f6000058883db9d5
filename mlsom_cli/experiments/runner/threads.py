"""A stream of work on every core, for work that is mostly NumPy's and so frees the interpreter."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

MOST_THREADS = 4  # more would mostly wait for the interpreter


def in_threads(
    function: Callable[[Item], Outcome], items: Iterable[Item], cores: int
) -> Iterator[tuple[Item, Outcome]]:
    """Each item with its outcome, in order. Unlike an executor's `map`, it reads little ahead."""
    threads = min(cores, MOST_THREADS)
    running: deque[tuple[Item, Future[Outcome]]] = deque()
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for item in items:
            running.append((item, pool.submit(function, item)))
            if len(running) > threads:
                first, outcome = running.popleft()
                yield first, outcome.result()
        yield from ((item, outcome.result()) for item, outcome in running)
