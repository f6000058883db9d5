"""The connection to a Dask scheduler, and the data that its workers hold."""

import pickle
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mlsom_cli.errors import InputError
from mlsom_cli.storage.checkpoints import code_version

CONNECT_SECONDS = 10


class Cluster:
    """It lasts for an experiment, so a search of many steps sends its data only once."""

    def __init__(self, address: str) -> None:
        try:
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
        self._client.wait_for_workers(1)
        try:
            versions = set(self._client.run(code_version).values())
        except ImportError:
            versions = set()
        if versions != {code_version()}:
            raise InputError(f"Install this same mlsom on every worker of {address}.")
        self._shared: Any = None
        self._handle: Any = None

    @contextmanager
    def holding(self, shared: Any) -> Iterator[Any]:
        """Point joblib at the cluster, and give the stand-in for `shared` on its workers."""
        import cloudpickle
        from joblib import parallel_config

        if self._handle is None or shared is not self._shared:
            # A task and not `scatter`: the scheduler can then supply the data again if every
            # worker that held it dies. It is pickled to keep Dask from searching through it.
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                self._handle = self._client.submit(
                    pickle.loads, cloudpickle.dumps(shared), pure=False
                )
            self._shared = shared
        with parallel_config("dask", client=self._client):
            yield self._handle
