"""What Surefoot knows of particular robots, whichever file their model comes from.

These facts are kept apart from the built-in robots' files, so that they also serve a user's own
model of the same robot, and so that adding one changes no robot's digest.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from .joints import joint_key
from .motors import Curve

_SAME_LEG_M = 0.004


class Sole(NamedTuple):
    """The underside of a foot. Heel and toe are measured forwards from the ankle."""

    heel_m: float
    toe_m: float
    width_m: float


@dataclass(frozen=True)
class KnownRobot:
    """One make of robot."""

    family: str
    title: str
    joints: Sequence[str]
    leg_end: tuple[str, tuple[float, float, float]]
    """The last joint of one leg, and where it lies in the base's frame with every joint at 0.
    Makers share joint names, so it is this that tells a Go1 from a Go2."""
    mass_kg: float
    sole: Sole
    """The mass and the sole are those of the model that policies are usually trained on."""
    motor_order: Sequence[str | None] | None = None
    speed_limit: Mapping[str, float] = field(default_factory=dict)
    motors: Mapping[str, Curve] = field(default_factory=dict)
    also_runs: str | None = None
    """Another family whose policies run on this robot, if it has their joints."""


def _joints(prefixes: str, parts: str, suffix: str = "_joint") -> list[str]:
    return [f"{prefix}_{part}{suffix}" for prefix in prefixes.split() for part in parts.split()]


def _twice(curve: Curve) -> Curve:
    """Two motors that drive one axis together."""
    full_torque_speed, no_load_speed, driving, braking, dry, viscous = curve
    return full_torque_speed, no_load_speed, 2 * driving, 2 * braking, 2 * dry, 2 * viscous


# From unitree_rl_lab's assets/robots/unitree_actuators.py.
_N7520_14 = (22.63, 35.52, 71, 83.3, 1.6, 0.16)
_N7520_22 = (14.5, 22.7, 111, 131, 2.4, 0.24)
_N5020_16 = (30.86, 40.13, 24.8, 31.9, 0.6, 0.06)
_W4010_25 = (15.3, 24.76, 4.8, 8.6, 0.6, 0.06)
_GO2_HV = (13.5, 30, 20.2, 23.4, 0, 0)

UNITREE_QUADRUPED = _joints("FR FL RR RL", "hip thigh calf")
"""The joints of every Unitree quadruped, as its SDK numbers them."""

_LEG = "hip_pitch hip_roll hip_yaw knee ankle_pitch ankle_roll"
_UPPER_ARM = "shoulder_pitch shoulder_roll shoulder_yaw elbow"
_ARM = f"{_UPPER_ARM} wrist_roll wrist_pitch wrist_yaw"
_G1_JOINTS = [
    *_joints("left right", _LEG),
    *_joints("waist", "yaw roll pitch"),
    *_joints("left right", _ARM),
]
_NOT_IN_G1_23 = [*_joints("waist", "roll pitch"), *_joints("left right", "wrist_pitch wrist_yaw")]
_H1_ORDER = [
    *_joints("right left", "hip_roll hip_pitch knee"),
    "torso_joint",
    *_joints("left right", "hip_yaw"),
    None,
    *_joints("left right", "ankle"),
    *_joints("right left", _UPPER_ARM),
]
_H1_2_JOINTS = [
    *_joints("left right", "hip_yaw hip_pitch hip_roll knee ankle_pitch ankle_roll"),
    "torso_joint",
    *_joints("left right", _ARM),
]
_H1_SPEEDS = {"*": 23, "*_knee_*": 14, "*_ankle_*": 9, "*_shoulder_*": 9}
_H1_SPEEDS |= {"*_shoulder_yaw_*": 20, "*_elbow_*": 20, "*_wrist_*": 31.4}
_T1_ARM = "Shoulder_Pitch Shoulder_Roll Elbow_Pitch Elbow_Yaw Wrist_Pitch Wrist_Yaw Hand_Roll"
_T1_LEG = "Hip_Pitch Hip_Roll Hip_Yaw Knee_Pitch Ankle_Pitch Ankle_Roll"
_T1_JOINTS = [
    *("AAHead_yaw", "Head_pitch"),
    *_joints("Left Right", _T1_ARM, suffix=""),
    "Waist",
    *_joints("Left Right", _T1_LEG, suffix=""),
]
_ASIMOV_JOINTS = [
    *_joints("left right", _LEG),
    "waist_yaw_joint",
    *_joints("right left", f"{_UPPER_ARM} wrist_yaw"),
]

_G1 = KnownRobot(
    "g1",
    "Unitree G1",
    _G1_JOINTS,
    ("left_ankle_roll_joint", (0, 0.1185, -0.7569)),
    mass_kg=33.34,
    sole=Sole(-0.064, 0.142, 0.073),
    motor_order=_G1_JOINTS,
    speed_limit={
        **{"*": 37, "*_hip_*": 32, "*_hip_roll_*": 20, "*_knee_*": 20, "*_ankle_*": 30},
        **{"waist_*": 30, "waist_yaw_*": 32, "*_wrist_pitch_*": 22, "*_wrist_yaw_*": 22},
    },
    motors={
        **dict.fromkeys(["*_shoulder_*", "*_elbow_*", "*_wrist_roll_*"], _N5020_16),
        **dict.fromkeys(["*_ankle_*", "waist_roll_*", "waist_pitch_*"], _twice(_N5020_16)),
        **dict.fromkeys(["*_hip_pitch_*", "*_hip_yaw_*", "waist_yaw_*"], _N7520_14),
        **dict.fromkeys(["*_hip_roll_*", "*_knee_*"], _N7520_22),
        **dict.fromkeys(["*_wrist_pitch_*", "*_wrist_yaw_*"], _W4010_25),
    },
)
_ALL = [
    _G1,
    replace(
        _G1,
        family="g1_23dof",
        title="Unitree G1 with 23 motors",
        joints=[name for name in _G1_JOINTS if name not in _NOT_IN_G1_23],
        also_runs="g1",
    ),
    KnownRobot(
        "h1",
        "Unitree H1",
        [name for name in _H1_ORDER if name],
        ("left_ankle_joint", (0.0395, 0.2029, -0.9742)),
        mass_kg=51.65,
        sole=Sole(-0.1, 0.2, 0.08),
        motor_order=_H1_ORDER,
        speed_limit=_H1_SPEEDS,
    ),
    KnownRobot(
        "h1_2",
        "Unitree H1-2",
        _H1_2_JOINTS,
        ("left_ankle_roll_joint", (0, 0.163, -0.9832)),
        mass_kg=67.37,
        sole=Sole(-0.086, 0.174, 0.086),
        motor_order=_H1_2_JOINTS,
        speed_limit=_H1_SPEEDS,
    ),
    KnownRobot(
        "go2",
        "Unitree Go2",
        UNITREE_QUADRUPED,
        ("FL_calf_joint", (0.1934, 0.142, -0.213)),
        mass_kg=15.21,
        sole=Sole(-0.022, 0.022, 0.044),
        motor_order=UNITREE_QUADRUPED,
        speed_limit={"*": 30.1, "*_calf_joint": 20.07},
        motors=dict.fromkeys(UNITREE_QUADRUPED, _GO2_HV),
    ),
    KnownRobot(
        "go1",
        "Unitree Go1",
        UNITREE_QUADRUPED,
        ("FL_calf_joint", (0.1881, 0.1268, -0.213)),
        mass_kg=12.74,
        sole=Sole(-0.023, 0.023, 0.046),
        motor_order=UNITREE_QUADRUPED,
        speed_limit={"*": 30.1, "*_calf_joint": 20.06},
    ),
    KnownRobot(
        "a1",
        "Unitree A1",
        UNITREE_QUADRUPED,
        ("FL_calf_joint", (0.182, 0.1314, -0.2)),
        mass_kg=12.45,
        sole=Sole(-0.02, 0.02, 0.04),
        motor_order=UNITREE_QUADRUPED,
        speed_limit={"*": 28.6, "*_hip_joint": 52.4},
    ),
    KnownRobot(
        "t1",
        "Booster T1",
        _T1_JOINTS,
        ("Left_Ankle_Roll", (0.0485, 0.1062, -0.6434)),
        mass_kg=34.51,
        sole=Sole(-0.098, 0.121, 0.104),
    ),
    KnownRobot(
        "asimov-1",
        "Asimov-1",
        _ASIMOV_JOINTS,
        ("left_ankle_roll_joint", (-0.0535, 0.1075, -0.5963)),
        mass_kg=32.22,
        sole=Sole(-0.05, 0.127, 0.066),
    ),
]
KNOWN_ROBOTS = {robot.family: robot for robot in _ALL}

_H1_LEG = "hip_yaw hip_roll hip_pitch knee ankle"
_BUILT_IN_JOINTS = {
    **{name: KNOWN_ROBOTS[name].joints for name in ("g1", "g1_23dof", "t1", "asimov-1")},
    "go2": _joints("FL FR RL RR", "hip thigh calf"),
    "go1": UNITREE_QUADRUPED,
    "h1": _joints("left right", _H1_LEG),
    "h1_19dof": [
        *_joints("left right", _H1_LEG, suffix=""),
        "torso",
        *_joints("left right", _UPPER_ARM, suffix=""),
    ],
}


def built_in_joint_names(name: str) -> list[str] | None:
    """A built-in legged robot's joints in its model's order, or None. Nothing is downloaded."""
    return list(_BUILT_IN_JOINTS[name]) if name in _BUILT_IN_JOINTS else None


def robots_fitting(joint_names: Iterable[str]) -> list[str]:
    """The built-in robots that have exactly these joints, or else those that have them and more.

    Nothing is downloaded or compiled.
    """
    wanted = set(map(joint_key, joint_names))
    has = {name: set(map(joint_key, joints)) for name, joints in _BUILT_IN_JOINTS.items()}
    exact = [name for name, joints in has.items() if joints == wanted]
    return exact or [name for name, joints in has.items() if joints > wanted]


def recognise(joint_positions_m: Mapping[str, np.ndarray]) -> KnownRobot | None:
    """The known robot whose joints are named and placed like these, if there is one."""
    positions = {joint_key(name): position for name, position in joint_positions_m.items()}
    alike = []
    for robot in _ALL:
        joint, expected = robot.leg_end
        found = positions.get(joint_key(joint))
        if found is not None and np.abs(found - expected).max() < _SAME_LEG_M:
            alike.append(robot)
    exact = [robot for robot in alike if set(map(joint_key, robot.joints)) == set(positions)]
    return next(iter(exact or alike), None)
