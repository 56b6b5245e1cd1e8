"""An arm at a table: success is a checker that holds for three seconds on end."""

import math
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field, NonNegativeInt

from ..files.errors import InputError
from ..sim.control import Goal, PolicyInfo, Role
from ..sim.model import Physics
from ..sim.props import TABLE_TOP_M
from ..sim.tasks.task import Ending, Plan, Task
from ..sim.terrain import Floor
from ..sim.world import World
from . import cameras
from .checkers import GRIP, SceneState
from .hand import Hand, quat_of
from .scenes import TaskScene

RATE_HZ = 15
HOLD_FRAMES = 45
DEFAULT_MAX_STEPS = 450
UPSTREAM_MAX_STEPS = 1500
PHYSICS = Physics(step_s=1 / (15 * RATE_HZ), grasps=True, steadies_gains=False)


class ManipulationPlan(Plan):
    """One episode of a manipulation task, as a recording stores it."""

    kind: Literal["manipulation"] = "manipulation"
    role: ClassVar[Role] = "manipulator"
    scenery: TaskScene
    seed: NonNegativeInt
    max_steps: int = Field(default=DEFAULT_MAX_STEPS, ge=HOLD_FRAMES, le=10 * UPSTREAM_MAX_STEPS)
    tremor: float = Field(default=0, ge=0, le=1)
    """Noise on the expert's actions, so that a demonstration shows how to recover."""

    @property
    def prompt(self) -> str:
        """The instruction that the policy gets."""
        return self.scenery.prompt

    @property
    def floor(self) -> Floor:
        """The table, with the objects of this seed."""
        return Floor(props=self.scenery.layout(self.seed).props)

    def start(self, world: World, policy_info: PolicyInfo) -> "Manipulation":
        if not math.isclose(policy_info.period_s, 1 / RATE_HZ, rel_tol=1e-4):
            raise InputError(f"arms are driven at {RATE_HZ} Hz; set period_s to 0.066667")
        return Manipulation(world, self)


class Manipulation(Task):
    """A running manipulation task. It is also the `instruction` of the policy's goal."""

    def __init__(self, world: World, plan: ManipulationPlan) -> None:
        super().__init__(world)
        self.plan, self.prompt = plan, plan.prompt
        self.layout = plan.scenery.layout(plan.seed)
        self.progress = {"steps": 0, "held": 0, "longest": 0}
        self._hand = Hand(world.robot)
        base = 0, 0, TABLE_TOP_M, 1, 0, 0, 0
        world.put(np.concatenate([base, world.robot.stance, *self.layout.poses.values()]))
        self.at_start = self.poses()

    def poses(self) -> dict[str, np.ndarray]:
        """Returns the position and wxyz quaternion of each object and of the grip, by name."""
        props = self.world.qpos[7 + len(self.world.joint_pos) :].reshape(-1, 7).copy()
        position_m, rotation = self._hand.pose(self.world.joint_pos)
        grip = np.concatenate([position_m, quat_of(rotation)])
        return dict(zip(self.layout.poses, props, strict=True)) | {GRIP: grip}

    def look(self, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns the front and wrist cameras' RGB images of the present state."""
        robot, floor, qpos = self.world.robot, self.world.floor, self.world.qpos
        ((front, wrist),) = cameras.render_images(robot, floor, qpos[None], width, height)
        return front, wrist

    @property
    def is_down(self) -> bool:
        return False

    def goal(self, policy_info: PolicyInfo) -> Goal:
        return Goal(self.world.robot.stance, instruction=self)

    def judge(self) -> Ending | None:
        progress, fingers_m = self.progress, self.world.joint_pos[self.world.robot.fingers]
        holds = self.plan.scenery.checker.holds(SceneState(self.poses(), self.at_start, fingers_m))
        progress["steps"] += 1
        progress["held"] = progress["held"] + 1 if holds else 0
        progress["longest"] = max(progress["longest"], progress["held"])
        if progress["held"] >= HOLD_FRAMES:
            return Ending("complete", self.clock_s)
        if progress["steps"] < self.plan.max_steps:
            return None
        nearly = f"held for only {progress['longest']} of {HOLD_FRAMES} frames"
        return Ending("failed", self.clock_s, nearly if progress["longest"] else "never achieved")


def task_of(goal: Goal) -> Manipulation:
    """Returns the running task behind an arm's goal."""
    assert isinstance(goal.instruction, Manipulation)
    return goal.instruction
