"""Cases, finished runs, and the journal file that holds the runs of a result folder."""

from collections.abc import Iterable, Iterator, Mapping, Set
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple

import pydantic

from ...diagnosis.cause import Cause
from ...files.documents import Schema
from ...files.errors import InputError, error_context
from ...files.paths import file_stem
from ...policies.programs.report import ProgramReport
from ...sim.pushes import body_in_words
from ...sim.tasks.task import Outcome


class Case(NamedTuple):
    """One task of a suite. Every policy meets the same cases."""

    test: str
    seed: int | None = None
    repeat: int | None = None

    @property
    def by_seed(self) -> bool:
        """Whether its seed names it, rather than its test and repeat."""
        return self.repeat is None and self.seed is not None

    def __str__(self) -> str:
        if self.by_seed:
            return f"{self.test}, seed {self.seed}"
        return self.test if self.repeat is None else f"{self.test}, repeat {self.repeat}"

    @property
    def short(self) -> str:
        """Its name in a list of cases, such as `7` or `terrain/rough#2`."""
        if self.by_seed:
            return str(self.seed)
        return self.test if self.repeat is None else f"{self.test}#{self.repeat}"

    @property
    def flags(self) -> list[str]:
        """The options that select it on the command line."""
        if self.by_seed:
            return ["--seed", str(self.seed)]
        repeat = [] if self.repeat is None else ["--repeat", str(self.repeat)]
        return ["--test", self.test, *repeat]

    @property
    def order(self) -> tuple[str, int]:
        """The key by which cases are sorted."""
        return self.test, (self.seed if self.repeat is None else self.repeat) or 0


RunKey = tuple[str, Case]
"""A policy's label, and a case."""


class LastPush(Schema):
    """The push that came just before a fall."""

    body: str
    side: str
    force_n: float
    time_s: float

    def describe(self) -> str:
        """Returns a phrase such as "200 N forward on the torso"."""
        return f"{self.force_n:.0f} N {self.side} on the {body_in_words(self.body)}"


class Run(Schema):
    """How one policy did on one case."""

    policy: str
    case: Case
    outcome: Outcome
    survival_s: float
    scores: dict[str, Any] = {}
    """The suite's own columns."""
    detail: str = ""
    felled_by: LastPush | None = None
    """Left out if the robot is known to fall without it."""
    cause: Cause | None = None
    """What a walker's fall depended on."""
    delay_ms: float | None = None
    """The actuator delay that it had, with any that its scenario drew."""
    measures: dict[str, Any] = {}
    """The load on the robot, by the keys of `recordings.measures.MEASURES`."""
    opening_actions: list[float] = []
    """For an adapter, a few numbers that stand for its first actions."""
    program: ProgramReport | None = None
    """For a deploy program: its topics, its loop's rate and how late the simulation was."""
    final_hash: str = ""
    """Tells whether a run that is simulated again is the same run."""

    @property
    def completed(self) -> bool:
        """Whether the policy did what the case asked."""
        return self.outcome == "complete"

    @property
    def broke(self) -> bool:
        """Whether the policy or the simulation failed, so that the run has no scores."""
        return self.outcome in ("error", "diverged", "invalid")

    @property
    def reason(self) -> str:
        """Why it did not complete, in words, as far as that is known."""
        blamed = self.cause or self.felled_by
        return "; ".join(filter(None, (blamed and blamed.describe(), self.detail)))

    @property
    def stem(self) -> str:
        """The name of its files, without a suffix."""
        return run_stem(self.policy, self.case)


def run_stem(policy: str, case: Case) -> str:
    """Names a run's files. No label or test id can make it leave its folder."""
    repeat = "" if case.repeat is None else f"-r{case.repeat}"
    which = f"seed{case.seed}" if case.by_seed else file_stem(case.test) + repeat
    return f"{file_stem(policy)}-{which}"


class Journal:
    """The runs in `runs.jsonl`, one line each. A later line replaces an earlier one for its run.

    Only the place of each line stays in memory, and runs are read when they are wanted.
    An invalid run says nothing of its policy, so it counts as missing.
    """

    def __init__(self, file: Path, labels: Iterable[str]) -> None:
        self.file = file
        self._offsets: dict[str, dict[Case, int]] = {label: {} for label in labels}
        self._cases: dict[Case, Case] = {}
        self.invalid: dict[RunKey, Run] = {}
        self._whole_bytes = 0
        if not file.exists():
            return
        with file.open("rb") as lines:
            # A last line with no newline is a run that was cut off while it was being written.
            for number, line in enumerate(takewhile(lambda line: line.endswith(b"\n"), lines), 1):
                try:
                    self._index(Run.model_validate_json(line), len(line))
                except (pydantic.ValidationError, KeyError):
                    raise InputError(
                        f"{file}:{number} is damaged; delete that line to run it again"
                    ) from None

    def _index(self, run: Run, size: int) -> None:
        if run.outcome == "invalid":
            self.invalid[run.policy, run.case] = run
        else:
            case = self._cases.setdefault(run.case, run.case)
            self._offsets[run.policy][case] = self._whole_bytes
            self.invalid.pop((run.policy, case), None)
        self._whole_bytes += size

    @property
    def count(self) -> int:
        """The number of runs."""
        return sum(map(len, self._offsets.values()))

    @property
    def labels(self) -> list[str]:
        """The labels of the policies that have runs."""
        return [label for label, offsets in self._offsets.items() if offsets]

    @property
    def cases(self) -> list[Case]:
        """The cases on which any policy has a run, sorted."""
        return sorted(self._cases, key=lambda case: case.order)

    def __iter__(self) -> Iterator[Run]:
        """Yields every run, in an order that does not depend on which finished first."""
        for label in sorted(self.labels):
            yield from self.runs_of(label)

    def has(self, policy: str, case: Case) -> bool:
        """Whether that run has been made."""
        return case in self._offsets.get(policy, ())

    def cases_of(self, policy: str) -> Set[Case]:
        """Returns the cases on which a policy has a run."""
        return self._offsets.get(policy, {}).keys()

    def runs_of(self, policy: str, cases: Iterable[Case] | None = None) -> list[Run]:
        """Reads a policy's runs: all of them sorted by case, or those that it has of `cases`."""
        offsets, runs = self._offsets.get(policy, {}), []
        cases = sorted(offsets, key=lambda case: case.order) if cases is None else cases
        if wanted := [offsets[case] for case in cases if case in offsets]:
            with self.file.open("rb") as lines:
                for offset in wanted:
                    lines.seek(offset)
                    runs.append(Run.model_validate_json(lines.readline()))
        return runs

    def add(self, run: Run) -> None:
        """Appends a run."""
        line = run.model_dump_json().encode() + b"\n"
        with error_context(self.file), self.file.open("ab") as lines:
            lines.truncate(self._whole_bytes)
            lines.write(line)
        self._index(run, len(line))

    def forget(self, run: Run) -> None:
        """Counts a run as missing, so that it is made again."""
        self._offsets[run.policy].pop(run.case, None)

    def keep_only(self, cases_by_label: Mapping[str, Iterable[Case]]) -> None:
        """Counts every other run as missing."""
        self._offsets = {
            label: {
                case: offsets[case] for case in cases_by_label.get(label, ()) if case in offsets
            }
            for label, offsets in self._offsets.items()
        }
        self._cases = {case: case for offsets in self._offsets.values() for case in offsets}

    def drop_torn_line(self) -> None:
        """Removes a last line that was cut off, and creates the file if there is none."""
        with self.file.open("ab") as lines:
            if self._whole_bytes < lines.tell():
                lines.truncate(self._whole_bytes)
