"""`surefoot bench`. Its flags are the general ones here and the fields of the suite's options."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from ..bench.campaign import placing, planning, runner
from ..bench.campaign.campaign import Campaign
from ..bench.campaign.results import ResultFolder, Results
from ..bench.campaign.runs import Case
from ..bench.reports import failure_videos
from ..bench.reports.report import replay_command
from ..files.documents import validate
from ..files.errors import InputError
from . import options
from .output import counted, print_json, say, warn, with_progress
from .report import clips_per_policy, write_and_print
from .suite_flags import run_with_suite_flags

_DEFAULTS = runner.RunnerOptions()

# Help is left to the inner command, which knows the suite.
bench = App(name="bench", help_flags=[], version_flags=[], end_of_options_delimiter="")


@bench.default
def _with_any_flags(*words: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> None:
    run_with_suite_flags("surefoot bench", _bench, words)


def _bench(
    suite: str,
    /,
    *policies: str,
    policy: Annotated[tuple[str, ...], Parameter(show=False)] = (),
    out: Annotated[Path | None, Parameter(alias="--output-dir")] = None,
    jobs: Annotated[options.Jobs, Parameter(alias="--max-workers")] = None,
    scheduler: str | None = None,
    hang_timeout: float = _DEFAULTS.hang_timeout,
    recordings_gb: float = _DEFAULTS.recordings_gb,
    videos: str = str(failure_videos.DEFAULT_PER_POLICY),
    dry_run: bool = False,
    json: options.Json = False,
    **suite_values: Any,
) -> None:
    """Score policies on a suite. Running it again finishes what is missing.

    Parameters
    ----------
    suite
        A name from `surefoot suites list`, a folder, or datasets/org/name[@rev].
    policies
        Catalogue names, files, folders, Hub ids, or all. LABEL=POLICY renames one.
    out
        The result folder. Default: one under runs/, named after the campaign.
    scheduler
        Run on the Dask cluster at this address, such as tcp://host:8786.
    hang_timeout
        A run ends as an error if a tick, or loading an adapter, takes longer than this, in s.
    recordings_gb
        Keep at most this much of recordings.
    videos
        How many failures of each policy to film: a number, all or none.
    dry_run
        Check everything and say what would run, but run nothing.
    """
    clips = clips_per_policy(videos)
    runner_options = validate(
        runner.RunnerOptions,
        {
            "jobs": options.processes(jobs),
            "scheduler": scheduler,
            "hang_timeout": hang_timeout,
            "recordings_gb": recordings_gb,
        },
    )
    suite_options = planning.suite_options(suite, suite_values)
    campaign, _ = planning.plan(suite, [*policies, *policy], suite_values, say, hang_timeout)
    options.warn_of_assumptions(campaign.policies)
    out, campaign, cases = placing.place(campaign, suite_options, out, hang_timeout, say)
    if dry_run:
        return _describe(campaign, cases, out, json)

    with Results.extending(out, campaign) as results:
        results.expect(campaign.labels, cases, suite_options)
        count = sum(1 for _ in runner.missing_runs(campaign, cases, results))
        earlier = f", {results.count} already in {out}" * bool(results.count)
        say(f"{campaign.title}: {counted(count, 'run')} to make{earlier}")
        try:
            with runner.open_runner(results, runner_options, say) as workers:
                made = workers.make(runner.missing_runs(campaign, cases, results))
                for _ in with_progress(made, count, "Running"):
                    pass
        except (KeyboardInterrupt, InputError):
            say(f"{out} keeps {counted(results.count, 'run')}. The same command finishes the rest.")
            raise
        summary = write_and_print(results, clips, json)
        if fallible := [p["policy"] for p in summary["policies"] if p["completed"] < p["runs"]]:
            failed = next(run for run in results.runs_of(min(fallible)) if not run.completed)
            say(f"Watch a failure: {replay_command(out, failed)}")
    return None


def _describe(campaign: Campaign, cases: list[Case], out: Path, json: bool) -> None:
    labels = campaign.labels
    results = Results(out) if ResultFolder(out).manifest.exists() else None
    runs = sum(1 for _ in runner.missing_runs(campaign, cases, results))
    for note in campaign.notes:
        say(note)
    for warning in campaign.warnings:
        warn(warning)
    if json:
        facts = {"title": campaign.title, "policies": labels, "cases": len(cases), "runs": runs}
        print_json(facts | {"out": str(out)})
    else:
        print(
            f"{campaign.title}: would make {counted(runs, 'run')} of {', '.join(labels)} in {out}"
        )
