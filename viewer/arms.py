"""The manipulation tasks that an arm can be given in the window.

The manipulation package is imported only here and only on use, since its needs are an extra.
"""

from typing import Any, NamedTuple

from ..policies import catalogue
from ..policies.lookup import PolicyFinder
from ..policies.source import PolicySource

DEFAULT_ARM_POLICY = "expert"


class ArmTask(NamedTuple):
    """A built-in task by name or id, and which of the benchmark's layouts of it."""

    name: str = "pick"
    repeat: int = 0

    def setup_fields(self) -> dict[str, Any]:
        """The task, floor and physics of its `Setup`, exactly as the benchmark has them."""
        from ..manipulation.spec import built_in_spec
        from ..manipulation.task import PHYSICS, ManipulationPlan

        spec = built_in_spec()
        (scene,) = spec.chosen([self.name])
        seeds = spec.seeds[scene.task_id]
        plan = ManipulationPlan(scenery=scene, seed=seeds[self.repeat % len(seeds)])
        return {"task": plan, "floor": plan.floor, "physics": PHYSICS}


def task_prompts() -> dict[str, str]:
    """What each built-in task asks for, by its name."""
    from ..manipulation.spec import built_in_spec

    return {task.name: task.prompt for task in built_in_spec().tasks}


def built_in_policies() -> list[PolicySource]:
    """The policies for arms that come with Surefoot."""
    return PolicyFinder(role="manipulator").find_all(catalogue.names("manipulator"))
