"""The AXIS protocol as a suite: one case for each task and seed."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from ..bench.campaign.campaign import Campaign
from ..bench.campaign.options import SuiteOptions
from ..bench.campaign.runs import Case, Journal, Run
from ..bench.campaign.scoring import FinishedRun, RunScores, Scoring
from ..bench.campaign.suite import PoliciesAndRobot, PolicyLookup, Suite
from ..files.documents import split_commas, validate
from ..files.errors import InputError
from ..files.tables import Table
from ..policies.schema import Server
from ..policies.source import PolicySource
from ..recordings.recording import Recording
from ..sim.model import Physics
from ..sim.robots import Robot
from ..sim.terrain import Floor
from . import cameras, totals
from .scenes import TaskScene
from .spec import EPISODES, LABEL, Spec, built_in_spec, read_spec
from .task import DEFAULT_MAX_STEPS, HOLD_FRAMES, PHYSICS, UPSTREAM_MAX_STEPS, ManipulationPlan

_FILMED_S = 10


class ManipulationOptions(SuiteOptions):
    """The options of the manipulation suite."""

    tests: str | None = None
    """Only these tasks, by name or id, separated by commas."""
    repeats: int | None = None
    """This many runs of each test."""
    spec: Path | None = None
    """A folder with the tasks and seeds. Default: the built-in ones."""
    max_steps: int | None = None
    """The length of an episode. Default: 450."""
    convention: Literal["axis", "libero"] | None = None
    """What a server is sent and answers. Default: axis if it says so, or libero."""
    server_timeout: float | None = None
    """How long to wait for a server's answer, in s. Default: 300."""

    def task_spec(self) -> Spec:
        """Reads the tasks and seeds that were asked for."""
        return read_spec(self.spec) if self.spec else built_in_spec()


def _with_server_options(policy: PolicySource, options: ManipulationOptions) -> PolicySource:
    if not policy.file.server:
        return policy
    given = {"convention": options.convention, "timeout_s": options.server_timeout}
    changes = {key: value for key, value in given.items() if value is not None}
    server = validate(Server, policy.file.server.model_dump() | changes)
    return policy.with_file(policy.file.model_copy(update={"server": server}))


class ManipulationSuite(Suite):
    """20 few-shot tasks for an arm, by the AXIS protocol on scenes of our own."""

    kind: str = "manipulation"
    tasks: list[TaskScene]
    seeds: dict[str, list[int]]
    max_steps: int
    adapted_to: dict[str, list[str]] = {}
    """For the policies that have a network for only some tasks, which."""
    role = "manipulator"
    Options = ManipulationOptions

    @classmethod
    def open(
        cls, name: str, options: ManipulationOptions, lookup: PolicyLookup
    ) -> tuple[Self, PoliciesAndRobot]:
        spec = options.task_spec()
        if options.max_steps is not None and options.max_steps < HOLD_FRAMES:
            raise InputError(
                f"--max-steps should be at least {HOLD_FRAMES}, which success must last"
            )
        policies, robot = lookup(None)
        if any(policy.file.manipulator in ("pixels", "server") for policy in policies):
            cameras.require_gl()
        suite = cls(
            tasks=spec.tasks,
            max_steps=DEFAULT_MAX_STEPS if options.max_steps is None else options.max_steps,
            seeds={task.name: spec.seeds[task.task_id] for task in spec.tasks},
            adapted_to={p.label: list(p.file.task_networks) for p in policies if _is_partial(p)},
        )
        return suite, PoliciesAndRobot([_with_server_options(p, options) for p in policies], robot)

    def chosen_cases(self, options: ManipulationOptions) -> list[Case]:
        spec, cases = options.task_spec(), []
        for task in spec.chosen(split_commas(options.tests)):
            seeds = spec.seeds[task.task_id]
            if options.repeats is not None and not 0 < options.repeats <= len(seeds):
                raise InputError(
                    f"--repeats should be from 1 to {len(seeds)}, the seeds that {task.name} has; "
                    "a --spec can list more"
                )
            cases += [Case(task.name, seed, i) for i, seed in enumerate(seeds[: options.repeats])]
        return cases

    @cached_property
    def by_name(self) -> dict[str, TaskScene]:
        """Its tasks, by their names."""
        return {task.name: task for task in self.tasks}

    @property
    def title(self) -> str:
        return f"manipulation ({LABEL})" if self._is_built_in else "manipulation (your own tasks)"

    @property
    def _is_built_in(self) -> bool:
        return all(task in built_in_spec().tasks for task in self.tasks)

    def difference_from(self, other: Any) -> str | None:
        if self.max_steps != other.max_steps:
            return f"the episodes' length differs ({self.max_steps} and {other.max_steps} steps)"
        for name in sorted(self.by_name.keys() & other.by_name.keys()):
            if self.by_name[name] != other.by_name[name]:
                return f"the task {name} changed"
            if any(a != b for a, b in zip(self.seeds[name], other.seeds[name], strict=False)):
                return f"the seeds of {name} differ"
        return None

    def joined(self, later: Any) -> Self:
        both = {
            "tasks": list((self.by_name | later.by_name).values()),
            "seeds": self.seeds | later.seeds,
            "adapted_to": self.adapted_to | later.adapted_to,
        }
        return type(self)(max_steps=self.max_steps, **both)

    def physics(self, *, published: bool) -> Physics:
        return PHYSICS

    def runs_on(self, policy: str, case: Case) -> bool:
        return case.test in self.adapted_to.get(policy, [case.test])

    def check(self, robot: Robot, cases: Sequence[Case]) -> list[str]:
        for name in cameras.CAMERAS:
            if robot.file.arm and name not in robot.file.arm.cameras:
                raise InputError(f"robot {robot.name}: arm.cameras lacks {name}")
        for case in {case.test: case for case in cases}.values():
            self.plan(case, robot)
        return []

    def plan(
        self, case: Case, robot: Robot, store: Path | None = None
    ) -> tuple[ManipulationPlan, Floor]:
        fields = {"scenery": self.by_name[case.test], "seed": case.seed}
        plan = validate(ManipulationPlan, fields | {"max_steps": self.max_steps})
        return plan, plan.floor

    def scoring(self) -> Scoring:
        return ManipulationScoring(self)


