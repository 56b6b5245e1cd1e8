"""What a user has asked a campaign to do, with every name looked up."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from ...files.errors import InputError, Notify
from ...files.names import Argument, as_argument
from ...files.pool import WorkerOptions
from . import planning
from .campaign import Campaign
from .options import SuiteOptions, split_options
from .placing import place
from .runs import Case


class RunnerOptions(WorkerOptions):
    """How the runs are made. None of it changes a score."""

    recordings_gb: float = Field(default=2, ge=0)
    """Keep at most this much of recordings."""


def as_arguments(policies: Sequence[Argument], *others: Argument | None) -> list[str]:
    """Returns policies as a user would type them, and refuses anything but names and paths."""
    if not all(isinstance(each, str | os.PathLike) for each in (*policies, *filter(None, others))):
        raise InputError(
            "give each policy, suite and out as a name or a path; unpack a list with *"
        )
    return list(map(as_argument, policies))


class Request(NamedTuple):
    """A campaign that has been checked, its cases and its folder. Nothing has been written."""

    campaign: Campaign
    cases: list[Case]
    folder: Path
    options: RunnerOptions
    suite_options: SuiteOptions

    @staticmethod
    def of(
        suite: Argument,
        policies: Sequence[Argument],
        out: Argument | None,
        values: Mapping[str, Any],
        notify: Notify,
    ) -> "Request":
        """`values` holds the `RunnerOptions` and the suite's options, by name."""
        name, *policy_names = as_arguments([suite, *policies], out)
        values = dict(values)
        if name.lower() == "tracking":  # It replaces MotionDecode's runner, and so takes its flags.
            policy_names += values.pop("policy", ())
            out = values.pop("output_dir", out)
            values["jobs"] = values.pop("max_workers", values.get("jobs"))
        options, values = split_options(RunnerOptions, values)
        suite_options = planning.suite_options(name, values)
        planning.note_shadowed_suite(name, notify)
        campaign, cases = planning.plan(
            name, policy_names, suite_options, notify, options.hang_timeout
        )
        folder = place(
            campaign, suite_options, Path(out) if out else None, options.hang_timeout, notify
        )
        return Request(campaign, cases, folder, options, suite_options)
