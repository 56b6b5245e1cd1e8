"""`surefoot pick`. Its flags are the general ones here and the fields of the suite's options."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Parameter

from ..bench.campaign.suite import SUITES
from ..bench.pick.outcome import Outcome
from ..bench.pick.request import DEFAULT_SUITES, PickOptions, PickRequest
from ..bench.pick.running import run_pick
from ..bench.pick.sentence import declines
from ..bench.pick.tables import race_tables
from ..bench.reports.pages import replay_command
from . import options
from .output import notify, print_json, print_tables, share_done, warn
from .suite_flags import app_with_flags, flags_of

# Help is left to the inner command, which knows the suites' flags.
pick = App(name="pick", help_flags=[], version_flags=[], end_of_options_delimiter="")


@pick.default
def _with_any_flags(*arguments: Annotated[str, Parameter(allow_leading_hyphen=True)]) -> int:
    names_a_suite = any(each.partition("=")[0] == "--suite" for each in arguments)
    suites = {name: SUITES[name] for name in DEFAULT_SUITES.values()}
    flags = flags_of(SUITES.all() if names_a_suite else suites)
    return app_with_flags("surefoot pick", _pick, PickOptions, flags)(arguments) or 0


def _pick(
    *policies: str,
    suite: str | None = None,
    out: Path | None = None,
    json: options.Json = False,
    **values: Any,
) -> int:
    """Race checkpoints against each other, and say which one to take.

    It drops those that fail `check`, stops running each of the others once it is shown to be worse,
    and gives the finalists a preflight. The score is for following, pushes and gentleness. Running
    it again resumes, and takes in new checkpoints. It exits with 1 if no checkpoint passes `check`.

    Parameters
    ----------
    policies
        A run folder, a folder of runs, files, patterns, catalogue names or Hub ids.
    suite
        The suite to race on, whose flags then apply. Default: quick, or quick_tracking.
    out
        The result folder. Checkpoints that it already holds race too. Default: one under runs/.
    """
    request = PickRequest.of(policies, suite, out, values, notify)
    options.warn_of_assumptions(request.campaign.policies)
    outcome = run_pick(request, notify, share_done)
    warn(*outcome.warnings)
    if outcome.best:
        notify(f"Report: {request.folder / 'report.html'}")
        notify(f"Watch it: {replay_command(request.folder, request.cases[0], outcome.best[0])}")
    if json:
        print_json(outcome.as_data(request.folder))
    else:
        _print(outcome, request)
    return int(not outcome.best)


def _print(outcome: Outcome, request: PickRequest) -> None:
    if outcome.best:
        print_tables(race_tables(outcome))
    if left_out := outcome.left_out():
        print("Not raced:", *left_out, sep="\n  ", end="\n\n")
    print(*declines(outcome), outcome.sentence, sep="\n\n")
    if not outcome.best:
        return
    taken = next(each for each in request.checkpoints if each.label == outcome.best[0])
    print()
    if weights := outcome.checkpoints[0].weights:
        path = request.folder / weights.copy_path if weights.has_changed else taken.network
        print(f"File: {path} (sha256 {weights.sha256})")
    if taken.policy and not taken.policy.file.needs_trust:
        print(f"Export it: {outcome.export_command(request.folder)}")
