"""From a request to a campaign that has been checked, its cases and its folder."""

import itertools
import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import fields
from pathlib import Path

from ...files.documents import validate
from ...files.errors import InputError
from ...files.hashes import digest_of
from ...files.paths import file_stem
from ...policies.lookup import find_policies_and_robot
from ...policies.policy import LoadedPolicy, load_policy
from ...policies.source import PolicySource
from ...sim.episode import Episode
from ...sim.robots import load_robot
from .campaign import SUITES, Campaign, Conditions
from .request import Request
from .results import ResultFolder
from .suite import Case, PoliciesAndRobot, Suite

_OF_EVERY_SUITE = {"robot", "delay", "commercial", "retry_errors", "trust_code"}


def plan(
    suite_word: str, policy_words: Sequence[str], request: Request, say: Callable[[str], object]
) -> tuple[Campaign, list[Case]]:
    """Downloads and loads everything once, so that bad input is refused before anything is
    written."""
    kind: type[Suite] = pkgutil.resolve_name(SUITES.get(suite_word.lower(), SUITES["scenarios"]))
    for name in (option.name for option in fields(request)):
        given = getattr(request, name) != getattr(Request(), name)
        if given and name not in {*_OF_EVERY_SUITE, *kind.options}:
            own = ", ".join(map(_flag, kind.options))
            raise InputError(f"{_flag(name)} does not apply to {suite_word}; it takes {own}")
    conditions = validate(
        Conditions,
        {"delay_ms": request.delay, "friction": request.friction, "payload_kg": request.payload},
    )

    def cast(default_robot: str | None) -> PoliciesAndRobot:
        policies, robot = find_policies_and_robot(
            policy_words,
            request.robot or default_robot,
            say,
            role=kind.role,
            published=request.published,
            trust_code=request.trust_code,
        )
        return PoliciesAndRobot(
            _for_companies(policies, say) if request.commercial else policies, robot
        )

    suite, cases, (policies, robot) = kind.open(suite_word, request, cast)
    physics = suite.physics(published=request.published)
    campaign = Campaign(
        suite=suite,
        robot=robot,
        physics=physics.model_copy(update={"payload_kg": conditions.payload_kg}),
        published=request.published,
        conditions=conditions,
        policies=policies,
    )
    return campaign.model_copy(update={"warnings": _checked(campaign, cases)}), cases


def _flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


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
