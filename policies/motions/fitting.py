"""Turns what a file states into poses of one robot, and checks that the result makes sense.

A file's own names come first. For what it leaves open, the joint order and the quaternion order,
each possible reading is held against the rest of the file: its body positions, its joints' axes,
the joints' ranges and the floor. Any reading other than the usual one is reported.
"""

import math
from dataclasses import replace

import numpy as np

from ...files.errors import InputError, Notify
from ...sim.motion import Motion
from ...sim.robots import Robot
from .evidence import ClipFit, ClipReading
from .joint_layouts import JointLayout, known_joint_stems, named_layout, possible_layouts, stem_of
from .stated import MotionOptions, QuaternionOrder, StatedMotion

_FITS_WITHIN_M = 0.02
_CONTRADICTS_FROM_M = 0.05
_HIGHEST_BASE_M = 4.0


def fitted_motion(
    stated: StatedMotion, robot: Robot, options: MotionOptions, name: str, warn: Notify
) -> Motion:
    """The clip in metres, radians, wxyz and the robot's joint order."""
    fps, order = _rate_and_order(stated, options, warn)
    count, names = stated.joint_pos.shape[1], stated.joint_names
    if names and not known_joint_stems(robot).intersection(map(stem_of, names)):
        warn(f"{robot.name} has none of the joints that it names, so their position decides")
        stated, names = replace(stated, joint_names=None), None
    layouts = [named_layout(names, robot)] if names else possible_layouts(count, robot)
    # This refuses NaN and the like by frame, before anything is measured.
    Motion.of(name, fps, np.c_[stated.position, stated.quat, stated.joint_pos])
    evidence = ClipFit(_in_metres(_in_radians(stated, robot, warn), warn), robot, fps)
    if not (reading := _by_bodies(evidence, layouts, order, warn)):
        reading = ClipReading(_by_joints(evidence, layouts, warn), order)
        if not names and reading.layout.stems != tuple(map(stem_of, robot.joint_names)):
            warn(f"it names no joints; they are read in {reading.layout.description}")
        _check_against_floor(evidence, reading, warn)
    elif reading.order != order:
        instead = f"--motion-quat {order} was not applied" if options.quaternion else f"not {order}"
        warn(f"its body positions show that its quaternions are {reading.order} ({instead})")
    reading.layout.report(robot, warn)
    if (joint_vel := stated.joint_vel) is not None:
        joint_vel = reading.layout.arranged(joint_vel, robot)
    return Motion.of(name, fps, evidence.qpos(reading), joint_vel)


def _rate_and_order(
    stated: StatedMotion, options: MotionOptions, warn: Notify
) -> tuple[float, QuaternionOrder]:
    fps = options.fps if stated.fps is None else stated.fps
    order = stated.stated_order or options.quaternion or stated.usual_order
    if fps is None or order is None:
        missing = {"its rate": "--motion-fps N"} if fps is None else {}
        if order is None:
            missing["its quaternion order"] = "--motion-quat wxyz or xyzw"
        what, flags = " and ".join(missing), " and ".join(missing.values())
        raise InputError(f"the file does not say {what}; add {flags}")
    if options.quaternion not in (None, order) and stated.order_source == "header":
        raise InputError(f"its header says {order}, but --motion-quat says {options.quaternion}")
    if options.quaternion not in (None, order) and stated.order_source == "manifest":
        warn(f"its manifest says {order}, so --motion-quat {options.quaternion} was not applied")
    return fps, order


def _in_radians(stated: StatedMotion, robot: Robot, warn: Notify) -> StatedMotion:
    sizes = abs(stated.joint_pos)
    wheels = (abs(robot.joint_range) > math.tau).any(axis=1).sum()
    if (np.median(sizes, axis=0) > math.tau).sum() < wheels + 2:
        return stated
    warn("its joint angles stay far beyond 2π, so they are read as degrees")
    return replace(stated, joint_pos=np.radians(stated.joint_pos))