@dataclass
class ManipulationScoring(Scoring):
    """Scores by the mean of the tasks' success rates."""

    suite: ManipulationSuite
    merit_name = "success"
    score_heading = "mean of tasks (95%)"
    score_columns = ("repeat", "task_id", "steps", "longest_hold")

    @property
    def _operations(self) -> dict[str, str]:
        return {task.name: task.operation for task in self.suite.tasks}

    def score(self, finished: FinishedRun) -> RunScores:
        progress = finished.recorder.episode.task.progress
        task_id = self.suite.by_name[finished.case.test].task_id
        scores = {
            "task_id": task_id,
            "steps": progress["steps"],
            "longest_hold": progress["longest"],
        }
        return RunScores(scores)

    def merit(self, run: Run) -> float:
        return float(run.completed)

    def video_range_s(self, recording: Recording) -> tuple[float, float]:
        return 0, _FILMED_S

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        return totals.totals(runs, self._operations)

    def weights(self, cases: Sequence[Case]) -> list[float]:
        episodes = Counter(case.test for case in cases)
        return [1 / episodes[case.test] for case in cases]

    def score_text(self, totals: Mapping[str, Any]) -> str:
        low, high = totals["ci95"]
        return f"{totals['score']:.1%} ({100 * low:.0f}-{100 * high:.0f})"

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        notes = [
            "These are not AXIS scores: the scenes are not AXIS's.",
            f"Success must hold for {HOLD_FRAMES} frames within {self.suite.max_steps} steps "
            f"(AXIS allows {UPSTREAM_MAX_STEPS:,}).",
        ]
        return totals.tables(summary, list(self.suite.by_name), notes)

    def finish(self, campaign: Campaign, journal: Journal, summary: dict[str, Any]) -> None:
        summary |= {"max_steps": self.suite.max_steps, "hold_frames": HOLD_FRAMES}
        for policy in summary["policies"]:
            label, tasks = policy["policy"], policy["tasks"]
            policy["off_protocol"] = reasons = []
            if len(tasks) < len(self.suite.tasks):
                reasons.append(f"only {len(tasks)} of {len(self.suite.tasks)} tasks")
            if {task["episodes"] for task in tasks.values()} != {EPISODES}:
                reasons.append(f"not {EPISODES} episodes a task")
            if policy["outcomes"].keys() - {"complete", "failed"}:
                reasons.append("episodes that broke count as failures")
            policy["lost_operations"] = totals.lost_operations(tasks, self._operations)
            if reasons:
                summary["warnings"].append(f"{label} is off protocol: {'; '.join(reasons)}.")
            is_learnt = campaign.policy(label).file.manipulator != "expert"
            if (lost := policy["lost_operations"]) and is_learnt:
                summary["warnings"].append(
                    f"Judged by {label}, the gate leaves no task for: {', '.join(lost)}."
                )


def _is_partial(policy: PolicySource) -> bool:
    return bool(policy.file.task_networks) and not policy.file.network
