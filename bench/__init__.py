"""Suites, the runner, statistics and reports."""

import os
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

__all__ = ["evaluate"]


def evaluate(
    suite: str, *policies: str | os.PathLike[str], out: str | os.PathLike[str], **options: Any
) -> dict[str, Any]:
    """Does what `surefoot bench SUITE POLICY... --out OUT --videos none` does, and returns
    `summary.json`. `options` are its flags for which runs to make and how, such as
    `seeds="0-9"` or `jobs=4`.

    Raises `surefoot.sim.InputError` for anything that the command would refuse.
    """
    # Imported here, because every worker process imports this package.
    from ..files.documents import validate
    from ..files.errors import InputError, unknown_name
    from .campaign.planning import plan
    from .campaign.request import Request
    from .campaign.results import Results
    from .campaign.runner import RunnerOptions, make_runs, missing_runs
    from .reports.report import write_report

    say = partial(print, file=sys.stderr)
    if not all(isinstance(policy, str | os.PathLike) for policy in policies):
        raise InputError("give each policy as a name or a path of its own; unpack a list with *")
    for name in options:
        if name not in (known := [*RunnerOptions.model_fields, *(f.name for f in fields(Request))]):
            raise unknown_name("option", name, known)
    means = validate(
        RunnerOptions, {k: options.pop(k) for k in RunnerOptions.model_fields if k in options}
    )
    for name, value in options.items():  # Either a list or a single value will do for these.
        words = [
            str(word) for word in (value if isinstance(value, list | tuple | range) else [value])
        ]
        if value is not None and name in ("splits", "motions", "tests", "seeds"):
            options[name] = words if name in ("splits", "motions") else ",".join(words)
    request = validate(Request, options)
    campaign, cases = plan(suite, [os.fspath(policy) for policy in policies], request, say)
    with Results.extending(Path(out), campaign) as results:
        results.review(request, campaign, cases)
        for _ in make_runs(results, missing_runs(campaign, cases, results), means, say):
            pass
        write_report(results, summary := results.write_summary())
    return summary
