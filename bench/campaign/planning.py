"""From a user's words and options to a campaign that has been checked and its cases."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...files.documents import validate
from ...files.errors import InputError, unknown_name
from ...policies.lookup import find_policies_and_robot
from ...policies.policy import load_policy
from ...policies.source import PolicySource
from ...sim.episode import Episode
from ...sim.robots import built_in_robot, load_robot
from ...sim.world import foot_friction
from .adapters import inspect_adapter
from .campaign import Campaign
from .options import PublishedOptions, SuiteOptions, flag_of
from .runner import RunnerOptions
from .runs import Case
from .simulation import policy_warnings
from .suite import SUITES, PoliciesAndRobot, PolicyLookup, Suite

_HANG_TIMEOUT_S = RunnerOptions.model_fields["hang_timeout"].default


def suite_class(word: str) -> type[Suite]:
    """Returns the suite registered as `word`. Any other word names a folder of scenarios."""
    suite = None if "/" in word else SUITES.get(word.lower())
    if suite is None or (suite.yields_to_a_folder and Path(word, "benchmark.yaml").is_file()):
        return SUITES["scenarios"]
    return suite


def suite_options(word: str, values: Mapping[str, Any]) -> SuiteOptions:
    """Validates the options of a suite. Another suite's option passes only at its default."""
    schema = suite_class(word).option_schema()
    for name in [name for name in values if name not in schema.model_fields]:
        schemas = [suite.option_schema() for suite in SUITES.all().values()]
        fields = {key: field for other in schemas for key, field in other.model_fields.items()}
        if name not in fields:
            raise unknown_name("option", name, schema.model_fields)
        if values[name] not in (None, fields[name].default):
            own = [key for key in schema.model_fields if key not in SuiteOptions.model_fields]
            raise InputError(
                f"{flag_of(name)} does not apply to {word}; it takes {', '.join(map(flag_of, own))}"
            )
    try:
        return validate(schema, {key: values[key] for key in values if key in schema.model_fields})
    except InputError as error:
        with_flags = re.sub(r"(^|; )(\w+):", lambda at: f"{at[1]}{flag_of(at[2])}:", str(error))
        raise InputError(with_flags) from None


def plan(
    suite_word: str,
    policy_words: Sequence[str],
    values: Mapping[str, Any],
    say: Callable[[str], object],
    hang_timeout_s: float = _HANG_TIMEOUT_S,
) -> tuple[Campaign, list[Case]]:
    """Makes a campaign and its cases from a suite's name, policies and the values of options.

    Everything is downloaded and loaded once, so bad input is refused before anything is written.
    """
    options = suite_options(suite_word, values)

    def find(default_robot: str | None) -> PoliciesAndRobot:
        policies, robot = find_policies_and_robot(
            policy_words,
            options.robot or (default_robot and built_in_robot(default_robot)),
            say,
            role=suite_class(suite_word).role,
            published=_is_published(options),
            trust_code=options.trust_code,
        )
        return PoliciesAndRobot(policies, robot)

    campaign, cases = draft(suite_word, options, find, say)
    return checked(campaign, cases, hang_timeout_s), cases


def draft(
    suite_word: str, options: SuiteOptions, find: PolicyLookup, say: Callable[[str], object]
) -> tuple[Campaign, list[Case]]:
    """Makes a campaign of the policies that `find` gives, and its cases. No policy is loaded."""
    published = _is_published(options)

    def lookup(default_robot: str | None) -> PoliciesAndRobot:
        policies, robot = find(default_robot)
        return PoliciesAndRobot(
            _for_companies(policies, say) if options.commercial else policies, robot
        )

    suite, (policies, robot) = suite_class(suite_word).open(suite_word, options, lookup)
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


def _for_companies(sources: list[PolicySource], say: Callable[[str], object]) -> list[PolicySource]:
    for source in sources:
        if source.file.licence.restrictions:
            say(f"Left out by --commercial: {source.label} ({source.file.licence.describe()}).")
    if not (allowed := [source for source in sources if not source.file.licence.restrictions]):
        raise InputError("--commercial leaves no policy to run")
    return allowed


def checked(campaign: Campaign, cases: Sequence[Case], hang_timeout_s: float) -> Campaign:
    """Loads each policy once, and returns the campaign with its warnings and what was learnt.

    Users' code is loaded in a worker, where it can neither spoil stdout nor hang for ever.
    """
    robot = load_robot(campaign.robot)
    warnings = campaign.suite.check(robot, cases)
    if (friction := foot_friction(robot)) < (campaign.conditions.friction or 0):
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
            hashes, beside, own_warnings, load_error = inspect_adapter(
                campaign, (label, case), hang_timeout_s
            )
            policy = policy.model_copy(update={"with_companions": beside})
            if load_error:
                load_errors[label] = load_error
            else:
                adapter_files[label] = hashes
        else:
            own_warnings = policy_warnings(Episode(campaign.setup(label, case), load_policy))
        policies.append(policy)
        warnings += [f"{label}: {warning}" for warning in own_warnings]
    learnt = {"adapter_files": adapter_files, "load_errors": load_errors}
    return campaign.model_copy(update={"policies": policies, "warnings": warnings, **learnt})
