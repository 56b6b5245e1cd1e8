"""The built-in suite, `scenarios`, with push forces for each robot."""

from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from ....files.documents import read_yaml
from ....sim.terrain import Course
from .definition import Origin, ScenarioTests
from .folders import new_row
from .push_tests import calibrated_rows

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


def uncalibrated() -> ScenarioTests:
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
    rows.sort(key=lambda row: row["config"])
    benchmark = read_yaml(FOLDER / "benchmark.yaml")
    return ScenarioTests(raw_benchmark=benchmark, raw_rows=rows, origin=Origin(source="built-in"))


def for_robot(family: str) -> ScenarioTests:
    suite, forces = uncalibrated(), read_yaml(FOLDER / "forces.yaml")
    calibration = forces.get(family, forces["g1"])
    advice = (
        f"The pushes were calibrated for the G1, not {family}; see `surefoot suites calibrate`."
    )
    return ScenarioTests(
        raw_benchmark=suite.raw_benchmark | {"reference_policies": [calibration["reference"]]},
        raw_rows=calibrated_rows(suite.raw_rows, calibration["f50_n"]),
        origin=suite.origin,
        warnings=[] if family in forces else [advice],
    )
