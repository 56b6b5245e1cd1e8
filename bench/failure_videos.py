"""Short clips of the seconds around each fall."""

from collections.abc import Iterator, Sequence

from ..recordings.scene import Track
from ..recordings.storage import load_recording
from ..recordings.video import VideoOptions, export_video
from .results import Results
from .suite import Run

DEFAULT_PER_POLICY = 2
_BEFORE_FALL_S, _AFTER_FALL_S = 3.0, 1.2


def failures(results: Results, per_policy: int | None = None) -> list[Run]:
    """Those with a recording.

    First repeats come first, so that a few clips show different tests.
    """
    chosen = []
    for runs in results.by_policy().values():
        kept = [
            run
            for run in runs
            if results.folder.recording(run.policy, run.case).is_file() and run.outcome != "error"
        ]
        chosen += sorted(kept, key=lambda run: run.case.repeat or 0)[:per_policy]
    return chosen


def cut_videos(results: Results, runs: Sequence[Run]) -> Iterator[Run]:
    for run in runs:
        recording = load_recording(results.folder.recording(run.policy, run.case))
        falls = recording.falls()
        moment_s = falls[-1].time_s if falls and run.outcome == "fell" else recording.end_s
        start_s = max(moment_s - _BEFORE_FALL_S, 0)
        if falls and (push := falls[-1].push):
            start_s = max(min(start_s, push.start_s - 0.5), 0)
        options = VideoOptions(from_s=start_s, to_s=moment_s + _AFTER_FALL_S, width=854, height=480)
        export_video([Track(recording.excerpt(start_s - 1))], results.folder.video(run), options)
        yield run
