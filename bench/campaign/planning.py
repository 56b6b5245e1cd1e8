"""From a user's arguments and options to a campaign that has been checked and its cases."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ...diagnosis.assumptions import assumptions_of
from ...files.errors import InputError, Notify, unknown_name
from ...files.names import shadowing_note
from ...files.workers import HANG_TIMEOUT_S
from ...policies.lookup import find_policies_and_robot
from ...policies.policy import load_policy
from ...policies.source import PolicySource, refuse_drafts
from ...sim.episode import Episode
from ...sim.model import foot_friction
from ...sim.robots import built_in_robot, load_robot, require_meshes
from .adapters import inspect_adapter
from .campaign import Campaign
from .options import PublishedOptions, SuiteOptions, flag_of, validate_options
from .runs import Case
from .simulation import policy_warnings
from .suite import SUITES, PoliciesAndRobot, PolicyLookup, Suite


def suite_class(name: str) -> type[Suite]:
    """Returns the suite registered as `name`. Anything else names a folder of scenarios."""
    return (None if "/" in name else SUITES.get(name.lower())) or SUITES["scenarios"]


def note_shadowed_suite(name: str, notify: Notify) -> None:
    """Says so if a user has typed the name of a built-in suite, and has a suite of that name."""
    if Path(name, "benchmark.yaml").is_file() and "/" not in name and SUITES.get(name.lower()):
        notify(str(shadowing_note("suite", name)))


def suite_options(name: str, values: Mapping[str, Any]) -> SuiteOptions:
    """Validates the options of a suite."""
    schema = suite_class(name).option_schema()
    for key in values.keys() - schema.model_fields.keys():
        if not any(key in suite.option_schema().model_fields for suite in SUITES.all().values()):
            raise unknown_name("option", key, schema.model_fields)
        flags = [
            flag_of(key) for key in schema.model_fields if key not in SuiteOptions.model_fields
        ]
        raise InputError(f"{flag_of(key)} does not apply to {name}; it takes {', '.join(flags)}")
    return validate_options(schema, values)


def plan(
    suite_name: str,
    policy_names: Sequence[str],
    options: SuiteOptions,
    notify: Notify,
    hang_timeout_s: float = HANG_TIMEOUT_S,
) -> tuple[Campaign, list[Case]]:
    """Makes a campaign and its cases from a suite's name, some policies and the suite's options.

    Everything is downloaded and loaded once, so bad input is refused before anything is written.
    """

    def find(default_robot: str | None) -> PoliciesAndRobot:
        policies, robot = find_policies_and_robot(
            policy_names,
            options.robot or (default_robot and built_in_robot(default_robot)),
            notify,
            role=suite_class(suite_name).role,
            published=_is_published(options),
            trust_code=options.trust_code,
        )
        return PoliciesAndRobot(policies, robot)

    campaign, cases = draft(suite_name, options, find, notify)
    return checked(campaign, cases, hang_timeout_s), cases


def draft(
    suite_name: str, options: SuiteOptions, find: PolicyLookup, notify: Notify
) -> tuple[Campaign, list[Case]]:
    """Makes a campaign of the policies that `find` gives, and its cases. No policy is loaded."""
    published = _is_published(options)

    def lookup(default_robot: str | None) -> PoliciesAndRobot:
        policies, robot = find(default_robot)
        require_meshes(robot)
        refuse_drafts(policies)
        return PoliciesAndRobot(
            _for_companies(policies, notify) if options.commercial else policies, robot
        )

    suite, (policies, robot) = suite_class(suite_name).open(suite_name, options, lookup)
    cases, physics = suite.chosen_cases(options), suite.physics(published=published)
    loaded = load_robot(robot)
    campaign = Campaign(
        suite=suite,
        robot=robot,
        physics=physics,
        published=published,
        conditions=options.conditions(physics),
        motors=loaded.motors.description if options.motors == "real" else "ideal",
        policies=policies,
    )
    return campaign, cases


def _is_published(options: SuiteOptions) -> bool:
    return isinstance(options, PublishedOptions) and options.published


def _for_companies(sources: list[PolicySource], notify: Notify) -> list[PolicySource]:
    for source in sources:
        if source.file.licence.restrictions:
            notify(f"Left out by --commercial: {source.label} ({source.file.licence.describe()}).")
    if not (allowed := [source for source in sources if not source.file.licence.restrictions]):
        raise InputError("--commercial leaves no policy to run")
    return allowed


def checked(campaign: Campaign, cases: Sequence[Case], hang_timeout_s: float) -> Campaign:
    """Loads each policy once, and returns the campaign with its warnings and what was learnt.

    Users' code is loaded in a worker, where it can neither spoil stdout nor hang for ever.
    """
    robot = load_robot(campaign.robot)
    warnings = campaign.suite.check(robot, cases)
    if (asked := campaign.conditions.friction) and (friction := foot_friction(robot)) < asked:
        warnings.append(
            f"--friction only lowers the friction, so the feet of {robot.name} keep their own "
            f"{friction:g}."
        )
    policies, adapter_files, load_errors = [], {}, {}
    for policy in campaign.policies:
        label = policy.label
        if not (case := next((c for c in cases if campaign.suite.runs_on(label, c)), None)):
            raise InputError(
                f"{label} knows only its own clip or tasks, and none of them was chosen"
            )
        if policy.file.adapter:
            hashes, beside, of_policy, load_error = inspect_adapter(
                campaign, (label, case), hang_timeout_s
            )
            policy = policy.model_copy(update={"with_companions": beside})
            if load_error:
                load_errors[label] = load_error
            else:
                adapter_files[label] = hashes
        else:
            of_policy = policy_warnings(Episode(campaign.setup(label, case), load_policy))
        if policy.file.is_on_wall_clock:
            of_policy = [
                *of_policy,
                "It runs on the wall clock, so its results do not repeat exactly, and each run "
                "takes its real time.",
            ]
        policies.append(policy)
        warnings += [f"{label}: {warning}" for warning in of_policy]
    learnt = {
        "adapter_files": adapter_files,
        "load_errors": load_errors,
        "assumptions": assumptions_of(robot, policies),
    }
    return campaign.model_copy(update={"policies": policies, "warnings": warnings, **learnt})
