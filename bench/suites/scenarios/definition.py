"""The tests of a scenario suite, the cases that they give, and each case's task."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, Literal

import numpy as np
from pydantic import field_validator

from ....files.documents import Schema, Vector3
from ....files.errors import InputError, error_context, unknown_name
from ....files.phrases import some_of
from ....sim.pushes import Push
from ....sim.random_numbers import fnv1a
from ....sim.robots import Robot, built_in_robot, robot_names
from ....sim.scaling import RobotScale
from ....sim.tasks.script import ScriptPlan, Start, by_regex
from ....sim.terrain import Floor
from ...campaign.runs import Case, Run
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
from .scoring import COLUMNS, MENLO_COLUMNS, PASS_RATE, Tally, aggregate

MAX_COMMAND = 20.0


class SuiteOrigin(Schema):
    """Where a suite came from."""

    source: Literal["hub", "local", "built-in"]
    id: str | None = None
    sha: str | None = None
    endpoint: str | None = None
    path: str | None = None
    """The name of a local suite's folder."""

    @field_validator("path")
    @classmethod
    def _only_its_name(cls, path: str | None) -> str | None:
        return path and PureWindowsPath(path).name  # It splits at both kinds of slash.


def _unit(vector: Sequence[float], length: float = 1.0) -> Vector3:
    padded = np.round([*vector, 0][:3], 3)
    x, y, z = (length * padded / np.linalg.norm(padded)).tolist()
    return x, y, z


class ScenarioTests(Schema):
    """A suite's `benchmark.yaml` and rows, as its files give them."""

    raw_benchmark: dict[str, Any]
    raw_rows: list[dict[str, Any]]
    origin: SuiteOrigin
    forced: bool = False
    """It was run although it asks for another robot, protocol or interface."""
    warnings: list[str] = []
    scale: RobotScale | None = None
    """The factors by which the built-in rows were fitted to a robot unlike the G1."""

    @cached_property
    def benchmark(self) -> Benchmark:
        """The parsed `benchmark.yaml`."""
        return Benchmark.model_validate(self.raw_benchmark)

    @cached_property
    def rows(self) -> dict[str, Row]:
        """The parsed rows, by test id."""
        return {row["id"]: Row.model_validate(row) for row in self.raw_rows}

    @cached_property
    def settings(self) -> dict[str, Settings]:
        """The settings of each test that a selector picks, by its id."""
        return self.benchmark.settings_for(list(self.rows.values()))

    @property
    def name(self) -> str:
        """The name that `benchmark.yaml` gives."""
        return self.benchmark.name

    @cached_property
    def asks_for_progress(self) -> bool:
        """Whether a moving test must be followed. A suite asks for that by naming the metric."""
        return any(task.metric == PASS_RATE for task in self.benchmark.tasks)

    @property
    def metrics(self) -> dict[str, str]:
        """The metrics that its runs have, each with its column."""
        return COLUMNS if self.asks_for_progress else MENLO_COLUMNS

    def has_the_tests_of(self, other: "ScenarioTests") -> bool:
        """Whether the two have the same rows and settings."""
        return (self.raw_benchmark, self.raw_rows) == (other.raw_benchmark, other.raw_rows)

    def incompatibility(self, robot_family: str) -> str | None:
        """Says why the suite does not fit this harness or robot, if it does not."""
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
        """Returns every repeat of some tests or categories, or by default of all."""
        known = [*self.settings, *dict.fromkeys(self.rows[test].config for test in self.settings)]
        for name in tests:
            if name not in known:
                raise unknown_name("test", name, known)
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
        """Returns the wall-clock time after which a run ends as an error."""
        return self.settings[case.test].timeout_s

    def body_for(self, name: str | None, robot: Robot) -> str | None:
        """Finds the body that a push names. Another robot's body stands for its landmark."""
        written_for = self.benchmark.requires.robot
        if written_for != robot.source.family and written_for in robot_names():
            theirs = built_in_robot(written_for).file.landmarks
            name = next((mark for mark, body in theirs if name and body == name), name)
        return name if name in robot.body_names[1:] else robot.landmarks.get(name or "base")

    def check(self, robot: Robot, cases: Sequence[Case]) -> list[str]:
        """Returns warnings about running these cases on a robot, and raises if one cannot run."""
        tests_by_unknown_body: dict[str | None, list[str]] = defaultdict(list)
        for row in (self.rows[test] for test in dict.fromkeys(case.test for case in cases)):
            for body in dict.fromkeys(push.targetBody for push in row.events):
                if self.body_for(body, robot) is None:
                    tests_by_unknown_body[body].append(row.id)
            with error_context(f"{row.id}: start"):
                for values in (row.start.joint_pos, row.start.joint_vel) if row.start else ():
                    by_regex(values or {}, robot.joint_names)
        return self.warnings + [
            f"{some_of(tests, 1)}: {robot.name} has no body {body!r}, so its base is pushed."
            for body, tests in tests_by_unknown_body.items()
        ]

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
        """Returns the task and floor of one case."""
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

    def tallies(self, runs: Sequence[Run], metric: str) -> dict[str, Tally]:
        """Tallies a metric by test. A run that broke has no scores, and counts as 0."""
        values = defaultdict(list)
        for run in runs:
            values[run.case.test].append(run.scores.get(COLUMNS[metric]) or 0)
        return {test: Tally.of(repeats) for test, repeats in values.items()}

    def leaderboard(self, runs: Sequence[Run], task: Leaderboard) -> dict[str, Any]:
        """Returns a policy's entry for one of the suite's leaderboards."""
        covered = {test for test, row in self.rows.items() if task.scope.covers(row)}
        in_scope = [run for run in runs if run.case.test in covered]
        head = {
            "taskId": self.benchmark.public_id(task),
            "metric": task.metric,
            "higherIsBetter": True,
        }
        return head | aggregate(self.tallies(in_scope, task.metric))
