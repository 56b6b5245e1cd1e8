"""What an importer is given, and what it reports."""

import copy
import difflib
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ...files.documents import read_yaml, unquoted
from ...files.errors import InputError
from ...files.phrases import listed
from ...files.tables import grouped
from ...sim.robots import Robot, RobotSource, built_in_robot, load_robot, robot_names
from ...sim.robots.built_in import robots_fitting
from ...sim.tasks.script import DELAY_STEP_S
from ..joint_maps import as_the_policy_names, hint_at_a_map, propose_map
from ..networks import open_session, shape_of
from ..runtime.fitting import present_joints
from . import robots


@cache
def _known_keys() -> dict[str, dict[str, Any]]:
    return read_yaml(Path(__file__).with_name("known_keys.yaml"))


@dataclass(frozen=True)
class ImportOptions:
    """What the user says about an export that its files do not: `--robot`, `--joints`, `--term`."""

    robot: RobotSource | None = None
    joints: Sequence[str] = ()
    terms: Mapping[str, str] = field(default_factory=dict)
    maps_joints: bool = False
    """Whether joints that the robot names otherwise are mapped, for the user to look over."""


@dataclass
class Export:
    """A network with its config, as an importer receives them, and what the importer reports.

    Every key of the config ends up in one of four places: it is applied, it is known to be
    harmless, it is named to the user (`leave_out`), or it is refused (`refuse`). `account_for`
    finds the keys of a section that are in none of them.
    """

    network: Path
    options: ImportOptions
    config_path: Path | None = None
    config: dict[str, Any] = field(default_factory=dict)
    assumptions: dict[str, list[str]] = field(default_factory=dict)
    """A key of `policy.yaml`, or a part such as `observation.scale`, and what was assumed."""
    not_applied: dict[str, str] = field(default_factory=dict)
    """A key of the config, and what leaving it out may change."""
    refusals: dict[str, list[str]] = field(default_factory=dict)
    """A reason, and the keys that are refused for it."""
    robot: Robot | None = None
    """The robot that was settled on, by one of the `robot_` methods."""
    joint_map: dict[str, str] = field(default_factory=dict)
    """The model's name for joints that `robot` has under the policy's."""
    may_lack_normaliser: bool = False

    @property
    def assumed(self) -> dict[str, str]:
        """The assumptions about each key, in one sentence."""
        by_key = grouped(self.assumptions, lambda setting: setting.partition(".")[0])
        return {
            key: "; ".join(part for setting in settings for part in self.assumptions[setting])
            for key, settings in by_key.items()
        }

    @property
    def guesses(self) -> list[str]:
        """The settings that its files leave open."""
        return (
            [*self.assumptions, "normaliser"] if self.may_lack_normaliser else [*self.assumptions]
        )

    @property
    def folder(self) -> Path:
        """The folder of the config, or else of the network."""
        return (self.config_path or self.network).absolute().parent

    def config_beside(self, name: str | Path) -> dict[str, Any]:
        """Reads another YAML file, named from `folder`. A file that is not there reads as empty."""
        return unquoted(read_yaml(path)) if (path := self.folder / name).is_file() else {}

    @property
    def metadata(self) -> dict[str, str]:
        """The text that the exporter stored in the network's file, by key."""
        return open_session(self.network).get_modelmeta().custom_metadata_map

    @property
    def input_names(self) -> list[str]:
        """The network's inputs, in order."""
        return [tensor.name for tensor in open_session(self.network).get_inputs()]

    @property
    def output_names(self) -> list[str]:
        """The network's outputs, in order."""
        return [tensor.name for tensor in open_session(self.network).get_outputs()]

    @property
    def widths(self) -> tuple[int, int]:
        """How many values the network's first input takes, and its first output gives."""
        session = open_session(self.network)
        inputs, outputs = shape_of(session.get_inputs()[0]), shape_of(session.get_outputs()[0])
        return math.prod(inputs[1:] or inputs), math.prod(outputs[1:] or outputs)

    @property
    def holds_motion(self) -> bool:
        """Whether the network holds a clip, whose frames it gives out by `time_step`."""
        return "time_step" in self.input_names and "joint_pos" in self.output_names

    def as_tracker(self, anchor: str | None) -> dict[str, Any]:
        """Returns the keys for a tracker, with the motion that its network holds, if any."""
        if anchor is None:
            self.assume("tracker", "its anchor is torso_link, as in the stock tasks")
        keys: dict[str, Any] = {"tracker": {"anchor": anchor or "torso_link"}}
        if self.holds_motion:
            keys["tracker"]["motion"] = {"file": str(self.network)}
        if "time_step" in self.input_names:
            keys["inputs"] = {"time_step": ["ref_frame"]}
        return keys

    def assume(self, key: str, what: str) -> None:
        """Tells the user what was assumed for a key of `policy.yaml` that the files do not give."""
        if what not in (assumptions := self.assumptions.setdefault(key, [])):
            assumptions.append(what)

    def leave_out(self, key: str, effect: str) -> None:
        """Tells the user that a key of the config is not applied, and what that may change."""
        self.not_applied[key] = effect

    def refuse(self, key: str, reason: str) -> None:
        """Refuses a key that would make a score meaningless. `reason` gives the way forward.

        It returns, so that the importer goes on and the user hears of every such key at once.
        """
        if key not in (keys := self.refusals.setdefault(reason, [])):
            keys.append(key)

    def account_for(
        self,
        section: Mapping[Any, Any],
        path: str = "",
        *,
        applied: Collection[str],
        harmless: Collection[str] = (),
        neutral: Mapping[str, Any] | None = None,
        may_change: str,
        refuse: bool = False,
    ) -> None:
        """Names, or refuses, every key of a section that is neither applied nor harmless.

        `path` is the section's dotted path, or a prefix such as "agent.yaml: ". A key is also
        harmless while it is null or empty, or has the value given for it in `neutral`.
        `may_change` completes "it may change", as in "the observation".
        """
        neutral = neutral or {}
        known = [*applied, *harmless]
        for key, value in section.items():
            if key in known or value in (None, [], {}) or value == neutral.get(key):
                continue
            effect = f"it may change {may_change}"
            if key not in neutral:
                close = difflib.get_close_matches(str(key), known, n=1, cutoff=0.85)
                hint = f" (did you mean {close[0]!r}?)" if close else ""
                effect = f"unknown key{hint}, which may change {may_change}"
            name = f"{path}.{key}" if path and not path.endswith(" ") else f"{path}{key}"
            if refuse:
                self.refuse(name, f"{effect}; remove it if it does not, or write a policy.yaml")
            else:
                self.leave_out(name, effect)

    def check_keys(
        self, kind: str, section: Mapping[Any, Any], path: str = "", also: Iterable[str] = ()
    ) -> None:
        """Calls `account_for` with an entry of `known_keys.yaml`. `also` are more applied keys."""
        known = dict(_known_keys()[kind])
        self.account_for(section, path, applied=[*known.pop("applied", ()), *also], **known)

    def delay_steps(self, low_s: float, high_s: float, *, differs: bool = False) -> tuple[int, int]:
        """Returns `training.delay_steps` for a range of delays, and says where that applies.

        `differs` says that the trainer had other ranges for some joints.
        """
        span = f"{low_s * 1000:g} to {high_s * 1000:g} ms"
        if differs:
            span += ", alike for all joints"
        others = f"at least {low_s * 1000:g} ms" if low_s else "none"
        if high_s:
            self.assume(
                "training", f"scenario suites draw a delay of {span}, and other runs have {others}"
            )
        return round(low_s / DELAY_STEP_S), round(high_s / DELAY_STEP_S)

    def robot_with(
        self, joint_names: Sequence[str], *hints: object, patterns: Sequence[str] = ()
    ) -> Robot:
        """Returns the robot that has these joints: the user's, or else a built-in one.

        `hints` are texts from the config that may name it, such as an asset's path. They and the
        folders' names choose between robots that have the same joints. `patterns` may name more.
        """
        if self.options.robot:
            robot = self._given_robot(self.options.robot, joint_names, patterns)
            if missing := [n for n in joint_names if not present_joints([n], robot.joint_names)]:
                raise InputError(
                    f"it is a policy for another robot: {robot.name} has no joint {missing[0]!r}; "
                    f"leave out --robot, or {robots.PASS_A_MODEL}"
                )
            return robot
        hinted = self.robot_hinted_at(*hints)
        if not (fitting := robots_fitting(joint_names)):
            raise InputError(
                "it is a policy for a robot that is not built in (its joints begin with "
                f"{joint_names[0]!r}); {robots.PASS_A_MODEL}"
            )
        robot = self._only_robot([hinted] if hinted in fitting else fitting, hinted)
        if len(robot.joint_names) > len(joint_names):
            self.assume("robot", f"{robot.name}, which has all of its joints")
        elif len(fitting) > 1:
            self.assume("robot", f"{robot.name}, going by a name in its files or folders")
        return robot

    def robot_named(self, *hints: object, patterns: Sequence[str] = ()) -> Robot:
        """Returns the robot of a config that has only regular expressions for its joints."""
        if self.options.robot:
            return self._given_robot(self.options.robot, self.options.joints, patterns)
        hinted = self.robot_hinted_at(*hints)
        if not (fitting := robots.built_in_with_patterns(patterns, hinted, self.widths[1])):
            raise InputError(f"its joints fit no built-in robot; {robots.PASS_A_MODEL}")
        robot = self._only_robot(fitting, hinted, is_stated=bool(robots.robot_named_in(hints)))
        named = "a name in its files or folders" if hinted else "its joints"
        self.assume("robot", f"{robot.name}, going by {named}")
        return robot

    def _given_robot(
        self, source: RobotSource, names: Sequence[str], patterns: Sequence[str]
    ) -> Robot:
        """The user's robot with the policy's names for its joints, so importers need no map."""
        robot = self.robot_from(source)
        names = list(dict.fromkeys([*names, *filter(str.isidentifier, patterns)]))
        if not (proposed := propose_map(names, robot)):
            return robot
        if not self.options.maps_joints:
            theirs, hint = next(iter(proposed)), hint_at_a_map(names, robot)
            raise InputError(
                f"it is a policy for another robot: {robot.name} has no joint {theirs!r}{hint}"
            )
        self.joint_map, self.robot = proposed, (robot := copy.copy(robot))
        robot.joint_names = as_the_policy_names(robot.joint_names, proposed)
        return robot

    def robot_from(self, source: RobotSource) -> Robot:
        """Loads a robot, and settles on it."""
        if source.file.arm:
            raise InputError(
                f"it is a policy for a legged robot, and {source.file.name} is an arm; "
                "leave out --robot, or pass the policy's own"
            )
        hinted = self.robot_hinted_at() if source is self.options.robot else None
        self.robot = load_robot(source)
        if hinted and self.robot.facts and not source.family.startswith(hinted):
            self.assume(
                "robot", f"{self.robot.name}, as --robot says, although its folders name {hinted}"
            )
        return self.robot

    def robot_hinted_at(self, *hints: object) -> str | None:
        """Returns the well-known robot that the hints name, or else the export's folders."""
        folders = reversed((self.config_path or self.network).absolute().parts[-8:])
        return robots.robot_named_in([*hints, self.network.name, *folders])

    def _only_robot(
        self, fitting: list[str], hinted: str | None, *, is_stated: bool = False
    ) -> Robot:
        if hinted and hinted not in robot_names() and (is_stated or len(fitting) > 1):
            raise InputError(
                f"its files or folders name the robot {hinted}, which is not built in; "
                f"{robots.PASS_A_MODEL}, or pass --robot {fitting[0]} if it is that"
            )
        if len(fitting) > 1:
            names = f"both {listed(fitting)}" if len(fitting) == 2 else listed(fitting)
            raise InputError(
                f"its joints fit {names}; "
                "pass one as --robot, or pass your own robot's MJCF or URDF"
            )
        return self.robot_from(built_in_robot(fitting[0]))

    def term(self, name: str, known: Mapping[str, str]) -> str:
        """Returns Surefoot's name for an observation term, and refuses one that is unknown."""
        if name in self.options.terms:
            return self.options.terms[name]
        if name in known:
            return known[name]
        self.refuse(
            f"unknown observation term {name!r}",
            "if it is one of Surefoot's terms under another name, say so with "
            "`surefoot policies import --term THEIRS=OURS`",
        )
        return name
