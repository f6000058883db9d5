"""The connection to a Dask scheduler, and the data that its workers hold."""

import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.util import find_spec
from itertools import islice
from typing import Any

from mlsom_cli.errors import InputError
from mlsom_cli.storage.checkpoints import code_version

CONNECT_SECONDS = 10
MOST_SUBMITTED = 2000  # tasks at a time; a long search has a million


class Cluster:
    """It lasts for an experiment, so a search of many steps sends its data only once."""

    def __init__(self, address: str) -> None:
        try:
            import dask
            from distributed import Client
        except ImportError:
            raise InputError('--scheduler needs Dask: pip install ".[cluster]"') from None
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise InputError(
                f"No Dask scheduler answers at {address}. Start one with 'dask scheduler', and "
                "give the address that it prints."
            ) from None
        patience = dask.config.get("distributed.comm.timeouts.connect")
        try:
            self._client.wait_for_workers(1, patience)
        except TimeoutError:
            raise InputError(
                f"No worker has joined {address} in {patience}. Start one with 'dask worker "
                f"{address}', or wait longer with DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT=10m."
            ) from None
        # Python's own function asks first, since a machine without mlsom cannot even receive ours.
        found = [self._client.run_on_scheduler(find_spec, "mlsom_cli")]
        found += self._client.run(find_spec, "mlsom_cli").values()
        try:
            same = all(found) and {*self._client.run(code_version).values()} == {code_version()}
        except ImportError:
            same = False
        if not same:
            raise InputError(f"Install this same mlsom on the scheduler and workers of {address}.")
        self._shared: Any = None
        self._handle: Any = None

    def map(
        self, function: Callable[..., Any], shared: Any, calls: Sequence[tuple[Any, ...]]
    ) -> Iterator[Any]:
        """As `Workers.map`."""
        import cloudpickle
        from distributed import as_completed

        submit = partial(self._client.submit, pure=False)
        # What is sent is pickled, to keep Dask from searching through it.
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            if self._handle is None or shared is not self._shared:
                # A task and not `scatter`: the scheduler can then supply the data again if every
                # worker that held it dies.
                self._handle, self._shared = submit(pickle.loads, cloudpickle.dumps(shared)), shared
        waiting = (submit(_apply, self._handle, pickle.dumps((function, *call))) for call in calls)
        running = as_completed(islice(waiting, MOST_SUBMITTED), loop=self._client.loop)
        for future in running:
            running.update(islice(waiting, 1))
            yield future.result()


def _apply(shared: Any, pickled: bytes) -> Any:
    function, *arguments = pickle.loads(pickled)
    return function(shared, *arguments)
