"""The same jobs on a dask.distributed cluster, which shares no file system with this machine."""

import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import distributed

from ...files.errors import InputError, UnavailableError
from ...recordings.recording import versions
from .workers import WorkerPool

CONNECT_S = 15


class _Outpost(distributed.WorkerPlugin):
    """Lives on each of Dask's workers, those that join later included. It runs every job in a
    process of its own, since a crash would otherwise take the worker down."""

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
        self._crew = WorkerPool(self._work_in(Path(self._store.name)), self._if_lost)

    def teardown(self, worker: Any) -> None:
        self._crew.close()
        self._store.cleanup()

    def do(self, job: Any) -> Any:
        for name in ("surefoot", "mujoco", "onnxruntime"):
            if (theirs := versions()[name]) != self._versions[name]:
                raise InputError(
                    f"a worker has {name} {theirs} and this machine has {self._versions[name]}; "
                    "install the same on all of them"
                )
        return self._crew(job)


def _do(outpost: str, job: Any) -> Any:
    plugins: Any = distributed.get_worker().plugins
    return plugins[outpost].do(job)


def results_from_cluster(
    scheduler: str,
    work_in: Callable[[Path], Callable[[Any], Any]],
    files: dict[str, bytes],
    jobs: Iterable[Any],
    if_lost: Callable[[Any, str], Any],
    say: Callable[[str], object],
) -> Iterator[Any]:
    """`work_in` makes the work, given the folder in which a worker has put the `files`."""
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise UnavailableError(f"cannot reach the scheduler {scheduler}: {error}") from None
    name, waiting = f"surefoot-{uuid.uuid4().hex}", iter(jobs)
    coming: Any = distributed.as_completed(loop=client.loop)

    def top_up() -> None:
        threads: Any = client.nthreads()
        for job in islice(waiting, max(4 * sum(threads.values()) + 4 - coming.count(), 0)):
            coming.add(client.submit(_do, name, job, pure=False))

    with client:
        try:
            client.register_plugin(_Outpost(work_in, files, if_lost), name=name)
            if not client.nthreads():
                say("The cluster has no workers yet; waiting for some.")
            top_up()
            for future in coming:
                result = future.result()
                future.release()
                top_up()
                yield result
        except (distributed.KilledWorker, distributed.CancelledError, OSError) as error:
            raise UnavailableError(
                f"the cluster failed ({type(error).__name__}); what had finished is kept, so "
                "run this again"
            ) from None
        finally:
            if client.status == "running":
                client.unregister_worker_plugin(name)
