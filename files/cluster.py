"""The same jobs on a dask.distributed cluster, which shares no file system with this machine."""

import pkgutil
import socket
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

import distributed
from distributed.comm.addressing import get_address_host

from .atomic import write_bytes
from .errors import InputError, UnavailableError
from .user_files import SENT_FILES
from .versions import versions
from .workers import Worker

CONNECT_S = 15


@dataclass(eq=False, repr=False)
class _RunPlugin(distributed.WorkerPlugin):
    """Does jobs on each of Dask's workers, those that join later included.

    Each thread has a process of its own, since a crash would otherwise take the worker down.
    """

    _work: Callable[[Any], Any]
    _if_lost: Callable[[Any, str], Any] | None
    _hang_timeout_s: float
    _files: dict[str, bytes]
    _versions: dict[str, str] = field(default_factory=versions)

    def setup(self, worker: Any) -> None:
        self._store = tempfile.TemporaryDirectory(prefix="inputs-", dir=worker.local_directory)
        for name, content in self._files.items():
            write_bytes(Path(self._store.name, name), content)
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
            self._workers[thread] = Worker(
                self._work, {SENT_FILES: self._store.name}, hang_timeout_s=self._hang_timeout_s
            )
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
    """A `Pool` on the workers of a Dask scheduler."""

    def __init__(
        self,
        scheduler: str,
        work: Callable[[Any], Any],
        if_lost: Callable[[Any, str], Any] | None,
        hang_timeout_s: float,
        files: dict[str, bytes],
    ) -> None:
        """`files` are the user's, each under its name in a store."""
        self._plugin = _RunPlugin(work, if_lost, hang_timeout_s, files)
        self._plugin_name, self._is_registered = f"surefoot-{uuid.uuid4().hex}", False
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

    def map(self, jobs: Iterable[Any]) -> Iterator[Any]:
        client, waiting = self._client, iter(jobs)
        pending: Any = distributed.as_completed(loop=client.loop)

        def top_up() -> None:
            threads: Any = client.nthreads()
            for job in islice(waiting, max(4 * sum(threads.values()) + 4 - pending.count(), 0)):
                pending.add(client.submit(_do, self._plugin_name, job, pure=False))

        try:
            if not self._is_registered:
                self._is_registered = True
                client.register_plugin(self._plugin, name=self._plugin_name)
            if not client.nthreads():
                print("The cluster has no workers yet; waiting for some.", file=sys.stderr)
            top_up()
            for future in pending:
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
        with self._client:
            if self._is_registered and self._client.status == "running":
                with suppress(KeyError):  # A worker that could not load it does not have it.
                    self._client.unregister_worker_plugin(self._plugin_name)
