"""The built-in suite, `scenarios`, with push forces for each robot."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ....files.documents import read_yaml
from ....sim.robots import Robot
from ....sim.scaling import RobotScale, scale_for
from ....sim.terrain import Course
from .definition import ScenarioTests, SuiteOrigin
from .folders import new_row
from .push_tests import calibrated_rows
from .scaling import scaled_row, shoulder_stand_ins, with_bodies

NAME = "scenarios"
FOLDER = Path(__file__).parent / "data"
_PUSH_TEST_S, _PUSH_AT_S = 12, 2


def _row(
    test_id: str, duration: float, commands: dict[float, Any], push: Any = None, **others: Any
) -> dict[str, Any]:
    if terrain := others.get("terrain"):
        others["terrain"] = TypeAdapter(Course).validate_python(terrain).model_dump()
    keyframes = {0: (0, 0, 0)} | commands
    unused = {"torqueAxis": None, "torqueMag": None, "label": None}
    return new_row(
        test_id,
        test_id.partition("/")[2].replace("_", " ").capitalize(),
        duration,
        commands=[{"t": t, "vx": vx, "vy": vy, "wz": wz} for t, (vx, vy, wz) in keyframes.items()],
        events=[{"type": "push", **push, **unused}] if push else [],
        **others,
    )


def _guessed_rows() -> list[dict[str, Any]]:
    """With one test at each push location, whose force is only a first guess."""
    tests = read_yaml(FOLDER / "tests.yaml")
    rows = [_row(test_id, **settings) for test_id, settings in tests["tests"].items()]
    for category, kind in tests["push_locations"].items():
        for place, (body, direction) in kind["places"].items():
            guess_n = (150 if direction[2] else 40) / kind["duration"]
            push = {
                "t": _PUSH_AT_S,
                "duration": kind["duration"],
                "dir": direction,
                "force": guess_n,
                "targetBody": body,
            }
            rows.append(_row(f"{category}/{place}", _PUSH_TEST_S, kind["commands"], push))
    return sorted(rows, key=lambda row: row["config"])


def _fitted(
    rows: list[dict[str, Any]], robot: Robot | None, scale: RobotScale | None, **benchmark: Any
) -> ScenarioTests:
    stand_ins = shoulder_stand_ins(robot) if robot else {}
    if robot and (scale or stand_ins):
        benchmark["requires"] = {"robot": robot.source.family}
    return ScenarioTests(
        raw_benchmark=read_yaml(FOLDER / "benchmark.yaml") | benchmark,
        raw_rows=[with_bodies(scaled_row(r, scale) if scale else r, stand_ins) for r in rows],
        origin=SuiteOrigin(source="built-in"),
        scale=scale,
    )


def uncalibrated(robot: Robot) -> ScenarioTests:
    """Returns the suite with one test at each push location, whose force is a first guess."""
    return _fitted(_guessed_rows(), robot, scale_for(robot))


def for_robot(robot: Robot | None = None) -> ScenarioTests:
    """Returns the suite for a robot, by default the G1.

    Pushes are the robot's own if it has been calibrated, and otherwise the G1's, scaled.
    """
    forces, family = read_yaml(FOLDER / "forces.yaml"), robot.source.family if robot else "g1"
    calibration, scale = forces.get(family, forces["g1"]), scale_for(robot) if robot else None
    if scale and family in forces:
        scale = scale.model_copy(update={"force": 1.0})
    rows = calibrated_rows(_guessed_rows(), calibration["f50_n"])
    tests = _fitted(rows, robot, scale, reference_policies=[calibration["reference"]])
    if scale or family in forces:
        return tests
    advice = (
        f"The pushes were calibrated for the G1, not {family}; see `surefoot suites calibrate`."
    )
    return tests.model_copy(update={"warnings": [advice]})
