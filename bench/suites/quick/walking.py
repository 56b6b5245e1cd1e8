"""The suite `quick`, for walkers."""

from typing import Self

from ....policies.schema import Commands
from ....policies.source import PolicySource
from ....sim.random_numbers import Mt19937
from ....sim.robots import Robot, load_robot
from ....sim.tasks.growing_pushes import PushedWalkPlan
from ....sim.tasks.task import Plan
from ...campaign.campaign import Campaign
from ...campaign.runs import Case
from ...campaign.suite import PoliciesAndRobot, PolicyLookup
from .scoring import QuickOptions, QuickSuite, scale_of

USUAL_RANGE = Commands(vx=(-0.5, 0.8), vy=(-0.3, 0.3), wz=(-0.6, 0.6))
"""For a policy whose files state no range. Nearly every walker is trained for this much."""
_CALM_STREAM = 3


def trained_range(policy: PolicySource) -> Commands:
    """Returns the range from which a policy's calm commands are drawn."""
    return USUAL_RANGE if policy.file.commands == Commands() else policy.file.commands


class QuickWalking(QuickSuite):
    """Up to 10 s of walking, calm and then under growing pushes. `pick` races walkers on it."""

    kind: str = "quick"
    calm_commands: int = 2
    """How many commands are drawn from the policy's trained range."""
    Options = QuickOptions

    @classmethod
    def open(
        cls, name: str, options: QuickOptions, lookup: PolicyLookup
    ) -> tuple[Self, PoliciesAndRobot]:
        chosen = lookup(None)
        return cls(scale=scale_of(load_robot(chosen.robot)), prefer=options.prefer), chosen

    def task(self, case: Case, robot: Robot) -> PushedWalkPlan:
        return PushedWalkPlan(seed=case.seed or 0, scale=self.scale)

    def fitted_to(self, policy: PolicySource, task: Plan) -> Plan:
        assert isinstance(task, PushedWalkPlan)
        draw, ranges = Mt19937(task.seed, _CALM_STREAM).uniform, trained_range(policy)
        commands = [
            (draw(*ranges.vx), draw(*ranges.vy), draw(*ranges.wz))
            for _ in range(self.calm_commands)
        ]
        return task.model_copy(update={"calm_commands": commands})

    def notes(self, campaign: Campaign) -> list[str]:
        notes = super().notes(campaign)
        ranges = list(map(trained_range, campaign.policies))
        if self.calm_commands and any(each != ranges[0] for each in ranges):
            notes.append(
                "These policies were trained for different ranges of commands. Each is scored "
                "across its own, and a wide range is the harder task."
            )
        return notes
