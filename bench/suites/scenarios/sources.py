"""Where a suite comes from: built in, a folder, or the Hub."""

import shutil
from pathlib import Path

from ....files import hub
from ....files.atomic import write_json
from ....files.errors import InputError, error_context, unknown_name
from ....sim.robots import Robot
from ...campaign.suite import SUITES
from . import built_in
from .definition import ScenarioTests, SuiteOrigin
from .folders import read_suite, write_benchmark, write_rows


def suite_folder(argument: str) -> tuple[Path, SuiteOrigin]:
    """Finds the folder of a local suite, or downloads one from the Hub."""
    path = Path(argument).expanduser()
    if path.name == "benchmark.yaml":
        path = path.parent
    if path.is_dir():
        return path, SuiteOrigin(source="local", path=str(path.absolute()))
    if (repo := hub.parse_hub_id(argument)) and repo.type == "dataset":
        folder, pinned = hub.download(repo)
        return folder, SuiteOrigin(
            source="hub", id=repo.id, sha=pinned.revision, endpoint=hub.endpoint()
        )
    raise unknown_name("suite", argument, [*SUITES.all(), "a folder", "datasets/org/name"])


def open_suite(argument: str, robot: Robot | None = None) -> ScenarioTests:
    """Reads the suite that an argument names, and refuses one that has errors."""
    if argument.lower() == built_in.NAME:
        return built_in.for_robot(robot)
    folder, origin = suite_folder(argument)
    files = read_suite(folder)
    files.raise_errors()
    warnings = [warning.removeprefix(str(folder)).lstrip("/\\") for warning in files.warnings]
    return ScenarioTests(
        raw_benchmark=files.benchmark, raw_rows=files.rows, origin=origin, warnings=warnings
    )


def copy_suite(argument: str, target: Path, robot: Robot | None = None) -> None:
    """Makes an editable copy. `eval.yaml` stays behind, since publishing writes it afresh."""
    if target.exists():
        raise InputError(f"{target} exists already; choose another folder")
    if argument.lower() == built_in.NAME:
        suite = built_in.for_robot(robot)
        write_benchmark(target, suite.raw_benchmark | {"name": target.absolute().name})
        write_rows(target, suite.raw_rows)
        return
    folder, origin = suite_folder(argument)
    with error_context(target):
        shutil.copytree(
            folder, target, ignore=shutil.ignore_patterns(".*", "eval.yaml", target.name)
        )
        if origin.source == "hub":
            write_json(
                target / ".surefoot-origin.json", {"origin": origin.model_dump(exclude_none=True)}
            )
