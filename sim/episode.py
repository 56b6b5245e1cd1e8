"""The episode loop. The window, the benchmarks, replays and trials all advance an `Episode`."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from pydantic import Field

from ..files import watchdog
from ..files.documents import Schema
from ..files.errors import InputError, UnavailableError, describe_exception
from .actions import ActionChecker
from .conditions import IDEAL, Conditions
from .control import Goal, LateError, MotorCommand, Policy, ProgramError, Role, Snapshot
from .crane import apply_release
from .events import (
    AddPush,
    Drive,
    Event,
    PressButton,
    Release,
    ScalePush,
    SetConditions,
    SetFloor,
    SetOverrun,
    StandUp,
    Swap,
)
from .model import Physics
from .robots import Robot, RobotSource, load_robot
from .sensors import RobotSensors
from .tasks import TaskPlan
from .tasks.task import Ending, FreeDrive, Outcome
from .terrain import Floor
from .world import World

PolicyLoader = Callable[[dict[str, Any], Robot, Path | None], Policy]
"""Makes a policy from its `source`, for a robot, with own files kept in a store."""

_STILL_FALLING_S = 2.0
"""A robot that was down this lately has not got up again, though it may be tumbling upright."""


class Setup(Schema):
    """Everything that decides an episode, as data. The same setup gives the same bits."""

    robot: RobotSource
    policy: dict[str, Any]
    task: TaskPlan = FreeDrive()
    physics: Physics = Physics()
    floor: Floor = Floor()
    conditions: Conditions = IDEAL
    seed: int = Field(default=0, ge=0)
    """Of the noise and the model's errors. A task has a seed of its own."""


def require_role(label: str, role: Role, needed: Role) -> None:
    """Refuses a policy that follows another kind of goal than the task gives."""
    if role != needed:
        raise InputError(
            f"{label} is a {role}, and this needs a {needed}; "
            f"`surefoot suites list` shows the suites for a {role}"
        )


