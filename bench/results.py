"""A result folder.

`campaign.json` says how its runs are made and `runs.jsonl` holds them, one line each, appended as
they end. Everything else can be written again from those two.
"""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import pydantic

from ..recordings.export import spreadsheet_text
from ..recordings.storage import SUFFIX
from ..sim.documents import naming, validate
from ..sim.errors import InputError
from ..sim.files import write_json, write_text
from .campaign import Campaign
from .suite import Case, Run, run_stem


class Folder:
    """Where things lie in a result folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "campaign.json"
        self.journal = path / "runs.jsonl"
        self.table = path / "runs.csv"
        self.inputs = path / "inputs"

    def recording(self, policy: str, case: Case) -> Path:
        return self.path / "recordings" / f"{run_stem(policy, case)}{SUFFIX}"

    def diagnostics(self, policy: str, case: Case) -> Path:
        return self.path / "diagnostics" / f"{run_stem(policy, case)}.json"

    def video(self, run: Run) -> Path:
        return self.path / "videos" / f"{run.stem}.mp4"

    def read_campaign(self) -> Campaign:
        if not self.manifest.is_file():
            reason = "it has no campaign.json" if self.path.is_dir() else "there is no such folder"
            raise InputError(f"{self.path} is not a result folder: {reason}")
        with naming(self.manifest):
            try:
                return validate(Campaign, json.loads(self.manifest.read_bytes()))
            except ValueError as error:
                raise InputError(f"not valid JSON: {error}") from None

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
    def __init__(self, path: Path) -> None:
        self.folder = Folder(path)
        self.campaign = self.folder.read_campaign()
        self._runs: dict[tuple[str, Case], Run] = {}
        journal = self.folder.journal
        content = journal.read_bytes() if journal.exists() else b""
        # What follows the last newline is a run that was cut off while it was being written.
        self._whole_bytes = content.rfind(b"\n") + 1
        for number, line in enumerate(content.split(b"\n")[:-1], 1):
            try:
                run = Run.model_validate_json(line)
            except pydantic.ValidationError:
                raise InputError(
                    f"{journal}:{number} is damaged; delete that line to run it again"
                ) from None
            self._runs[run.policy, run.case] = run

    @classmethod
    @contextmanager
    def extending(cls, path: Path, campaign: Campaign) -> Iterator["Results"]:
        """Create the folder, or add to it. Earlier results are never overwritten."""
        folder = Folder(path)
        try:
            if conflict := folder.conflict_with(campaign):
                raise InputError(f"cannot add to {path}: {conflict}; choose another --out")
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
            with naming(path):
                merged = (
                    folder.read_campaign().joined(campaign)
                    if folder.manifest.exists()
                    else campaign
                )
                write_json(folder.manifest, merged.model_dump(mode="json"))
                for source in (campaign.robot, *campaign.policies):
                    if source.own:
                        source.own.keep_in(folder.inputs)
                results = cls(path)
                results._rewrite_runs()
            yield results

    @property
    def runs(self) -> list[Run]:
        """In an order that does not depend on which finished first."""
        return sorted(self._runs.values(), key=lambda run: (run.policy, run.case.order))

    @property
    def cases(self) -> list[Case]:
        return sorted({case for _, case in self._runs}, key=lambda case: case.order)

    def get(self, policy: str, case: Case) -> Run | None:
        return self._runs.get((policy, case))

    def by_policy(self) -> dict[str, list[Run]]:
        grouped: dict[str, list[Run]] = {policy.label: [] for policy in self.campaign.policies}
        for run in self.runs:
            grouped[run.policy].append(run)
        return {label: runs for label, runs in grouped.items() if runs}

    def add(self, run: Run) -> None:
        self._runs[run.policy, run.case] = run
        for path, text in (
            (self.folder.journal, run.model_dump_json() + "\n"),
            (self.folder.table, self._csv([run], header=False)),
        ):
            with naming(path), path.open("a", encoding="utf-8", newline="") as file:
                file.write(text)

    def _csv(self, runs: Sequence[Run], *, header: bool) -> str:
        columns = ["policy", "test", "seed", "outcome", "survival_s"]
        columns += [*self.campaign.suite.score_columns, "felled_by", "detail"]
        text = io.StringIO()
        writer = csv.DictWriter(text, columns, extrasaction="ignore", lineterminator="\n")
        if header:
            writer.writeheader()
        for run in runs:
            row = {
                **dict(run),
                **run.case._asdict(),
                **run.scores,
                "survival_s": f"{run.survival_s:.3f}",
            }
            row["felled_by"] = run.felled_by and run.felled_by.describe()
            writer.writerow({key: spreadsheet_text(value) for key, value in row.items()})
        return text.getvalue()

    def _rewrite_runs(self) -> None:
        """Drops a line that a crash tore, so that the next can follow."""
        with self.folder.journal.open("ab") as file:
            if self._whole_bytes < file.tell():
                file.truncate(self._whole_bytes)
        write_text(self.folder.table, self._csv(self.runs, header=True))

    def write_summary(self) -> dict[str, Any]:
        """Sort `runs.csv`, and write `summary.json` and the suite's own files."""
        campaign = self.campaign
        policies = []
        for label, runs in self.by_policy().items():
            source = campaign.policy(label)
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
            "warnings": self._warnings(policies),
        }
        with naming(self.folder.path):
            campaign.suite.finish(self, summary)
            write_text(self.folder.table, self._csv(self.runs, header=True))
            write_json(self.folder.path / "summary.json", summary)
        return summary

    def _warnings(self, policies: list[dict[str, Any]]) -> list[str]:
        warnings = list(self.campaign.warnings)
        warnings += [
            f"{p['policy']} is unverified: {p['unverified']}." for p in policies if p["unverified"]
        ]
        for label, runs in self.by_policy().items():
            if broken := [run for run in runs if run.broke]:
                warnings.append(
                    f"{label}: {len(broken)} of {len(runs)} runs broke and count as no survival; "
                    f"the first ({broken[0].case}): {broken[0].detail}"
                )
        if len({policy["runs"] for policy in policies}) > 1:
            warnings.append(
                "The policies have not all met the same cases; "
                "`surefoot compare` pairs those that they share."
            )
        return warnings
