"""What is drawn beside a robot: its target, the pushes that hit it, and the instruments."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from ..recordings.recording import Recording
from ..sim.model import build_model
from ..sim.pushes import Push
from ..sim.robots import Robot
from ..sim.tasks.script import ScriptPlan
from ..sim.terrain import Floor, Ground
from .stage import Shape, Stage
from .surfaces import Rgb

PUSH_RGB = (1.0, 0.38, 0.12)
PUSH_LINGERS_S = 0.7
TRAIL_S = 12
_TARGET_RGB = (0.10, 0.62, 0.40)
_SCAN_COLOURS = np.array([(0.25, 0.1, 0.6), (0.1, 0.85, 0.95), (1.0, 0.15, 0.3)])
_ARROW_N_PER_KG = 18  # A force of this, times the robot's mass, is drawn at full size.


@dataclass
class Overlays:
    """Which overlays are drawn."""

    height_scan: bool = True
    joint_load: bool = False
    """Colours the bodies whose motors work hardest."""
    contact_forces: bool = False
    centre_of_mass: bool = False
    support_polygon: bool = False
    trail: bool = False
    reference_unaligned: bool = False
    """A motion's ghost goes its own way, instead of standing where the robot stands."""


def push_arrow(push: Push, stage: Stage, qpos: np.ndarray, floor: Floor) -> Shape:
    """An arrow along the line in which a push acts, with its tip on the body's surface."""
    direction, robot = np.array(push.direction), stage.robot
    on_prop = [prop for prop in floor.props if prop.body_name == push.body]
    if push.point_m is None and not on_prop:
        tip_m = push.point_in_world(stage.pose(qpos))
    else:
        position_m, rotation = stage.body_frame(qpos, push.body, floor.props)
        tip_m = position_m + rotation @ (push.point_m or (0, 0, 0))
    tip_m = tip_m - direction * stage.depth_inside_m(qpos, push.body, tip_m, direction)
    scale = 0.35 if robot.file.arm else stage.scale
    mass_kg = on_prop[0].mass_kg if on_prop else robot.model.body_mass.sum()
    strength = min(push.force_n / (_ARROW_N_PER_KG * mass_kg), 1.3)
    length_m, radius_m = scale * (0.25 + 0.3 * strength), scale * (0.011 + 0.011 * strength)
    return Shape("push", tip_m - length_m * direction, tip_m, radius_m, (*PUSH_RGB, 1))


def pushes_showing(
    recording: Recording, time_s: float, began_within_s: float = math.inf
) -> list[Push]:
    """The pushes that act at a moment, and those that have only just ended if they began lately."""
    return [
        push
        for push in recording.pushes
        if 0
        <= time_s - push.start_s
        < np.clip(began_within_s, push.duration_s, push.duration_s + PUSH_LINGERS_S)
    ]


def goal_shapes(recording: Recording, row: Any) -> Iterator[Shape]:
    """The waypoint of a tick, and a test's end zone."""
    x, y, yaw = row["waypoint"].tolist()
    if not math.isnan(x):
        rgba = (*_TARGET_RGB, 1)
        yield Shape("ring", (x, y, 0.004), None, 0.1, rgba)
        tip = x + 0.28 * math.cos(yaw), y + 0.28 * math.sin(yaw), 0.012
        yield Shape("arrow", (x, y, 0.012), tip, 0.008, rgba)
    task = recording.header.setup.task
    if isinstance(task, ScriptPlan) and (zone := task.end_zone):
        angles = np.linspace(0, math.tau, 33)
        circle = np.c_[np.cos(angles), np.sin(angles), np.zeros(33)]
        ring = zone.radius_m * circle + (zone.x, zone.y, 0.06)
        yield from _path(ring, 0.015, _TARGET_RGB)


def _path(points: np.ndarray, radius_m: float, rgb: Rgb) -> Iterator[Shape]:
    for start, end in itertools.pairwise(points):
        if 1e-4 < math.dist(start, end) < 1.5:  # A longer hop is a reset.
            yield Shape("line", start, end, radius_m, (*rgb, 1))


