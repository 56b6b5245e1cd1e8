"""The suite `quick`, for walkers."""

from typing import Self

from ....sim.robots import Robot, load_robot
from ....sim.tasks.growing_pushes import PushedWalkPlan
from ...campaign.runs import Case
from ...campaign.suite import PoliciesAndRobot, PolicyLookup
from .scoring import QuickOptions, QuickSuite, scale_of


class QuickWalking(QuickSuite):
    """Up to 6 s of walking under growing pushes. `pick` races walkers on it."""

    kind: str = "quick"
    Options = QuickOptions

    @classmethod
    def open(
        cls, name: str, options: QuickOptions, lookup: PolicyLookup
    ) -> tuple[Self, PoliciesAndRobot]:
        chosen = lookup(None)
        return cls(scale=scale_of(load_robot(chosen.robot))), chosen

    def task(self, case: Case, robot: Robot) -> PushedWalkPlan:
        return PushedWalkPlan(seed=case.seed or 0, scale=self.scale)
