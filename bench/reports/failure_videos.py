"""Short clips of the seconds around each fall."""

from collections.abc import Iterator, Sequence

from ...recordings.storage import load_recording
from ...rendering.runs import DrawnRun
from ...rendering.video import VideoOptions, export_video
from ..campaign.results import Results
from ..campaign.runs import Run

DEFAULT_PER_POLICY = 2


def failures(results: Results, per_policy: int | None = None) -> list[Run]:
    """Returns the failed runs that have a recording, at most `per_policy` of each policy.

    First repeats come first, so that a few clips show different tests.
    """
    chosen, recorded = [], {path.stem for path in results.folder.recordings.glob("*")}
    for label in results.labels:
        failed = (run for run in results.runs_of(label) if run.outcome not in ("complete", "error"))
        kept = [run for run in failed if run.stem in recorded]
        chosen += sorted(kept, key=lambda run: run.case.repeat or 0)[:per_policy]
    return chosen


def cut_videos(results: Results, runs: Sequence[Run]) -> Iterator[Run]:
    """Films the end of each run, and yields the run when its video is written."""
    for run in runs:
        recording = load_recording(results.folder.recording(run.policy, run.case))
        start_s, end_s = results.campaign.scoring.video_range_s(recording)
        options = VideoOptions(from_=start_s, to=end_s, size="854x480")
        export_video([DrawnRun(recording.excerpt(start_s - 1))], results.folder.video(run), options)
        yield run
