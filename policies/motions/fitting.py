"""Turns what a file states into poses of one robot, and checks that the result makes sense.

A file's own names come first. For what it leaves open, the joint order and the quaternion order,
each possible reading is held against the rest of the file: its body positions, its joints' axes,
the joints' ranges and the floor. Any reading other than the usual one is reported.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError
from ...sim import rotations
from ...sim.motion import Motion, Poses, body_poses, qpos_from_body
from ...sim.robots import Robot
from .joint_layouts import JointLayout, known_joint_stems, named_layout, possible_layouts, stem_of
from .stated import QUATERNION_ORDERS, MotionOptions, QuaternionOrder, StatedMotion, w_first

Warn = Callable[[str], None]

_FITS_WITHIN_M = 0.02
_CONTRADICTS_FROM_M = 0.05
_SAMPLED_FRAMES = 12
_HIGHEST_BASE_M = 4.0
_AT_ORIGIN = (0, 0, 0, 1, 0, 0, 0)


class _Reading(NamedTuple):
    layout: JointLayout
    order: QuaternionOrder


def fitted_motion(
    stated: StatedMotion, robot: Robot, options: MotionOptions, name: str, warn: Warn
) -> Motion:
    """The clip in metres, radians, wxyz and the robot's joint order."""
    fps, order = _rate_and_order(stated, options, warn)
    count, names = stated.joint_pos.shape[1], stated.joint_names
    if names and not known_joint_stems(robot).intersection(map(stem_of, names)):
        warn(f"{robot.name} has none of the joints that it names, so their position decides")
        stated, names = replace(stated, joint_names=None), None
    layouts = [named_layout(names, robot)] if names else possible_layouts(count, robot)
    Motion.of(
        name, fps, np.c_[stated.position, stated.quat, stated.joint_pos]
    )  # Checks each frame.
    clip = _Clip(_in_si_units(stated, warn), robot, fps)
    usual = _Reading(layouts[0], order)
    reading = clip.by_bodies(layouts, order, warn)
    if reading is None:
        reading = _Reading(clip.by_joints(layouts, warn), order)
        clip.check_against_floor(reading, warn)
    elif reading.order != order:
        instead = f"--motion-quat {order} was not applied" if options.quaternion else f"not {order}"
        warn(f"its body positions show that its quaternions are {reading.order} ({instead})")
    if not names and not clip.has_bodies and (reading.layout, count) != (usual.layout, clip.joints):
        warn(f"it names no joints; they are read in {reading.layout.description}")
    reading.layout.report(robot, warn)
    velocities = (
        None if stated.joint_vel is None else reading.layout.arranged(stated.joint_vel, robot)
    )
    return Motion.of(name, fps, clip.qpos(reading), velocities)


def _rate_and_order(
    stated: StatedMotion, options: MotionOptions, warn: Warn
) -> tuple[float, QuaternionOrder]:
    fps = options.fps if stated.fps is None else stated.fps
    order = stated.stated_order or options.quaternion or stated.usual_order
    if fps is None or order is None:
        asks = [("its rate", "--motion-fps N")] * (fps is None)
        asks += [("its quaternion order", "--motion-quat wxyz or xyzw")] * (order is None)
        what, flags = (" and ".join(words) for words in zip(*asks, strict=True))
        raise InputError(f"the file does not say {what}; add {flags}")
    if options.quaternion not in (None, order) and stated.order_source == "header":
        raise InputError(f"its header says {order}, but --motion-quat says {options.quaternion}")
    if options.quaternion not in (None, order) and stated.order_source == "manifest":
        warn(f"its manifest says {order}, so --motion-quat {options.quaternion} was not applied")
    return fps, order


