"""Running a policy on another model than the one it names, such as a user's URDF of that robot.

The policy's file is rewritten with the other model's joint names. Wildcards keep the meaning and
the order that they have on the training robot, and motors that it lacks become rigid.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ...files.errors import InputError
from ...sim.robots import Robot, default_robot_of, robot_names
from ...sim.robots.joints import has_wildcards, matches
from ..joint_maps import as_the_policy_names, hint_at_a_map
from ..schema import Actuators, PolicyFile

# Where a file names joints. It needs every joint of an ordered list, and none of the others.
_ORDERED_LISTS = ("joints", "action.joints")
_OTHER_FIELDS = (
    *("default_pose", "kp", "kd", "torque_limit", "hold", "release", "rigid"),
    *("action.scale", "action.offset", "action.clip", "action.target_range"),
    *("action.relative", "action.speed", "action.torque"),
    *("action.smoothing.weight", "action.smoothing.target_range", "generator.feedback"),
    *(f"actuators.{key}" for key in Actuators.model_fields),
)


def present_joints(patterns: Iterable[str], names: Sequence[str]) -> list[str]:
    """Returns the names that the patterns match, in turn. A pattern need not match any."""
    return [names[index] for pattern in patterns for index in matches(pattern, names)]


def named_joints(file: PolicyFile) -> list[str]:
    """Lists the joints that a policy observes or drives, as far as it names them."""
    patterns, trained = (
        [*file.joints, *((file.action and file.action.joints) or ())],
        file.robot_joints,
    )
    names = [name for text in patterns for name in present_joints([text], trained or []) or [text]]
    return [name for name in dict.fromkeys(names) if not has_wildcards(name)]


def fit_to_robot(file: PolicyFile, robot: Robot) -> PolicyFile:
    """Returns the policy as it runs on a robot, or says why it cannot run there."""
    source = robot.source
    if not file.action:  # An adapter or a controller for an arm finds its joints for itself.
        if source.runs(file.robot):
            return file
        raise _for_another_robot(file, robot, "not")
    trained = file.robot_joints
    as_written = not (source.file.rewire_policies and trained)
    is_mapped = as_the_policy_names(robot.joint_names, file.joint_map) != robot.joint_names
    if not is_mapped and (
        trained == robot.joint_names or (file.robot == source.family and as_written)
    ):
        return file
    if file.generator:
        raise _for_another_robot(file, robot, "and its generator fits no other, such as")
    return _Renaming(file, robot).fitted()


def _for_another_robot(file: PolicyFile, robot: Robot, link: str, lack: str = "") -> InputError:
    name = default_robot_of(file.robot)
    remedy = (
        f"use --robot {name}" if name in robot_names() else "pass that robot's model as --robot"
    )
    return InputError(
        f"it is a policy for the robot {file.robot}, {link} {robot.name}{lack}; {remedy}"
    )


class _Renaming:
    """Rewrites the joint patterns of one policy as one robot's joint names."""

    def __init__(self, file: PolicyFile, robot: Robot) -> None:
        self._file, self._robot, self._trained = file, robot, file.robot_joints or []
        if len(set(file.joint_map.values())) < len(file.joint_map):
            raise InputError("joint_map: two of the policy's joints are mapped onto the same one")
        self._aliases = as_the_policy_names(robot.joint_names, file.joint_map)

    def _on_robot(self, patterns: Iterable[str]) -> list[str]:
        """Returns the robot's joints that the policy means by some patterns."""
        names = self._robot.joint_names
        return [names[joint] for pattern in patterns for joint in matches(pattern, self._aliases)]

    def fitted(self) -> PolicyFile:
        file, names = self._file, self._robot.joint_names
        document = file.model_dump(exclude_defaults=True) | {"joints": file.joints}
        ordered = list(_places(document, _ORDERED_LISTS))
        others = list(_places(document, _OTHER_FIELDS))
        for term in _terms_in(document):
            ordered += _places(term, ["joints"])
            others += _places(term, ["zero", "as_target"])
        for holder, key in ordered:
            holder[key] = [name for pattern in holder[key] for name in self._required(pattern)]
        for holder, key in others:
            holder[key] = self._renamed(holder[key])

        known = {*self._on_robot(self._trained), *document.get("rigid", [])}
        known |= {*document.get("hold", {}), *document.get("release", [])}
        known |= {name for holder, key in ordered for name in holder[key]}
        known |= {name for name, passive in zip(names, self._robot.passive, strict=True) if passive}
        document["rigid"] = [*document.get("rigid", []), *(n for n in names if n not in known)]
        if self._aliases != names:
            document |= {"joint_map": {}, "robot_joints": names}
        return PolicyFile.model_validate(document)

    def _required(self, pattern: str) -> list[str]:
        """Returns the robot's joints for a pattern, in the training robot's order."""
        file, robot = self._file, self._robot
        if not self._trained and has_wildcards(pattern):
            why = ", since wildcards in its list of joints follow that robot's order"
            raise _for_another_robot(file, robot, "and cannot be wired to", why)
        wanted = present_joints([pattern], self._trained) or [pattern]
        for name in wanted:
            if not self._on_robot([name]):
                refusal = _for_another_robot(file, robot, "and", f" has no joint {name}")
                raise InputError(f"{refusal}{hint_at_a_map(named_joints(file), robot)}")
        return self._on_robot(wanted)

    def _matching(self, pattern: str) -> list[str]:
        on_training_robot = present_joints([pattern], self._trained)
        return self._on_robot(on_training_robot or [pattern])

    def _renamed(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {name: v for pattern, v in value.items() for name in self._matching(pattern)}
        if isinstance(value, list) and all(isinstance(item, str) for item in value):
            return [name for pattern in value for name in self._matching(pattern)]
        return value


def _places(document: dict[str, Any], paths: Iterable[str]) -> Iterator[tuple[dict[str, Any], str]]:
    """Yields the mapping and the key of each dotted path that the document has."""
    for path in paths:
        *parents, key = path.split(".")
        holder = document
        for parent in parents:
            holder = holder.get(parent, {})
        if key in holder:
            yield holder, key


def _terms_in(document: dict[str, Any]) -> list[dict[str, Any]]:
    lists = [document["observation"], *document.get("inputs", {}).values()]
    lists += [helper["observation"] for helper in document.get("helpers", {}).values()]
    return [term for terms in lists for entry in terms for term in entry.get("terms", [entry])]
