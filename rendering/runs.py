"""A run as it is drawn: its pose, heading and status at any moment. Nothing here needs GL."""

import math
import struct
from dataclasses import dataclass, field

import numpy as np

from ..recordings.recording import Recording
from ..sim import rotations
from .stage import Rgb

_COLOURS = bytes.fromhex(
    "4c9aff ffab40 4fd18b f06eaa b18cff 3ed0d9 e8d44d ff7b6b "
    "9ccc65 8fa3bf d9a679 6c7bff e57fe5 2fa88f c9c9c9 b3b34d"
)
PALETTE: list[Rgb] = [(r / 255, g / 255, b / 255) for r, g, b in struct.iter_unpack("3B", _COLOURS)]
FAILED_RGB: Rgb = (1.0, 0.55, 0.48)
PASSED_RGB: Rgb = (0.5, 0.9, 0.65)

_FOLLOW_S = 0.5
_HEADING_TICKS = 40
_ARM_FOCUS_M = (0.3, 0, 0.7)


@dataclass(eq=False)
class DrawnRun:
    """One robot's recording in a comparison, with its colour."""

    recording: Recording
    colour: Rgb = PALETTE[0]
    ghosts: list[Recording] = field(default_factory=list)
    """What happened before it was branched, oldest first."""
    judged_at_s: float | None = None
    """If it has not fallen by then, its status says that it stayed up."""

    def ghosts_at(self, time_s: float) -> list[Recording]:
        """The ghosts to draw. One that the branch cut off has nothing to show a second later."""
        return [
            ghost
            for ghost in self.ghosts
            if time_s <= ghost.end_s + 1 or ghost.ending or ghost.ticks["down"][-1]
        ]

    def status_at(self, time_s: float) -> tuple[str, Rgb] | None:
        """How it has fared so far, in words and a colour, if there is anything to say."""
        if status := status_at(self.recording, time_s):
            return status
        if self.judged_at_s is None or time_s < self.judged_at_s - 1e-6:
            return None
        return "stayed up", PASSED_RGB


def status_at(recording: Recording, time_s: float) -> tuple[str, Rgb] | None:
    """Says that a run has ended or that its robot is down, in words and a colour."""
    ending = recording.ending if time_s >= recording.end_s - 1e-6 else None
    if ending and ending.outcome == "complete":
        return "completed", PASSED_RGB
    if ending and ending.outcome != "fell":
        return ending.detail, FAILED_RGB
    if recording.ticks["down"][recording.index_at(time_s)]:
        falls = [fall for fall in recording.falls() if fall.time_s <= time_s + 1e-6]
        return (falls[-1].describe() if falls else "on the floor"), FAILED_RGB
    return None


def pose_at(recording: Recording, time_s: float) -> np.ndarray:
    """The `qpos` at a moment. It is interpolated between ticks, so that slow motion is smooth."""
    index = recording.index_at(time_s)
    rows = recording.ticks[index : index + 2]
    before, after = rows["qpos"][[0, -1]].astype(float)
    if len(rows) < 2 or abs(after - before)[:7].max() > 0.3:
        return before
    share = (time_s / recording.step_s - rows["step"][0]) / (rows["step"][1] - rows["step"][0])
    return before + max(share, 0) * (after - before)


def aligned(reference: np.ndarray, qpos: np.ndarray) -> np.ndarray:
    """A reference pose, moved over the ground and turned to where the robot is."""
    # Not the difference of two headings, since a robot that lies down has none.
    turn = rotations.heading_rad(rotations.product(qpos[3:7], rotations.inverse(reference[3:7])))
    quat = rotations.product(rotations.about_z(turn), reference[3:7])
    return np.r_[qpos[:2], reference[2], quat, reference[7:]]


def followed_point(recording: Recording, time_s: float) -> np.ndarray:
    """The point that the camera follows: the mean of where the base has lately been.

    It depends on the time alone, so scrubbing cannot jolt it.
    """
    if recording.header.setup.robot.file.arm:
        return np.array(_ARM_FOCUS_M)
    times_s = time_s - np.linspace(0, _FOLLOW_S, 8)
    rows = recording.ticks[recording.index_at(times_s[-1]) : recording.index_at(time_s) + 2]
    known_s = rows["step"] * recording.step_s
    x, y, z = (np.interp(times_s, known_s, values).mean() for values in rows["qpos"][:, :3].T)
    robot = recording.header.setup.robot.file
    standing_m, z = robot.trunk_height_m, z + robot.landmarks.trunk_position_m[2]
    return np.array([x, y, max(z - 0.15 * standing_m, 0.6 * standing_m)])


def followed_heading_deg(recording: Recording, time_s: float) -> float:
    """The heading that the chase camera follows: the mean of the last ticks spent upright."""
    ticks = recording.ticks[: recording.index_at(time_s) + 1]
    upright = np.flatnonzero(ticks["down"] == 0)[-_HEADING_TICKS:]
    headings = rotations.heading_rad(ticks["qpos"][upright, 3:7].astype(float))
    return math.degrees(math.atan2(np.sin(headings).sum(), np.cos(headings).sum()))
