"""The suite `quick_tracking`, for trackers."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from ....files.errors import InputError
from ....files.hashes import digest_of
from ....files.user_files import UserFiles
from ....policies.motions import MotionOptions, QuaternionOrder
from ....policies.source import PolicySource
from ....sim.motion import RATE_HZ
from ....sim.random_numbers import Mt19937
from ....sim.robots import Robot, load_robot
from ....sim.tasks.growing_pushes import TRACKER_PUSHES, PushedTrackingPlan
from ....sim.terrain import Floor
from ...campaign.runs import Case
from ...campaign.suite import PoliciesAndRobot, PolicyLookup
from ..tracking.clips import Clip, check_clips, folder_clips, own_clip, sample_clips
from .scoring import QuickOptions, QuickSuite, scale_of

_EXCERPT_STREAM = 0


class QuickTrackingOptions(QuickOptions):
    """The options of the quick suite for trackers."""

    motions: list[str] = []
    """Your own motion files or folders. Default: the trackers' own motion, or the sample clips."""
    motion_fps: float | None = Field(default=None, gt=0)
    """The frame rate of motion files that do not state it."""
    motion_quat: QuaternionOrder | None = None
    """The quaternion order of your motion files, unless their labels or body positions show it."""


def _frames_digest(clip: Clip, robot: Robot) -> str:
    """Is equal for the same motion, even inside the networks of different checkpoints."""
    motion = clip.motion(robot)
    return digest_of([motion.fps, motion.packed_qpos])


def with_another_motion(trackers: Sequence[PolicySource], robot: Robot) -> dict[str, str]:
    """Says, by label, which one-motion trackers do not know the motion that most of them know."""
    known, problems = {}, {}
    for tracker in (tracker for tracker in trackers if tracker.file.own_motion):
        try:
            known[tracker.label] = _frames_digest(own_clip(tracker), robot)
        except InputError as error:
            problems[tracker.label] = str(error)
    digests = list(known.values())
    usual = max(known, key=lambda label: digests.count(known[label]), default="")
    others = (label for label, digest in known.items() if digest != known[usual])
    return problems | dict.fromkeys(others, f"it knows only one motion, and not that of {usual}")


def _clips(options: QuickTrackingOptions, trackers: Sequence[PolicySource]) -> list[Clip]:
    if (options.motion_fps or options.motion_quat) and not options.motions:
        raise InputError("--motion-fps and --motion-quat describe the files of --motions")
    if tracker := next((tracker for tracker in trackers if tracker.file.own_motion), None):
        if options.motions:
            raise InputError(f"{tracker.label} knows only its own motion; leave out --motions")
        return [own_clip(tracker)]
    hints = MotionOptions(options.motion_fps, options.motion_quat)
    paths = [Path(argument).expanduser() for argument in options.motions]
    return [
        clip for path in paths for clip in folder_clips(path, path.stem, hints)
    ] or sample_clips()


class QuickTracking(QuickSuite):
    """Up to 7 s of a motion, calm and then under growing pushes. `pick` races trackers on it.

    The seed chooses the clip, the frame at which to start, and the directions of the pushes.
    """

    kind: str = "quick_tracking"
    clips: list[Clip]
    frame_digests: list[str]
    """One for each clip."""
    calm_s: float = 2
    """Added to the time before the first push, as far as the clip is long enough."""
    force_factor: float = 2
    """On the task's own pushes, all of which a good tracker mostly withstands."""
    role = "tracker"
    Options = QuickTrackingOptions

    @classmethod
    def open(
        cls, name: str, options: QuickTrackingOptions, lookup: PolicyLookup
    ) -> tuple[Self, PoliciesAndRobot]:
        chosen = lookup(None)
        robot = load_robot(chosen.robot)
        for label, problem in with_another_motion(chosen.policies, robot).items():
            raise InputError(f"{label}: {problem}; run it on its own")
        clips = _clips(options, chosen.policies)
        digests = [_frames_digest(clip, robot) for clip in clips]
        suite = cls(
            clips=clips, frame_digests=digests, scale=scale_of(robot), prefer=options.prefer
        )
        return suite, chosen

    @property
    def user_files(self) -> list[UserFiles]:
        return [clip.user_files for clip in self.clips]

    def difference_from(self, other: Any) -> str | None:
        if self.frame_digests != other.frame_digests:
            return "the motions differ"
        return super().difference_from(other)

    def check(self, robot: Robot, cases: Sequence[Case]) -> list[str]:
        return check_clips(self.clips, robot)

    def plan(
        self, case: Case, robot: Robot, store: Path | None = None
    ) -> tuple[PushedTrackingPlan, Floor]:
        seed = case.seed or 0
        generator = Mt19937(seed, _EXCERPT_STREAM)
        motion = self.clips[generator.below(len(self.clips))].motion(robot, store)
        spare_s = max((len(motion.qpos) - 1) / motion.fps - TRACKER_PUSHES.end_s, 0)
        calm_s = min(self.calm_s, math.floor(2 * spare_s) / 2)  # A short clip keeps its pushes.
        start_frame = int(generator.uniform(0, spare_s - calm_s) * RATE_HZ)
        scale = self.scale.model_copy(update={"force": self.force_factor * self.scale.force})
        task = PushedTrackingPlan(
            motion=motion, start_frame=start_frame, seed=seed, scale=scale, calm_s=calm_s
        )
        return task, Floor()
