"""Options that several commands share."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..bench.campaign.options import validate_options
from ..bench.campaign.selection import (
    Selection,
    first_case,
    recording_of,
    selected_runs,
    split_paths,
)
from ..diagnosis.options import ConditionOptions
from ..files.errors import InputError
from ..files.pool import JobsOnly, WorkerOptions
from ..policies.policy import load_policy, load_stored_policy
from ..policies.source import PolicySource
from ..recordings.recording import Recording
from ..recordings.storage import load_recording
from ..sim.episode import PolicyLoader
from .output import notify, warn

Json = Annotated[bool, Parameter(name="--json", help="Print only JSON on stdout.")]
Robot = Annotated[
    str | None,
    Parameter(
        help="A built-in or Menagerie name, an MJCF or URDF, a folder that holds one, or a "
        "robot.yaml. Default: the policy's own."
    ),
]
LogRobot = Annotated[
    str | None,
    Parameter(help="The robot that a log is of: a name, a model's file or a fitted folder."),
]
LogMap = Annotated[
    Path | None,
    Parameter(name="--map", help="A YAML file that says what a log's columns mean."),
]
Jobs = Annotated[
    int | None, Parameter(help="How many processes to use. Default: one for each core.")
]
TrustCode = Annotated[
    bool, Parameter(help="Run Python code that comes from the Hub or is named by a recording.")
]
Scale = Annotated[
    float | None, Parameter(help="The size of text and panels. Default: what the screen asks for.")
]
ConditionFlags = Annotated[ConditionOptions | None, Parameter(name="*", group="An imperfect robot")]
Output = Annotated[Path, Parameter(name=["--output", "-o"])]


def workers(jobs: int | None) -> WorkerOptions:
    """Returns the workers that `--jobs` asks for."""
    return validate_options(JobsOnly, {"jobs": jobs})


def warn_of_assumptions(policies: Sequence[PolicySource]) -> None:
    """Prints what the importers assumed about these policies."""
    notes = dict.fromkeys(
        f"{key}: {what}" for policy in policies for key, what in policy.assumed.items()
    )
    if notes:
        heading = "Assumed, since the files do not say (`surefoot policies import` lets you edit):"
        notify("\n  ".join([heading, *notes]))


def stored_policy_loader(trust_code: bool) -> PolicyLoader:
    """Returns the loader for policies that a file names, which runs code only on trust."""
    return load_policy if trust_code else load_stored_policy


def open_recording(path: Path) -> Recording:
    """Reads a recording, and warns if it was cut short."""
    recording = load_recording(path)
    if recording.cut_short:
        warn(f"{path} was cut short; it is whole up to {recording.end_s:.1f} s")
    return recording


@Parameter(name="*", group="Which run")
class RunFlags(Selection):
    """The flags that choose runs in a result folder."""

    def recordings(self, paths: Sequence[Path], loader: PolicyLoader) -> list[Recording]:
        """Returns every named recording, and from each result folder the runs of one case."""
        folders, files = split_paths(paths)
        found = selected_runs(folders, self)
        if len(chosen := first_case(found)) < len(found):
            notify(
                f"Taking {chosen[0][1].case}; choose another with "
                f"{' '.join(chosen[0][1].case.flags[::2])}."
            )
        return [recording_of(*pair, loader, warn) for pair in chosen] + [
            open_recording(file) for file in files
        ]

    def one_recording(self, path: Path, loader: PolicyLoader, *, fallen: bool = False) -> Recording:
        """Returns the only run that matches. With `fallen`, a run that fell is preferred."""
        folders, files = split_paths([path])
        if files:
            return open_recording(path)
        found = selected_runs(folders, self)
        found = [pair for pair in found if pair[1].outcome == "fell" or not fallen] or found
        if len(found) > 1:
            run = found[0][1]
            example = shlex.join([*run.case.flags, f"--policy={run.policy}"])
            raise InputError(f"{len(found)} runs match; choose one, such as {example}")
        return recording_of(*found[0], loader, warn)
