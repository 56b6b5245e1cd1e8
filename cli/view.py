from pathlib import Path

from ..policies import catalogue
from ..policies.finding import policies_and_robot
from ..sim.errors import InputError, unknown
from ..sim.robot import find_robot
from ..sim.terrain import FLOORS
from . import options
from .output import say


def view(
    *policies: str,
    robot: options.Robot = None,
    terrain: str = "flat",
    together: bool = False,
    record: Path | None = None,
    seconds: float | None = None,
    scale: options.Scale = None,
    trust_code: options.TrustCode = False,
) -> None:
    """Drive a robot with WASD and QE, swap policies with the arrow keys, and click to push it.

    Parameters
    ----------
    policies
        Catalogue names, files, folders or Hub ids. Default: the whole catalogue, best first.
    terrain
        flat, wet, icy, stairs, ramp, boxes or rough.
    together
        Run the named policies side by side, driven by the same keys and hit by the same click.
    record
        Record the run to this file.
    seconds
        Close the window after this much simulated time.
    """
    from ..viewer import launch

    if terrain.lower() not in FLOORS:
        raise unknown("terrain", terrain, FLOORS)
    if policies:
        sources, robot_source = policies_and_robot(policies, robot, say, trust_code=trust_code)
        options.warn_of_assumptions(sources)
    else:
        sources, robot_source = [], find_robot(robot or "g1")
        if together or not catalogue.for_robot(robot_source.family):
            raise InputError(
                "--together needs some policies"
                if together
                else f"name a policy for {robot}; the catalogue has none"
            )
    loader = options.stored_policy_loader(trust_code)
    floor = FLOORS[terrain.lower()]
    launch.drive(
        sources,
        robot_source,
        floor,
        loader,
        together=together,
        record=record,
        seconds=seconds,
        scale=scale,
    )
