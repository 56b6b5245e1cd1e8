"""A result folder.

`campaign.json` says how its runs are made, `planned.json` which runs it should have, and
`runs.jsonl` holds them, one line each, appended as they end. Everything else can be written again
from those.
"""

import copy
import csv
import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pydantic

from ...files.atomic import atomic_file, write_json
from ...files.documents import read_json, read_json_as, validate
from ...files.errors import InputError, error_context
from ...files.folders import locked_folder
from ...files.tables import spreadsheet_text
from ...files.user_files import PORTABLE, without_folders
from ...policies.source import PolicySource
from ...recordings import migrations
from ...recordings.measures import MEASURES
from ...recordings.storage import SUFFIX
from .campaign import Campaign
from .options import SuiteOptions
from .progress import MAX_BYTES, Progress, progress_of, record_plan
from .runs import Case, Journal, Run, run_stem


class _Entry(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(defer_build=True)

    policy: str
    runs: int = 0


class _Race(pydantic.BaseModel):
    """The part of `pick.json` that summaries and comparisons follow."""

    model_config = pydantic.ConfigDict(defer_build=True)

    title: str = ""
    verdicts: dict[str, str] = {}
    cases: list[Case] | None = None
    checkpoints: list[_Entry] = []


class ResultFolder:
    """Where things lie in a result folder."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.manifest = path / "campaign.json"
        self.journal = path / "runs.jsonl"
        self.table = path / "runs.csv"
        self.summary = path / "summary.json"
        self.race = path / "pick.json"
        self.inputs = path / "inputs"
        self.recordings = path / "recordings"

    def recording(self, policy: str, case: Case) -> Path:
        """Returns where a run's recording is, if one was kept."""
        return self.recordings / f"{run_stem(policy, case)}{SUFFIX}"

    def video(self, run: Run) -> Path:
        """Returns where a run's video is, if one was made."""
        return self.path / "videos" / f"{run.stem}.mp4"

    def read_campaign(self) -> Campaign:
        """Reads `campaign.json`."""
        if not self.manifest.is_file():
            reason = "it has no campaign.json" if self.path.is_dir() else "there is no such folder"
            raise InputError(f"{self.path} is not a result folder: {reason}")
        document = read_json(self.manifest, MAX_BYTES)
        with error_context(self.manifest):
            return validate(Campaign, migrations.upgraded_campaign(document))

    def kept_copy(self, policy: PolicySource) -> PolicySource:
        """Returns a policy with this folder's copies in place of its own files."""
        if not policy.user_files or policy.file.adapter:
            return policy
        folder = str(policy.user_files.locate(self.inputs).absolute())
        kept = policy.user_files.model_copy(update={"folder": folder, "elsewhere": {}})
        return policy.model_copy(update={"user_files": kept})

    def remove_race(self) -> bool:
        """Removes a race's verdict and the report that shows it. Returns whether there was one."""
        if not self.race.exists():
            return False
        with error_context(self.path):
            (self.path / "report.html").unlink(missing_ok=True)
            self.race.unlink()
        return True

    def refusal(self, conflict: str) -> InputError:
        """Returns the error for a campaign that cannot be added here."""
        return InputError(f"cannot add to {self.path}: {conflict}; choose another --out")

    def store(self, campaign: Campaign) -> None:
        """Joins a campaign to the one here, and copies the user's files that it needs."""
        if conflict := self.conflict_with(campaign):
            raise self.refusal(conflict)
        merged = self.read_campaign().joined(campaign) if self.manifest.exists() else campaign
        document = merged.model_dump(mode="json", context=PORTABLE)
        document["warnings"] = list(dict.fromkeys(map(without_folders, merged.warnings)))
        with error_context(self.path):
            write_json(self.manifest, document)
            for files in campaign.user_files:
                files.keep_in(self.inputs)

    def conflict_with(self, campaign: Campaign) -> str | None:
        """Says why this campaign's runs cannot join what is here, if they cannot."""
        if not self.manifest.exists():
            taken = self.path.is_dir() and any(
                not p.name.startswith(".") for p in self.path.iterdir()
            )
            return "it holds other files" if taken else None
        earlier = self.read_campaign()
        earlier = earlier.model_copy(update={"suite": earlier.suite.weighted_like(campaign.suite)})
        stored = {policy.label: policy for policy in earlier.policies}
        for policy in campaign.policies:
            if stored.get(policy.label, policy).digest != policy.digest:
                return earlier.difference_from(campaign) or _change(stored[policy.label], policy)
        return earlier.difference_from(campaign)


def _change(before: PolicySource, now: PolicySource) -> str:
    """Says how a policy differs from the one of the same label that made a folder's runs."""
    changed = f"the weights or wiring of {now.label} changed"
    if not (
        before.user_files and now.user_files and before.user_files.hashes == now.user_files.hashes
    ):
        return changed
    keys = [key for key, value in now.file if value != getattr(before.file, key)]
    return f"{changed} ({', '.join(keys)})"


class Results(Journal):
    """The campaign and the runs of a result folder."""

    def __init__(self, path: Path) -> None:
        self.folder = ResultFolder(path)
        self.campaign = self.folder.read_campaign()
        self._table_is_whole = False  # An earlier campaign may have been killed in mid-row.
        self._whole = self  # `as_decided` shows a part of it.
        super().__init__(self.folder.journal, self.campaign.labels)

    @classmethod
    @contextmanager
    def extending(cls, path: Path, campaign: Campaign) -> Iterator["Results"]:
        """Creates or opens a folder for writing, and locks it. No earlier run is overwritten."""
        folder = ResultFolder(path)
        with error_context(path):
            conflict = not folder.manifest.exists() and folder.conflict_with(campaign)
        if conflict:
            raise folder.refusal(conflict)
        with locked_folder(path):
            folder.store(campaign)
            with error_context(path):
                results = cls(path)
                results.drop_torn_line()
            yield results

    def expect(
        self, labels: Iterable[str], cases: Sequence[Case], options: SuiteOptions | None = None
    ) -> None:
        """Records that these policies should meet these cases, in place of their earlier plan.

        Those of their runs that the `options` want made again are forgotten.
        """
        labels, wanted = list(labels), set(cases)
        record_plan(self.folder.path, self.campaign, self, labels, cases)
        for run in self.campaign.scoring.runs_to_redo(options, self) if options else []:
            if run.policy in labels and run.case in wanted:
                self.forget(run)

    def progress(self) -> Progress:
        """Counts the runs that were planned and are missing."""
        return progress_of(self.folder.path, self.campaign, self._whole)

    def _race(self) -> _Race:
        path = self.folder.race
        return read_json_as(_Race, path, MAX_BYTES) if path.exists() else _Race()

    def race_verdicts(self) -> dict[str, str]:
        """Returns what `pick` found of each policy, best first, or nothing if this is no race."""
        return self._race().verdicts

    @property
    def title(self) -> str:
        """The campaign's title, to which a race adds its training runs."""
        return self._race().title or self.campaign.title

    def as_decided(self) -> "Results":
        """Returns, for reading, only the runs on which a race decided. Any other folder has all."""
        if (race := self._race()).cases is None:
            return self
        view = copy.copy(self)
        view.keep_only({entry.policy: race.cases[: entry.runs] for entry in race.checkpoints})
        return view

    @property
    def advice_to_finish(self) -> str:
        """Says how to make the runs that are missing."""
        command = "pick" if self.folder.race.exists() else "bench"
        return f"run the same `surefoot {command}` command again"

    def add(self, run: Run) -> None:
        """Appends a run to `runs.jsonl` and `runs.csv`."""
        super().add(run)
        with error_context(self.folder.table):
            if self._table_is_whole:
                self._write_rows(self.folder.table, [run])
            else:
                self.write_table()

    def _write_rows(self, path: Path, runs: Iterable[Run]) -> None:
        scoring = self.campaign.scoring
        columns = ["policy", "test", "seed", "outcome", "survival_s"]
        columns += [*scoring.score_columns, "felled_by", "detail"]
        columns += ["cause", "delay_ms", *MEASURES]
        with path.open("a", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            if not file.tell():
                writer.writerow(columns)
            for run in runs:
                row = vars(run) | run.case._asdict() | run.measures
                row |= scoring.columns_of(run)
                row["survival_s"] = f"{run.survival_s:.3f}"
                row["felled_by"] = run.felled_by and run.felled_by.describe()
                row["cause"] = run.cause and run.cause.describe()
                writer.writerow([spreadsheet_text(row.get(column)) for column in columns])

    def write_table(self) -> None:
        """Writes `runs.csv` afresh, sorted."""
        with atomic_file(self.folder.table) as scratch:
            self._write_rows(scratch, itertools.chain(self._whole, self.invalid.values()))
        self._table_is_whole = True
