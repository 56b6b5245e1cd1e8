"""Each task has a plan, which is data that a recording keeps, and a class that runs it."""

from .task import TaskPlan

__all__ = ["TaskPlan"]
