"""What the window is doing: a free drive, a playlist of clips, an arm's task, or a replay.

The manipulation package is imported only on use, since its needs are an extra.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from ..bench.campaign.results import Results
from ..bench.campaign.runs import Case
from ..bench.suites.tracking.clips import Clip, folder_clips, own_clip, sample_clips
from ..files.errors import InputError, Notify
from ..policies.motions import MotionOptions
from ..policies.source import PolicySource
from ..sim.control import Role
from ..sim.robots import Robot
from ..sim.tasks.tracking import TrackingPlan
from ..sim.terrain import Floor

DEFAULT_POLICIES = {"tracker": "wbc", "manipulator": "expert"}
_GIVEN = "yours"  # The split of the clips that the user named.


@dataclass(frozen=True)
class Mode:
    """What the open runs do. As it is, it stands for a free drive."""

    role: ClassVar[Role] = "walker"
    restarts: ClassVar[bool] = False
    """A reset, or a swap once the run is over, starts new runs."""

    def suits(self, policy: PolicySource) -> bool:
        """Whether a policy can run in it."""
        return True

    def first_for(self, policy: PolicySource) -> Self:
        """Returns the first mode of this kind that suits a policy."""
        return self

    def next(self) -> Self:
        """Returns the next clip or layout."""
        return self

    def title_and_setup(
        self, robot: Robot, floor: Floor, warn: Notify
    ) -> tuple[str, dict[str, Any]]:
        """Returns the title of a new run, and the fields of its `Setup` that the mode decides."""
        return "", {"floor": floor}


@dataclass(frozen=True)
class Replay(Mode):
    """Recordings, with the result folder and the case that they came from."""

    results: Results | None = None
    case: Case | None = None


@dataclass(frozen=True)
class Playlist(Mode):
    """The clips for trackers, and which of them is playing."""

    role, restarts = "tracker", True
    options: MotionOptions
    clips: tuple[Clip, ...] = ()
    index: int = 0
    start_frame: int = 0

    def at(self, index: int, start_frame: int = 0) -> Self:
        """Returns it at another clip or frame."""
        return replace(self, index=index, start_frame=start_frame)

    def adding(self, paths: Sequence[Path]) -> Self:
        """Returns it with the clips in some files or folders, at the first of them."""
        added = [clip for path in paths for clip in folder_clips(path, _GIVEN, self.options)]
        return replace(self, clips=(*self.clips, *added)).at(len(self.clips))

    def require_use_of_given_clips(self, tracker: PolicySource) -> None:
        """Refuses to start a tracker that would ignore the clips that the user named."""
        if tracker.file.own_motion and any(clip.split == _GIVEN for clip in self.clips):
            raise InputError(f"{tracker.label} tracks only its own motion; drop --motion")

    def suits(self, policy: PolicySource) -> bool:
        return not policy.file.own_motion or self.clips[self.index].tracker == policy.label

    def first_for(self, policy: PolicySource) -> Self:
        """A tracker's built-in clip joins now, and so do the samples if it finds nothing else."""
        owner, clips = policy.label if policy.file.own_motion else None, self.clips
        if all(clip.tracker != owner for clip in clips):
            clips += (own_clip(policy),) if owner else tuple(sample_clips())
        return replace(self, clips=clips).at([clip.tracker for clip in clips].index(owner))

    def next(self) -> Self:
        return self.at((self.index + 1) % len(self.clips))

    def title_and_setup(
        self, robot: Robot, floor: Floor, warn: Notify
    ) -> tuple[str, dict[str, Any]]:
        clip = self.clips[self.index]
        motion = clip.motion(robot, warn=lambda why: warn(f"{clip.name}: {why}"))
        plan = TrackingPlan(motion=motion, start_frame=self.start_frame)
        return motion.name, {"task": plan, "floor": floor}


@dataclass(frozen=True)
class ArmTask(Mode):
    """A built-in task by name or id, and which of the benchmark's layouts of it."""

    role, restarts = "manipulator", True
    name: str = "pick"
    repeat: int = 0

    def next(self) -> Self:
        return replace(self, repeat=self.repeat + 1)

    def title_and_setup(
        self, robot: Robot, floor: Floor, warn: Notify
    ) -> tuple[str, dict[str, Any]]:
        from ..manipulation.spec import built_in_spec
        from ..manipulation.task import PHYSICS, ManipulationPlan

        spec = built_in_spec()
        (scene,) = spec.chosen([self.name])
        seeds = spec.seeds[scene.task_id]
        plan = ManipulationPlan(scenery=scene, seed=seeds[self.repeat % len(seeds)])
        setup = {"task": plan, "floor": plan.floor, "physics": PHYSICS}
        return f"{scene.name}, layout {self.repeat}", setup
