"""`surefoot bench`. Its flags are the general ones here and the fields of the suite's options."""

import inspect
from functools import partial
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from ..bench.campaign.planning import suite_class
from ..bench.campaign.request import Request, RunnerOptions
from ..bench.campaign.results import ResultFolder, Results
from ..bench.campaign.runner import Runner, missing_runs, run_campaign
from ..bench.campaign.suite import SUITES
from ..bench.reports import failure_videos
from ..bench.reports.pages import replay_command
from ..files.phrases import counted
from . import options
from .output import notify, print_json, warn, with_progress
from .report import clips_per_policy, write_and_print
from .suite_flags import app_with_flags, flags_of

# Help is left to the inner command, which knows the suite.
bench = App(name="bench", help_flags=[], version_flags=[], end_of_options_delimiter="")


@bench.default
def _with_any_flags(*arguments: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> Any:
    """Runs `_bench` with the flags of the suite that the first argument names.

    The other suites are imported only if flags come before the suite, or if one is not its own.
    """
    app_with = partial(app_with_flags, "surefoot bench", _bench, RunnerOptions)
    if not arguments or arguments[0].startswith("-"):
        return app_with(flags_of(SUITES.all()))(arguments)
    suite = suite_class(arguments[0])
    flags = flags_of({arguments[0]: suite})
    app = app_with(flags)
    if {"-h", "--help"} & set(arguments):
        app.help = inspect.cleandoc(suite.__doc__ or "")
        return app(["--help"])
    known = {flag for argument in app.assemble_argument_collection() for flag in argument.names}
    asked = {argument.partition("=")[0] for argument in arguments if argument.startswith("--")}
    if asked - known:
        # With every suite's flags, the error can say which ones this suite takes.
        app = app_with(flags_of(SUITES.all()) | flags)
    return app(arguments)


def _bench(
    suite: str,
    /,
    *policies: str,
    out: Path | None = None,
    videos: str = str(failure_videos.DEFAULT_PER_POLICY),
    dry_run: bool = False,
    json: options.Json = False,
    **values: Any,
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
    videos
        How many failures of each policy to film: a number, all or none.
    dry_run
        Check everything and say what would run, but run nothing.
    """
    clips = clips_per_policy(videos)
    request = Request.of(suite, policies, out, values, notify)
    campaign, cases, out = request.campaign, request.cases, request.folder
    options.warn_of_assumptions(campaign.policies)
    if dry_run:
        _describe(request, json)
        return

    def make_all(runner: Runner) -> None:
        results = runner.results
        count = sum(1 for _ in missing_runs(campaign, cases, results))
        earlier = f", {results.count} already in {out}" if results.count else ""
        notify(f"{campaign.title}: {counted(count, 'run')} to make{earlier}")
        for _ in with_progress(
            runner.make(missing_runs(campaign, cases, results)), count, "Running"
        ):
            pass

    with run_campaign(request, make_all, notify) as (results, _):
        summary = write_and_print(results, clips, json)
        if fallible := [p["policy"] for p in summary["policies"] if p["completed"] < p["runs"]]:
            failed = next(run for run in results.runs_of(min(fallible)) if not run.completed)
            notify(f"Watch a failure: {replay_command(out, failed.case)}")


def _describe(request: Request, json: bool) -> None:
    campaign, cases, out = request.campaign, request.cases, request.folder
    labels = campaign.labels
    results = Results(out) if ResultFolder(out).manifest.exists() else None
    runs = sum(1 for _ in missing_runs(campaign, cases, results))
    for note in campaign.notes:
        notify(note)
    warn(*campaign.warnings)
    if json:
        facts = {"title": campaign.title, "policies": labels, "cases": len(cases), "runs": runs}
        print_json(facts | {"out": str(out)})
    else:
        print(
            f"{campaign.title}: would make {counted(runs, 'run')} of {', '.join(labels)} in {out}"
        )
