"""The values that a fit looks for. Joints that do the same job in each limb share theirs."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...files.tables import grouped
from ...recordings.logs.log import Log
from ...recordings.logs.simulator import Drives
from ...sim.robots.joints import joint_key
from ...sim.robots.measured import JOINT_KEYS

_LIMB = re.compile(r"(?<![a-z])(left|right|front|rear|hind|[lr]|[frh][lr]|[lr][fh])(?![a-z])")
_GO2_HIP_NM = 23.7
# The steps are wide, since joint limits and contacts make the error rough on a small scale.
# Those of joints, and their highest values, are for a Go2's hip and grow with a motor's torque.
_STEP_AND_RANGE = {
    "armature": (0.003, 0.0005, 0.1),
    "damping": (0.03, 0, 3),
    "friction_loss": (0.06, 0, 3),
    "strength": (0.02, 0.5, 1.5),
    "delay_ms": (1.5, 0, 60),
    "foot_friction": (0.05, 0.1, 2),
}


class Parameter(NamedTuple):
    """One number, for a field of `Drives`."""

    key: str
    group: str
    """The name that its joints share, such as `calf`. It is empty for the whole robot."""
    joints: list[int]
    stock: float
    step: float
    low: float
    high: float

    def is_at_bound(self, value: float) -> bool:
        """Whether the search would have gone further. A 0 that was 0 before is a finding."""
        is_at_low = value < self.low + self.step / 20 and self.stock > self.low
        return is_at_low or value > self.high - self.step

    def vagueness(self, value: float, standard_error: float) -> float:
        """Is above 1 if a value is neither known closely nor known to differ from stock."""
        close = max(self.step, value * (0.1 if self.key == "strength" else 0.5))
        return 2 * standard_error / max(close, abs(value - self.stock))


def parameters_of(logs: Sequence[Log], stock: Drives) -> list[Parameter]:
    """Lists the parameters of the logged joints, and those of the whole robot."""
    robot, is_logged = logs[0].robot, np.any([log.is_logged for log in logs], axis=0)

    def group_of(joint: int) -> str:
        name = joint_key(robot.joint_names[joint])
        return re.sub("_+", "_", _LIMB.sub("", name)).strip("_") or name

    def parameter(key: str, group: str, joints: list[int], value: float) -> Parameter:
        step, low, high = _STEP_AND_RANGE[key]
        if joints and np.isfinite(limit_nm := robot.torque_limit[joints].mean()):
            size = limit_nm / _GO2_HIP_NM
            step, low, high = step * min(size, 1), low * min(size, 1), high * max(size, 1)
        return Parameter(key, group, joints, value, step, min(low, value), max(high, 2 * value))

    groups = grouped(np.flatnonzero(is_logged & ~robot.passive).tolist(), group_of)
    found = [
        parameter(key, group, joints, float(getattr(stock, key)[joints].mean()))
        for key in JOINT_KEYS
        for group, joints in groups.items()
    ]
    found += [parameter(key, "", [], getattr(stock, key)) for key in ("strength", "delay_ms")]
    if not all(log.hangs for log in logs):  # The drives would take the blame for these two.
        step_kg, now_kg = 0.02 * robot.mass_kg, stock.extra_mass_kg
        low_kg = min(-robot.model.body(robot.landmarks["chest"]).mass.item() / 4, now_kg)
        high_kg = now_kg + robot.mass_kg / 2
        found.append(Parameter("extra_mass_kg", "", [], now_kg, step_kg, low_kg, high_kg))
        found.append(parameter("foot_friction", "", [], stock.foot_friction))
    return found


def drives_with(stock: Drives, parameters: Sequence[Parameter], values: np.ndarray) -> Drives:
    """Returns the stock drives with some parameters set."""
    drives = stock._replace(**{key: getattr(stock, key).copy() for key in JOINT_KEYS})
    for parameter, value in zip(parameters, values.tolist(), strict=True):
        if parameter.joints:
            getattr(drives, parameter.key)[parameter.joints] = value
        else:
            drives = drives._replace(**{parameter.key: value})
    return drives
