from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ..files.errors import InputError, unknown_name
from ..policies import catalogue
from ..policies.lookup import find_policies_and_robot
from ..policies.motions import MotionOptions
from ..sim.robots import find_robot
from ..sim.terrain import FLOORS
from . import options
from .output import say


def view(
    *policies: str,
    robot: options.Robot = None,
    terrain: str = "flat",
    motion: Annotated[tuple[Path, ...], Parameter(consume_multiple=False)] = (),
    motion_fps: float | None = None,
    motion_quat: Literal["wxyz", "xyzw"] | None = None,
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
    motion
        For trackers: a motion file, or a folder of them. Can be repeated. Default: the samples.
    motion_fps
        The rate of motion files that do not state it.
    motion_quat
        The quaternion order of motion files that do not state it.
    together
        Run the named policies side by side, driven by the same keys and hit by the same click.
    record
        Record the run to this file.
    seconds
        Close the window after this much simulated time.
    """
    from ..viewer import launch
    from ..viewer.playlist import Playlist

    if terrain.lower() not in FLOORS:
        raise unknown_name("terrain", terrain, FLOORS)
    if policies or motion:
        sources, robot_source = find_policies_and_robot(
            policies or ["wbc"],
            robot,
            say,
            role="tracker" if motion else None,
            trust_code=trust_code,
        )
        options.warn_of_assumptions(sources)
    else:
        sources, robot_source = [], find_robot(robot or "g1")
        if together or not catalogue.for_robot(robot_source.family):
            raise InputError(
                "--together needs some policies"
                if together
                else f"name a policy for {robot}; the catalogue has none"
            )
    playlist = None
    if sources and sources[0].file.role == "manipulator":
        raise InputError(
            "an arm is not driven live; run `surefoot bench manipulation`, and replay its results"
        )
    if sources and sources[0].file.role == "tracker":
        playlist = Playlist(motion, MotionOptions(motion_fps, motion_quat))
    loader = options.stored_policy_loader(trust_code)
    floor = FLOORS[terrain.lower()]
    launch.drive(
        sources,
        robot_source,
        floor,
        loader,
        playlist=playlist,
        together=together,
        record=record,
        seconds=seconds,
        scale=scale,
    )
