"""A scenario suite, as the runner sees it."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ....files.atomic import write_bytes
from ....files.documents import split_commas
from ....files.errors import InputError
from ....files.phrases import some_of
from ....files.tables import Table, grouped
from ....policies.source import PolicySource
from ....sim.model import Physics
from ....sim.robots import load_robot, robot_names
from ....sim.tasks.script import PHYSICS, ScriptPlan, ticks_in
from ....sim.tasks.task import Plan
from ...campaign.campaign import Campaign
from ...campaign.options import LeggedOptions
from ...campaign.runs import Case, Journal, Run
from ...campaign.scoring import FinishedRun, RunScores, Scoring
from ...campaign.suite import PoliciesAndRobot, PolicyLookup, Suite
from . import asimov, diagnostics, result_json
from .definition import ScenarioTests
from .scaling import with_time_to_arrive
from .scoring import (
    COLUMNS,
    MENLO_COLUMNS,
    PASS_RATE,
    aggregate,
    metrics_of,
    progress_shares,
    progress_shortfall,
)
from .sources import open_suite

_ERRORS = ("vx_rmse", "vy_rmse", "wz_rmse")


class ScenarioOptions(LeggedOptions):
    """The options of every scenario suite."""

    tests: str | None = None
    """Only these tests or categories, separated by commas."""
    repeats: int | None = None
    """This many runs of each test."""
    force: bool = False
    """Run a suite that asks for another robot or protocol."""


def _is_beyond_range(commands: np.ndarray, policy: PolicySource) -> bool:
    ranges = policy.file.commands
    low, high = np.transpose([ranges.vx, ranges.vy, ranges.wz])
    return bool(((commands < low) | (commands > high)).any())


class ScenarioSuite(ScenarioTests, Suite):
    """65 tests of walking, pushes, friction, distance and terrain.

    A suite from a folder or from the Hub is of this class too.
    """

    kind: str = "scenarios"
    Options = ScenarioOptions

    @classmethod
    def open(
        cls, name: str, options: ScenarioOptions, lookup: PolicyLookup
    ) -> tuple[Self, PoliciesAndRobot]:
        tests = open_suite(name)
        wanted = tests.benchmark.requires.robot
        chosen = lookup(wanted if wanted in robot_names() else None)
        if not options.robot and chosen.policies[0].file.robot != chosen.robot.family:
            chosen = lookup(None)  # The policy's own, on which --force would run it.
        if tests.origin.source == "built-in":
            tests = open_suite(name, load_robot(chosen.robot))
        elif wanted == asimov.ROBOT:
            policies = list(map(asimov.as_its_harness_runs, chosen.policies))
            chosen = PoliciesAndRobot(policies, chosen.robot)
        fields = tests.model_dump()
        if mismatch := tests.incompatibility(chosen.robot.family):
            if not options.force:
                raise InputError(f"{name} does not fit: {mismatch}; add --force to run it anyway")
            warnings = [*tests.warnings, f"The suite was forced: {mismatch}."]
            fields |= {"forced": True, "warnings": warnings}
        return cls(**fields), chosen

    def chosen_cases(self, options: ScenarioOptions) -> list[Case]:
        return self.cases(split_commas(options.tests), options.repeats)

    def difference_from(self, other: Any) -> str | None:
        if self.has_the_tests_of(other):
            return None
        versions = self.benchmark.version, other.benchmark.version
        if versions[0] != versions[1]:
            return f"the suite {self.name} differs (versions {versions[0]} and {versions[1]})"
        return f"the tests or settings of the suite {self.name} differ"

    def notes(self, campaign: Campaign) -> list[str]:
        if self.origin.source != "built-in" and self.benchmark.requires.robot == asimov.ROBOT:
            return [asimov.NOTE]
        if not self.scale:
            return []
        sizes = np.array([(c.vx, c.vy, c.wz) for row in self.rows.values() for c in row.commands])
        limited = [p.label for p in campaign.policies if _is_beyond_range(sizes, p)]
        notes = [
            f"The tests were scaled from the G1 to {campaign.robot.file.name}: "
            f"{self.scale.describe()}. Their ids still give the sizes before scaling."
        ]
        if limited:
            names = some_of(limited, 5)
            notes.append(
                f"Commands are limited to the range that a policy was trained on ({names}), and "
                "one that is slower for that gets longer to cross a course."
            )
        return notes

    def fitted_to(self, policy: PolicySource, task: Plan) -> Plan:
        assert isinstance(task, ScriptPlan)
        return with_time_to_arrive(task, policy.file.commands.vx[1]) if self.scale else task

    def physics(self, *, published: bool) -> Physics:
        return PHYSICS

    def scoring(self) -> Scoring:
        return ScenarioScoring(self)


@dataclass
class ScenarioScoring(Scoring):
    """Scores by the protocol's metrics, and writes its `result.json`."""

    suite: ScenarioTests
    score_heading = "score (95%)"

    def __post_init__(self) -> None:
        columns = ["repeat", *MENLO_COLUMNS.values(), "lag_steps", "miss_m"]
        columns += [*_ERRORS, "walk_progress", "turn_progress"]
        self.score_columns = (
            [*columns, COLUMNS[PASS_RATE]] if self.suite.asks_for_progress else columns
        )

    def score(self, finished: FinishedRun) -> RunScores:
        samples = diagnostics.Samples(finished.recorder)
        task = samples.task
        errors = zip(_ERRORS, samples.tracking_rmse().round(5).tolist(), strict=True)
        scores: dict[str, Any] = {name: round(value, 6) for name, value in metrics_of(task).items()}
        scores |= {"lag_steps": task.lag_steps, "miss_m": round(task.miss_m, 3), **dict(errors)}
        shares = progress_shares(samples.heading_velocity, *samples.scripted_commands())
        shortfall = progress_shortfall(shares) if self.suite.asks_for_progress else ""
        scores |= shares
        if self.suite.asks_for_progress:
            scores[COLUMNS[PASS_RATE]] = 0 if shortfall else scores["survival_rate_2"]
        cell = json.dumps(self._diagnose(finished, samples), separators=(",", ":"))
        return RunScores(scores, cell.encode(), shortfall)

    def keep(self, folder: Path, run: Run, attachment: bytes) -> None:
        write_bytes(folder / result_json.cell_file(run.policy, run.case), attachment)

    def _diagnose(self, finished: FinishedRun, samples: diagnostics.Samples) -> dict[str, Any]:
        """What `result.json` says of a cell beyond its row."""
        row, episode = self.suite.rows[finished.case.test], finished.recorder.episode
        task = samples.task
        asked = np.array(task.plan.commands)
        applied = asked.copy()
        applied[:, 1:] = np.clip(
            asked[:, 1:], *np.transpose(task.plan.command_range(episode.policy.info))
        )
        clamped = int((applied != asked).sum())
        unknown_bodies = [
            push.targetBody
            for push in row.events
            if not self.suite.body_for(push.targetBody, episode.robot)
        ]
        return {
            "frames": len(finished.recorder.recording.ticks) - 1,
            "expectedFrames": ticks_in(task.plan.duration_s),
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

    def summarise(self, runs: Sequence[Run]) -> dict[str, Any]:
        metric = PASS_RATE if self.suite.asks_for_progress else "survival_rate@2"
        rate, time = (aggregate(self.suite.tallies(runs, m)) for m in (metric, "survival_time@2"))
        by_category = grouped(runs, lambda run: self.suite.rows[run.case.test].config)
        return {
            "score": rate["value"],
            "ci95": rate["ci95"],
            "rank_by": [rate["value"], time["value"]],
            "survival_time": time["value"],
            "categories": {
                name: aggregate(self.suite.tallies(some, metric))["value"]
                for name, some in by_category.items()
            },
            "tasks": [self.suite.leaderboard(runs, task) for task in self.suite.benchmark.tasks],
        }

    def weights(self, cases: Sequence[Case]) -> list[float]:
        repeats = Counter(case.test for case in cases)
        tests = Counter(self.suite.rows[test].config for test in repeats)
        return [
            1 / (repeats[case.test] * tests[self.suite.rows[case.test].config]) for case in cases
        ]

    def score_text(self, totals: Mapping[str, Any]) -> str:
        return f"{totals['score']:.3f} ({totals['ci95'][0]:.2f}-{totals['ci95'][1]:.2f})"

    def cells(self, totals: Mapping[str, Any]) -> dict[str, str]:
        return {
            "passed": f"{totals['completed']}/{totals['runs']}",
            self.score_heading: self.score_text(totals),
            "survival time": f"{totals['survival_time']:.3f}",
        }

    def tables(self, summary: dict[str, Any]) -> list[Table]:
        (overall,), policies = super().tables(summary), summary["policies"]
        categories = sorted({name for policy in policies for name in policy["categories"]})
        overall.notes.append("Each category weighs the same, and so does each test within it.")
        if self.suite.asks_for_progress:
            overall.notes.append(
                "To pass, the robot must end upright, having walked and turned at least a quarter "
                "of what was commanded."
            )
        if self.suite.origin.source == "built-in":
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
        by_category = Table("Score by category", ["policy", *headings], rows)
        return [overall, by_category] if len(categories) > 1 else [overall]

    def finish(self, campaign: Campaign, journal: Journal, summary: dict[str, Any]) -> None:
        summary["warnings"] += result_json.write(self.suite, campaign, journal)
