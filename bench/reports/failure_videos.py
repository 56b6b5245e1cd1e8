"""Short clips of the seconds around each fall."""

from collections.abc import Iterator, Sequence

from ...policies.policy import load_stored_policy
from ...recordings.landing import LANDING_S
from ...recordings.storage import load_recording
from ...rendering.export import VideoOptions
from ...rendering.runs import DrawnRun
from ...rendering.video import export_video
from ..campaign.results import Results
from ..campaign.runs import Run
from .colours import colours_of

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
        drawn = DrawnRun(recording.excerpt(start_s - 1), colours_of([recording])[0])
        # A policy that is code runs only in workers, so its clip ends where its run did.
        drawn.land(load_stored_policy, warn=str)
        if run.outcome == "fell" and (falls := recording.falls()):
            end_s = max(end_s, falls[-1].time_s + LANDING_S)
        options = VideoOptions(from_=start_s, to=end_s, size="854x480", draft=True)
        export_video([drawn], results.folder.video(run), options)
        yield run
