"""A result folder.

`campaign.json` says how its runs are made and `runs.jsonl` holds them, one line each, appended as
they end. Everything else can be written again from those two.
"""

import csv
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from pathlib import Path
from typing import Any

import filelock
import pydantic

from ...files.atomic import atomic_file, write_json
from ...files.documents import read_json, validate
from ...files.errors import InputError, error_context
from ...files.tables import spreadsheet_text
from ...recordings.storage import SUFFIX
from .campaign import Campaign
from .request import Request
from .suite import Case, Run, run_stem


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


class Results:
    """It remembers only where each run's line begins, and reads the runs when they are wanted."""

    def __init__(self, path: Path) -> None:
        self.folder = ResultFolder(path)
        self.campaign = self.folder.read_campaign()
        self._offsets: dict[str, dict[Case, int]] = {p.label: {} for p in self.campaign.policies}
        self._cases: dict[Case, Case] = {}
        self._whole_bytes = 0
        self._table_is_whole = False  # An earlier campaign may have been killed in mid-row.
        if not (journal := self.folder.journal).exists():
            return
        with journal.open("rb") as file:
            # A last line with no newline is a run that was cut off while it was being written.
            for number, line in enumerate(takewhile(lambda line: line.endswith(b"\n"), file), 1):
                try:
                    self._note(Run.model_validate_json(line), len(line))
                except (pydantic.ValidationError, KeyError):
                    raise InputError(
                        f"{journal}:{number} is damaged; delete that line to run it again"
                    ) from None

    def _note(self, run: Run, size: int) -> None:
        """A later line takes the place of an earlier one for the same run."""
        case = self._cases.setdefault(run.case, run.case)
        self._offsets[run.policy][case] = self._whole_bytes
        self._whole_bytes += size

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
                with folder.journal.open("ab") as file:
                    if results._whole_bytes < file.tell():
                        file.truncate(results._whole_bytes)
            yield results

    def review(self, request: Request, campaign: Campaign, cases: Iterable[Case]) -> None:
        """Forget the runs that the request wants made again, of those that it will make."""
        damaged = self.campaign.suite.rescore(self) if request.skip_existing else []
        errors = [run for run in self if run.outcome == "error"] if request.retry_errors else []
        labels, wanted = {policy.label for policy in campaign.policies}, set(cases)
        for run in damaged + errors:
            if run.policy in labels and run.case in wanted:
                self._offsets[run.policy].pop(run.case, None)

    @property
    def count(self) -> int:
        return sum(map(len, self._offsets.values()))

    @property
    def labels(self) -> list[str]:
        """Of the policies that have runs."""
        return [label for label, offsets in self._offsets.items() if offsets]

    @property
    def cases(self) -> list[Case]:
        return sorted(self._cases, key=lambda case: case.order)

    def __iter__(self) -> Iterator[Run]:
        """In an order that does not depend on which finished first."""
        for label in sorted(self.labels):
            yield from self.runs_of(label)

    def has(self, policy: str, case: Case) -> bool:
        return case in self._offsets.get(policy, ())

    def runs_of(self, policy: str, cases: Iterable[Case] | None = None) -> list[Run]:
        offsets, runs = self._offsets.get(policy, {}), []
        cases = sorted(offsets, key=lambda case: case.order) if cases is None else cases
        if wanted := [offsets[case] for case in cases if case in offsets]:
            with self.folder.journal.open("rb") as file:
                for offset in wanted:
                    file.seek(offset)
                    runs.append(Run.model_validate_json(file.readline()))
        return runs

    def add(self, run: Run) -> None:
        line = run.model_dump_json().encode() + b"\n"
        with error_context(self.folder.journal), self.folder.journal.open("ab") as file:
            file.truncate(self._whole_bytes)
            file.write(line)
        self._note(run, len(line))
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
            campaign.suite.finish(self, summary)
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
