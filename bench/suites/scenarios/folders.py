"""Suite folders: reading them with every problem reported at once, and writing them."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pydantic
import yaml

from ....files.atomic import write_text
from ....files.documents import line_of, problems_by_field, read_lines, read_yaml
from ....files.errors import InputError, error_context
from ....files.tables import grouped
from ....sim.terrain import Floor
from .diagnostics import ideal_path
from .schema import Benchmark, Row

MAX_ROWS = 5000
MAX_FILE_BYTES = 20_000_000
_USUAL_COMMANDS = {"vx": 1.5, "vy": 1.5, "wz": 0.8}


@dataclass
class SuiteFiles:
    """A suite as its files give it, and what is wrong with it."""

    benchmark: dict[str, Any] = field(default_factory=dict)
    rows: list[dict[str, Any]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def raise_errors(self) -> None:
        """Raises one error that lists all the problems, if there are any."""
        if len(self.errors) == 1:
            raise InputError(self.errors[0])
        if self.errors:
            raise InputError(
                "\n  ".join([f"the suite has {len(self.errors)} problems:", *self.errors])
            )


def read_suite(folder: Path) -> SuiteFiles:
    """Reads a suite folder, and collects every problem instead of stopping at the first."""
    suite, path = SuiteFiles(), folder / "benchmark.yaml"
    benchmark = None
    try:
        suite.benchmark = read_yaml(path)
        benchmark = Benchmark.model_validate(suite.benchmark)
    except InputError as error:
        suite.errors.append(str(error))
    except pydantic.ValidationError as error:
        suite.errors += [
            f"{path}:{line_of(path, key)}: {key}: {why}"
            for key, why in problems_by_field(error).items()
        ]

    errors_before, rows = len(suite.errors), dict[str, Row]()
    first_seen: dict[str, str] = {}
    for where, category, document in _documents(folder, suite):
        try:
            row = Row.model_validate(document)
        except pydantic.ValidationError as error:
            suite.errors += [
                ": ".join(filter(None, (where, *item))) for item in problems_by_field(error).items()
            ]
            continue
        if first_seen.setdefault(row.id, where) != where:
            suite.errors.append(f"{where}: id: {row.id} is already used at {first_seen[row.id]}")
        suite.errors += [f"{where}: {problem}" for problem in _row_errors(row, category)]
        suite.warnings += [f"{where}: {warning}" for warning in _row_warnings(row)]
        suite.rows.append(document)
        rows[where] = row
    if benchmark:
        # A selector's test may be among the rows that failed, so only then is a miss certain.
        _check_selectors(
            path, benchmark, rows, suite, all_rows_read=len(suite.errors) == errors_before
        )
    return suite


def _documents(folder: Path, suite: SuiteFiles) -> Iterator[tuple[str, str, Any]]:
    """Each row's `file:line`, category and content."""
    errors = suite.errors
    categories = sorted(
        path for path in folder.glob("data/*") if path.is_dir() and path.name[0] not in "._"
    )
    if not categories:
        errors.append(f"{folder}: there is no data/<category>/test.jsonl")
    count = 0
    for path in (category / "test.jsonl" for category in categories):
        try:
            lines = read_lines(path, MAX_FILE_BYTES)
        except InputError as error:
            errors.append(str(error))
            continue
        if not lines:
            suite.warnings.append(f"{path}: it has no tests, so its category is left out")
        if (count := count + len(lines)) > MAX_ROWS:
            errors.append(f"{path}: the suite has more than the limit of {MAX_ROWS:,} rows")
            return
        for number, line in lines:
            try:
                yield f"{path}:{number}", path.parent.name, json.loads(line)
            except (ValueError, RecursionError) as error:
                reason = getattr(error, "msg", "nested too deeply")
                errors.append(
                    f"{path}:{number}: not valid JSON ({reason}); write one test per line"
                )


def _row_errors(row: Row, category: str) -> Iterator[str]:
    if row.config == "all":
        yield "config: 'all' is reserved"
    if row.config != category:
        yield f"config: {row.config!r} differs from its folder, {category!r}"
    if row.id.partition("/")[0] != row.config:
        yield f"id: should start with {row.config}/"
    for i, command in enumerate(row.commands):
        if command.t > row.duration:
            yield f"commands.{i}.t: {command.t:g} is after the end of the test"
    for i, push in enumerate(row.events):
        if push.t + push.duration > row.duration - 2 + 1e-9:
            yield f"events.{i}: a push must end 2 s or more before the test does"
    for axis, bounds in (row.limits or {}).items():
        if bounds and bounds[0] >= bounds[1]:
            yield f"limits.{axis}: should be [low, high]"
    if row.goal and any(abs(round(value, 2) - value) > 1e-9 for value in (row.goal.x, row.goal.y)):
        yield "goal: x and y can have at most 2 decimals"
    if row.terrain:
        low, high = _footprint(row)
        if (low < 0.5).all() and (high > -0.5).all():
            yield "terrain: the course overlaps the start; raise start_m"


