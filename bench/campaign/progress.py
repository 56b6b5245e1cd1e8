"""Which runs a result folder was meant to have, and how many of them it lacks."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...files.atomic import write_json
from ...files.documents import Schema, read_json_as
from ...files.errors import error_context
from ...recordings import migrations
from .campaign import Campaign
from .runs import Case, Journal

MAX_BYTES = 200_000_000


class _Planned(Schema):
    policies: list[str]
    cases: list[Case]
    end_is_known: bool = True


class Progress(NamedTuple):
    """How far a campaign has got."""

    planned_runs: int
    missing_by_policy: dict[str, int]
    """Only the policies that lack runs."""
    end_unknown: bool = False
    """It was stopped before its end, and what it planned is not recorded."""

    @property
    def missing_runs(self) -> int:
        """The number of runs that are known to be missing."""
        return sum(self.missing_by_policy.values())

    @property
    def is_finished(self) -> bool:
        """Whether nothing is missing."""
        return not self.missing_by_policy and not self.end_unknown

    def describe(self) -> str:
        """Says how much an unfinished campaign lacks."""
        counts = f"{self.missing_runs:,} of {self.planned_runs:,} runs are missing"
        if not self.end_unknown:
            return counts
        unknown = "it did not reach its end, and does not record how many runs it planned"
        return f"at least {counts}: {unknown}" if self.missing_runs else unknown

    def as_data(self) -> dict[str, object]:
        """Returns it as summaries and comparisons hold it."""
        return {"finished": self.is_finished, "missing_runs": self.missing_runs, **self._asdict()}


def _read(folder: Path, campaign: Campaign, journal: Journal) -> list[_Planned]:
    path = folder / "planned.json"
    entries = read_json_as(list[_Planned], path, MAX_BYTES) if path.exists() else []
    planned = {label for entry in entries for label in entry.policies}
    if unplanned := {
        label: journal.cases_of(label) for label in campaign.labels if label not in planned
    }:
        entries.insert(0, _Planned(**migrations.plan_from_runs(folder, unplanned)))
    return entries


def record_plan(
    folder: Path, campaign: Campaign, journal: Journal, labels: Iterable[str], cases: Sequence[Case]
) -> None:
    """Records that these policies should meet these cases, in place of their earlier plan."""
    latest = _Planned(policies=list(labels), cases=list(cases))
    entries = [
        entry.model_dump() | {"policies": others}
        for entry in _read(folder, campaign, journal)
        if (others := [label for label in entry.policies if label not in latest.policies])
    ]
    # A training loop adds one label at a time, always with the same cases.
    if entries and entries[-1]["cases"] == latest.cases and entries[-1]["end_is_known"]:
        entries[-1]["policies"] += latest.policies
    else:
        entries.append(latest.model_dump())
    with error_context(folder):
        write_json(folder / "planned.json", entries, indent=None)


def progress_of(folder: Path, campaign: Campaign, journal: Journal) -> Progress:
    """Counts the missing runs."""
    entries = _read(folder, campaign, journal)
    plans = {label: entry.cases for entry in entries for label in entry.policies}
    missing = {}
    for label in campaign.labels:
        cases = [case for case in plans[label] if campaign.suite.runs_on(label, case)]
        if count := sum(not journal.has(label, case) for case in cases):
            missing[label] = count
    end_unknown = not all(entry.end_is_known for entry in entries)
    return Progress(journal.count + sum(missing.values()), missing, end_unknown)
