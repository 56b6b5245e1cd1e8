"""Each task has a plan, which is data that a recording keeps, and a class that runs it."""

from typing import Annotated

from pydantic import Field

from .script import ScriptPlan
from .task import FreeDrive
from .tour import TourPlan
from .tour90 import Tour90Plan

TaskPlan = Annotated[FreeDrive | TourPlan | Tour90Plan | ScriptPlan, Field(discriminator="kind")]
