"""From a user's arguments and options to the checkpoints, campaign and folder of a race."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from ...files.errors import InputError, Notify
from ...files.hashes import digest_of
from ...files.names import Argument, as_argument
from ...files.paths import file_stem, numbered
from ...files.phrases import listed
from ...policies.lookup import Checkpoint, find_checkpoints_and_robot
from ...policies.run_folders import run_around, training_step
from ...policies.source import PolicySource
from ...sim.episode import require_role
from ...sim.robots import RobotSource, load_robot
from ..campaign import planning
from ..campaign.campaign import Campaign
from ..campaign.options import SuiteOptions, split_options
from ..campaign.request import RunnerOptions, as_arguments
from ..campaign.results import ResultFolder
from ..campaign.runs import Case
from ..campaign.suite import PoliciesAndRobot
from ..suites.quick.tracking import with_another_motion
from .elimination import DEFAULT_TOLERANCE

DEFAULT_SUITES = {"walker": "quick", "tracker": "quick_tracking"}
_RUNS_IN_A_TITLE = 4


class PickOptions(RunnerOptions):
    """The options of `pick` that belong to no suite."""

    max_runs: int | None = Field(default=None, ge=1)
    """End the race before it has taken more runs than this, earlier ones included."""
    minutes: float | None = Field(default=None, gt=0)
    """Start no new round after this many minutes. The preflights come on top."""
    tolerance: float = Field(default=DEFAULT_TOLERANCE, ge=0, lt=1)
    """Set aside a close checkpoint outside the first five once it is shown not to beat the leader
    by this much score. With 0, all race on until they are dropped."""
    preflights: int = Field(default=3, ge=0)
    """The most finalists that get a preflight. They get one in turn, until one does not fail."""
    tensorboard: Path | None = None
    """Write the scores as TensorBoard events, into a folder for each run below this one."""
    # Less than `bench` keeps, since nearly every run of a quick suite ends in a fall.
    recordings_gb: float = Field(default=0.2, ge=0)
    """Keep at most this much of recordings."""


class PickRequest(NamedTuple):
    """What a user has asked for, with every name looked up. Nothing has been run or written."""

    checkpoints: list[Checkpoint]
    campaign: Campaign
    """Of every checkpoint that has no problem."""
    cases: list[Case]
    """In the order in which they are raced."""
    folder: Path
    options: PickOptions
    suite_options: SuiteOptions

    @property
    def title(self) -> str:
        """The training runs, the suite, the robot and the conditions in one line."""
        runs = list(dict.fromkeys(each.run for each in self.checkpoints if each.run))
        if len(runs) > _RUNS_IN_A_TITLE + 1:
            runs[_RUNS_IN_A_TITLE:] = [f"{len(runs) - _RUNS_IN_A_TITLE} more runs"]
        return f"{listed(runs)}: {self.campaign.title}" if runs else self.campaign.title

    @staticmethod
    def of(
        policies: Sequence[Argument],
        suite: Argument | None,
        out: Argument | None,
        values: Mapping[str, Any],
        notify: Notify,
    ) -> "PickRequest":
        """`values` holds the `PickOptions` and the suite's options, by name."""
        names = as_arguments(policies, suite, out)
        options, values = split_options(PickOptions, values)
        if values.get("published"):
            raise InputError("--published reproduces a published table; use it with `bench`")
        common, _ = split_options(SuiteOptions, values)
        checkpoints, robot = find_checkpoints_and_robot(
            names, common.robot, notify, trust_code=common.trust_code
        )
        suite_name = _suite_name(suite, _policies_of(checkpoints)[0])
        suite_options = planning.suite_options(suite_name, values)
        if suite:
            planning.note_shadowed_suite(suite_name, notify)
        if (events := options.tensorboard) and events.exists() and not events.is_dir():
            raise InputError(f"--tensorboard takes a folder, and {events} is a file")
        drafted = partial(_drafted, robot, suite_name, suite_options, cache(notify))
        if out is not None:
            folder = ResultFolder(Path(out))
            named = _told_from_stored(checkpoints, folder)
            named, campaign, cases = drafted(_with_earlier(named, folder, common.trust_code))
            if conflict := folder.conflict_with(campaign):
                raise folder.refusal(conflict)
            return PickRequest(named, campaign, cases, folder.path, options, suite_options)
        for folder in map(ResultFolder, numbered(_default_folder(names, checkpoints))):
            named, campaign, cases = drafted(_told_from_stored(checkpoints, folder))
            labels = {each.label for each in checkpoints}
            # It may also hold an earlier version of a file, under a label that ends in @HASH.
            is_of_these = all(
                {policy.label, policy.label.rpartition("@")[0]} & labels
                for policy in _stored_policies(folder)
            )
            if is_of_these and not folder.conflict_with(campaign):
                return PickRequest(named, campaign, cases, folder.path, options, suite_options)
        raise AssertionError("there is no end of default folders")


