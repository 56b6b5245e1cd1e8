"""Success checkers, under AXIS's names and with its meanings. Lengths are in m."""

import math
from collections.abc import Iterator, Mapping
from typing import Annotated, Literal, NamedTuple, Self

import mujoco
import numpy as np
from pydantic import ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from ..files.documents import Schema, Vector3
from ..sim.rotations import wrap_angle

GRIP = "grip"
"""Names the point between the fingertips, wherever a checker takes an object."""

Range = tuple[float, float]
Poses = Mapping[str, np.ndarray]
"""Each object's position and wxyz quaternion, in the world."""


class SceneState(NamedTuple):
    """The objects' poses now and at the start, and the fingers' positions."""

    now: Poses
    at_start: Poses
    fingers_m: np.ndarray

    def offset_m(self, name: str, reference: str) -> list[float]:
        """Returns an object's position less that of another, in the world's axes."""
        return (self.now[name][:3] - self.now[reference][:3]).tolist()

    def twist_and_tilt_deg(self, name: str) -> tuple[float, float]:
        """Returns how far an object has turned about the vertical, and tilted, since the start."""
        turn = np.empty(4)
        mujoco.mju_mulQuat(turn, self.now[name][3:], self.at_start[name][3:] * (1, -1, -1, -1))
        w, x, y, z = turn.tolist()
        tilt = 2 * math.atan2(math.hypot(x, y), math.hypot(w, z))
        return math.degrees(2 * math.atan2(z, w)), math.degrees(tilt)


class _Checker(Schema):
    model_config = ConfigDict(alias_generator=to_camel, serialize_by_alias=True)

    def holds(self, scene: SceneState) -> bool:
        """Returns whether the condition is met in this frame."""
        raise NotImplementedError

    def object_names(self) -> Iterator[str]:
        """Yields the names of the objects that the condition is about."""
        return (value for field, value in self if field.endswith("_name"))


class Composite(_Checker):
    """Combines other checkers by AND, OR or NOT."""

    type: Literal["CompositeChecker"]
    operator: Literal["AND", "OR", "NOT"] = "AND"
    checkers: list["Checker"] = Field(min_length=1)

    @model_validator(mode="after")
    def _negates_one(self) -> Self:
        if self.operator == "NOT" and len(self.checkers) > 1:
            raise ValueError("NOT takes one checker")
        return self

    def holds(self, scene: SceneState) -> bool:
        verdicts = (checker.holds(scene) for checker in self.checkers)
        if self.operator == "NOT":
            return not any(verdicts)
        return all(verdicts) if self.operator == "AND" else any(verdicts)

    def object_names(self) -> Iterator[str]:
        return (name for checker in self.checkers for name in checker.object_names())


class RelativeCylinder(_Checker):
    """An object lies in an upright cylinder around another."""

    type: Literal["RelativeCylinderChecker"]
    obj_name: str
    ref_name: str
    xy_radius: float = 0.06
    height_min: float = 0
    height_max: float = 0.03

    def holds(self, scene: SceneState) -> bool:
        x, y, z = scene.offset_m(self.obj_name, self.ref_name)
        return math.hypot(x, y) < self.xy_radius and self.height_min < z < self.height_max


class RelativePositionBounds(_Checker):
    """An object's offset from another lies within a range along each given axis."""

    type: Literal["RelativePositionBoundsChecker"]
    obj_name: str
    ref_name: str
    x_range: Range | None = None
    y_range: Range | None = None
    z_range: Range | None = None

    def holds(self, scene: SceneState) -> bool:
        offset = scene.offset_m(self.obj_name, self.ref_name)
        given = zip(offset, (self.x_range, self.y_range, self.z_range), strict=True)
        inside = [bounds[0] < value < bounds[1] for value, bounds in given if bounds]
        return bool(inside) and all(inside)


class GripperOpen(_Checker):
    """A finger is at least `threshold` from its closed position."""

    type: Literal["GripperOpenChecker"]
    threshold: float = 0.04

    def holds(self, scene: SceneState) -> bool:
        return bool(abs(scene.fingers_m).max() + 1e-4 >= self.threshold)


class DirectedRotation(_Checker):
    """An object has turned about the vertical by a given angle, without tilting too far."""

    type: Literal["DirectedRotationChecker"]
    body_name: str
    target_angle_deg: float
    angle_tolerance_deg: float = 20
    max_tilt_deg: float = 180

    def holds(self, scene: SceneState) -> bool:
        twist, tilt = scene.twist_and_tilt_deg(self.body_name)
        miss = math.degrees(wrap_angle(math.radians(twist - self.target_angle_deg)))
        return abs(miss) <= self.angle_tolerance_deg and tilt <= self.max_tilt_deg


class SamplePositionDelta(_Checker):
    """An object has moved from its start by an amount within bounds, along each given axis."""

    type: Literal["SamplePositionDeltaChecker"]
    sample_body_name: str
    axes: list[Literal["x", "y", "z"]] = ["x", "z"]
    min_delta_x: float | None = None
    min_delta_y: float | None = None
    min_delta_z: float | None = None
    max_delta_x: float | None = None
    max_delta_y: float | None = None
    max_delta_z: float | None = None

    def holds(self, scene: SceneState) -> bool:
        moved = scene.now[self.sample_body_name] - scene.at_start[self.sample_body_name]
        for axis in self.axes:
            low, high = getattr(self, f"min_delta_{axis}"), getattr(self, f"max_delta_{axis}")
            delta = moved["xyz".index(axis)]
            if (low is not None and delta < low) or (high is not None and delta > high):
                return False
        return True


class SampleRotation(_Checker):
    """An object has tilted from its start by at least a given angle."""

    type: Literal["SampleRotationChecker"]
    sample_body_name: str
    tip_angle_threshold: float = 30

    def holds(self, scene: SceneState) -> bool:
        return scene.twist_and_tilt_deg(self.sample_body_name)[1] >= self.tip_angle_threshold


class FrameBBox(_Checker):
    """An object lies in a box that is fixed in another object's frame."""

    type: Literal["FrameBBoxChecker"]
    obj_name: str
    frame_name: str
    lower: Vector3
    upper: Vector3

    def holds(self, scene: SceneState) -> bool:
        local, offset = np.empty(3), np.array(scene.offset_m(self.obj_name, self.frame_name))
        mujoco.mju_rotVecQuat(local, offset, scene.now[self.frame_name][3:] * (1, -1, -1, -1))
        return bool((local >= self.lower).all() and (local <= self.upper).all())


Checker = Annotated[
    Composite
    | RelativeCylinder
    | RelativePositionBounds
    | GripperOpen
    | DirectedRotation
    | SamplePositionDelta
    | SampleRotation
    | FrameBBox,
    Field(discriminator="type"),
]
