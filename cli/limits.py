"""`surefoot limits`."""

from functools import partial
from typing import Annotated

from cyclopts import Parameter

from ..bench.reports.limits import ENVELOPE, limits_tables, write_limits
from ..diagnosis.limits import LimitsOptions
from ..sim.robots import load_robot
from . import options
from .output import notify, print_json, print_tables, with_progress


def limits(
    *policies: str,
    flags: Annotated[LimitsOptions | None, Parameter(name="*")] = None,
    json: options.Json = False,
) -> None:
    """Find the strongest push from each side, and the lowest friction, highest step and longest
    delay, that each policy survives.

    Parameters
    ----------
    policies
        Catalogue names, files, folders, Hub ids, or all.
    """
    flags = flags or LimitsOptions()
    subjects = flags.subjects(policies, notify, "walker")
    options.warn_of_assumptions([subject.policy for subject in subjects])
    found, folder = write_limits(subjects, flags, partial(with_progress, description="Measuring"))
    if json:
        print_json(found.model_dump(mode="json"))
    else:
        print_tables(limits_tables(found, load_robot(subjects[0].robot)))
    notify(f"Plot: {folder / ENVELOPE}")
