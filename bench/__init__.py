"""Suites, the runner, statistics and reports."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..files.errors import InputError, system_errors_as_input
from .pick import pick
from .preflight import preflight

if TYPE_CHECKING:
    from .campaign.suite import Case, Suite

__all__ = ["Case", "Suite", "evaluate", "pick", "preflight"]


def __getattr__(name: str) -> Any:
    """Imports the classes when they are asked for, since every worker imports this package."""
    if name not in ("Case", "Suite"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .campaign import suite

    return getattr(suite, name)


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
    from ..files.documents import validate
    from .campaign import placing, planning, runner
    from .campaign.results import Results
    from .reports.report import write_report
    from .reports.summary import write_summary

    say = partial(print, file=sys.stderr)
    if not all(isinstance(word, str | os.PathLike) for word in (suite, *policies)):
        raise InputError(
            "give the suite and each policy as a name or a path of its own; unpack a list with *"
        )
    if not isinstance(out, str | os.PathLike | None):
        raise InputError(f"out should be a path, not {out!r}")
    how = {name: options.pop(name) for name in runner.RunnerOptions.model_fields if name in options}
    runner_options, word = validate(runner.RunnerOptions, how), os.fspath(suite)
    suite_options, timeout_s = planning.suite_options(word, options), runner_options.hang_timeout
    campaign, _ = planning.plan(word, [os.fspath(p) for p in policies], options, say, timeout_s)
    folder, campaign, cases = placing.place(
        campaign, suite_options, None if out is None else Path(out), timeout_s, say
    )
    with Results.extending(folder, campaign) as results:
        results.expect(campaign.labels, cases, suite_options)
        with runner.open_runner(results, runner_options, say) as workers:
            for _ in workers.make(runner.missing_runs(campaign, cases, results)):
                pass
        write_report(results, summary := write_summary(results))
    return summary
