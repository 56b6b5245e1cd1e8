"""The same jobs on a dask.distributed cluster, which shares no file system with this machine."""

import pkgutil
import socket
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import distributed
from distributed.comm.addressing import get_address_host

from ...files.errors import InputError, UnavailableError
from ...recordings.recording import versions
from .workers import Worker

CONNECT_S = 15


class _RunPlugin(distributed.WorkerPlugin):
    """Does jobs on each of Dask's workers, those that join later included.

    Each thread has a process of its own, since a crash would otherwise take the worker down.
    """

    def __init__(
        self,
        work_in: Callable[[Path], Callable[[Any], Any]],
        files: dict[str, bytes],
        if_lost: Callable[[Any, str], Any],
    ) -> None:
        self._work_in, self._files, self._if_lost = work_in, files, if_lost
        self._versions = versions()

    def setup(self, worker: Any) -> None:
        self._store = tempfile.TemporaryDirectory(prefix="inputs-", dir=worker.local_directory)
        for name, content in self._files.items():
            path = Path(self._store.name, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        self._workers: dict[int, Worker[Any, Any]] = {}

    def teardown(self, worker: Any) -> None:
        for process in list(self._workers.values()):
            process.close()
        self._store.cleanup()

    def do(self, job: Any) -> Any:
        for name in ("surefoot", "mujoco", "onnxruntime"):
            if (theirs := versions()[name]) != self._versions[name]:
                raise InputError(
                    f"a worker has {name} {theirs} and this machine has {self._versions[name]}; "
                    "install the same on all of them"
                )
        if (thread := threading.get_ident()) not in self._workers:
            self._workers[thread] = Worker(self._work_in(Path(self._store.name)))
        return self._workers[thread].result_or(job, self._if_lost)


def _do(plugin_name: str, job: Any) -> Any:
    plugins: Any = distributed.get_worker().plugins
    return plugins[plugin_name].do(job)


def _lacks_surefoot(who: str, error: ImportError) -> UnavailableError:
    return UnavailableError(
        f"{who} cannot import Surefoot ({error}); install the same version of it, with the "
        "cluster extra, on the scheduler and on every worker"
    )


class Cluster:
    """A connection to a scheduler. Its workers' processes stay alive from one `map` to the next."""

    def __init__(
        self,
        scheduler: str,
        work_in: Callable[[Path], Callable[[Any], Any]],
        if_lost: Callable[[Any, str], Any],
        say: Callable[[str], object],
    ) -> None:
        """`work_in` makes the work, given the folder in which a worker has put the user's files."""
        self._work_in, self._if_lost, self._say = work_in, if_lost, say
        self._plugin_name = f"surefoot-{uuid.uuid4().hex}"
        self._sent: set[str] | None = None
        try:
            # Dask would keep trying a mistyped host, and then fail while it closes.
            socket.getaddrinfo(get_address_host(scheduler), None)
            self._client = distributed.Client(scheduler, timeout=CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UnavailableError(f"cannot reach the scheduler {scheduler}: {error}") from None
        try:  # The scheduler unpickles every task, so it needs Surefoot as much as a worker does.
            self._client.run_on_scheduler(pkgutil.resolve_name, f"{__name__}:CONNECT_S")
        except ImportError as error:
            self.close()
            raise _lacks_surefoot(f"the scheduler {scheduler}", error) from None

    def _send(self, files: Mapping[str, Callable[[], bytes]]) -> None:
        """A plug-in of the same name replaces the last, so the workers start again."""
        if self._sent is None or not self._sent >= files.keys():
            self._sent = set(files)
            contents = {name: read() for name, read in files.items()}
            plugin = _RunPlugin(self._work_in, contents, self._if_lost)
            self._client.register_plugin(plugin, name=self._plugin_name)

    def map(self, jobs: Iterable[Any], files: Mapping[str, Callable[[], bytes]]) -> Iterator[Any]:
        """Yields the results of some jobs as they finish.

        `files` gives, by name, a reader for each file that they need. Each is sent only once.
        """
        client, waiting = self._client, iter(jobs)
        coming: Any = distributed.as_completed(loop=client.loop)

        def top_up() -> None:
            threads: Any = client.nthreads()
            for job in islice(waiting, max(4 * sum(threads.values()) + 4 - coming.count(), 0)):
                coming.add(client.submit(_do, self._plugin_name, job, pure=False))

        try:
            self._send(files)
            if not client.nthreads():
                self._say("The cluster has no workers yet; waiting for some.")
            top_up()
            for future in coming:
                result = future.result()
                future.release()
                top_up()
                yield result
        except ImportError as error:
            raise _lacks_surefoot("a worker of the cluster", error) from None
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise UnavailableError(
                f"the cluster failed ({type(error).__name__}); what had finished is kept, so "
                "run this again"
            ) from None

    def close(self) -> None:
        """Ends the workers' processes, and disconnects."""
        with self._client:
            if self._sent is not None and self._client.status == "running":
                with suppress(KeyError):  # A worker that could not load it does not have it.
                    self._client.unregister_worker_plugin(self._plugin_name)
