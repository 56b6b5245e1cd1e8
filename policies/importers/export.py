"""What every importer starts from, and what it fills in."""

import contextlib
import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...files.errors import InputError, UnavailableError
from ...sim.robots import Robot, RobotSource, find_robot, load_robot
from ..networks import open_session

_BUILT_IN_FAMILIES = ("g1", "asimov-1", "t1")  # The largest download comes last.
_REQUIRED: Any = object()


@dataclass(frozen=True)
class ImportOptions:
    """What the user has told us that the files do not say."""

    robot: RobotSource | None = None
    joints: Sequence[str] = ()
    terms: Mapping[str, str] = field(default_factory=dict)


@dataclass
class Export:
    """A network with its config, as an importer receives them, and what the importer reports.

    Every key of the config ends up in one of four places: it is applied, it is known to be
    harmless, it is named to the user (`leave_out`), or it is refused (`refuse`). `account_for`
    finds the keys of a section that are in none of them.
    """

    network: Path
    answers: ImportOptions
    config_path: Path | None = None
    config: dict[str, Any] = field(default_factory=dict)
    assumed: dict[str, str] = field(default_factory=dict)
    """A key of `policy.yaml`, and what was assumed about it."""
    not_applied: dict[str, str] = field(default_factory=dict)
    """A key of the config, and what leaving it out may change."""
    refusals: list[str] = field(default_factory=list)

    @property
    def metadata(self) -> dict[str, str]:
        return open_session(self.network).get_modelmeta().custom_metadata_map

    @property
    def input_names(self) -> list[str]:
        return [tensor.name for tensor in open_session(self.network).get_inputs()]

    @property
    def holds_motion(self) -> bool:
        return "time_step" in self.input_names

    def as_tracker(self, anchor: str | None) -> dict[str, Any]:
        """The keys for a tracker, with the motion that its network holds, if any."""
        if anchor is None:
            self.assume("tracker", "its anchor is torso_link, as in the stock tasks")
        keys: dict[str, Any] = {"tracker": {"anchor": anchor or "torso_link"}}
        if self.holds_motion:
            keys["tracker"]["motion"] = {"file": str(self.network)}
            keys["inputs"] = {"time_step": ["ref_frame"]}
        return keys

    def assume(self, key: str, what: str) -> None:
        """Tells the user what was assumed for a key of `policy.yaml` that the files do not give."""
        self.assumed[key] = f"{self.assumed[key]}; {what}" if key in self.assumed else what

    def leave_out(self, key: str, effect: str) -> None:
        """Tells the user that a key of the config is not applied, and what that may change."""
        self.not_applied[key] = effect

    def refuse(self, key: str, reason: str) -> None:
        """Refuses a key that would make a score meaningless. `reason` gives the way forward.

        It returns, so that the importer goes on and the user hears of every such key at once.
        """
        if (refusal := f"{key}: {reason}") not in self.refusals:
            self.refusals.append(refusal)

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

        `path` is the section's dotted path in the config. A key is also harmless while it is null
        or empty, or has the value given for it in `neutral`. `may_change` completes the words
        "it may change", as in "the observation".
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
            name = f"{path}.{key}" if path else str(key)
            if refuse:
                self.refuse(name, f"{effect}; remove it if it does not, or write a policy.yaml")
            else:
                self.leave_out(name, effect)

    def robot_with(self, joint_names: Sequence[str]) -> Robot:
        if self.answers.robot:
            robot = load_robot(self.answers.robot)
            if missing := [name for name in joint_names if name not in robot.joint_names]:
                raise InputError(
                    f"it is a policy for another robot: {robot.name} has no joint {missing[0]!r}"
                )
            return robot
        fitting: list[Robot] = []
        for family in _BUILT_IN_FAMILIES:
            if fitting and family == _BUILT_IN_FAMILIES[-1]:
                break
            with contextlib.suppress(UnavailableError):
                robot = load_robot(find_robot(family))
                if set(joint_names) == set(robot.joint_names):
                    return robot
                # Makers share joint names: every one of Asimov-1's is also the G1's.
                if set(joint_names) < set(robot.joint_names):
                    fitting.append(robot)
        if len(fitting) > 1:
            names = " and ".join(robot.name for robot in fitting)
            raise InputError(f"its joints fit both {names}; pass one as --robot")
        if fitting:
            self.assume("robot", f"{fitting[0].name}, which has all of its joints")
            return fitting[0]
        raise InputError(
            "it is a policy for a robot that is not built in (its joints begin with "
            f"{joint_names[0]!r}); "
            "describe that robot in a YAML file and pass it as --robot"
        )

    def term(self, name: str, known: Mapping[str, str]) -> str:
        """Returns Surefoot's name for an observation term, and refuses one that is unknown."""
        if name in self.answers.terms:
            return self.answers.terms[name]
        if name in known:
            return known[name]
        self.refuse(
            f"unknown observation term {name!r}",
            "if it is one of Surefoot's terms under another name, say so with "
            f"`surefoot policies import --term {name}=TERM`",
        )
        return name


def at(config: Any, path: str, default: Any = _REQUIRED) -> Any:
    """The value at a dotted path. A null counts as absent."""
    for key in path.split("."):
        config = config.get(key) if isinstance(config, Mapping) else None
    if config is None and default is _REQUIRED:
        raise InputError(f"{path} is missing")
    return default if config is None else config


def command_ranges(ranges: Mapping[str, Any], yaw_key: str = "ang_vel_z") -> dict[str, Any]:
    return {"vx": at(ranges, "lin_vel_x"), "vy": at(ranges, "lin_vel_y"), "wz": at(ranges, yaw_key)}


def entry(name: str, *, history: int = 1, **settings: Any) -> Any:
    """An observation entry, with only the settings that do something."""
    scale = settings.get("scale")
    if isinstance(scale, list) and len(set(scale)) == 1:
        settings["scale"] = scale = scale[0]
    settings = {k: v for k, v in settings.items() if v is not None and (k, v) != ("scale", 1)}
    if history > 1:
        settings["history"] = {"length": history}
    return {"term": name, **settings} if settings else name


FIRST_TWO_COLUMNS, FIRST_TWO_ROWS = [0, 1, 3, 4, 6, 7], [0, 1, 2, 3, 4, 5]
MOTION_TERMS = {
    "motion_command": "ref_command",
    "motion_anchor_pos_b": "ref_position_error",
    "motion_ref_pos_b": "ref_position_error",
    "motion_anchor_ori_b": "ref_rotation_error",
    "motion_ref_ori_b": "ref_rotation_error",
}
"""BeyondMimic's names, which the stacks that followed it have kept."""


def entries(name: str, **settings: Any) -> list[Any]:
    """As `entry`, with BeyondMimic's terms spelt out. Its command is two of ours."""
    if name == "ref_rotation_error":
        settings["pick"] = FIRST_TWO_COLUMNS
    if name != "ref_command":
        return [entry(name, **settings)]
    scale = settings.pop("scale", None)
    halves = np.split(np.array(scale), 2) if np.size(scale) > 1 else (np.array(scale),) * 2
    history = settings.pop("history", 1)
    terms = [
        entry(term, scale=half.tolist(), **settings)
        for term, half in zip(("ref_joint_pos", "ref_joint_vel"), halves, strict=True)
    ]
    if history > 1:
        return [{"terms": terms, "history": {"length": history, "layout": "by_frame"}}]
    return terms


def without_repeats(values: list[float]) -> float | list[float]:
    return values[0] if len(set(values)) == 1 else values
