"""The clips that trackers can be given in the window."""

from collections.abc import Sequence
from pathlib import Path

from ..bench.suites.tracking.clips import Clip, folder_clips, own_clip, sample_clips
from ..policies.motions import MotionOptions
from ..policies.source import PolicySource


class Playlist:
    """The clips, and which of them is playing.

    A tracker's own clip joins when that tracker is first chosen, and so do the samples when a
    tracker finds nothing else.
    """

    GIVEN = "yours"

    def __init__(self, paths: Sequence[Path], options: MotionOptions) -> None:
        self.options = options
        self.clips: list[Clip] = []
        self.index = self.start_frame = 0
        self.add(paths)

    def add(self, paths: Sequence[Path]) -> int:
        """Adds the clips in some files or folders, and returns the index of the first."""
        first = len(self.clips)
        self.clips += [
            clip for path in paths for clip in folder_clips(path, self.GIVEN, self.options)
        ]
        return first

    def suits(self, index: int, tracker: PolicySource) -> bool:
        """Whether a tracker can follow a clip."""
        return not tracker.file.own_motion or self.clips[index].tracker == tracker.label

    def first_for(self, tracker: PolicySource) -> int:
        """The index of the first clip that a tracker can follow."""
        owner = tracker.label if tracker.file.own_motion else None
        if all(clip.tracker != owner for clip in self.clips):
            self.clips += [own_clip(tracker)] if owner else sample_clips()
        return next(index for index, clip in enumerate(self.clips) if clip.tracker == owner)
