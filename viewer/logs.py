"""Real robots' logs in the window: the real robot is solid, and its simulation is its ghost."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..files.errors import Notify
from ..files.names import Argument
from ..recordings.recording import Recording
from ..sim.tasks.log import LogPlan
from .playback import OpenRun

NOTABLE_RAD, LARGE_RAD = 0.04, 0.12
_MOST_POINTS = 4000


def plan_of(recording: Recording) -> LogPlan | None:
    """Returns what a recording says of its log, if it is of one."""
    return task if isinstance(task := recording.header.setup.task, LogPlan) else None


def read_logs(
    names: Sequence[Argument], robot: str | None, map_file: Path | None, notify: Notify
) -> list[Recording]:
    """Returns each log as a recording, followed by its simulation if it has commands."""
    from ..diagnosis.fitting.comparison import recordings_to_watch
    from ..recordings.logs.reading import LogReader

    reader, recordings = LogReader.of(names, robot, map_file, notify), []
    for name in names:
        log = reader.read(name, notify)
        for note in log.notes:
            notify(f"{log.name}: {note}")
        recordings += recordings_to_watch(log)
    return recordings


def runs_of(recordings: Sequence[Recording]) -> list[OpenRun]:
    """Returns a run for each recording. A log's simulation becomes the ghost of that log."""
    runs: list[OpenRun] = []
    for recording in recordings:
        plan, last = plan_of(recording), runs[-1].recording if runs else None
        is_its_replay = plan and plan.is_replay and last and plan_of(last)
        if is_its_replay and last and np.array_equal(last.ticks["step"], recording.ticks["step"]):
            runs[-1].ghosts = [recording]
        else:
            runs.append(OpenRun(recording))
    return runs


class JointErrors(NamedTuple):
    """How far a log's simulation is from it, over time."""

    times_s: np.ndarray
    rms_rad: np.ndarray
    worst_rad: np.ndarray


def joint_gaps_rad(real: Recording, simulated: Recording, rows: slice | int) -> np.ndarray:
    """Returns the simulated angles less the real ones."""
    return (simulated.ticks["qpos"][rows] - real.ticks["qpos"][rows])[..., 7:]


@lru_cache(maxsize=4)
def joint_errors(real: Recording, simulated: Recording) -> JointErrors:
    """Returns the errors of all rows. In a long log, each point is the worst of several rows."""
    gaps_rad = abs(joint_gaps_rad(real, simulated, slice(None)))
    starts = np.arange(0, len(gaps_rad), len(gaps_rad) // _MOST_POINTS + 1)
    errors_rad = np.sqrt(np.square(gaps_rad).mean(axis=1)), gaps_rad.max(axis=1)
    return JointErrors(real.times_s[starts], *(np.maximum.reduceat(e, starts) for e in errors_rad))
