"""Progress on stderr for anything that takes over a second."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from mlsom_cli.report.render.console import note

DELAY = 1.0  # seconds before anything is shown
LOG_INTERVAL = 10.0  # seconds between lines, where stderr is a file or a pipe


class _Meter:
    def __init__(self, label: str, total: float) -> None:
        self.label, self.total, self.done = label, total, 0.0
        self.started = self.updated = time.monotonic()
        self.ended = threading.Event()

    def advance(self, amount: float) -> None:
        self.done += amount
        self.updated = time.monotonic()

    def status(self) -> str:
        now = time.monotonic()
        so_far = f"{_clock(now - self.started)} so far"
        if not 0 < self.done < self.total:
            return so_far
        left = self.started + (self.updated - self.started) * self.total / self.done - now
        return f"{self.done / self.total:.0%}, " + (f"{_clock(left)} left" if left > 0 else so_far)


@contextmanager
def progress(label: str, total: float = 0) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each amount of finished work. A total of 0 is unknown."""
    meter = _Meter(label, total)
    watcher = threading.Thread(target=_watch, args=(meter,), daemon=True)
    watcher.start()
    try:
        yield meter.advance
    finally:
        meter.ended.set()
        watcher.join()


def _watch(meter: _Meter) -> None:
    if meter.ended.wait(DELAY):
        return
    if not sys.stderr.isatty():
        while True:
            note(f"{meter.label}: {meter.status()}")
            if meter.ended.wait(LOG_INTERVAL):
                return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    label = TextColumn("{task.description}", markup=False)
    columns = label, BarColumn(24), TextColumn("{task.fields[status]}")
    console = Console(stderr=True)
    with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(meter.label, total=None, status=meter.status())
        while not meter.ended.wait(0.2):
            total = meter.total if 0 < meter.done < meter.total else None
            bar.update(task, total=total, completed=meter.done, status=meter.status())


def _clock(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"
