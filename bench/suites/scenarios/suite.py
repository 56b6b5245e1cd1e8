"""A scenario suite, as the runner sees it."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from ....files.atomic import write_bytes
from ....files.documents import Schema, Vector3, split_commas
from ....files.errors import InputError, error_context, unknown_name
from ....files.tables import Table
from ....sim.model import Physics
from ....sim.pushes import Push
from ....sim.random_numbers import fnv1a
from ....sim.robots import Robot, find_robot, robot_names
from ....sim.tasks.script import (
    PHYSICS,
    Script,
    ScriptPlan,
    Start,
    by_regex,
    ticks_in,
)
from ....sim.terrain import Floor
from ...campaign.request import Request
from ...campaign.suite import (
    Case,
    FinishedRun,
    PoliciesAndRobot,
    PolicyLookup,
    Run,
    RunScores,
    Suite,
)
from . import diagnostics, result_json
from .schema import (
    ANY_ROBOT,
    MAX_REPEATS,
    PROTOCOL,
    Benchmark,
    Leaderboard,
    PushEvent,
    Row,
    Settings,
)
from .scoring import COLUMNS, Tally, aggregate, metrics_of

if TYPE_CHECKING:
    from ...campaign.results import Results

MAX_COMMAND = 20.0


class Origin(Schema):
    source: Literal["hub", "local", "built-in"]
    id: str | None = None
    sha: str | None = None
    endpoint: str | None = None
    path: str | None = None


def _unit(vector: Sequence[float], length: float = 1.0) -> Vector3:
    padded = np.round([*vector, 0][:3], 3)
    x, y, z = (length * padded / np.linalg.norm(padded)).tolist()
    return x, y, z


class ScenarioSuite(Suite):
    kind: Literal["scenarios"] = "scenarios"
    raw_benchmark: dict[str, Any]
    raw_rows: list[dict[str, Any]]
    origin: Origin
    forced: bool = False
    """It was run although it asks for another robot, protocol or interface."""
    warnings: list[str] = []
    options = ("tests", "repeats", "force", "friction", "payload")

    @classmethod
    def open(
        cls, word: str, request: Request, cast: PolicyLookup
    ) -> tuple[Suite, list[Case], PoliciesAndRobot]:
        from .sources import open_suite  # It makes suites of this class.

        suite = open_suite(word)
        wanted = suite.benchmark.requires.robot
        chosen = cast(wanted if wanted in robot_names() else None)
        if not request.robot and chosen.policies[0].file.robot != chosen.robot.family:
            chosen = cast(None)  # The policy's own, on which --force would run it.
        if suite.origin.source == "built-in":
            suite = open_suite(word, chosen.robot.family)
        if mismatch := suite.incompatibility(chosen.robot.family):
            if not request.force:
                raise InputError(f"{word} does not fit: {mismatch}; add --force to run it anyway")
            warnings = [*suite.warnings, f"The suite was forced: {mismatch}."]
            suite = suite.model_copy(update={"forced": True, "warnings": warnings})
        return suite, suite.cases(split_commas(request.tests), request.repeats), chosen

    @cached_property
    def benchmark(self) -> Benchmark:
        return Benchmark.model_validate(self.raw_benchmark)

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {row["id"]: Row.model_validate(row) for row in self.raw_rows}

    @cached_property
    def settings(self) -> dict[str, Settings]:
        return self.benchmark.settings_for(list(self.rows.values()))

    @property
    def name(self) -> str:
        return self.benchmark.name

    def difference_from(self, other: Suite) -> str | None:
        assert isinstance(other, ScenarioSuite)
        same = (self.raw_benchmark, self.raw_rows) == (other.raw_benchmark, other.raw_rows)
        return None if same else f"the tests or settings of the suite {self.name} differ"

    @property
    def score_columns(self) -> list[str]:
        return ["repeat", *COLUMNS.values(), "lag_steps", "miss_m", "vx_rmse", "vy_rmse", "wz_rmse"]

    def physics(self, *, published: bool) -> Physics:
        return PHYSICS

    def incompatibility(self, robot_family: str) -> str | None:
        benchmark = self.benchmark
        if benchmark.harness.protocol != PROTOCOL:
            return (
                f"it uses protocol {benchmark.harness.protocol}, "
                f"and Surefoot runs protocol {PROTOCOL}"
            )
        if benchmark.requires.policy_interface != "velocity-command":
            return f"it needs {benchmark.requires.policy_interface} policies"
        if benchmark.requires.robot not in (ANY_ROBOT, robot_family):
            return f"it was written for {benchmark.requires.robot}, not {robot_family}"
        return None

    def cases(self, tests: Sequence[str] = (), repeats: int | None = None) -> list[Case]:
        """`tests` are ids or whole categories."""
        known = [*self.settings, *dict.fromkeys(self.rows[test].config for test in self.settings)]
        for word in tests:
            if word not in known:
                raise unknown_name("test", word, known)
        if repeats is not None and not 1 <= repeats <= MAX_REPEATS:
            raise InputError(f"--repeats should be between 1 and {MAX_REPEATS}")
        cases = []
        for test, settings in self.settings.items():
            if tests and test not in tests and self.rows[test].config not in tests:
                continue
            if (repeats or 1) > 1 and not settings.varies:
                raise InputError(
                    f"--repeats: nothing is randomised in {test}, so its repeats would be identical"
                )
            count = repeats or settings.repeats
            cases += [
                Case(test, fnv1a(settings.seed, test, repeat), repeat) for repeat in range(count)
            ]
        return cases

    def timeout_s(self, case: Case) -> float:
        return self.settings[case.test].timeout_s

    def body_for(self, name: str | None, robot: Robot) -> str | None:
        """A target by its name or landmark. Another robot's body stands for its landmark."""
        written_for = self.benchmark.requires.robot
        if written_for != robot.source.family and written_for in robot_names():
            theirs = find_robot(written_for).file.landmarks
            name = next((mark for mark, body in theirs if name and body == name), name)
        return name if name in robot.body_names[1:] else robot.landmarks.get(name or "base")

    def check(self, robot: Robot, cases: Sequence[Case]) -> list[str]:
        warnings = list(self.warnings)
        for row in (self.rows[test] for test in dict.fromkeys(case.test for case in cases)):
            for push in row.events:
                if self.body_for(push.targetBody, robot) is None:
                    warnings.append(
                        f"{row.id}: {robot.name} has no body {push.targetBody!r}, "
                        "so its base is pushed instead."
                    )
            with error_context(f"{row.id}: start"):
                for values in (row.start.joint_pos, row.start.joint_vel) if row.start else ():
                    by_regex(values or {}, robot.joint_names)
        return warnings

    def _push(self, event: PushEvent, robot: Robot) -> Push:
        return Push(
            start_s=round(event.t, 3),
            duration_s=max(round(event.duration, 3), 0.001),
            body=self.body_for(event.targetBody, robot) or robot.landmarks["base"],
            force_n=round(event.force, 3),
            direction=_unit(event.dir),
            torque_nm=_unit(event.torqueAxis or (1, 0, 0), round(event.torqueMag or 0, 3)),
        )

    def plan(self, case: Case, robot: Robot, store: Path | None = None) -> tuple[ScriptPlan, Floor]:
        row, randomize = self.rows[case.test], self.settings[case.test].randomize
        keyframes = {
            round(c.t, 3): (round(c.vx, 3), round(c.vy, 3), round(c.wz, 3)) for c in row.commands
        }
        limits: dict[Any, np.ndarray] = {
            axis: np.clip(bounds, -MAX_COMMAND, MAX_COMMAND)
            for axis, bounds in (row.limits or {}).items()
            if bounds
        }
        plan = ScriptPlan(
            duration_s=row.duration,
            commands=[(t, *velocity) for t, velocity in sorted(keyframes.items())],
            limits={axis: (float(low), float(high)) for axis, (low, high) in limits.items()},
            pushes=[
                self._push(event, robot) for event in sorted(row.events, key=lambda event: event.t)
            ],
            end_zone=row.goal,
            start_state=row.start or Start(),
            settle_s=row.drop_settle_s,
            seed=case.seed or 0,
            joint_noise_rad=randomize.initial_joint_noise_rad,
            delay=randomize.action_delay,
        )
        return plan, Floor(friction=row.foot_friction, course=row.terrain)

    def score(self, finished: FinishedRun) -> RunScores:
        samples = diagnostics.Samples(finished.recorder)
        task = samples.task
        errors = zip(
            ("vx_rmse", "vy_rmse", "wz_rmse"),
            samples.tracking_rmse().round(5).tolist(),
            strict=True,
        )
        scores = {name: round(value, 6) for name, value in metrics_of(task).items()}
        scores |= {"lag_steps": task.lag_steps, "miss_m": round(task.miss_m, 3), **dict(errors)}
        cell = json.dumps(self._diagnose(finished, samples), separators=(",", ":"))
        return RunScores(scores, cell.encode())

    def keep(self, folder: Path, run: Run, attachment: bytes) -> None:
        write_bytes(folder / result_json.cell_file(run.policy, run.case), attachment)

    def _diagnose(self, finished: FinishedRun, samples: diagnostics.Samples) -> dict[str, Any]:
        """What `result.json` says of a cell beyond its row."""
        row, episode = self.rows[finished.case.test], finished.recorder.episode
        task = episode.task
        assert isinstance(task, Script)
        asked = np.array(task.plan.commands)
        applied = asked.copy()
        applied[:, 1:] = np.clip(
            asked[:, 1:], *np.transpose(task.plan.command_range(episode.policy.info))
        )
        clamped = int((applied != asked).sum())
        unknown_bodies = [
            push.targetBody
            for push in row.events
            if not self.body_for(push.targetBody, episode.robot)
        ]
        return {
            "frames": len(finished.recorder.recording.ticks) - 1,
            "expectedFrames": ticks_in(row.duration),
            "warning": f"unknown targetBody {unknown_bodies[0]!r}: pushed the base"
            if unknown_bodies
            else None,
            "clampedCommands": clamped,
            "appliedCommands": [
                dict(zip(("t", *diagnostics.AXES), c, strict=True)) for c in applied.tolist()
            ]
            if clamped
            else None,
            "wallMs": round(1000 * finished.wall_s),
            "actionDelayLag": task.lag_steps,
            "metrics": diagnostics.diagnose(
                samples, gait_symmetry="gait_symmetry" in row.metrics_opt_in
            ),
        }

    def tallies(self, runs: Sequence[Run], metric: str) -> dict[str, Tally]:
        """A run that broke has no scores, and counts as 0."""
        values = defaultdict(list)
        for run in runs:
            values[run.case.test].append(run.scores.get(COLUMNS[metric]) or 0)
        return {test: Tally.of(repeats) for test, repeats in values.items()}

    def leaderboard(self, runs: Sequence[Run], task: Leaderboard) -> dict[str, Any]:
        covered = {test for test, row in self.rows.items() if task.scope.covers(row)}
        in_scope = [run for run in runs if run.case.test in covered]
        head = {
            "taskId": self.benchmark.public_id(task),
            "metric": task.metric,
            "higherIsBetter": True,
        }
        return head | aggregate(self.tallies(in_scope, task.metric))

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        rate, time = (
            aggregate(self.tallies(runs, metric))
            for metric in ("survival_rate@2", "survival_time@2")
        )
        by_category = defaultdict(list)
        for run in runs:
            by_category[self.rows[run.case.test].config].append(run)
        return {
            "score": rate["value"],
            "ci95": rate["ci95"],
            "rank_by": [rate["value"], time["value"]],
            "survival_time": time["value"],
            "categories": {
                name: aggregate(self.tallies(some, "survival_rate@2"))["value"]
                for name, some in by_category.items()
            },
            "tasks": [self.leaderboard(runs, task) for task in self.benchmark.tasks],
        }

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        policies = summary["policies"]
        categories = sorted({name for policy in policies for name in policy["categories"]})
        overall = Table(
            summary["title"],
            ["policy", "passed", "survival rate (95%)", "survival time", "licence"],
            [
                [
                    p["policy"],
                    f"{p['completed']}/{p['runs']}",
                    f"{p['score']:.3f} ({p['ci95'][0]:.2f}-{p['ci95'][1]:.2f})",
                    f"{p['survival_time']:.3f}",
                    p["licence"],
                ]
                for p in policies
            ],
            ["Each category weighs the same, and so does each test within it."],
        )
        if self.origin.source == "built-in":
            overall.notes.append(
                "These are Surefoot's own tests: the scores belong on no other leaderboard."
            )
        rows = [
            [
                p["policy"],
                *(f"{p['categories'][c]:.2f}" if c in p["categories"] else "-" for c in categories),
            ]
            for p in policies
        ]
        headings = [name.replace("_", " ") for name in categories]
        return [overall, Table("Survival rate by category", ["policy", *headings], rows)][
            : 1 + (len(categories) > 1)
        ]

    def finish(self, results: "Results", summary: dict[str, Any]) -> None:
        summary["warnings"] += result_json.write(self, results)
