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

Outcome = Literal["complete", "fell", "failed", "diverged", "error"]
NO_TARGET = (math.nan, math.nan, math.nan)


class Ending(NamedTuple):
    outcome: Outcome
    survival_s: float
    detail: str = ""


class Task:
    """The base task asks for nothing and never ends, which is all that live driving needs.

    A task draws all its chance from the seed when it starts, and keeps whatever changes after
    that in `progress`.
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
        return not self.world.pinned

    @property
    def is_down(self) -> bool:
        return self.world.is_down

    def goal(self, policy_info: PolicyInfo) -> Goal:
        return Goal(self.world.robot.stance)

    def advance(self, steps: int) -> None:
        self.world.advance(steps)

    def judge(self) -> Ending | None:
        return None

    def end_in_fall(self, fall_s: float) -> Ending:
        """Returns the ending of a run that broke off after the robot went down at `fall_s`."""
        return Ending("fell", fall_s)

    def snapshot(self) -> Snapshot:
        return copy.deepcopy(self.progress)

    def restore(self, snapshot: Snapshot) -> None:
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
        raise NotImplementedError

    @property
    def prompt(self) -> str:
        """What is asked, if it is asked in words."""
        return ""

    def ghost(self, robot: Robot, time_s: float) -> np.ndarray | None:
        """The pose that the robot should have, if the task asks for one."""
        return None

    def describe_fall(self, time_s: float) -> str:
        return f"fell at {time_s:.1f} s"

    def later_starts(self, until_s: float) -> Sequence[Self]:
        """The same task with its beginning cut, but not past `until_s`.

        The shortest comes first.
        """
        return []


TaskPlan = Annotated[SerializeAsAny[Plan], PLANS.validator()]


class FreeDrive(Plan):
    kind: Literal["free"] = "free"

    def start(self, world: World, policy_info: PolicyInfo) -> Task:
        world.stand(policy_info.default_pose)
        return Task(world)