def steps_per_tick(period_s: float, step_s: float) -> int:
    """Returns the physics steps in a control period, and refuses a fraction of a step."""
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
        setup.task.require_simulation()
        self.setup = setup
        self.robot = robot = load_robot(setup.robot, store)
        self._load_policy = lambda source: load_policy(source, robot, store)
        policy = self._load_policy(setup.policy)
        self.world = World(
            robot, setup.physics, setup.floor, setup.conditions, setup.seed, policy.info.actuators
        )
        self.sensors = RobotSensors(self.world)
        self._use(policy)
        self.task = setup.task.start(self.world, self.policy.info)
        self.ending: Ending | None = None
        self.driven: tuple[float, float, float] | None = None
        """The velocity that a person commands, in place of the task's goal."""
        self.velocity = (0.0, 0.0, 0.0)
        """The command that the policy followed on the last tick."""
        self.command = MotorCommand.holding(robot, self.world.joint_pos)
        """What the policy sent on the last tick."""
        self.is_down = self.task.is_down
        """As the task judged it after the last tick that the simulation survived."""
        self.has_diverged = False
        self._last_fall_s: tuple[float, float] | None = None
        """When the robot last went down, and when it last was down."""
        self._checker = ActionChecker(robot)
        self.release: Release | None = None
        """Is set by a tick that has started a deploy program."""

    def _use(self, policy: Policy) -> None:
        require_role(policy.source["label"], policy.info.role, self.setup.task.role)
        physics, self._program = self.setup.physics, policy.info.program
        if self._program:  # It keeps its own time, so any tick will do.
            self._tick_steps = max(int(policy.info.period_s / physics.step_s + 1e-9), 1)
        else:
            self._tick_steps = steps_per_tick(policy.info.period_s, physics.step_s)
        self.policy = policy
        self.world.set_actuators(policy.info.actuators)

    def tick(self) -> None:
        """Senses, decides and simulates for one control period. Sets `ending` when it is over."""
        watchdog.feed()
        world, task = self.world, self.task
        world.pushes.start_tick()
        goal = task.goal(self.policy.info)
        if self.driven is not None:
            goal.velocity, goal.waypoint = self.driven, None
        if task.policy_is_on:
            try:
                self._act(goal)
            except UnavailableError:
                raise  # Such as missing GL, which is no fault of the policy's.
            except ProgramError as error:
                self._break_off("invalid" if isinstance(error, LateError) else "error", str(error))
                return
            except Exception as error:  # A broken policy costs its run, never the campaign.
                self._break_off("error", describe_exception(error))
                return
        else:
            self.command = MotorCommand.holding(self.robot, goal.hold_pose)
            world.send(self.command)
        try:
            task.advance(self._tick_steps)
            self.has_diverged = world.has_diverged
        except mujoco.FatalError:
            self.has_diverged = True
        if self.has_diverged:
            self._break_off("diverged", "the simulation blew up")
            return
        self.ending = task.judge()
        if self.ending and self._program:
            self._program.stop()
        was_down, self.is_down = self.is_down, task.is_down
        if self.is_down and not was_down:
            self._last_fall_s = task.clock_s, task.clock_s
        elif self.is_down and self._last_fall_s:
            self._last_fall_s = self._last_fall_s[0], task.clock_s

    def run(self, stop: Callable[[], object]) -> None:
        """Ticks until the end, or until `stop` returns something true after a tick."""
        with watchdog.watching():
            while not self.ending:
                self.tick()
                if stop():
                    return

    def _break_off(self, outcome: Outcome, detail: str) -> None:
        """Ends a run that cannot go on. If the robot had fallen first, the fall is the outcome."""
        now_s = self.task.clock_s
        if self._program:
            self._program.stop()
        if self._last_fall_s and now_s - self._last_fall_s[1] < _STILL_FALLING_S:
            fall = self.task.end_in_fall(self._last_fall_s[0])
            afterwards = f"afterwards, at {now_s:.2f} s: {detail}"
            self.ending = fall._replace(detail="; ".join(filter(None, (fall.detail, afterwards))))
        else:
            self.ending = Ending(outcome, now_s, detail)

    def _act(self, goal: Goal) -> None:
        """Asks the policy for its action, and sends that to the motors."""
        if self._program and (release := self._program.before_tick(self.world, self._tick_steps)):
            self.release = release
            apply_release(self.world, release)
        state = self.sensors.read(self._tick_steps, self.policy.info.reading_ages_s)
        action = self.policy.act(state, goal)
        self.command = sent = self._checker.command_for(action, goal)
        self.velocity = goal.velocity if action.velocity is None else action.velocity
        if (offsets_rad := self.sensors.encoder_offsets_rad) is not None:
            # A motor's own PD loop reads the same encoder as the policy.
            sent = sent._replace(angle_rad=(sent.angle_rad - offsets_rad).astype(np.float32))
        self.world.send(sent)

    def apply(self, event: Event) -> None:
        """Applies an event before the next tick."""
        world = self.world
        match event:
            case Drive():
                self.driven = event.velocity
            case AddPush():
                world.schedule(event.push)
            case ScalePush():
                world.pushes.scale(event.key, event.factor)
            case Swap():
                self._use(self._load_policy(event.policy))
            case SetFloor():
                world.set_floor(event.floor)
            case SetConditions():
                world.set_conditions(**event.changes)
                self.sensors.configure()
            case StandUp():
                in_place = not event.at_origin and self.ending is None
                world.stand(self.policy.info.default_pose, world.place if in_place else (0, 0, 0))
                self.policy.reset()
                self.sensors.forget()
                self.ending = self._last_fall_s = None
                self.is_down = self.has_diverged = False
            case PressButton() if self._program:
                self._program.press("+".join(event.buttons))
            case SetOverrun() if self._program:
                self._program.set_overrun(event.overrun_ms / 1000)

    def snapshot(self) -> Snapshot:
        """Returns everything that changes. An episode restored from it goes on bit for bit."""
        return {
            "world": self.world.snapshot(),
            "policy_source": self.policy.source,
            "policy": self.policy.snapshot(),
            "task": self.task.snapshot(),
            "sensors": self.sensors.snapshot(),
            "down": (self.is_down, self._last_fall_s),
            "driven": self.driven,
            "ending": self.ending,
        }

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot, which may be of another policy or floor."""
        if snapshot["policy_source"] != self.policy.source:
            self._use(self._load_policy(snapshot["policy_source"]))
        self.world.restore(snapshot["world"])
        self.sensors.restore(snapshot["sensors"])
        self.is_down, self._last_fall_s = snapshot["down"]
        self.has_diverged = False
        self.policy.restore(snapshot["policy"])
        self.task.restore(snapshot["task"])
        self.driven = snapshot["driven"] and tuple(snapshot["driven"])
        self.ending = snapshot["ending"] and Ending(*snapshot["ending"])
