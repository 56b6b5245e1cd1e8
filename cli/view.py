"""`surefoot view`, which is also what plain `surefoot` runs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from ..files.errors import InputError, unknown_name
from ..policies.motions import MotionOptions
from ..policies.policy import LoadedPolicy
from ..policies.source import PolicySource
from ..recordings.logs.reading import are_logs
from ..sim.conditions import IDEAL
from ..sim.control import Role
from ..sim.model import Physics
from ..sim.robots import RobotSource, built_in_robot, find_robot
from ..sim.terrain import FLOORS
from . import options
from .logs import watch_logs
from .output import notify, warn


def view(
    *policies: str,
    robot: options.Robot = None,
    terrain: str = "flat",
    motion: Annotated[tuple[Path, ...], Parameter(consume_multiple=False)] = (),
    motion_fps: float | None = None,
    motion_quat: Literal["wxyz", "xyzw"] | None = None,
    task: str | None = None,
    seed: int = 0,
    imperfect: options.ConditionFlags = None,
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
        Catalogue names, files, folders or Hub ids. A run folder lists all its checkpoints,
        starts the newest, and is watched for more. Default: the whole catalogue, best first.
    terrain
        flat, wet, icy, stairs, ramp, boxes or rough.
    motion
        For trackers: a motion file, or a folder of them. Can be repeated. Default: the samples.
    motion_fps
        The rate of motion files that do not state it.
    motion_quat
        The quaternion order of motion files that do not state it.
    task
        For an arm: a manipulation task, by name. Default: pick.
    seed
        Draws the noise and the model's errors, and chooses the layout of an arm's task.
    together
        Run the named policies side by side, driven by the same keys and hit by the same click.
    record
        Record the run to this file.
    seconds
        Close the window after this much simulated time.
    """
    from ..viewer import launch, live_runs, modes, window
    from ..viewer.workspace import Workspace

    if are_logs(policies):
        if motion or task or record or imperfect or terrain != "flat":
            raise InputError("a log is shown as it was, so it takes only --robot")
        watch_logs(policies, robot, None, seconds=seconds, scale=scale)
        return
    if terrain.lower() not in FLOORS:
        raise unknown_name("terrain", terrain, FLOORS)
    if seed < 0:
        raise InputError("--seed cannot be negative")
    if record and record.exists():
        raise InputError(f"{record} exists already; choose another file to --record to")
    if together and not policies:
        raise InputError("--together needs some policies")
    role = "tracker" if motion else "manipulator" if task else None
    sources, first, robot_source = _policies_and_robot(policies, robot, role, trust_code=trust_code)

    conditions = imperfect.conditions(Physics()) if imperfect else IDEAL
    work = Workspace(options.stored_policy_loader(trust_code), conditions, seed)
    mode = {
        "walker": modes.Mode(),
        "tracker": modes.Playlist(MotionOptions(motion_fps, motion_quat)).adding(motion),
        "manipulator": modes.ArmTask(task or "pick", seed),
    }[sources[0].file.role if sources else "walker"]
    floor = FLOORS[terrain.lower()]
    live_runs.start(work, mode, sources, robot_source, floor, together=together, first=first)
    window.require_display()
    running = [run.recorder.episode.policy for run in work.session.runs if run.recorder]
    loaded = [policy for policy in running if isinstance(policy, LoadedPolicy)]
    warn(*dict.fromkeys(warning for policy in loaded for warning in policy.warnings))
    work.opened.replace(policies, robot)
    launch.run_window(work, seconds=seconds, scale=scale, record=record)


def _policies_and_robot(
    arguments: Sequence[str], robot: str | None, role: Role | None, *, trust_code: bool
) -> tuple[list[PolicySource], PolicySource | None, RobotSource]:
    """What the command line names, and which starts. With no policies, the catalogue's walkers."""
    from ..viewer import checkpoints
    from ..viewer.modes import DEFAULT_POLICIES

    if not (arguments or role):
        source = find_robot(robot, notify) if robot else built_in_robot("g1")
        if not source.file.arm:
            for line in source.account():
                notify(line)
            return [], None, source
        role = "manipulator"
    arguments = arguments or [DEFAULT_POLICIES[role or "manipulator"]]
    found = checkpoints.find(arguments, robot, notify, role=role, trust_code=trust_code)
    options.warn_of_assumptions(found.sources)
    return found
