"""Each task has a plan, which is data that a recording keeps, and a class that runs it."""

from typing import Annotated

from pydantic import SerializeAsAny

from ..documents import by_kind
from .task import Plan

TaskPlan = Annotated[
    SerializeAsAny[Plan],
    by_kind(
        {
            "free": "surefoot.sim.tasks.task:FreeDrive",
            "tour": "surefoot.sim.tasks.tour:TourPlan",
            "tour90": "surefoot.sim.tasks.tour90:Tour90Plan",
            "script": "surefoot.sim.tasks.script:ScriptPlan",
            "tracking": "surefoot.sim.tasks.tracking:TrackingPlan",
            "manipulation": "surefoot.manipulation.task:ManipulationPlan",
        }
    ),
]
