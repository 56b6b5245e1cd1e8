"""`surefoot compare`."""

from pathlib import Path

from ..bench.campaign.results import Results
from ..bench.reports import comparison
from ..bench.reports.tables import comparison_tables
from ..files.errors import InputError
from . import options
from .output import notify, print_json, print_tables, warn


def compare(
    old: Path,
    new: Path | None = None,
    /,
    *,
    baseline: str | None = None,
    fail_if_worse: bool = False,
    json: options.Json = False,
) -> int:
    """Test policies against each other seed by seed, in one result folder or between two.

    Parameters
    ----------
    old
        A result folder.
    new
        A later one. Policies with the same label are paired.
    baseline
        In one folder, test every policy against this one instead of the best.
    fail_if_worse
        Exit with 1 if a policy in NEW is significantly worse than in OLD, if either campaign is
        unfinished, or if they have not met the same cases.
    """
    if fail_if_worse and new is None:
        raise InputError("--fail-if-worse needs two result folders: the old and the new")
    if baseline is not None and new is not None:
        raise InputError("--baseline names a policy of one result folder; here OLD is the baseline")
    results = Results(old)
    if new:
        found = comparison.compare_between(results, Results(new))
    else:
        found = comparison.compare_within(results, baseline)
    if json:
        print_json(found)
    else:
        print_tables(comparison_tables(found, results.campaign.scoring))
    warn(*(f"{gap}." for gap in found["incomplete"]))
    if not fail_if_worse:
        return 0
    if found["worse"]:
        notify(f"Worse than before: {', '.join(found['worse'])}")
    elif found["incomplete"]:
        notify("The gate fails, since runs are missing. Finish both campaigns on the same cases.")
    elif found["too_few_cases"]:
        notify("Nothing is shown to be worse. So few cases could not have shown it; run more.")
    else:
        notify("Nothing is shown to be worse.")
    return int(bool(found["worse"] or found["incomplete"]))
