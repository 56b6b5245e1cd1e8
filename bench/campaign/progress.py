"""Which runs a result folder was meant to have, and how many of them it lacks."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...files.atomic import write_json
from ...files.documents import Schema, read_json, validate
from ...files.errors import InputError, error_context
from .campaign import Campaign
from .runs import Case, Journal

MAX_BYTES = 200_000_000


class _Planned(Schema):
    policies: list[str]
    cases: list[Case]


class Progress(NamedTuple):
    """How far a campaign has got."""

    planned_runs: int
    missing_by_policy: dict[str, int]
    """Only the policies that lack runs."""
    end_unknown: bool = False
    """It was stopped before its end, by a release that did not record what it planned."""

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


def _read(folder: Path) -> list[_Planned]:
    if not (path := folder / "planned.json").exists():
        return []
    document = read_json(path, MAX_BYTES)
    with error_context(path):
        return validate(list[_Planned], document)


def record_plan(folder: Path, labels: Iterable[str], cases: Sequence[Case]) -> None:
    """Records that these policies should meet these cases, in place of their earlier plan."""
    latest = _Planned(policies=list(labels), cases=list(cases))
    entries = [
        entry.model_dump() | {"policies": others}
        for entry in _read(folder)
        if (others := [label for label in entry.policies if label not in latest.policies])
    ]
    # A training loop adds one label at a time, always with the same cases.
    if entries and entries[-1]["cases"] == latest.cases:
        entries[-1]["policies"] += latest.policies
    else:
        entries.append(latest.model_dump())
    with error_context(folder):
        write_json(folder / "planned.json", entries, indent=None)


def _reached_its_end(folder: Path, journal: Journal, labels: Sequence[str]) -> bool:
    """A summary is written after the last run, so it counts them all only if that was made."""
    with suppress(InputError, KeyError, TypeError):
        summary = read_json(folder / "summary.json", MAX_BYTES)
        counts = {policy["policy"]: policy["runs"] for policy in summary["policies"]}
        counted = all(counts.get(label) == len(journal.cases_of(label)) for label in labels)
        return counted and not summary.get("progress", {}).get("end_unknown")
    return False


def progress_of(folder: Path, campaign: Campaign, journal: Journal) -> Progress:
    """Counts the missing runs. A policy with no recorded plan should meet what any other met."""
    plans = {label: entry.cases for entry in _read(folder) for label in entry.policies}
    unplanned = [policy.label for policy in campaign.policies if policy.label not in plans]
    met = list({case for label in unplanned for case in journal.cases_of(label)})
    missing = {}
    for label in campaign.labels:
        cases = [case for case in plans.get(label, met) if campaign.suite.runs_on(label, case)]
        if count := sum(not journal.has(label, case) for case in cases):
            missing[label] = count
    end_unknown = bool(unplanned) and not _reached_its_end(folder, journal, unplanned)
    return Progress(journal.count + sum(missing.values()), missing, end_unknown)
