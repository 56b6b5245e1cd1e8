"""The one runner: it has workers make runs, and stores them in a result folder."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from ...diagnosis.jobs import with_room_for
from ...files.atomic import write_bytes
from ...files.errors import InputError, Notify, error_context
from ...files.phrases import counted
from ...files.pool import Pool, open_pool
from .campaign import Campaign
from .request import Request, RunnerOptions
from .results import ResultFolder, Results
from .runs import Case, Run, RunKey
from .simulation import RunMaker, RunResult, broken_run

T = TypeVar("T")


def missing_runs(
    campaign: Campaign, cases: Sequence[Case], results: Results | None
) -> Iterator[RunKey]:
    """Yields the runs not yet made, case by case, so that a stopped campaign is still fair."""
    for case in cases:
        for label in campaign.labels:
            if campaign.suite.runs_on(label, case) and not (results and results.has(label, case)):
                yield label, case


class Runner:
    """Makes runs for a result folder. Its workers stay alive from one `make` to the next."""

    def __init__(
        self,
        results: Results,
        pool: Pool[RunKey, RunResult],
        options: RunnerOptions,
        notify: Notify,
    ) -> None:
        self.results, self._pool, self._options, self._notify = results, pool, options, notify
        kept_bytes = sum(path.stat().st_size for path in results.folder.recordings.glob("*"))
        self._room_bytes, self._said_full = 1e9 * options.recordings_gb - kept_bytes, False

    def make(self, keys: Iterable[RunKey]) -> Iterator[Run]:
        """Makes some runs, and yields each once it is stored. Take them all before asking again."""
        load_errors, unloadable = self.results.campaign.load_errors, []

        def loadable() -> Iterator[RunKey]:
            for key in keys:
                if key[0] in load_errors:  # Each run would wait for the timeout again.
                    unloadable.append(key)
                else:
                    yield key

        for result in self._pool.map(loadable()):
            yield self._store(result)
        for key in unloadable:
            yield self._store(broken_run(key, load_errors[key[0]]))

    def _store(self, result: RunResult) -> Run:
        """A run's row is written after its files, so a run that has a row is whole."""
        run, folder = result.run, self.results.folder
        with error_context(folder.path):
            if result.attachment:
                self.results.campaign.scoring.keep(folder.path, run, result.attachment)
            self._store_recording(folder.recording(run.policy, run.case), result.recording)
        self.results.add(run)
        return run

    def _store_recording(self, path: Path, recording: bytes) -> None:
        if recording and len(recording) <= self._room_bytes:
            self._room_bytes -= len(recording)
            write_bytes(path, recording)
            return
        path.unlink(missing_ok=True)  # Of an earlier try.
        if recording and not self._said_full:
            self._said_full = True
            self._notify(
                f"The recordings have reached --recordings-gb {self._options.recordings_gb:g}. "
                "Further failures are simulated again when you open them."
            )


@contextmanager
def run_campaign(
    request: Request,
    schedule: Callable[[Runner], T],
    notify: Notify,
    *,
    is_race: bool = False,
) -> Iterator[tuple[Results, T]]:
    """Opens a request's folder, and has `schedule` ask a runner for the runs that it wants.

    Yields the results, which stay locked until the block ends, and what `schedule` returned.
    A race does not look for the causes of falls. Any other campaign ends a race's verdict.
    """
    folder, store = request.folder, ResultFolder(request.folder).inputs.absolute()
    if is_race and (live := [p for p in request.campaign.policies if p.file.is_on_wall_clock]):
        raise InputError(
            f"{live[0].label} is a program on the wall clock, whose runs may be invalid, so it "
            "cannot race; use `surefoot bench quick`"
        )
    with Results.extending(folder, request.campaign) as results:
        results.expect(request.campaign.labels, request.cases, request.suite_options)
        if not is_race and results.folder.remove_race():
            notify(f"The verdict of `pick` in {folder} no longer holds; run `pick` again for one.")
        maker, files = RunMaker(results.campaign, store, not is_race), results.campaign.user_files
        try:
            workers = with_room_for(request.campaign.policies, request.options)
            with open_pool(maker, workers, broken_run, files=files, store=store) as pool:
                outcome = schedule(Runner(results, pool, request.options, notify))
        except (KeyboardInterrupt, InputError):
            kept = counted(results.count, "run")
            notify(f"{folder} keeps {kept}. The same command finishes the rest.")
            raise
        if invalid := list(results.invalid.values()):
            notify(
                f"Invalid, and so neither scored nor counted as falls: "
                f"{counted(len(invalid), 'run')}. In the first, {invalid[0].detail}. The same "
                "command makes them again."
            )
        yield results, outcome
