"""What a result rests on besides the user's files: guesses, stand-ins and changes to the model."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal

from ..files.documents import Schema
from ..files.errors import InputError
from ..files.tables import grouped
from ..files.user_files import without_folders
from ..policies.policy import pairing_warnings
from ..policies.runtime.wiring import JointWiring
from ..policies.source import PolicySource
from ..sim.robots import Robot, RobotSource

Kind = Literal["warning", "not_applied", "assumed", "guessed", "inferred", "changed"]
KINDS: tuple[Kind, ...] = ("warning", "not_applied", "assumed", "guessed", "inferred", "changed")
"""Those that are likeliest to matter come first."""


class Assumption(Schema):
    """One thing that a reader of a result should know of its robot, its motion or its policies."""

    about: Literal["robot", "policy", "motion"]
    kind: Kind
    keys: list[str] = []
    """Of the `robot.yaml` or `policy.yaml`, or for `not_applied` of the policy's config."""
    text: str
    policies: list[str] = []
    """The labels of the policies that it is about."""


def merged(assumptions: Iterable[Assumption]) -> list[Assumption]:
    """Returns each once, with all the policies that it is about, in the order of `KINDS`."""
    groups = grouped(assumptions, lambda each: (each.about, each.kind, *each.keys, each.text))
    found = []
    for first, *others in groups.values():
        labels = dict.fromkeys(label for each in (first, *others) for label in each.policies)
        portable = without_folders(first.text)
        found.append(first.model_copy(update={"policies": list(labels), "text": portable}))
    return sorted(found, key=lambda each: KINDS.index(each.kind))


def _of_policy(policy: PolicySource, kind: Kind, text: str, *keys: str) -> Assumption:
    return Assumption(about="policy", kind=kind, keys=[*keys], text=text, policies=[policy.label])


def assumed_on_import(robot: RobotSource, policies: Sequence[PolicySource]) -> list[Assumption]:
    """Returns those that the resolved robot and policies hold. Nothing is loaded."""
    found = [Assumption(about="robot", kind="warning", text=text) for text in robot.warnings]
    for origin, keys in grouped(robot.inferred, robot.inferred.__getitem__).items():
        kind = "guessed" if origin.is_guess else "inferred"
        found.append(Assumption(about="robot", kind=kind, keys=keys, text=origin.text))
    for policy in policies:
        if why := policy.file.unverified:
            found.append(_of_policy(policy, "warning", f"Unverified: {why}."))
        if policy.file.is_on_wall_clock:
            text = "It is a program on the wall clock, so its results do not repeat exactly."
            found.append(_of_policy(policy, "warning", text))
        for key, text in policy.assumed.items():
            found.append(_of_policy(policy, "assumed", text, key))
        for key, text in policy.not_applied.items():
            found.append(_of_policy(policy, "not_applied", text, key))
    return merged(found)


def assumptions_of(
    robot: Robot, policies: Sequence[PolicySource], motion_warnings: Sequence[str] = ()
) -> list[Assumption]:
    """Returns all of them, with the changes to a model that is not built in."""
    found = assumed_on_import(robot.source, policies)
    if robot.source.user_files:
        found += [Assumption(about="robot", kind="changed", text=text) for text in robot.changes]
    for policy in policies:
        with suppress(InputError):  # A pick lists the checkpoints that do not fit its robot.
            warnings = pairing_warnings(policy.file, JointWiring(policy.file, robot), robot)
            found += [_of_policy(policy, "warning", text) for text in warnings]
    found += [Assumption(about="motion", kind="warning", text=text) for text in motion_warnings]
    return merged(found)
