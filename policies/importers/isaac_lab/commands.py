"""Command terms: velocities and their ranges, gait clocks, and motions to track."""

import re
from pathlib import Path, PureWindowsPath
from typing import Any

from ...networks import open_session
from ..configs import at, command_ranges
from .patterns import last_name
from .run import TrainingRun

_VELOCITY_CLASSES = ("UniformVelocityCommand", "NormalVelocityCommand")
_AXES = {"lin_vel_x": "forward", "lin_vel_y": "sideways", "ang_vel_z": "turning"}
# The axes that each known curriculum widens from `ranges` to `limit_ranges`.
# Any other may widen them all.
_WIDENED_AXES = {
    "lin_vel_cmd_levels": ("lin_vel_x", "lin_vel_y"),
    "ang_vel_cmd_levels": ("ang_vel_z",),
    **dict.fromkeys(("terrain_levels_vel", "modify_reward_weight", "reward_weight"), ()),
}


def read_command(run: TrainingRun, name: str | None, document: dict[str, Any]) -> str:
    """Adds a command's keys to a policy's document. Returns the term that observes it."""
    export, path = run.export, f"commands.{name}"
    command = at(run.config, "commands", {}).get(name) or {}
    stated = command.get("class_type")
    kind = last_name(stated or "")
    is_velocity = at(command, "ranges", {}).keys() & {"lin_vel_x", "mean_vel"}
    if "motion_file" in command:
        term, known = "ref_command", ("MotionCommand",)
        document |= _tracker(run, command)
    elif "period_slow" in command:
        term, known = "clock", ("GaitClockCommand",)
        document |= _gait_clock(command)
    elif is_velocity or kind in _VELOCITY_CLASSES or not command:
        term, known = "command", _VELOCITY_CLASSES
        document |= _velocity_ranges(run, path, command)
    else:
        export.refuse(
            path,
            f"{stated or 'it'} is no velocity, gait clock or motion, so Surefoot cannot give it; "
            "import with --term to put one of Surefoot's terms in its place",
        )
        return "command"
    if stated and kind not in known:
        export.leave_out(
            f"{path}.class_type", f"{stated} is run as a {known[0]}, so the command may differ"
        )
    export.check_keys("isaac_lab.command", command, path)
    return term


def _velocity_ranges(run: TrainingRun, path: str, command: dict[str, Any]) -> dict[str, Any]:
    ranges = _widened_ranges(run, command)
    if "lin_vel_x" not in ranges:
        run.export.assume("commands", "the default ranges, as the file gives none")
        return {}
    run.export.check_keys("isaac_lab.ranges", ranges, f"{path}.ranges")
    for term in at(run.config, "curriculum", {}).values():
        stages = at(term, "params.velocity_stages", [])
        if stages and f"commands.{at(term, 'params.command_name', None)}" == path:
            steps = _steps_trained(run)
            for stage in stages:
                if steps is None or stage["step"] <= steps:
                    ranges |= {axis: stage[axis] for axis in _AXES if stage.get(axis)}
            when = "its last stage" if steps is None else f"step {steps:,}"
            run.export.assume("commands", f"the ranges that velocity_stages gives for {when}")
    return {"commands": command_ranges(ranges)}


def _curricula(config: dict[str, Any]) -> list[str]:
    terms = at(config, "curriculum", {}).values()
    return [last_name(code_path) for term in terms if (code_path := at(term, "func", ""))]


def never_widened(config: dict[str, Any], command: dict[str, Any]) -> dict[str, str]:
    """Returns a sentence for each axis on which no curriculum leads to a wider `limit_ranges`."""
    start, limits = at(command, "ranges", {}), at(command, "limit_ranges", {})
    widened = {axis for name in _curricula(config) for axis in _WIDENED_AXES.get(name, _AXES)}
    return {
        axis: f"no curriculum widens the {direction} range to limit_ranges, so training asked "
        f"only for {start[axis][0]:g} to {start[axis][1]:g}"
        for axis, direction in _AXES.items()
        if axis not in widened and start.get(axis) and limits.get(axis, start[axis]) != start[axis]
    }


def _widened_ranges(run: TrainingRun, command: dict[str, Any]) -> dict[str, Any]:
    """Returns `ranges`, with `limit_ranges` on the axes where a curriculum leads to them."""
    start, narrow = at(command, "ranges", {}), never_widened(run.config, command)
    ranges = start | at(command, "limit_ranges", {}) | {axis: start[axis] for axis in narrow}
    if axes := [name for axis, name in _AXES.items() if start.get(axis) != ranges.get(axis)]:
        run.export.assume("commands", f"its curriculum reached limit_ranges ({', '.join(axes)})")
    for sentence in narrow.values():
        run.export.assume("commands", sentence)
    return ranges


def _steps_trained(run: TrainingRun) -> int | None:
    """Returns the number of control steps that the network was trained for, if the files tell."""

    def iteration(path: Path) -> int | None:
        numbered = re.fullmatch(r"model_(\d+)", path.stem)
        return int(numbered[1]) + 1 if numbered else None

    # An export is made from the newest checkpoint.
    saved = filter(None, map(iteration, run.folder.glob("model_*.pt")))
    iterations = iteration(run.export.network) or max(saved, default=0)
    iterations = iterations or run.agent.get("max_iterations")
    steps = run.agent.get("num_steps_per_env")
    return iterations * steps if iterations and steps else None


def _gait_clock(command: dict[str, Any]) -> dict[str, Any]:
    speeds = [at(command, "speed_slow"), at(command, "speed_fast")]
    return {
        "clock": {
            "period_s": at(command, "period_slow"),
            "faster": {"period_s": at(command, "period_fast"), "speeds": speeds},
            "advances": "before",
            "while_standing": "restarts",
            "standing_shows": "zeros",
        },
        "standing": {"measure": "sum", "below": at(command, "stand_threshold", 0.1) + 1e-9},
    }


def _tracker(run: TrainingRun, command: dict[str, Any]) -> dict[str, Any]:
    export = run.export
    keys = export.as_tracker(command.get("anchor_body_name"))
    if not export.holds_motion:
        if motion := _motion_beside(run, str(command["motion_file"])):
            keys["tracker"]["motion"] = {"file": str(motion)}
            export.assume("tracker", f"its motion is the one in {motion.name}")
        else:
            export.assume("tracker", "its motion is not in the run's folder, so give it --motion")
    return keys


def _motion_beside(run: TrainingRun, motion_file: str) -> Path | None:
    """Returns the run's export that holds the motion, or else a copy of the motion's file."""
    for path in sorted([*run.folder.glob("*.onnx"), *run.folder.glob("exported/*.onnx")]):
        if any(tensor.name == "time_step" for tensor in open_session(path).get_inputs()):
            return path
    name = PureWindowsPath(motion_file).name  # It splits at either kind of slash.
    copies = (run.folder / name, run.folder / "params" / name)
    return next((path for path in copies if path.is_file()), None)
