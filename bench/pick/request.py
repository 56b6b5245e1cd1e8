"""From a user's arguments and options to the checkpoints, campaign and folder of a race."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from ...files.errors import InputError, Notify
from ...files.hashes import digest_of
from ...files.names import Argument, as_argument
from ...files.paths import file_stem, numbered
from ...policies.lookup import Checkpoint, find_checkpoints_and_robot
from ...policies.run_folders import training_step
from ...policies.source import PolicySource
from ...sim.episode import require_role
from ...sim.robots import load_robot
from ..campaign import planning
from ..campaign.campaign import Campaign
from ..campaign.options import SuiteOptions, split_options
from ..campaign.request import RunnerOptions, as_arguments
from ..campaign.results import ResultFolder
from ..campaign.runs import Case
from ..campaign.suite import PoliciesAndRobot
from ..suites.quick.tracking import with_another_motion

DEFAULT_SUITES = {"walker": "quick", "tracker": "quick_tracking"}


class PickOptions(RunnerOptions):
    """The options of `pick` that belong to no suite."""

    max_runs: int | None = Field(default=None, ge=1)
    """End the race before it has taken more runs than this, earlier ones included."""
    minutes: float | None = Field(default=None, gt=0)
    """Start no new round after this many minutes. The preflights come on top."""
    tolerance: float | None = Field(default=None, ge=0, lt=1)
    """Stop running a close checkpoint once it is shown not to beat the leader by this much score.
    Default: 0.1, or 0 in a race of up to five."""
    preflights: int = Field(default=3, ge=0)
    """How many of the finalists get a preflight."""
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
        if out is not None:
            checkpoints = _with_earlier(checkpoints, ResultFolder(Path(out)), common.trust_code)
        problems = with_another_motion(_policies_of(checkpoints), load_robot(robot))
        checkpoints = with_problems(checkpoints, problems)
        found = PoliciesAndRobot(_policies_of(checkpoints), robot)
        campaign, cases = planning.draft(suite_name, suite_options, lambda _: found, notify)
        left_out = [
            policy.label for policy in found.policies if policy.label not in campaign.labels
        ]
        checkpoints = with_problems(
            checkpoints, dict.fromkeys(left_out, "left out by --commercial")
        )
        cases = _in_racing_order(campaign, cases)
        folder = _default_folder(names, campaign) if out is None else Path(out)
        if conflict := ResultFolder(folder).conflict_with(campaign):
            raise ResultFolder(folder).refusal(conflict)
        return PickRequest(checkpoints, campaign, cases, folder, options, suite_options)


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


def _with_earlier(
    named: Sequence[Checkpoint], folder: ResultFolder, trust_code: bool
) -> list[Checkpoint]:
    """Adds the checkpoints that a folder holds. It has copies of any that training has deleted."""
    usable = {checkpoint.label for checkpoint in named if checkpoint.policy}
    stored = folder.read_campaign().policies if folder.manifest.exists() else []
    earlier = {}
    for policy in (policy for policy in stored if policy.label not in usable):
        step = training_step(policy.file.network or "") if policy.user_files else None
        try:
            if policy.file.needs_trust and not trust_code:
                raise InputError("it runs code; name it again, or add --trust-code")
            earlier[policy.label] = Checkpoint(policy.label, step, _kept_copy(policy, folder))
        except InputError as error:
            earlier[policy.label] = Checkpoint(policy.label, step, None, str(error))
    return [*earlier.values(), *(each for each in named if each.label not in earlier)]


def _kept_copy(policy: PolicySource, folder: ResultFolder) -> PolicySource:
    if not policy.user_files or policy.file.adapter:
        return policy
    kept = policy.user_files.model_copy(
        update={"folder": str(policy.user_files.locate(folder.inputs).absolute())}
    )
    return policy.model_copy(update={"user_files": kept})


def _in_racing_order(campaign: Campaign, cases: Sequence[Case]) -> list[Case]:
    """Seeds keep their order. Named tests are shuffled, so that the first few are a fair sample."""
    runs_on = campaign.suite.runs_on
    shared = [case for case in cases if all(runs_on(label, case) for label in campaign.labels)]
    if not shared:
        raise InputError(
            f"these policies have no case of {campaign.suite.name} in common; leave out --suite"
        )
    return shared if all(case.by_seed for case in shared) else sorted(shared, key=digest_of)


def _default_folder(arguments: Sequence[str], campaign: Campaign) -> Path:
    """Is named after the checkpoints' folder, so that it stays the same as training adds more."""
    paths = [Path(each).expanduser().absolute() for each in arguments]
    folders = {path if path.is_dir() else path.parent for path in paths}
    labels = campaign.labels
    if len(folders) == 1 and all(policy.user_files for policy in campaign.policies):
        names = [folders.pop().resolve().name]
    else:
        names = labels if len(labels) <= 3 else [f"{len(labels)}_policies"]
    stem = "-".join(["pick", *map(file_stem, names)])

    def suits(folder: ResultFolder) -> bool:
        if folder.conflict_with(campaign):
            return False
        return not folder.manifest.exists() or {*folder.read_campaign().labels} <= {*labels}

    return next(path for path in numbered(Path("runs", stem)) if suits(ResultFolder(path)))