def _drafted(
    robot: RobotSource,
    suite_name: str,
    options: SuiteOptions,
    notify: Notify,
    checkpoints: Sequence[Checkpoint],
) -> tuple[list[Checkpoint], Campaign, list[Case]]:
    """Returns the checkpoints with any further problems, their campaign and its cases."""
    problems = with_another_motion(_policies_of(checkpoints), load_robot(robot))
    checkpoints = with_problems(checkpoints, problems)
    found = PoliciesAndRobot(_policies_of(checkpoints), robot)
    campaign, cases = planning.draft(suite_name, options, lambda _: found, notify)
    left_out = [policy.label for policy in found.policies if policy.label not in campaign.labels]
    checkpoints = with_problems(checkpoints, dict.fromkeys(left_out, "left out by --commercial"))
    return checkpoints, campaign, _in_racing_order(campaign, cases)


def _policies_of(checkpoints: Sequence[Checkpoint]) -> list[PolicySource]:
    if not (policies := [checkpoint.policy for checkpoint in checkpoints if checkpoint.policy]):
        raise InputError(f"{checkpoints[0].label}: {checkpoints[0].problem}")
    return policies


def with_problems(
    checkpoints: Sequence[Checkpoint], problems: Mapping[str, str]
) -> list[Checkpoint]:
    """Returns the checkpoints, with those that have a problem, by label, marked as unusable."""
    return [
        replace(each, policy=None, problem=problems[each.label]) if each.label in problems else each
        for each in checkpoints
    ]


def _suite_name(suite: Argument | None, policy: PolicySource) -> str:
    if policy.file.role not in DEFAULT_SUITES:
        raise InputError(
            f"{policy.label} is for an arm, and pick is for walkers and trackers; "
            "rank arms with `surefoot bench manipulation`"
        )
    suite_name = DEFAULT_SUITES[policy.file.role] if suite is None else as_argument(suite)
    require_role(policy.label, policy.file.role, planning.suite_class(suite_name).role)
    return suite_name


def _stored_policies(folder: ResultFolder) -> list[PolicySource]:
    return folder.read_campaign().policies if folder.manifest.exists() else []


def _told_from_stored(named: Sequence[Checkpoint], folder: ResultFolder) -> list[Checkpoint]:
    """Adds its hash to the label of a file such as `model_best.pt` that training has replaced."""
    stored = {policy.label: policy.user_files for policy in _stored_policies(folder)}

    def told(checkpoint: Checkpoint) -> Checkpoint:
        policy, before = checkpoint.policy, stored.get(checkpoint.label)
        if not (policy and before and checkpoint.run):
            return checkpoint
        sha256 = policy.network_sha256
        if checkpoint.step is not None or not sha256 or sha256 in before.hashes.values():
            return checkpoint
        label = f"{checkpoint.label}@{sha256[:6]}"
        return replace(checkpoint, label=label, policy=policy.relabelled(label))

    return list(map(told, named))


def _with_earlier(
    named: Sequence[Checkpoint], folder: ResultFolder, trust_code: bool
) -> list[Checkpoint]:
    """Adds the checkpoints that a folder holds. It has copies of any that training has deleted."""
    usable = {checkpoint.label for checkpoint in named if checkpoint.policy}
    earlier = {}
    for policy in (policy for policy in _stored_policies(folder) if policy.label not in usable):
        step = training_step(policy.file.network or "") if policy.user_files else None
        try:
            if policy.file.needs_trust and not trust_code:
                raise InputError("it runs code; name it again, or add --trust-code")
            earlier[policy.label] = Checkpoint(policy.label, step, folder.kept_copy(policy))
        except InputError as error:
            earlier[policy.label] = Checkpoint(policy.label, step, None, str(error))
    return [*earlier.values(), *(each for each in named if each.label not in earlier)]


def _in_racing_order(campaign: Campaign, cases: Sequence[Case]) -> list[Case]:
    """Seeds keep their order. Named tests are shuffled, so that the first few are a fair sample."""
    runs_on = campaign.suite.runs_on
    shared = [case for case in cases if all(runs_on(label, case) for label in campaign.labels)]
    if not shared:
        raise InputError(
            f"these policies have no case of {campaign.suite.name} in common; leave out --suite"
        )
    return shared if all(case.by_seed for case in shared) else sorted(shared, key=digest_of)


def _default_folder(arguments: Sequence[str], checkpoints: Sequence[Checkpoint]) -> Path:
    """Is named after the runs or their folder, so that it stays the same as training adds more."""
    names = list(dict.fromkeys(each.run or each.label for each in checkpoints))
    first = Path(arguments[0]).expanduser()
    if len(arguments) == 1 and first.is_dir() and all(each.run for each in checkpoints):
        names = [run_around(first).name]
    elif len(names) > 3:
        names = [f"{len(names)}_policies"]
    return Path("runs", "-".join(["pick", *map(file_stem, names)]))
