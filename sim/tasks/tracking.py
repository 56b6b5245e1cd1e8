"""Following a motion, by the MotionDecode protocol."""

import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import NonNegativeInt

from ...files.errors import InputError
from ..control import Goal, PolicyInfo, ReferenceFrame, Role
from ..motion import RATE_HZ, Motion, reference_for
from ..robots import Robot
from ..rotations import heading_of
from ..world import World
from .task import Ending, Plan, Task

MAX_HEIGHT_GAP_M = 0.3
MAX_UPRIGHTNESS_GAP = 0.8


def failure_reason(height_gap_m: float, uprightness_gap: float) -> str | None:
    """Returns the protocol's name for why a tracker has failed, or None if it has not.

    Uprightness is the vertical part of the base's z axis.
    """
    if abs(height_gap_m) > MAX_HEIGHT_GAP_M:
        return "anchor_pos_z"
    return "anchor_ori" if abs(uprightness_gap) > MAX_UPRIGHTNESS_GAP else None


class TrackingPlan(Plan):
    """Following one motion from one of its frames."""

    kind: Literal["tracking"] = "tracking"
    role: ClassVar[Role] = "tracker"
    motion: Motion
    start_frame: NonNegativeInt = 0

    def start(self, world: World, policy_info: PolicyInfo) -> "Tracking":
        return Tracking(world, self)

    def frame_at(self, time_s: float) -> int:
        """Returns the frame that the robot is told to reach at a time, and is scored against.

        It runs one tick ahead, and past the motion's end.
        """
        return self.start_frame + round(time_s * RATE_HZ) + 1

    def ghost(self, robot: Robot, time_s: float) -> np.ndarray:
        reference = reference_for(self.motion, robot)
        return reference.qpos[min(self.frame_at(time_s), reference.length - 1)]

    def joint_error_rad(self, world: World) -> float:
        """Returns how far the robot's joints are from the motion's now, on average."""
        return float(abs(self.ghost(world.robot, world.time_s)[7:] - world.joint_pos).mean())

    def describe_fall(self, time_s: float) -> str:
        return f"failed at frame {self.frame_at(time_s)} ({time_s:.1f} s)"


class Tracking(Task):
    """Runs a `TrackingPlan`. A failure does not end it, as the protocol scores the last pose."""

    def __init__(self, world: World, plan: TrackingPlan) -> None:
        super().__init__(world)
        self.plan = plan
        self.reference = reference = reference_for(plan.motion, world.robot)
        if plan.start_frame > reference.length - 3:
            raise InputError(
                f"{plan.motion.name} can start no later than at frame {reference.length - 3}"
            )
        self._hold_pose = world.robot.stance
        self.progress = {"failure": None}
        world.put(reference.qpos[plan.start_frame])
        self.judge()

    @property
    def is_down(self) -> bool:
        return self.progress["failure"] is not None

    def goal(self, policy_info: PolicyInfo) -> Goal:
        if not math.isclose(policy_info.period_s, 1 / RATE_HZ):
            raise InputError(f"motions are tracked at {RATE_HZ} Hz; set period_s to 0.02")
        frame = min(self.plan.frame_at(self.clock_s), self.reference.length - 1)
        return Goal(self._hold_pose, reference_frame=ReferenceFrame(self.reference, frame))

    def judge(self) -> Ending | None:
        frame, last = self.plan.frame_at(self.clock_s), self.reference.length - 1
        x, y, their_z, *quat = self.reference.qpos[min(frame, last), :7].tolist()
        self.target = x, y, heading_of(quat)
        if frame <= last and not self.is_down:
            z, _, qx, qy = self.world.qpos[2:6].tolist()
            tilt_gap = 2 * (quat[1] ** 2 + quat[2] ** 2 - qx * qx - qy * qy)
            if reason := failure_reason(z - their_z, tilt_gap):
                self.progress["failure"] = [self.clock_s, f"{reason} at frame {frame}"]
        if frame < last + 2:
            return None
        if failure := self.progress["failure"]:
            return Ending("fell", *failure)
        return Ending("complete", self.clock_s)

    def end_in_fall(self, fall_s: float) -> Ending:
        return Ending("fell", *self.progress["failure"])
