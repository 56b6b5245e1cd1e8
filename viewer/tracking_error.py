"""How far a tracker is from its reference: body by body, and along the timeline."""

from weakref import WeakKeyDictionary

import numpy as np

from ..bench.suites.tracking.metrics import ERROR_BODIES
from ..recordings.recording import Recording
from ..rendering.runs import aligned
from ..sim.motion import body_poses
from ..sim.robots import Robot, load_robot

NOTABLE_M, LARGE_M = 0.06, 0.15
_EVERY_S = 0.1
_MOST_PER_FRAME = 20


def _measured_bodies(robot: Robot) -> list[str]:
    return [name for name in ERROR_BODIES if name in robot.frame_names] or robot.body_names[1:15]


def body_errors_m(recording: Recording, time_s: float) -> dict[str, float]:
    """Each body's distance from the reference pose, once that is moved to where the robot stands.

    The protocol's errors are not used, since they jump while a robot lies on the ground.
    """
    setup, row = recording.header.setup, recording.ticks[recording.index_at(time_s)]
    robot = load_robot(setup.robot, recording.store)
    wanted = setup.task.ghost(robot, row["step"] * recording.step_s)
    assert wanted is not None
    (ours, theirs), _ = body_poses(robot, np.array([row["qpos"], aligned(wanted, row["qpos"])]))
    distances_m = np.linalg.norm(ours - theirs, axis=1)
    return {name: float(distances_m[robot.frame_id(name)]) for name in _measured_bodies(robot)}


class TrackingErrors:
    """The mean and the worst body's error of recordings, worked out a little on each frame."""

    def __init__(self) -> None:
        self._rows = WeakKeyDictionary[Recording, list[tuple[float, float, float]]]()

    def of(self, recording: Recording) -> np.ndarray:
        """Rows of time, mean error and largest error, as far as they are known yet."""
        rows = self._rows.setdefault(recording, [])
        for _ in range(_MOST_PER_FRAME):
            time_s = recording.start_s + _EVERY_S * len(rows)
            if time_s > recording.end_s:
                break
            errors_m = list(body_errors_m(recording, time_s).values())
            rows.append((time_s, sum(errors_m) / len(errors_m), max(errors_m)))
        return np.array(rows).reshape(-1, 3)
