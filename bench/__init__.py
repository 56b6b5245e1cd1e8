"""Suites, the runner, statistics and reports."""

import os
import sys
from functools import partial
from typing import Any

from ..files.errors import InputError, system_errors_as_input
from ..files.names import Argument, as_argument
from .campaign.runs import Case
from .campaign.suite import Suite
from .pick import pick

__all__ = ["Case", "Suite", "evaluate", "pick", "preflight"]


@system_errors_as_input()
def evaluate(
    suite: Argument, *policies: Argument, out: Argument | None = None, **options: Any
) -> dict[str, Any]:
    """Scores policies as `surefoot bench SUITE POLICY... --videos none` does.

    Returns the content of `summary.json`. `out` is the result folder, by default one under
    `runs/`. `options` are the suite's flags and those for how the runs are made, such as
    `seeds="0-9"` or `jobs=4`. Raises `surefoot.sim.InputError` where the command would refuse.
    """
    from .campaign.request import Request
    from .campaign.runner import Runner, missing_runs, run_campaign
    from .reports.report import write_report
    from .reports.summary import write_summary

    def make_all(runner: Runner) -> None:
        for _ in runner.make(missing_runs(request.campaign, request.cases, runner.results)):
            pass

    notify = partial(print, file=sys.stderr)
    request = Request.of(suite, policies, out, options, notify)
    with run_campaign(request, make_all, notify) as (results, _):
        write_report(results, summary := write_summary(results))
    return summary


@system_errors_as_input()
def preflight(*policies: Argument, out: Argument | None = None, **options: Any) -> dict[str, Any]:
    """Tries policies on an imperfect robot, as `surefoot preflight POLICY...` does.

    Returns what that command prints with `--json`. `out` is the folder for the report and the
    recordings, by default a new one under `runs/`. `options` are the command's flags, such as
    `robot="go2"` or `noise=1`. Raises `surefoot.sim.InputError` where the command would refuse.
    """
    # Imported here, because the workers of every campaign import `bench`.
    from ..diagnosis.preflight.running import PreflightOptions
    from ..files.documents import validate
    from .reports.preflight import write_preflight

    if not all(isinstance(policy, str | os.PathLike) for policy in policies):
        raise InputError("give each policy as a name or a path; unpack a list with *")
    flags = validate(PreflightOptions, options | {"out": out})
    arguments = [as_argument(policy) for policy in policies]
    subjects = flags.subjects_with_motion(arguments, partial(print, file=sys.stderr))
    conditions = flags.imperfections_of(subjects[0].robot)
    return write_preflight(subjects, conditions, flags, flags.out).as_data()
