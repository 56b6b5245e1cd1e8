"""The keys of a `--map` file: which columns of a log hold what, and in which units."""

import re
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
from pydantic import BeforeValidator, Field

from ...files.documents import Schema
from ...files.errors import InputError, unknown_name
from ...sim.robots import Robot
from ...sim.robots.joints import PerJoint, joint_key

MAP_FILE = "map.yaml"
"""Where a fitted robot's folder keeps the map of its logs."""
JointOrder = Literal["model", "motors", "breadth_first"]
_SLICE = re.compile(r"(.+)\[(\d*):(\d*)(?::([1-9]\d*))?\]")


class Signal(Schema):
    """One quantity. Its value is the columns' times `scale`, plus `offset`."""

    columns: str | list[str | int]
    scale: PerJoint = 1.0
    offset: PerJoint = 0.0


def _as_signal(value: Any) -> Any:
    return {"columns": value} if isinstance(value, str | list) else value


def _as_gains(value: Any) -> Any:
    is_name = isinstance(value, str) and not value.replace(".", "", 1).isdigit()
    return {"columns": value} if is_name else value


Columns = Annotated[Signal | None, BeforeValidator(_as_signal)]
Gains = Annotated[Signal | PerJoint | None, BeforeValidator(_as_gains)]
Rate = Annotated[float | None, Field(ge=1, le=5000)]


class LogMap(Schema):
    """A complete map. docs/logs.md explains each key."""

    layout: str = ""
    """In a fitted folder, the known layout to which this map only adds."""
    joints: JointOrder | list[str | None] | None = None
    time: Columns = None
    rate_hz: Rate = None
    nominal_rate_hz: Rate = None
    joint_pos: Columns = None
    joint_vel: Columns = None
    torque: Columns = None
    targets: Columns = None
    target_speeds: Columns = None
    feedforward: Columns = None
    kp: Gains = None
    kd: Gains = None
    row_shift: int = Field(default=0, ge=-100, le=100)
    quat_wxyz: Columns = None
    quat_xyzw: Columns = None
    gravity: Columns = None
    gyro: Columns = None
    base_pos: Columns = None
    base_vel: Columns = None
    hangs: bool | None = None
    checks: bool = True

    @property
    def signals(self) -> dict[str, Signal]:
        """The quantities that come from columns."""
        return {key: value for key, value in self if isinstance(value, Signal)}

    def missing(self) -> list[str]:
        """Names what must be stated before a log can be read at all."""
        stated = {
            "joint_pos": self.joint_pos,
            "joints": self.joints,
            "time or rate_hz": self.time or self.rate_hz or self.nominal_rate_hz,
        }
        return [key for key, value in stated.items() if not value]


def joint_order(joints: JointOrder | Sequence[str | None], robot: Robot) -> Sequence[int | None]:
    """Returns the index of each column's joint, and None for a column that is not used."""
    if joints == "model":
        return np.flatnonzero(~robot.passive).tolist()
    if joints == "breadth_first":
        return [joint for joint in robot.joints_by_depth if not robot.passive[joint]]
    names = robot.motor_order if joints == "motors" else joints
    if names is None:
        raise InputError(
            f"the numbers of {robot.name}'s motors are not known; list the `joints` in a --map"
        )
    by_key = {joint_key(name): index for index, name in enumerate(robot.joint_names)}
    if unknown := [name for name in names if name and joint_key(name) not in by_key]:
        mistake = unknown_name("joint", unknown[0], robot.joint_names)
        raise InputError(f"it seems to be of another robot than {robot.name}: {mistake}")
    order = [by_key[joint_key(name)] if name else None for name in names]
    if twice := [index for index in order if index is not None and order.count(index) > 1]:
        raise InputError(f"joints: {robot.joint_names[twice[0]]} is listed twice")
    return order


class Selection(NamedTuple):
    """Some numbers of one column, which in an NPZ or a bag may hold many in each row."""

    column: str
    part: slice = slice(None)


def select(signal: Signal, widths: Mapping[str, int], joints: Sequence[str]) -> list[Selection]:
    """Finds a signal's columns among a table's, in any letter case.

    In a name, `{i}` counts up, `{joint}` goes through `joints`, and `*` is a wildcard.
    """
    by_key = {name.strip().lower(): name for name in widths}
    found = []
    for pattern in [signal.columns] if isinstance(signal.columns, str) else signal.columns:
        key, part = str(pattern).strip().lower(), slice(None)
        if key not in by_key and (sliced := _SLICE.fullmatch(key)):
            key, *bounds = sliced.groups()
            part = slice(*(int(bound) if bound else None for bound in bounds))
        keys = _expanded(key, list(by_key), joints)
        if unknown := [each for each in keys if each not in by_key]:
            raise unknown_name("column", unknown[0], widths)
        found += [Selection(by_key[each], part) for each in keys]
    return found


def _expanded(key: str, known: list[str], joints: Sequence[str]) -> list[str]:
    if "{i}" in key:
        numbered = re.compile(re.escape(key).replace(r"\{i\}", r"(\d+)"))
        numbers = {name: int(match[1]) for name in known if (match := numbered.fullmatch(name))}
        return sorted(numbers, key=numbers.__getitem__) or [key]
    if "{joint}" in key:
        spellings = ([joint.lower(), joint_key(joint)] for joint in joints)
        options = ([key.replace("{joint}", name) for name in names] for names in spellings)
        return [short if short in known else full for full, short in options]
    if "*" in key:
        return [name for name in known if fnmatchcase(name, key)] or [key]
    return [key]
