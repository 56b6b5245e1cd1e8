"""Trying policies in worker processes, where a user's code can neither spoil stdout nor hang us."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Any, ClassVar, NamedTuple, NoReturn

from pydantic import field_validator

from ..files.errors import InputError, Notify
from ..files.names import as_argument
from ..files.pool import Pool, WorkerOptions, open_pool
from ..files.workers import usable_cores
from ..policies.companions import OpenedFiles, companions_of
from ..policies.lookup import find_policies_and_robot, only_one
from ..policies.policy import LoadedPolicy
from ..policies.source import PolicySource, refuse_drafts
from ..sim.control import Role
from ..sim.robots import load_robot, require_meshes
from .routine import Subject
from .trial import until_valid

ProgressBar = Callable[[Iterable[Any], int], Iterable[Any]]
"""Passes on a given number of results, and shows how many have come."""
_CORES_OF_A_PROGRAM = 2
"""A run on the wall clock needs one for the simulation, and one for the program."""


class TrialOptions(WorkerOptions):
    """The flags of every command that searches over trials."""

    gives_scores: ClassVar[bool] = True

    robot: str | None = None
    """A built-in or Menagerie name, an MJCF or URDF, a folder that holds one, or a robot.yaml.
    Default: the policy's own."""
    trust_code: bool = False
    """Run Python code that comes from the Hub."""

    @field_validator("robot", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        return as_argument(value) if isinstance(value, os.PathLike) else value

    def subjects(
        self, policies: Sequence[str], notify: Notify, role: Role | None = None
    ) -> list[Subject]:
        """Finds the policies that a command names, and their robot."""
        sources, robot = find_policies_and_robot(
            policies, self.robot, notify, role=role, trust_code=self.trust_code
        )
        require_meshes(robot)
        if self.gives_scores:
            refuse_drafts(sources)
        return [ready_for(self, Subject(source, robot)) for source in sources]

    def subject(self, policy: str, notify: Notify, role: Role | None = None) -> Subject:
        """Finds one policy, and refuses a name that stands for several."""
        return only_one(self.subjects([policy], notify, role), policy)


class Job(NamedTuple):
    """A function of a subject, to be called in a worker."""

    function: Callable[..., Any]
    subject: Subject
    arguments: tuple[Any, ...] = ()


def _with_companions(subject: Subject) -> Subject:
    robot, opened = load_robot(subject.robot), OpenedFiles()
    _, beside = companions_of(
        LoadedPolicy(subject.policy, robot), subject.policy.user_files, opened
    )
    return subject._replace(policy=subject.policy.model_copy(update={"with_companions": beside}))


def ready_for(options: WorkerOptions, subject: Subject) -> Subject:
    """For a cluster, an adapter is first loaded on this machine to learn which files it needs."""
    if not (options.scheduler and subject.policy.file.adapter):
        return subject
    return run_job(Job(_with_companions, subject), WorkerOptions(hang_timeout=options.hang_timeout))


def _do(job: Job) -> tuple[str, Any]:
    return job.subject.policy.label, until_valid(lambda: job.function(job.subject, *job.arguments))


def _refuse(job: Job, reason: str) -> NoReturn:
    raise InputError(f"policy {job.subject.policy.label}: {reason}")


def with_room_for(policies: Iterable[PolicySource], options: WorkerOptions) -> WorkerOptions:
    """Returns the options with fewer jobs by default, if a program must run in real time."""
    if options.jobs or not any(policy.file.is_on_wall_clock for policy in policies):
        return options
    return options.model_copy(update={"jobs": max(usable_cores() // _CORES_OF_A_PROGRAM, 1)})


def open_workers(
    subjects: Iterable[Subject],
    options: WorkerOptions,
    if_lost: Callable[[Job, str], tuple[str, Any]] = _refuse,
) -> AbstractContextManager[Pool[Job, tuple[str, Any]]]:
    """Opens a pool that maps jobs to pairs of a policy's label and a result.

    By default, a policy that hangs or crashes its process ends the command.
    """
    subjects = list(subjects)
    files = [files for subject in subjects for files in subject.user_files]
    options = with_room_for([subject.policy for subject in subjects], options)
    return open_pool(_do, options, if_lost, files=files)


def run_job(job: Job, options: WorkerOptions) -> Any:
    """Does one job in a fresh worker, and returns its result."""
    with open_workers([job.subject], options) as pool:
        ((_, result),) = pool.map([job])
    return result
