"""What `check` finds, as the command, preflight, pick and the window read it."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, computed_field

from ..files.documents import Schema
from ..policies.programs.report import ProgramReport
from ..policies.schema import History, PolicyFile
from ..sim.control import Role
from .assumptions import Assumption
from .check_trials import CheckTrial

Blame = Literal["wiring", "model", "policy", "unknown"]


class JointRow(Schema):
    """How one joint is wired."""

    slot: int | None
    """Its place in the network's output."""
    joint: str
    role: str
    default: float
    scale: float | None
    kp: float
    kd: float


class TermRow(Schema):
    """One term of the observation."""

    term: str | None
    size: int
    scale: Any
    history: History


class ProposedFix(Schema):
    """A change to the wiring with which the policy passes."""

    change: str
    settings: list[str]
    unsteadiness: float
    file: PolicyFile


class FixedPolicy(Schema):
    """The policy with the best fix, and its trials."""

    path: Path | None
    """None if it could not be written."""
    role: Role
    ok: bool
    trials: list[CheckTrial]


class CheckResult(Schema):
    """What a check found. As JSON, it is what `policies check --json` prints."""

    policy: str
    role: Role
    robot: str
    assumed: dict[str, str]
    assumptions: list[Assumption]
    joints: list[JointRow]
    observation: list[TermRow]
    trials: list[CheckTrial]
    explanation: list[str] = Field(default=[], exclude=True)
    """Sentences on why it fails."""
    blame: Blame | None = None
    fixes: list[ProposedFix] = []
    search_trials: int = 0
    saturation: dict[str, float]
    """A walker's joints that reach their torque limit, each with its share of the time."""
    dead_zones: dict[str, float]
    warnings: list[str]
    fixed: FixedPolicy | None = None
    program: ProgramReport | None = None
    program_error: str = ""
    """Why a deploy program has broken off."""

    @property
    def failed(self) -> list[CheckTrial]:
        """The trials that were not passed."""
        return [trial for trial in self.trials if not trial.passes]

    @computed_field
    @property
    def ok(self) -> bool:
        """Whether the policy passes every trial."""
        return not self.failed

    @property
    def summary(self) -> str:
        """What the policy does, as the rest of a sentence about it."""
        if self.role == "tracker":
            return "follows a motion" if self.ok else "cannot follow a motion"
        if self.ok:
            return "stands and walks"
        if self.program_error:
            return "breaks off"
        if any(
            trial.verdict == "fell" and trial.name in ("stand", "walk") for trial in self.trials
        ):
            return "cannot stand and walk"
        faults = "; ".join(f"told to {t.name}, it {t.description}" for t in self.failed[:2])
        return f"does not follow its commands: {faults}"

    @computed_field
    @property
    def verdict(self) -> str:
        """The summary and the explanation, a sentence to a line."""
        return "\n".join([f"{self.policy} {self.summary}.", *self.explanation])
