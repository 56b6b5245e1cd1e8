"""A result folder.

`campaign.json` says how its runs are made and `runs.jsonl` holds them, one line each, appended as
they end. Everything else can be written again from those two.
"""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock

from ...files.atomic import atomic_file, write_json
from ...files.documents import read_json, validate
from ...files.errors import InputError, error_context
from ...files.tables import spreadsheet_text
from ...recordings.storage import SUFFIX
from .campaign import Campaign
from .options import SuiteOptions
from .runs import Case, Journal, Run, run_stem


class ResultFolder:
    """Where things lie in a result folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "campaign.json"
        self.journal = path / "runs.jsonl"
        self.table = path / "runs.csv"
        self.inputs = path / "inputs"
        self.recordings = path / "recordings"

    def recording(self, policy: str, case: Case) -> Path:
        return self.recordings / f"{run_stem(policy, case)}{SUFFIX}"

    def video(self, run: Run) -> Path:
        return self.path / "videos" / f"{run.stem}.mp4"

    def read_campaign(self) -> Campaign:
        if not self.manifest.is_file():
            reason = "it has no campaign.json" if self.path.is_dir() else "there is no such folder"
            raise InputError(f"{self.path} is not a result folder: {reason}")
        document = read_json(self.manifest, max_bytes=200_000_000)
        with error_context(self.manifest):
            return validate(Campaign, document)

    def require_room_for(self, campaign: Campaign) -> None:
        if conflict := self.conflict_with(campaign):
            raise InputError(f"cannot add to {self.path}: {conflict}; choose another --out")

    def conflict_with(self, campaign: Campaign) -> str | None:
        """Why this campaign's runs cannot join what is here."""
        if not self.manifest.exists():
            taken = self.path.is_dir() and any(
                not p.name.startswith(".") for p in self.path.iterdir()
            )
            return "it holds other files" if taken else None
        earlier = self.read_campaign()
        digests = {policy.label: policy.digest for policy in earlier.policies}
        for policy in campaign.policies:
            if digests.get(policy.label, policy.digest) != policy.digest:
                return (
                    earlier.difference_from(campaign)
                    or f"the weights or wiring of {policy.label} changed"
                )
        return earlier.difference_from(campaign)


class Results(Journal):
    """The campaign and the runs of a result folder."""

    def __init__(self, path: Path) -> None:
        self.folder = ResultFolder(path)
        self.campaign = self.folder.read_campaign()
        self._table_is_whole = False  # An earlier campaign may have been killed in mid-row.
        super().__init__(self.folder.journal, (p.label for p in self.campaign.policies))

    @classmethod
    @contextmanager
    def extending(cls, path: Path, campaign: Campaign) -> Iterator["Results"]:
        """Create the folder, or add to it. Earlier results are never overwritten."""
        folder = ResultFolder(path)
        try:
            folder.require_room_for(campaign)
            path.mkdir(parents=True, exist_ok=True)
            lock = filelock.FileLock(path / ".lock", timeout=0).acquire()
        except filelock.Timeout:
            raise InputError(
                f"another campaign is writing to {path}; choose another --out"
            ) from None
        except OSError as error:
            raise InputError(
                f"cannot write to {path}: {error.strerror}; choose another --out"
            ) from None
        with lock:
            folder.require_room_for(campaign)  # Another may have come and gone meanwhile.
            with error_context(path):
                merged = (
                    folder.read_campaign().joined(campaign)
                    if folder.manifest.exists()
                    else campaign
                )
                write_json(folder.manifest, merged.model_dump(mode="json"))
                results = cls(path)
                for own in campaign.own_files:
                    own.keep_in(folder.inputs)
                results.drop_torn_line()
            yield results

    def review(self, options: SuiteOptions, campaign: Campaign, cases: Iterable[Case]) -> None:
        """Forgets the runs that the options want made again, among those that will be made."""
        labels, wanted = {policy.label for policy in campaign.policies}, set(cases)
        for run in self.campaign.suite.runs_to_redo(options, self):
            if run.policy in labels and run.case in wanted:
                self.forget(run)

    def add(self, run: Run) -> None:
        """Appends a run to `runs.jsonl` and `runs.csv`."""
        super().add(run)
        with error_context(self.folder.table):
            if self._table_is_whole:
                self._write_rows(self.folder.table, [run])
            else:
                self._write_table()

    def _write_rows(self, path: Path, runs: Iterable[Run]) -> None:
        columns = ["policy", "test", "seed", "outcome", "survival_s"]
        columns += [*self.campaign.suite.score_columns, "felled_by", "detail"]
        with path.open("a", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            if not file.tell():
                writer.writerow(columns)
            for run in runs:
                row = vars(run) | run.case._asdict() | run.scores
                row["survival_s"] = f"{run.survival_s:.3f}"
                row["felled_by"] = run.felled_by and run.felled_by.describe()
                writer.writerow([spreadsheet_text(row.get(column)) for column in columns])

    def _write_table(self) -> None:
        with atomic_file(self.folder.table) as scratch:
            self._write_rows(scratch, self)
        self._table_is_whole = True

    def write_summary(self) -> dict[str, Any]:
        """Sort `runs.csv`, and write `summary.json` and the suite's own files."""
        campaign = self.campaign
        policies, breakages = [], []
        for label in self.labels:
            source, runs = campaign.policy(label), self.runs_of(label)
            if broken := [run for run in runs if run.broke]:
                breakages.append(
                    f"{label}: {len(broken)} of {len(runs)} runs broke and score nothing; "
                    f"the first ({broken[0].case}): {broken[0].detail}"
                )
            policies.append(
                {
                    "policy": label,
                    "digest": source.digest,
                    "licence": source.file.licence.describe(),
                    "unverified": source.file.unverified,
                    "runs": len(runs),
                    "completed": sum(run.completed for run in runs),
                    "outcomes": dict(Counter(run.outcome for run in runs)),
                    **campaign.suite.summarise(runs),
                }
            )
        policies.sort(key=lambda policy: policy.pop("rank_by"), reverse=True)
        summary = {
            "format": 1,
            "title": campaign.title,
            "suite": campaign.suite.name,
            "robot": campaign.robot.file.name,
            "published": campaign.published,
            "conditions": campaign.conditions.model_dump(),
            "physics": campaign.physics.model_dump(),
            "versions": campaign.versions,
            "policies": policies,
            "warnings": self._warnings(policies) + breakages,
        }
        with error_context(self.folder.path):
            campaign.suite.finish(campaign, self, summary)
            self._write_table()
            write_json(self.folder.path / "summary.json", summary)
        return summary

    def _warnings(self, policies: list[dict[str, Any]]) -> list[str]:
        warnings = list(self.campaign.warnings)
        warnings += [
            f"{p['policy']} is unverified: {p['unverified']}." for p in policies if p["unverified"]
        ]
        runs_on = self.campaign.suite.runs_on
        if any(
            case not in self._offsets[label] and runs_on(label, case)
            for label in self.labels
            for case in self._cases
        ):
            warnings.append(
                "The policies have not all met the same cases; "
                "`surefoot compare` pairs those that they share."
            )
        return warnings
