"""Running the recording of a deploy program again: from its stored commands, or from its start."""

from pathlib import Path
from typing import Any

import numpy as np

from ..files.errors import InputError
from ..sim.control import Action, Goal, LateError, Policy, PolicyInfo, ProgramError, Snapshot, State
from ..sim.episode import PolicyLoader
from ..sim.events import Release, Swap
from ..sim.robots import Robot
from ..sim.world import World
from .recording import Recording


def clock_of(source: dict[str, Any]) -> str | None:
    """Returns the clock of a stored policy that is a deploy program, and None for any other."""
    return (source.get("file", {}).get("program") or {}).get("clock")


def require_rewind(source: dict[str, Any], purpose: str) -> None:
    """Refuses a stored policy that can be neither rewound nor run again to the same moment."""
    if clock_of(source) == "wall":
        raise InputError(
            f"{source['label']} is a program on the wall clock: it has no rewind and its runs do "
            f"not repeat, and {purpose} needs one or the other"
        )


class StoredCommands:
    """Stands in for a program, and sends what that sent. None of its code runs."""

    def __init__(self, source: dict[str, Any], robot: Robot, recording: Recording) -> None:
        self.source, self._recording, self._step = source, recording, 0
        self._releases = {step: e for step, e in recording.events if isinstance(e, Release)}
        self._steps = np.ascontiguousarray(recording.ticks["step"], int)
        file = source["file"]
        ranges = np.array([file["commands"][axis] for axis in ("vx", "vy", "wz")])
        self.info = PolicyInfo(
            "walker", file["period_s"], ranges, robot.stance, {}, None, program=self
        )

    def before_tick(self, world: World, tick_steps: int) -> Release | None:
        """Returns how the crane left the robot, if it let go on this tick."""
        self._step = world.step
        return self._releases.get(world.step)

    def act(self, state: State, goal: Goal) -> Action:
        """Returns this tick's command. After the last, it fails as the program did."""
        index, ending = self._steps.searchsorted(self._step, "right"), self._recording.ending
        if index == len(self._steps):
            was_late = ending and ending.outcome == "invalid"
            raise (LateError if was_late else ProgramError)("its stored commands end here")
        row = self._recording.ticks[index]
        return Action(
            row["targets"],
            row["kp"],
            row["kd"],
            velocity=row["command"].tolist(),
            speed=row["target_speeds"],
            torque=row["feedforward"],
        )

    def snapshot(self) -> Snapshot:
        """It remembers nothing."""
        return {}

    def _do_nothing(self, *_: Any, **__: Any) -> None:
        """Whatever was done to the program shows in its commands."""

    reset = restore = press = set_overrun = stop = _do_nothing


def with_stored_commands(recording: Recording, load_policy: PolicyLoader) -> PolicyLoader:
    """Returns a loader that puts a recording's commands in the place of any program."""

    def load(source: dict[str, Any], robot: Robot, store: Path | None) -> Policy:
        if clock_of(source):
            return StoredCommands(source, robot, recording)
        return load_policy(source, robot, store)

    return load


def snapshot_to_resume(recording: Recording, step: int) -> int:
    """Returns the step of the snapshot from which a recording can be run up to `step`.

    No snapshot holds a running program, so that has to be started again.
    """

    def holds_program(snapshot: Snapshot) -> bool:
        is_program = clock_of(snapshot["policy_source"]) is not None
        return is_program and snapshot["policy"]["controller"]["is_running"]

    earlier = sorted(taken for taken in recording.snapshots if taken <= step)
    usable = [taken for taken in earlier if not holds_program(recording.snapshots[taken])]
    start = max(usable, default=earlier[0])
    sources = [recording.snapshots[start]["policy_source"]]
    sources += [e.policy for _, e in recording.events_between(start, step) if isinstance(e, Swap)]
    for source in sources if start < step else ():
        require_rewind(source, "going on from an earlier moment")
    return start
