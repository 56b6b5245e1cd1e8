"""What happens to the robot, and when the run ends."""

import copy
import math
from collections.abc import Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic import SerializeAsAny

from ...files.documents import Schema
from ...files.registry import Registry
from ..control import Goal, PolicyInfo, Role, Snapshot
from ..robots import Robot
from ..world import World

Outcome = Literal["complete", "fell", "failed", "diverged", "error", "invalid"]
"""A run is invalid if the simulation did not keep up with a program on the wall clock."""
NO_TARGET = (math.nan, math.nan, math.nan)


class Ending(NamedTuple):
    """How a run ended, when, and why."""

    outcome: Outcome
    survival_s: float
    detail: str = ""


class Task:
    """The running side of a task. The base class asks for nothing and never ends.

    A task draws all its chance from the seed when it starts, and keeps whatever changes after that
    in `progress`.
    """

    def __init__(self, world: World) -> None:
        self.world = world
        self.progress: dict[str, Any] = {}
        self.target = NO_TARGET
        """World x, y and yaw of the current waypoint, for drawing."""

    @property
    def clock_s(self) -> float:
        """Time as the protocol counts survival."""
        return self.world.time_s

    @property
    def policy_is_on(self) -> bool:
        """Whether the policy is asked for actions. It is not while a crane holds the robot."""
        return not self.world.on_crane

    @property
    def is_down(self) -> bool:
        """Whether the robot has fallen, by this task's rule."""
        return self.world.is_down

    def goal(self, policy_info: PolicyInfo) -> Goal:
        """Returns what the policy is asked to do on the next tick."""
        return Goal(self.world.robot.stance)

    def advance(self, steps: int) -> None:
        """Simulates one tick."""
        self.world.advance(steps)

    def judge(self) -> Ending | None:
        """Takes note of the tick that has just ended, and returns the ending if it was the last."""
        return None

    def end_in_fall(self, fall_s: float) -> Ending:
        """Returns the ending of a run that broke off after the robot went down at `fall_s`."""
        return Ending("fell", fall_s)

    def snapshot(self) -> Snapshot:
        """Returns a copy of its progress."""
        return copy.deepcopy(self.progress)

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot."""
        self.progress = copy.deepcopy(snapshot)


PLANS: Registry[type["Plan"]] = Registry("task", "surefoot.tasks", __package__)


class Plan(Schema):
    """A task as data. A subclass registers itself by giving `kind` a default."""

    role: ClassVar[Role] = "walker"

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        if "kind" in cls.__annotations__:
            PLANS.add(cls.model_fields["kind"].default, cls)

    def start(self, world: World, policy_info: PolicyInfo) -> Task:
        """Puts the robot at its start, and returns the running task."""
        raise NotImplementedError

    def require_simulation(self) -> None:
        """Refuses to go on, if the run was not simulated and so cannot be simulated again."""

    @property
    def prompt(self) -> str:
        """What is asked, if it is asked in words, or else what a viewer must know of the run."""
        return ""

    def ghost(self, robot: Robot, time_s: float) -> np.ndarray | None:
        """Returns the pose that the robot should have, if the task asks for one."""
        return None

    def describe_fall(self, time_s: float) -> str:
        """Returns the words for a fall at this time."""
        return f"fell at {time_s:.1f} s"

    def later_starts(self, until_s: float) -> Sequence[Self]:
        """Returns the same task with its beginning cut, up to `until_s`, the shortest first."""
        return []


TaskPlan = Annotated[SerializeAsAny[Plan], PLANS.validator()]


class FreeDrive(Plan):
    """No task: the robot stands until a person drives it."""

    kind: Literal["free"] = "free"

    def start(self, world: World, policy_info: PolicyInfo) -> Task:
        world.stand(policy_info.default_pose)
        return Task(world)
