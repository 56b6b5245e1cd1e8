"""From a user's words and options to a campaign that has been checked, its cases and its folder."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from ...files.documents import validate
from ...files.errors import InputError, unknown_name
from ...files.hashes import digest_of
from ...files.paths import file_stem
from ...policies.lookup import find_policies_and_robot
from ...policies.policy import LoadedPolicy, load_policy
from ...policies.source import PolicySource
from ...sim.episode import Episode
from ...sim.robots import load_robot
from .campaign import Campaign
from .options import LeggedOptions, PublishedOptions, SuiteOptions, flag_of
from .results import ResultFolder
from .runs import Case
from .settings import Conditions
from .suite import SUITES, PoliciesAndRobot, Suite


def suite_class(word: str) -> type[Suite]:
    """Returns the suite registered as `word`. Any other word names a folder of scenarios."""
    return ("/" not in word and SUITES.get(word.lower())) or SUITES["scenarios"]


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
    return validate(schema, {name: values[name] for name in values if name in schema.model_fields})


def plan(
    suite_word: str,
    policy_words: Sequence[str],
    values: Mapping[str, Any],
    say: Callable[[str], object],
) -> tuple[Campaign, list[Case]]:
    """Makes a campaign and its cases from a suite's name, policies and the values of options.

    Everything is downloaded and loaded once, so bad input is refused before anything is written.
    """
    kind, options = suite_class(suite_word), suite_options(suite_word, values)
    published = isinstance(options, PublishedOptions) and options.published
    conditions = _conditions(options)

    def lookup(default_robot: str | None) -> PoliciesAndRobot:
        policies, robot = find_policies_and_robot(
            policy_words,
            options.robot or default_robot,
            say,
            role=kind.role,
            published=published,
            trust_code=options.trust_code,
        )
        return PoliciesAndRobot(
            _for_companies(policies, say) if options.commercial else policies, robot
        )

    suite, (policies, robot) = kind.open(suite_word, options, lookup)
    cases, physics = suite.chosen_cases(options), suite.physics(published=published)
    campaign = Campaign(
        suite=suite,
        robot=robot,
        physics=physics.model_copy(update={"payload_kg": conditions.payload_kg}),
        published=published,
        conditions=conditions,
        policies=policies,
    )
    return campaign.model_copy(update={"warnings": _checked(campaign, cases)}), cases


def _conditions(options: SuiteOptions) -> Conditions:
    legged = options if isinstance(options, LeggedOptions) else LeggedOptions()
    return Conditions(delay_ms=options.delay, friction=legged.friction, payload_kg=legged.payload)


def _for_companies(sources: list[PolicySource], say: Callable[[str], object]) -> list[PolicySource]:
    for source in sources:
        if source.file.licence.restrictions:
            say(f"Left out by --commercial: {source.label} ({source.file.licence.describe()}).")
    if not (allowed := [source for source in sources if not source.file.licence.restrictions]):
        raise InputError("--commercial leaves no policy to run")
    return allowed


def _checked(campaign: Campaign, cases: Sequence[Case]) -> list[str]:
    robot = load_robot(campaign.robot)
    warnings = campaign.suite.check(robot, cases)
    for label in (policy.label for policy in campaign.policies):
        if not (case := next((c for c in cases if campaign.suite.runs_on(label, c)), None)):
            raise InputError(
                f"{label} knows only its own clip or tasks, and none of them was chosen"
            )
        episode = Episode(campaign.setup(label, case), load_policy)
        assert isinstance(episode.policy, LoadedPolicy)
        wiring = episode.policy.wiring
        kp, kd = wiring.kp * wiring.owned, wiring.kd * wiring.owned
        if chatter := episode.world.chatter_warning(kp, kd):
            warnings.append(f"{label}: {chatter}")
    return warnings


def default_folder(campaign: Campaign) -> Path:
    """The same command finds the same folder, and so resumes. A changed one gets the next
    number."""
    labels = [policy.label for policy in campaign.policies]
    who = labels if len(labels) <= 3 else [f"{len(labels)}_policies_{digest_of(labels)[:4]}"]
    words = [campaign.suite.name, *["published"] * campaign.published, *who]
    name = "-".join(map(file_stem, words))
    folders = (Path("runs", name + (f"-{n}" if n > 1 else "")) for n in itertools.count(1))
    return next(folder for folder in folders if not ResultFolder(folder).conflict_with(campaign))
