"""The one runner: it has workers make runs, and stores them in a result folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from pydantic import Field

from ...files.atomic import write_bytes
from ...files.cores import usable_cores
from ...files.documents import Schema
from ...files.errors import error_context, requires_extra
from ...files.user_files import UserFiles
from ...policies import catalogue
from ...policies.source import PolicySource
from .campaign import Campaign
from .results import Results
from .runs import Case, Run
from .simulation import RunJob, RunMaker, RunResult, broken_run
from .workers import WorkerPool

if TYPE_CHECKING:
    from .cluster import Cluster

RunKey = tuple[str, Case]
"""A policy's label, and a case."""


class RunnerOptions(Schema):
    """How the runs are made. None of it changes a score."""

    jobs: int | None = Field(default=None, ge=1, le=1024)
    scheduler: str | None = None
    hang_timeout: float = Field(default=60, gt=0, le=86_400)
    recordings_gb: float = Field(default=2, ge=0)


def missing_runs(
    campaign: Campaign, cases: Sequence[Case], results: Results | None
) -> Iterator[RunKey]:
    """Yields the runs not yet made, case by case, so that a stopped campaign is still fair."""
    for case in cases:
        for label in campaign.labels:
            if campaign.suite.runs_on(label, case) and not (results and results.has(label, case)):
                yield label, case


def _has_catalogue_weights(policy: PolicySource) -> bool:
    file = policy.file
    if policy.own or file.needs_trust or file.manipulator or not catalogue.has(file.name):
        return False
    return file.downloads == catalogue.from_catalogue(file.name).file.downloads


class Runner:
    """Makes runs for a result folder. Its workers stay alive from one `make` to the next.

    Use it in a `with` block. Policies that `Results.extend` adds meanwhile can be run too. With
    `may_run_here` and one job, the catalogue's policies run in this process, which has loaded the
    robot already. They can neither hang nor crash, so a worker would only cost its start.
    """

    def __init__(
        self,
        results: Results,
        options: RunnerOptions,
        say: Callable[[str], object],
        *,
        finds_causes: bool = True,
        may_run_here: bool = False,
    ) -> None:
        self._results, self._options, self._say = results, options, say
        self._maker_in = partial(
            RunMaker,
            results.campaign.model_copy(update={"policies": []}),
            hang_timeout_s=options.hang_timeout,
            finds_causes=finds_causes,
        )
        self._maker = self._maker_in(results.folder.inputs.absolute())
        size = options.jobs or usable_cores()
        self._pool = WorkerPool(self._maker, size, broken_run)
        self._cluster: Cluster | None = None
        self._may_run_here = may_run_here and size == 1
        kept_bytes = sum(path.stat().st_size for path in results.folder.recordings.glob("*"))
        self._room_bytes, self._said_full = 1e9 * options.recordings_gb - kept_bytes, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()
        if self._cluster:
            self._cluster.close()

    def make(self, keys: Iterable[RunKey]) -> Iterator[Run]:
        """Makes some runs, and yields each once it is stored. Take them all before asking again."""
        campaign, unloadable = self._results.campaign, []
        policies = {policy.label: policy for policy in campaign.policies}

        def jobs() -> Iterator[RunJob]:
            for label, case in keys:
                if label in campaign.load_errors:  # Each run would wait for the timeout again.
                    unloadable.append(RunJob(policies[label], case))
                else:
                    yield RunJob(policies[label], case)

        if self._options.scheduler:
            coming = self._on_cluster(self._options.scheduler, jobs())
        elif self._may_run_here and all(map(_has_catalogue_weights, campaign.policies)):
            coming = map(self._maker, jobs())
        else:
            coming = self._pool.map(jobs())
        for result in coming:
            yield self._store(result)
        for job in unloadable:
            yield self._store(broken_run(job, campaign.load_errors[job.policy.label]))

    def _on_cluster(self, scheduler: str, jobs: Iterator[RunJob]) -> Iterator[RunResult]:
        if not self._cluster:
            with requires_extra("cluster", "--scheduler"):
                from .cluster import Cluster
            self._cluster = Cluster(scheduler, self._maker_in, broken_run, self._say)

        def read(own: UserFiles, name: str) -> bytes:
            return (own.locate(self._results.folder.inputs) / name).read_bytes()

        own_files = self._results.campaign.own_files
        files = {own.kept_name(n): partial(read, own, n) for own in own_files for n in own.hashes}
        return self._cluster.map(jobs, files)

    def _store(self, result: RunResult) -> Run:
        """A run's row is written after its files, so a run that has a row is whole."""
        run, folder = result.run, self._results.folder
        with error_context(folder.path):
            if result.attachment:
                self._results.campaign.suite.keep(folder.path, run, result.attachment)
            self._store_recording(folder.recording(run.policy, run.case), result.recording)
        self._results.add(run)
        return run

    def _store_recording(self, path: Path, recording: bytes) -> None:
        if recording and len(recording) <= self._room_bytes:
            self._room_bytes -= len(recording)
            write_bytes(path, recording)
            return
        path.unlink(missing_ok=True)  # Of an earlier try.
        if recording and not self._said_full:
            self._said_full = True
            self._say(
                f"The recordings have reached --recordings-gb {self._options.recordings_gb:g}. "
                "Further failures are simulated again when you open them."
            )