def _footprint(row: Row) -> tuple[np.ndarray, np.ndarray]:
    boxes = Floor(course=row.terrain).boxes
    centres = np.array([box.centre_m for box in boxes])[:, :2]
    reach = np.array([abs(box.rotation) @ box.half_size_m for box in boxes])[:, :2]
    return (centres - reach).min(axis=0), (centres + reach).max(axis=0)


def _row_warnings(row: Row) -> Iterator[str]:
    for axis, usual in _USUAL_COMMANDS.items():
        if any(abs(getattr(command, axis)) > usual for command in row.commands):
            yield f"commands: {axis} goes beyond ±{usual}"
    if not (row.terrain or row.goal):
        return
    times = np.arange(0, row.duration, 0.02)
    keyframes = sorted(row.commands, key=lambda command: command.t)
    velocities = np.array([(0, 0, 0), *((c.vx, c.vy, c.wz) for c in keyframes)])
    path = ideal_path(
        (0, 0, 0), velocities[np.searchsorted([c.t for c in keyframes], times, "right")], 0.02
    )
    if row.terrain:
        low, high = _footprint(row)
        alongside = (low[0] <= path[:, 0]) & (path[:, 0] <= high[0])
        if not alongside.any():
            yield "terrain: the commands never reach the course"
        elif (abs(path[alongside, 1]) > row.terrain.width_m / 2).any():
            yield "terrain: the commands leave the course sideways"
    if (
        row.goal
        and min(math.dist(point, (row.goal.x, row.goal.y)) for point in path) > row.goal.radius_m
    ):
        yield "goal: the commands never enter it"


def _check_selectors(
    path: Path,
    benchmark: Benchmark,
    rows: dict[str, Row],
    suite: SuiteFiles,
    *,
    all_rows_read: bool,
) -> None:
    def complain(key: str, problem: str) -> None:
        suite.errors.append(f"{path}:{line_of(path, key)}: {key}: {problem}")

    for i, selector in enumerate(benchmark.tests):
        if all_rows_read and not any(map(selector.selects, rows.values())):
            complain(f"tests.{i}", "matches no test")
    for i, task in enumerate(benchmark.tasks):
        if task.id in (earlier.id for earlier in benchmark.tasks[:i]):
            complain(f"tasks.{i}.id", f"{task.id} is used twice")
    settings = benchmark.settings_for(list(rows.values()))
    if same := [
        test for test, chosen in settings.items() if chosen.repeats > 1 and not chosen.varies
    ]:
        complain(
            "defaults",
            f"the repeats of {same[0]} would be identical; set something under randomize",
        )
    suite.warnings += [
        f"{where}: no selector picks {row.id}"
        for where, row in rows.items()
        if row.id not in settings
    ]


def write_rows(folder: Path, rows: Sequence[dict[str, Any]]) -> None:
    """Replaces the file of each category that has rows here."""
    with error_context(folder):
        for category, some in grouped(rows, lambda row: row["config"]).items():
            lines = (json.dumps(row, separators=(",", ":")) + "\n" for row in some)
            write_text(folder / "data" / category / "test.jsonl", "".join(lines))


def write_benchmark(folder: Path, benchmark: dict[str, Any]) -> None:
    """Writes a suite folder's `benchmark.yaml`."""
    with error_context(folder):
        text = yaml.safe_dump(
            benchmark, sort_keys=False, default_flow_style=None, allow_unicode=True
        )
        write_text(folder / "benchmark.yaml", text)


def new_row(test_id: str, name: str, duration: float, **others: Any) -> dict[str, Any]:
    """Returns a row with every key that the format requires."""
    return {
        "id": test_id,
        "config": test_id.partition("/")[0],
        "schema_version": 1,
        "kind": "velocity-sequence",
        "name": name,
        "description": "",
        "tags": [],
        "duration": duration,
        "commands": [{"t": 0, "vx": 0, "vy": 0, "wz": 0}],
        "events": [],
        "limits": None,
        "foot_friction": None,
        "terrain": None,
        "goal": None,
        "metrics_opt_in": [],
        "start": None,
        "drop_settle_s": None,
    } | others
