"""The two waypoint tours as suites: one case per seed."""

from typing import Any, ClassVar, Self

from ....sim.model import Physics
from ....sim.robots import Robot, load_robot
from ....sim.scaling import RobotScale, scale_for
from ....sim.tasks import tour90
from ....sim.tasks.task import Plan
from ....sim.tasks.tour import TourPlan
from ...campaign.campaign import Campaign
from ...campaign.options import PublishedOptions, SeedOptions
from ...campaign.runs import Case
from ...campaign.scoring import Scoring
from ...campaign.suite import PoliciesAndRobot, PolicyLookup, Suite
from .scoring import PUBLISHED_ROBOT, Tour90Scoring, TourScoring


class TourOptions(SeedOptions, PublishedOptions):
    """The options of both tours."""


class TourSuite(Suite):
    """24 waypoints in 125 s, under punches that grow to 600 N."""

    kind: str = "tour"
    scale: RobotScale | None = None
    """The factors that fit it to a robot unlike the G1."""
    Options = TourOptions
    fits_any_robot: ClassVar[bool] = True

    @classmethod
    def open(
        cls, name: str, options: TourOptions, lookup: PolicyLookup
    ) -> tuple[Self, PoliciesAndRobot]:
        chosen = lookup(PUBLISHED_ROBOT if options.published else None)
        scales = cls.fits_any_robot and not options.published
        return cls(scale=scale_for(load_robot(chosen.robot)) if scales else None), chosen

    def difference_from(self, other: Any) -> str | None:
        return None if self.scale == other.scale else "the tours were scaled differently"

    def notes(self, campaign: Campaign) -> list[str]:
        if not self.scale:
            return []
        name = campaign.robot.file.name
        return [f"The tour was scaled from the G1 to {name}: {self.scale.describe()}."]

    def physics(self, *, published: bool) -> Physics:
        if published:
            return Physics(imu_lags=True, step_s=0.001, steadies_gains=False)
        return Physics(imu_lags=True)

    def task(self, case: Case, robot: Robot) -> Plan:
        return TourPlan(seed=case.seed or 0, scale=self.scale)

    def scoring(self) -> Scoring:
        return TourScoring()


class Tour90Suite(TourSuite):
    """18 waypoints in 90 s with wandering arms; measures energy and vibration (G1 only)."""

    kind: str = "tour90"
    fits_any_robot = False

    def physics(self, *, published: bool) -> Physics:
        if published:
            return Physics(imu_lags=True, hull_vertices=8, islands=False, steadies_gains=False)
        return super().physics(published=False)

    def task(self, case: Case, robot: Robot) -> Plan:
        return tour90.Tour90Plan(seed=case.seed or 0)

    def scoring(self) -> Scoring:
        return Tour90Scoring()