def _in_metres(stated: StatedMotion, warn: Notify) -> StatedMotion:
    if (height := np.median(stated.position[:, 2])) <= _HIGHEST_BASE_M:
        return stated
    unit, per_m = ("centimetres", 100) if height < 50 * _HIGHEST_BASE_M else ("millimetres", 1000)
    warn(f"its base is too high for metres, so its positions are read as {unit}")
    if bodies := stated.bodies:
        bodies = replace(bodies, position_m=bodies.position_m / per_m)
    return replace(stated, position=stated.position / per_m, bodies=bodies)


def _by_bodies(
    evidence: ClipFit, layouts: list[JointLayout], order: QuaternionOrder, warn: Notify
) -> ClipReading | None:
    """The reading that puts the bodies where the file has them, if there is one."""
    if not (bodies := evidence.usable_bodies()):
        return None
    readings = [ClipReading(layout, order) for layout in layouts]
    if not (bodies.in_base_frame or evidence.stated.stated_order):
        readings += [reading.with_other_order() for reading in readings]
    misfits_m = {reading: evidence.misfit_m(reading, bodies) for reading in readings}
    best, robot = min(misfits_m, key=misfits_m.__getitem__), evidence.robot
    is_unlabelled = bodies.gives_root and not evidence.stated.joint_names
    if is_unlabelled and not misfits_m[best] < _FITS_WITHIN_M:
        raise InputError(
            "it names no joints, and neither MuJoCo's order nor Isaac Lab's explains its "
            f"{bodies.key} on {robot.name}; add a joint_names array, or choose its robot with "
            "--robot"
        )
    if not misfits_m[best] < _CONTRADICTS_FROM_M:
        warn(
            f"its {bodies.key} contradicts its base and joint angles, by "
            f"{100 * misfits_m[best]:.0f} cm on {robot.name}; it may be for another robot"
        )
        return None
    if bodies.in_base_frame:  # These say nothing of the quaternion.
        _check_against_floor(evidence, best, warn)
    return best


def _by_joints(evidence: ClipFit, layouts: list[JointLayout], warn: Notify) -> JointLayout:
    """The first layout, unless the joints' axes or ranges clearly speak for another."""
    layouts = [layout for layout in layouts if evidence.has_same_axes(layout)] or layouts
    excesses = [evidence.excess_rad(layout) for layout in layouts]
    best = int(np.argmin(excesses))
    # Retargeted clips keep to the ranges within 1e-4 rad, so a small excess already tells.
    if excesses[0] > 3e-4 and excesses[best] < excesses[0] / 30:
        return layouts[best]
    if excesses[0] > 0.03:
        warn(
            f"its angles lie outside the joint ranges of {evidence.robot.name}, by "
            f"{excesses[0]:.2f} rad on average; its joints may be in another order"
        )
    return layouts[0]


def _check_against_floor(evidence: ClipFit, reading: ClipReading, warn: Notify) -> None:
    """Notices a quaternion order that turns the robot over, or makes its feet slide."""
    other = reading.with_other_order()
    up, is_open = evidence.starting_up(reading), not evidence.stated.stated_order
    advice = f"its quaternions are probably {other.order}, so give --motion-quat {other.order}"
    is_turned_over = is_open and up < 0.5 and evidence.starting_up(other) > 0.85
    slip_m_s = evidence.slip_m_s(reading) if is_open else 0
    in_the_air = evidence.starts_in_the_air
    if is_turned_over and in_the_air(reading) and not in_the_air(other):
        if up < -0.5:
            raise InputError(f"read as {reading.order}, it starts upside down in the air; {advice}")
        warn(f"read as {reading.order}, it starts on its side in the air; {advice}")
    elif slip_m_s > 0.1 and slip_m_s > 0.1 + 3 * evidence.slip_m_s(other):
        warn(f"read as {reading.order}, its feet never rest on the floor; {advice}")
    elif up < -0.5:
        warn("it starts upside down")
