"""Finding the recordings of the runs that a user asks for."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from ...files.errors import InputError, Notify, unknown_name
from ...files.versions import changed_versions
from ...recordings.recording import Recording
from ...recordings.storage import load_recording
from ...sim.episode import PolicyLoader
from .results import Results
from .runs import Case, Run
from .simulation import final_hash, simulate


@dataclass(frozen=True)
class Selection:
    """Which runs of a result folder a user asks for."""

    seed: int | None = None
    """The tour's seed."""
    test: str | None = None
    """A test's id, a clip or a task."""
    repeat: int | None = None
    """That test's repeat, counted from 0."""
    policy: list[str] = field(default_factory=list)
    """Only this policy. Can be repeated."""

    def runs_in(self, results: Results, *, failed: bool = False) -> list[Run]:
        """Returns the chosen runs, case by case.

        With `failed`, these are every policy's runs on the cases that some policy failed.
        """
        cases = results.cases
        tests = list(dict.fromkeys(case.test for case in cases))
        if self.test is not None and self.test not in tests:
            raise unknown_name("test", self.test, tests)
        by_case: dict[Case, list[Run]] = {case: [] for case in cases if self._covers(case)}
        for label in self.policy or results.labels:
            for run in results.runs_of(label, by_case):
                by_case[run.case].append(run)
        return [
            run
            for runs in by_case.values()
            if not (failed and all(run.completed for run in runs))
            for run in runs
        ]

    def _covers(self, case: Case) -> bool:
        asked = zip((self.test, self.seed, self.repeat), case, strict=True)
        return all(wanted is None or wanted == value for wanted, value in asked)


def selected_runs(
    folders: Sequence[Results], selection: Selection, *, failed: bool = False
) -> list[tuple[Results, Run]]:
    """Returns the chosen runs of some folders, and refuses a selection that matches none."""
    labels = [label for results in folders for label in results.labels]
    for label in selection.policy:
        if label not in labels:
            raise unknown_name("policy", label, dict.fromkeys(labels))
    found = [
        (results, run) for results in folders for run in selection.runs_in(results, failed=failed)
    ]
    if folders and not found:
        cases = folders[0].cases
        held = f"its runs go from {cases[0]} to {cases[-1]}" if cases else "it has no runs yet"
        kind = "failed run" if failed else "run"
        raise InputError(f"no {kind} in {folders[0].folder.path} matches; {held}")
    return found


def first_case(found: Sequence[tuple[Results, Run]]) -> list[tuple[Results, Run]]:
    """Keeps the runs of one case: the first on which a policy fails, or else the first."""
    case = min((run for _, run in found), key=lambda run: run.completed).case if found else None
    return [(results, run) for results, run in found if run.case == case]


def recording_of(results: Results, run: Run, load_policy: PolicyLoader, warn: Notify) -> Recording:
    """Returns a run's stored recording, or simulates the run again if it has none."""
    if (path := results.folder.recording(run.policy, run.case)).is_file():
        return load_recording(path)
    recording = simulate(
        results.campaign, results.folder.inputs, (run.policy, run.case), load_policy
    ).recording
    if final_hash(recording) != run.final_hash:
        warn(
            f"{run.policy} ({run.case}) ran differently this "
            f"time{changed_versions(results.campaign.versions)}"
        )
    return recording


def split_paths(paths: Sequence[Path]) -> tuple[list[Results], list[Path]]:
    """Sorts paths into result folders, which it opens, and recording files."""
    if not paths:
        raise InputError("name a recording or a result folder")
    for path in paths:
        if not path.exists():
            raise InputError(f"there is no file or folder {path}")
    folders = [Results(path) for path in paths if path.is_dir()]
    return folders, [path for path in paths if not path.is_dir()]
