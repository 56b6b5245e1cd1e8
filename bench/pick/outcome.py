"""What a race found, as `pick.json` stores it."""

from pathlib import Path
from typing import Any, Literal

import numpy as np

from ...diagnosis.assumptions import Assumption
from ...diagnosis.finding import Level
from ...files.atomic import write_json
from ...files.documents import Schema
from ...files.errors import error_context
from ...files.names import command_line
from ...files.paths import InnerPath, file_stem
from ...files.tables import grouped
from ..campaign.results import ResultFolder
from ..campaign.runs import Case
from .elimination import SHORT_LIST
from .gaps import Gap
from .rounds import Ending

Status = Literal[
    "best", "tie", "ahead", "behind", "set_aside", "dropped", "failed_check", "unusable"
]
FINALISTS: tuple[Status, ...] = ("best", "tie", "ahead", "behind")
"""The last three say how each compares with the first."""
_SMOOTHED_SHARE = 0.03


class Preflight(Schema):
    """A finalist's report card in brief."""

    level: Level
    summary: str
    failures: list[str] = []
    """Each rule that it fails, with its figure, such as "delay: 10 ms"."""
    report: InnerPath
    """The card's page, from the race's folder."""


class Weights(Schema):
    """The file of a checkpoint's network, as it was raced."""

    path: str
    """From the working folder, or else from the folder above its run."""
    sha256: str
    copy_path: InnerPath
    """Of the same bytes, from the race's folder."""
    has_changed: bool
    """Whether the original was overwritten or deleted by the end of the race."""


class Entry(Schema):
    """What became of one checkpoint."""

    policy: str
    """Its label."""
    run: str | None = None
    step: int | None = None
    """The training step, where its file's name ends in a number."""
    weights: Weights | None = None
    status: Status
    problem: str = ""
    """Why it failed `check`, or cannot be used."""
    same_as: str | None = None
    """The checkpoint that it is identical to, and that was run in its place."""
    runs: int = 0
    """It met that many of the race's first cases, and every figure here is over those."""
    score: float | None = None
    """From 0 to 1."""
    ci95: tuple[float, float] | None = None
    score_text: str = "-"
    """The score and its interval as the suite's tables show them."""
    parts: dict[str, float] = {}
    gap: Gap | None = None
    """A finalist's score less that of the one to take."""
    better_at: list[str] = []
    """The parts in which a finalist is shown to beat the one to take. For that one, those in which
    it is highest and beats some finalist."""
    dropped_after: int | None = None
    """The number of cases after which it was dropped."""
    tied_after: int | None = None
    """The number of cases after which it was set aside."""
    evidence: float | None = None
    """Against its being the best. It starts at 1, and a checkpoint is dropped at 20."""
    calm_measures: dict[str, float] = {}
    """What the parts rest on, from before the pushes."""
    measures: dict[str, float] = {}
    preflight: Preflight | None = None

    @property
    def fails_preflight(self) -> bool:
        """Whether it had a preflight, and failed it."""
        return bool(self.preflight and self.preflight.level == "fail")

    def verdict(self, unit: str) -> str:
        """Returns its status in a few words. `unit` is what the suite's cases are called."""
        if self.same_as:
            return f"same as {self.same_as}"
        words, after = self.status.replace("_", " "), self.dropped_after or self.tied_after
        return f"{words} after {after} {unit}s" if after else words


class Curve(Schema):
    """The training reward of one run."""

    run: str
    tag: str
    steps: list[float]
    rewards: list[float]
    """Each is the mean over the steps around its own."""
    declines: tuple[str, str] | None = None
    """Its highest-scoring checkpoint and its last, if that has more reward and is worse."""

    def reward_at(self, step: int) -> float:
        """Returns the mean reward around a step, since that of any one step is noisy."""
        around = step + _SMOOTHED_SHARE * np.ptp(self.steps) * np.linspace(-1, 1, 21)
        return float(np.interp(around, self.steps, self.rewards).mean())


class Outcome(Schema):
    """The answer of a race, and how it came about."""

    format: Literal[1] = 1
    title: str
    best: list[str]
    """The checkpoint to take, and then up to four that cannot be told from it."""
    ready: bool | None = None
    """Whether the first of them gets through its preflight. None if it had none."""
    sentence: str
    ending: Ending | None
    """Why the race stopped. None if no checkpoint could enter it."""
    tolerance: float = 0
    """The gain in score that was too small to race on for."""
    weights: dict[str, float] = {}
    """Of the score's parts."""
    unit: Literal["seed", "case"]
    cases: list[Case] | None = None
    """Those that were played, in their order. The summary and `compare` use no others."""
    cases_played: int
    cases_possible: int
    runs_made: int
    runs_possible: int
    """Had every usable checkpoint met every case."""
    checkpoints: list[Entry]
    """The best come first."""
    verdicts: dict[str, str]
    """Of those that have runs, in the same order. The summary and `compare` follow it."""
    curves: list[Curve] = []
    notes: list[str] = []
    warnings: list[str] = []
    assumptions: list[Assumption] = []

    def write(self, folder: Path) -> None:
        """Writes `pick.json`."""
        with error_context(folder):
            write_json(ResultFolder(folder).race, self.model_dump(mode="json"))

    def as_data(self, folder: Path) -> dict[str, Any]:
        """Returns what `--json` prints."""
        return self.model_dump(mode="json") | {"out": str(folder) if self.ending else None}

    def export_command(self, folder: Path) -> str:
        """Returns the command that exports the very weights that were raced and taken."""
        label = self.best[0]
        target = Path("deploy", file_stem(label.replace("/", "-")))
        return command_line("policies", "export", folder, f"--policy={label}", "-o", target)

    @property
    def short_list(self) -> list[Entry]:
        """The leading finalists, of which the first is the one to take."""
        distinct = (entry for entry in self.checkpoints if not entry.same_as)
        return [entry for entry in distinct if entry.status in FINALISTS][:SHORT_LIST]

    @property
    def effort(self) -> str:
        """Says how many runs the race took."""
        return (
            f"The race took {self.runs_made:,} runs, of {self.runs_possible:,} had every "
            f"checkpoint met every {self.unit} ({self.runs_made / self.runs_possible:.0%})."
        )

    def left_out(self) -> list[str]:
        """Returns a sentence for each reason why some checkpoints were not raced."""
        groups = grouped(self.checkpoints, lambda entry: (entry.status, entry.problem))
        return [
            f"{', '.join(e.policy for e in entries)} ({status.replace('_', ' ')}): {problem}."
            for (status, problem), entries in groups.items()
            if problem
        ]
