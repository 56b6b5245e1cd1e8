"""A run as it is drawn: its pose, heading and status at any moment. Nothing here needs GL."""

import math
import struct
from dataclasses import dataclass, field

import numpy as np

from ..files.errors import InputError, Notify
from ..recordings.landing import ends_in_mid_fall, with_landing
from ..recordings.recording import Recording
from ..sim import rotations
from ..sim.episode import PolicyLoader
from .surfaces import Rgb
from .wording import describe_fall

# They stand out on white paper and in the dark window alike.
_COLOURS = bytes.fromhex(
    "3b8bf0 f0a020 22b573 e8589c 9a72f0 1cb8c8 c4b420 e8604c "
    "7fb83c 7489a8 b9824f 5c68f0 d060d8 1f9080 a0a0a0 8f9130"
)
PALETTE: list[Rgb] = [(r / 255, g / 255, b / 255) for r, g, b in struct.iter_unpack("3B", _COLOURS)]
FAILED_RGB: Rgb = (0.76, 0.16, 0.13)
PASSED_RGB: Rgb = (0.09, 0.48, 0.28)

FOLLOW_S = 0.5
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
    landings: dict[Recording, Recording | None] = field(default_factory=dict)
    """For a recording that ends in mid-fall: a copy that goes on, or None if there can be none."""

    def shown(self, recording: Recording | None = None) -> Recording:
        """Its recording, or a ghost's, with the landing of its fall if that has been simulated."""
        recording = recording or self.recording
        return (recording.ending and self.landings.get(recording)) or recording

    @property
    def end_s(self) -> float:
        """The last moment that can be shown."""
        return self.shown().end_s

    @property
    def unlanded(self) -> list[Recording]:
        """Those of its recording and its ghosts whose landing is still to be simulated."""
        recordings = self.recording, *self.ghosts
        return [one for one in recordings if one not in self.landings and ends_in_mid_fall(one)]

    def land(self, load_policy: PolicyLoader, warn: Notify, until_s: float | None = None) -> None:
        """Simulates the landing of each fall that ended a recording before `until_s`."""
        for recording in self.unlanded:
            if until_s is None or recording.end_s < until_s:
                try:
                    self.landings[recording] = with_landing(recording, load_policy)
                except InputError as error:
                    self.landings[recording] = None
                    warn(f"the fall of {recording.label} is shown without its landing: {error}")

    def ghosts_at(self, time_s: float) -> list[Recording]:
        """The ghosts to draw. One that the branch cut off has nothing to show a second later."""
        return [
            ghost
            for ghost in self.ghosts
            if time_s <= ghost.end_s + 1 or ghost.ending or ghost.ticks["down"][-1]
        ]

    def status_at(self, time_s: float, *, brief: bool = False) -> tuple[str, Rgb] | None:
        """How it has fared so far, in words and a colour, if there is anything to say."""
        if status := status_at(self.recording, time_s, brief=brief):
            return status
        if self.judged_at_s is None or time_s < self.judged_at_s - 1e-6:
            return None
        return "stayed up", PASSED_RGB


def status_at(
    recording: Recording, time_s: float, *, brief: bool = False
) -> tuple[str, Rgb] | None:
    """Says that a run has ended or that its robot is down, in words and a colour.

    With `brief`, the push that came before a fall is left out.
    """
    ending = recording.ending if time_s >= recording.end_s - 1e-6 else None
    if ending and ending.outcome == "complete":
        return "completed", PASSED_RGB
    if ending and ending.outcome != "fell":
        return ending.detail, FAILED_RGB
    if recording.ticks["down"][recording.index_at(time_s)]:
        falls = [fall for fall in recording.falls() if fall.time_s <= time_s + 1e-6]
        if not falls:
            return "on the floor", FAILED_RGB
        return (falls[-1].words if brief else describe_fall(recording, falls[-1])), FAILED_RGB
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
    times_s = time_s - np.linspace(0, FOLLOW_S, 8)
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
