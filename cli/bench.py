from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..bench.campaign import planning, runner
from ..bench.campaign.campaign import Campaign
from ..bench.campaign.request import Request
from ..bench.campaign.results import ResultFolder, Results
from ..bench.campaign.suite import Case
from ..bench.reports import failure_videos
from ..bench.reports.report import replay_command
from ..files.documents import validate
from ..files.errors import InputError
from . import options
from .output import counted, print_json, say, warn, with_progress
from .report import clips_per_policy, publish

_MEANS = runner.RunnerOptions()


def bench(
    suite: str,
    /,
    *policies: str,
    policy: Annotated[tuple[str, ...], Parameter(show=False)] = (),
    request: Annotated[Request | None, Parameter(name="*", group="Which runs")] = None,
    out: Annotated[Path | None, Parameter(alias="--output-dir")] = None,
    jobs: Annotated[options.Jobs, Parameter(alias="--max-workers")] = None,
    scheduler: str | None = None,
    hang_timeout: float = _MEANS.hang_timeout,
    recordings_gb: float = _MEANS.recordings_gb,
    videos: str = str(failure_videos.DEFAULT_PER_POLICY),
    dry_run: bool = False,
    json: options.Json = False,
) -> None:
    """Score policies on a suite. Running it again finishes what is missing.

    Parameters
    ----------
    suite
        tour, tour90, scenarios, tracking, manipulation, a folder, or datasets/org/name[@rev].
    policies
        Catalogue names, files, folders, Hub ids, or all. LABEL=POLICY renames one.
    out
        The result folder. Default: one under runs/, named after the campaign.
    scheduler
        Run on the Dask cluster at this address, such as tcp://host:8786.
    hang_timeout
        A run ends as an error if one tick takes longer than this, in s.
    recordings_gb
        Keep at most this much of recordings.
    videos
        How many failures of each policy to film: a number, all or none.
    dry_run
        Check everything and say what would run, but run nothing.
    """
    clips, request = clips_per_policy(videos), request or Request()
    means = validate(
        runner.RunnerOptions,
        {
            "jobs": options.processes(jobs),
            "scheduler": scheduler,
            "hang_timeout": hang_timeout,
            "recordings_gb": recordings_gb,
        },
    )
    campaign, cases = planning.plan(suite, [*policies, *policy], request, say)
    options.warn_of_assumptions(campaign.policies)
    out = out or planning.default_folder(campaign)
    if dry_run:
        return _describe(campaign, cases, out, json)

    with Results.extending(out, campaign) as results:
        results.review(request, campaign, cases)
        for source in campaign.policies:
            if source.file.needs_trust and source.label in results.labels:
                warn(
                    f"the earlier runs of {source.label} are kept, though its weights cannot be "
                    "checked; if they have changed, give it a new LABEL="
                )
        count = sum(1 for _ in runner.missing_runs(campaign, cases, results))
        earlier = f", {results.count} already in {out}" * bool(results.count)
        say(f"{campaign.title}: {counted(count, 'run')} to make{earlier}")
        made = runner.make_runs(results, runner.missing_runs(campaign, cases, results), means, say)
        try:
            for _ in with_progress(made, count, "Running"):
                pass
        except (KeyboardInterrupt, InputError):
            say(f"{out} keeps {counted(results.count, 'run')}. The same command finishes the rest.")
            raise
        summary = publish(results, clips, json)
        if fallible := [p["policy"] for p in summary["policies"] if p["completed"] < p["runs"]]:
            failed = next(run for run in results.runs_of(min(fallible)) if not run.completed)
            say(f"Watch a failure: {replay_command(out, failed)}")
    return None


def _describe(campaign: Campaign, cases: list[Case], out: Path, json: bool) -> None:
    labels = [policy.label for policy in campaign.policies]
    ResultFolder(out).require_room_for(campaign)
    results = Results(out) if ResultFolder(out).manifest.exists() else None
    runs = sum(1 for _ in runner.missing_runs(campaign, cases, results))
    for warning in campaign.warnings:
        warn(warning)
    if json:
        facts = {"title": campaign.title, "policies": labels, "cases": len(cases), "runs": runs}
        print_json(facts | {"out": str(out)})
    else:
        print(
            f"{campaign.title}: would make {counted(runs, 'run')} of {', '.join(labels)} in {out}"
        )
