"""`surefoot report`, and the ending that it shares with `bench`."""

from pathlib import Path
from typing import Any

from ..bench.campaign.results import ResultFolder, Results
from ..bench.campaign.runs import Run
from ..bench.pick.page import race_section
from ..bench.reports import failure_videos, tables
from ..bench.reports.report import write_report
from ..bench.reports.summary import write_summary
from ..files.errors import InputError
from ..files.names import command_line
from . import options
from .output import notify, print_json, print_tables, warn, with_progress


def report(folder: Path, /, *, videos: str = "none", json: options.Json = False) -> None:
    """Write a result folder's summary and report again, without simulating.

    Parameters
    ----------
    folder
        A result folder, or one that MotionDecode's evaluator wrote.
    videos
        How many failures of each policy to film: a number, all or none.
    """
    clips = clips_per_policy(videos)
    if not ResultFolder(folder).manifest.exists() and _rescore_foreign(folder, json):
        return
    with Results.extending(folder, ResultFolder(folder).read_campaign()) as results:
        if lost := results.campaign.scoring.rescore(results):
            warn(
                f"{len(lost)} runs, such as {lost[0].policy} on {lost[0].case}, keep their old "
                "scores, since their trajectories are missing or damaged; "
                "`bench --skip-existing` makes them again"
            )
        write_and_print(results, clips, json)


def _rescore_foreign(folder: Path, json: bool) -> bool:
    """Scores a folder of MotionDecode's evaluator, if it is one. Its own files stay as they are."""
    from ..bench.suites.tracking import totals, upstream_files  # `bench` need not pay for these.

    if not upstream_files.trajectories_in(folder):
        return False
    by_split = upstream_files.rescore_foreign(folder, out := folder / "rescored", warn)
    policies = totals.ranked(by_split)
    if json:
        print_json({"policies": policies, "out": str(out)})
    else:
        print_tables(totals.tables(f"{folder}, rescored", policies, []))
    notify(f"Wrote {out}")
    return True


def clips_per_policy(videos: str) -> int | None:
    """Reads the value of `--videos`. None stands for all."""
    if videos.lower() in ("all", "none"):
        return None if videos.lower() == "all" else 0
    if not videos.isdecimal():
        raise InputError(f"--videos should be a number, all or none, not {videos!r}")
    return int(videos)


def write_and_print(results: Results, clips: int | None, json: bool) -> dict[str, Any]:
    """Writes and prints the summary and report, and films failures. Returns the summary.

    The summary is written first, so that a failed video cannot cost the scores.
    """
    summary = write_summary(results)
    opening = race_section(results)
    path = write_report(results, summary, opening)
    if json:
        print_json(summary | {"out": str(results.folder.path)})
    else:
        scores = tables.score_tables(results.campaign.scoring, summary)
        scores[0].notes += summary["notes"]
        print_tables([*scores, *tables.measures_table(summary, tables.MAIN_MEASURES)])
        if causes := tables.causes_table(summary):
            print_tables(causes, text_columns=2)
    warn(*summary["warnings"])
    if clips != 0:
        _film_failures(results, clips)
        write_report(results, summary, opening)
    notify(f"Report: {path}")
    return summary


def _film_failures(results: Results, per_policy: int | None) -> None:
    def unfilmed(count: int | None) -> list[Run]:
        return [
            run
            for run in failure_videos.failures(results, count)
            if not results.folder.video(run).exists()
        ]

    wanted = unfilmed(per_policy)
    try:
        for _ in with_progress(
            failure_videos.cut_videos(results, wanted), len(wanted), "Filming failures"
        ):
            pass
    except InputError as error:
        return warn(f"the scores are saved, but a video failed: {error}")
    if per_policy and (rest := unfilmed(None)):
        command = command_line("report", results.folder.path, "--videos", "all")
        notify(f"Film the other {len(rest)} failures: {command}")
    return None