def trail(recording: Recording, time_s: float, ground: Ground, rgb: Rgb) -> Iterator[Shape]:
    """The robot's recent path, on the ground."""
    first, last = recording.index_at(time_s - TRAIL_S), recording.index_at(time_s)
    places = recording.ticks["qpos"][[*range(first + -first % 10, last, 10), last], :2].tolist()
    return _path(np.array([(x, y, ground.height_m(x, y) + 0.006) for x, y in places]), 0.007, rgb)


def height_scan(points_m: np.ndarray, ground: Ground, under_base_m: float) -> Iterator[Shape]:
    """A dot on the ground for each point of a scan: cyan if level, red above and purple below."""
    heights_m = ground.heights_m(points_m)
    rise_m = heights_m - under_base_m
    colours = np.transpose([np.interp(rise_m, (-0.1, 0, 0.1), part) for part in _SCAN_COLOURS.T])
    for point_m, rgb in zip(np.c_[points_m, heights_m + 0.004], colours.tolist(), strict=True):
        yield Shape("cube", point_m, None, 0.006, (*rgb, 1))


class ContactForces:
    """Works contacts out again from a recorded state and its torques."""

    def __init__(self, robot: Robot, recording: Recording, floor: Floor) -> None:
        self._base = robot.base
        self._arrow_n_per_m = _ARROW_N_PER_KG * robot.model.body_mass.sum()
        self._model = build_model(robot, recording.header.setup.physics, floor)
        self._model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)
        self._data = mujoco.MjData(self._model)

    def ground_contacts(self, row: Any) -> list[tuple[int, np.ndarray, np.ndarray]]:
        """Each contact's body, point, and force on the robot."""
        model, data = self._model, self._data
        data.qpos[:], data.qvel[:] = row["qpos"], row["qvel"]
        data.qfrc_applied[6 : 6 + model.nu] = row["torque"]
        mujoco.mj_forward(model, data)
        contacts, wrench = [], np.zeros(6)
        for i, contact in enumerate(data.contact):
            first, second = model.geom_bodyid[contact.geom].tolist()
            if not (first and second):
                mujoco.mj_contactForce(model, data, i, wrench)
                force = wrench[:3] @ contact.frame.reshape(3, 3)
                contacts.append((first or second, contact.pos.copy(), force if second else -force))
        return contacts

    def shapes(self, row: Any, wanted: Overlays, ground: Ground) -> Iterator[Shape]:
        """The wanted overlays for one tick: forces, support polygon and centre of mass."""
        contacts = self.ground_contacts(row)
        if wanted.contact_forces:
            for body in {body for body, _, _ in contacts}:
                points, forces = np.array([c[1:] for c in contacts if c[0] == body]).swapaxes(0, 1)
                if (sizes := np.linalg.norm(forces, axis=1)).sum() > 5:
                    centre = sizes @ points / sizes.sum()
                    length = forces.sum(axis=0) / max(self._arrow_n_per_m, sizes.sum() / 1.5)
                    yield Shape("arrow", centre, centre + length, 0.011, (0.95, 0.75, 0.1, 1))
        if wanted.support_polygon and contacts:
            outline = _hull(np.array([point for _, point, _ in contacts]))
            yield from _path(outline + (0, 0, 0.008), 0.006, (0.1, 0.45, 0.95))
        if wanted.centre_of_mass:
            x, y, z = self._data.subtree_com[self._base].tolist()
            foot, rgba = (x, y, ground.height_m(x, y) + 0.008), (0.85, 0.15, 0.55, 1)
            yield Shape("ball", (x, y, z), None, 0.03, rgba)
            yield Shape("line", (x, y, z), foot, 0.003, rgba)
            yield Shape("disc", foot, None, 0.03, rgba)


def _hull(points: np.ndarray) -> np.ndarray:
    """The outline of points seen from above, closed."""
    angles = np.linspace(0, math.tau, 49)
    outermost = (points[:, :2] @ np.array([np.cos(angles), np.sin(angles)])).argmax(axis=0)
    return points[outermost[np.r_[True, np.diff(outermost) != 0]]]
