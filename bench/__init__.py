"""Suites, the runner, statistics and reports."""

import os
import sys
from functools import partial
from typing import Any

from ..files.errors import system_errors_as_input
from .campaign.runs import Case
from .campaign.suite import Suite
from .pick import pick
from .preflight import preflight

__all__ = ["Case", "Suite", "evaluate", "pick", "preflight"]


@system_errors_as_input()
def evaluate(
    suite: str | os.PathLike[str],
    *policies: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    **options: Any,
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