def _in_si_units(stated: StatedMotion, warn: Warn) -> StatedMotion:
    # A wheel may turn past 2π, but not most of a robot's joints.
    beyond_a_turn = (abs(stated.joint_pos) > math.tau).mean(axis=0) > 0.5
    if beyond_a_turn.mean() > 0.26:
        warn(
            f"its joint angles reach {abs(stated.joint_pos).max():.0f}, so they are read as degrees"
        )
        stated = replace(stated, joint_pos=np.radians(stated.joint_pos))
    if (height := np.median(stated.position[:, 2])) > _HIGHEST_BASE_M:
        unit, per_m = (
            ("centimetres", 100) if height < 50 * _HIGHEST_BASE_M else ("millimetres", 1000)
        )
        warn(f"its base is {height:.0f} above the floor, so its positions are read as {unit}")
        bodies = stated.bodies and replace(
            stated.bodies, position_m=stated.bodies.position_m / per_m
        )
        stated = replace(stated, position=stated.position / per_m, bodies=bodies)
    return stated


class _Clip:
    """A stated motion on a robot, under any reading."""

    def __init__(self, stated: StatedMotion, robot: Robot, fps: float) -> None:
        self._stated, self._robot, self._fps = stated, robot, fps
        self._frames = np.unique(np.linspace(0, len(stated.quat) - 1, _SAMPLED_FRAMES).astype(int))
        self.joints = len(robot.joint_names)
        names = stated.bodies and stated.bodies.names
        shared = [name for name in names or () if name in robot.body_names[robot.base :]]
        self._shared_bodies = shared
        count = len(shared) if names else stated.bodies.position_m.shape[1] if stated.bodies else 0
        self.has_bodies = count >= 4

    def qpos(self, reading: _Reading, frames: np.ndarray | slice = slice(None)) -> np.ndarray:
        stated = self._stated
        joint_pos = reading.layout.arranged(stated.joint_pos[frames], self._robot)
        pose = Poses(stated.position[frames], w_first(stated.quat[frames], reading.order))
        if stated.body:
            return qpos_from_body(self._robot, stated.body, pose, joint_pos)
        return np.c_[pose.position_m, pose.quat, joint_pos]

    def _positions_m(self, qpos: np.ndarray) -> np.ndarray:
        return body_poses(self._robot, qpos).position_m[:, : self._robot.model.nbody]

    def by_bodies(
        self, layouts: list[JointLayout], order: QuaternionOrder, warn: Warn
    ) -> _Reading | None:
        """The reading that puts the bodies where the file has them, if that can be told."""
        if not (bodies := self._stated.bodies) or not self.has_bodies:
            return None
        is_open = not (bodies.in_base_frame or self._stated.stated_order)
        orders = [order, _other(order)] if is_open else [order]
        misfits = {(r := _Reading(one, o)): self._misfit_m(r) for o in orders for one in layouts}
        best = min(misfits, key=misfits.__getitem__)
        if misfits[best] < _FITS_WITHIN_M:
            if bodies.in_base_frame:
                self.check_against_floor(best, warn)
            return best
        if not self._stated.joint_names and bodies.gives_root:
            raise InputError(
                f"it names no joints, and neither MuJoCo's order nor Isaac Lab's explains its "
                f"{bodies.key} on {self._robot.name}; add a joint_names array, or choose its robot "
                "with --robot"
            )
        if misfits[best] < _CONTRADICTS_FROM_M and not bodies.in_base_frame:
            return best  # A slightly different model of the same robot.
        if not misfits[best] < _CONTRADICTS_FROM_M:
            warn(
                f"its {bodies.key} contradicts its own base and joint angles, by "
                f"{100 * misfits[best]:.0f} cm on {self._robot.name}; it may be for another robot"
            )
        self.has_bodies = False
        return None

    def _misfit_m(self, reading: _Reading) -> float:
        bodies, qpos = self._stated.bodies, self.qpos(reading, self._frames)
        assert bodies
        if bodies.in_base_frame:
            qpos[:, :7] = _AT_ORIGIN
        ours, theirs = self._positions_m(qpos), bodies.position_m[self._frames]
        if bodies.names:
            ours = ours[:, [self._robot.body_names.index(name) for name in self._shared_bodies]]
            theirs = theirs[:, [bodies.names.index(name) for name in self._shared_bodies]]
            return float(np.linalg.norm(ours - theirs, axis=-1).mean())
        distances = np.linalg.norm(ours[:, 1:, None] - theirs[:, None], axis=-1)
        return float(min(distances.min(axis=1).mean(), distances.min(axis=2).mean()))

    def by_joints(self, layouts: list[JointLayout], warn: Warn) -> JointLayout:
        """The first layout, unless the joints' axes or ranges clearly speak for another."""
        layouts = [layout for layout in layouts if self._has_same_axes(layout)] or layouts
        excesses = [self._excess_rad(layout) for layout in layouts]
        best = int(np.argmin(excesses))
        # Retargeted clips keep to the ranges within 1e-4 rad, so a small excess already tells.
        if excesses[0] > 3e-4 and excesses[best] < excesses[0] / 30:
            return layouts[best]
        if excesses[0] > 0.03:
            warn(
                f"its angles lie outside the joint ranges of {self._robot.name}, by "
                f"{excesses[0]:.2f} rad on average; its joints may be in another order"
            )
        return layouts[0]

    def _has_same_axes(self, layout: JointLayout) -> bool:
        if (axes := self._stated.joint_axes) is None:
            return True
        stated = layout.arranged(axes.T, self._robot).T
        alignment = (stated * self._robot.model.jnt_axis[1:]).sum(axis=1)
        return bool((alignment[stated.any(axis=1)] > 0.9).all())

    def _excess_rad(self, layout: JointLayout) -> float:
        """How far the angles lie outside their joints' ranges, on average."""
        angles = layout.arranged(self._stated.joint_pos, self._robot)
        low, high = self._robot.joint_range.T
        return float(abs(angles - np.clip(angles, low, high)).mean())

    def check_against_floor(self, reading: _Reading, warn: Warn) -> None:
        """Notices a quaternion order that turns the robot over, or makes its feet slide."""
        other = reading._replace(order=_other(reading.order))
        (up, floats), (other_up, other_floats) = self._start(reading), self._start(other)
        is_open = not self._stated.stated_order
        advice = f"its quaternions are probably {other.order}, so give --motion-quat {other.order}"
        if is_open and up < 0.5 and floats and other_up > 0.85 and not other_floats:
            if up < -0.5:
                raise InputError(
                    f"read as {reading.order}, it starts upside down in the air; {advice}"
                )
            warn(f"read as {reading.order}, it starts on its side in the air; {advice}")
        elif is_open and self._slip_m_s(reading) > 0.1 + 3 * self._slip_m_s(other):
            warn(f"read as {reading.order}, its feet never rest on the floor; {advice}")
        elif up < -0.5:
            warn("it starts upside down")

    def _start(self, reading: _Reading) -> tuple[float, bool]:
        """The height of the base's up axis in the first frame, and whether all is off the floor."""
        qpos = self.qpos(reading, slice(1))
        up = rotations.matrix(rotations.normalised(qpos[0, 3:7]))[2, 2]
        lowest_m = self._positions_m(qpos)[0, 1:, 2].min()
        return float(up), bool(lowest_m > 0.35 * abs(qpos[0, 2]))

    def _slip_m_s(self, reading: _Reading) -> float:
        """The usual speed of the slowest foot."""
        frames = self._frames[:-1]
        before, after = (self._positions_m(self.qpos(reading, at)) for at in (frames, frames + 1))
        speeds = np.linalg.norm(after - before, axis=-1)[:, self._robot.feet] * self._fps
        return float(np.median(speeds.min(axis=1))) if speeds.size else 0.0


def _other(order: QuaternionOrder) -> QuaternionOrder:
    return QUATERNION_ORDERS[1 - QUATERNION_ORDERS.index(order)]
