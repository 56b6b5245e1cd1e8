from pathlib import Path

from ..bench.campaign.results import Results
from ..bench.reports import comparison
from ..files.errors import InputError
from . import options
from .output import print_json, print_tables, say


def compare(
    old: Path,
    new: Path | None = None,
    /,
    *,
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
    fail_if_worse
        Exit with 1 if a policy in NEW is significantly worse than in OLD.
    """
    if fail_if_worse and new is None:
        raise InputError("--fail-if-worse needs two result folders: the old and the new")
    found = (
        comparison.compare_between(Results(old), Results(new))
        if new
        else comparison.compare_within(Results(old))
    )
    if json:
        print_json(found)
    else:
        print_tables(comparison.tables(found))
    if fail_if_worse:
        say(
            f"Worse than before: {', '.join(found['worse'])}"
            if found["worse"]
            else "Nothing is shown to be worse."
        )
    return int(fail_if_worse and bool(found["worse"]))
