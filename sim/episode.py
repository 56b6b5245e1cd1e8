"""The one loop. The window, the benchmarks, replays and branches all advance an `Episode`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from pydantic import Field

from ..files.documents import Schema
from ..files.errors import InputError, UnavailableError
from .control import Action, Goal, Policy, Role, Snapshot
from .events import AddPush, Drive, Event, ScalePush, SetDelay, SetFloor, StandUp, Swap
from .model import Physics
from .robots import Robot, RobotSource, load_robot
from .tasks import TaskPlan
from .tasks.task import Ending, FreeDrive
from .terrain import Floor
from .world import World

PolicyLoader = Callable[[dict[str, Any], Robot, Path | None], Policy]
"""Makes a policy from its `source`, for a robot, with own files kept in a store."""

# A fallen policy that is fed its own actions can run away. Its motors saturate long before this,
# and past 1e10 MuJoCo would call the run a blow-up.
_FARTHEST_TARGET = 1e6


class Setup(Schema):
    """Everything that decides an episode, as data. The same setup gives the same bits."""

    robot: RobotSource
    policy: dict[str, Any]
    task: TaskPlan = FreeDrive()
    physics: Physics = Physics()
    floor: Floor = Floor()
    delay_s: float = Field(default=0, ge=0, le=1)


_SUITES_FOR = {
    "walker": "tour, tour90 or scenarios",
    "tracker": "tracking",
    "manipulator": "manipulation",
}


def require_role(label: str, role: Role, needed: Role) -> None:
    if role != needed:
        raise InputError(
            f"{label} is a {role}, and this needs a {needed}; its suite is {_SUITES_FOR[role]}"
        )


def steps_per_tick(period_s: float, step_s: float) -> int:
    steps = round(period_s / step_s)
    if steps < 1 or not math.isclose(steps * step_s, period_s, rel_tol=1e-4):
        raise InputError(
            f"the control period of {period_s * 1000:g} ms is not a whole number of "
            f"{step_s * 1000:g} ms physics steps; change period_s"
        )
    return steps


class Episode:
    """A world, a policy and a task, advanced one control tick at a time."""

    def __init__(self, setup: Setup, load_policy: PolicyLoader, store: Path | None = None) -> None:
        self.setup = setup
        self.robot = robot = load_robot(setup.robot, store)
        self.world = World(robot, setup.physics, setup.floor)
        self.world.delay_steps = self.world.steps_in(setup.delay_s)
        self._load_policy = lambda source: load_policy(source, robot, store)
        self._use(self._load_policy(setup.policy))
        self.task = setup.task.start(self.world, self.policy.info)
        self.ending: Ending | None = None
        self.driven: tuple[float, float, float] | None = None
        """The velocity that a person commands, in place of the task's goal."""
        self.velocity = (0.0, 0.0, 0.0)
        """The command that the policy followed on the last tick."""
        self.targets = self.world.joint_pos.astype(np.float32)
        self._hold_gains = np.array([robot.kp, robot.kd, robot.torque_limit], dtype=np.float32)

    def _use(self, policy: Policy) -> None:
        require_role(policy.source["label"], policy.info.role, self.setup.task.role)
        self._tick_steps = steps_per_tick(policy.info.period_s, self.setup.physics.step_s)
        self.policy = policy

    def tick(self) -> None:
        """Sense, decide and simulate for one control period. Sets `ending` when it is over."""
        world, task = self.world, self.task
        world.begun, world.push_n = [], 0.0
        goal = task.goal(self.policy.info)
        if self.driven is not None:
            goal.velocity, goal.waypoint = self.driven, None
        if task.policy_is_on:
            try:
                self._send(self.policy.act(world.sense(), goal), goal)
            except UnavailableError:
                raise  # Such as missing GL, which is no fault of the policy's.
            except Exception as error:  # A broken policy costs its run, never the campaign.
                self.ending = Ending("error", task.clock_s, f"{type(error).__name__}: {error}")
                return
        else:
            self.targets = goal.hold_pose.astype(np.float32)
            world.command(self.targets, self._hold_gains)
        try:
            task.advance(self._tick_steps)
            diverged = world.has_diverged
        except mujoco.FatalError:
            diverged = True
        if diverged:
            self.ending = Ending("diverged", task.clock_s, "the simulation blew up")
        else:
            self.ending = task.judge()

    def _send(self, action: Action, goal: Goal) -> None:
        limit = self.robot.torque_limit if action.torque_limit is None else action.torque_limit
        command = np.array([action.targets, action.kp, action.kd, limit], dtype=np.float32)
        owned = None if action.owned is None else np.asarray(action.owned, bool)
        if goal.taken is not None:
            owned = ~goal.taken if owned is None else owned & ~goal.taken
        if owned is not None and not all(owned.tolist()):
            command[0] = np.where(owned, command[0], goal.hold_pose)
            command[1:] = np.where(owned, command[1:], self._hold_gains)
        if not math.hypot(*command[:3].ravel().tolist()) < _FARTHEST_TARGET:
            # MuJoCo would treat one NaN as all controls zero, and the robot would simply fall.
            if not np.isfinite(command[:3]).all():
                raise ValueError("the policy returned NaN or infinity")
            command[0] = np.clip(command[0], -_FARTHEST_TARGET, _FARTHEST_TARGET)
        self.targets = command[0]
        self.velocity = goal.velocity if action.velocity is None else action.velocity
        self.world.command(self.targets, command[1:])

    def apply(self, event: Event) -> None:
        world = self.world
        match event:
            case Drive():
                self.driven = event.velocity
            case AddPush():
                world.schedule(event.push)
            case ScalePush():
                world.push_factors[event.key] = world.push_factors.get(event.key, 1) * event.factor
            case Swap():
                self._use(self._load_policy(event.policy))
            case SetFloor():
                world.set_floor(event.floor)
            case SetDelay():
                world.delay_steps = world.steps_in(event.delay_s)
            case StandUp():
                in_place = not event.at_origin and self.ending is None
                world.stand(self.policy.info.default_pose, world.place if in_place else (0, 0, 0))
                self.policy.reset()
                self.ending = None

    def snapshot(self) -> Snapshot:
        """Everything that changes. An episode restored from it goes on bit for bit."""
        return {
            "world": self.world.snapshot(),
            "policy_source": self.policy.source,
            "policy": self.policy.snapshot(),
            "task": self.task.snapshot(),
            "driven": self.driven,
            "ending": self.ending,
        }

    def restore(self, snapshot: Snapshot) -> None:
        if snapshot["policy_source"] != self.policy.source:
            self._use(self._load_policy(snapshot["policy_source"]))
        self.world.restore(snapshot["world"])
        self.policy.restore(snapshot["policy"])
        self.task.restore(snapshot["task"])
        self.driven = snapshot["driven"] and tuple(snapshot["driven"])
        self.ending = snapshot["ending"] and Ending(*snapshot["ending"])
