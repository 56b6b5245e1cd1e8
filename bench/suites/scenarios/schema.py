"""`benchmark.yaml`, and the rows of `data/<category>/test.jsonl`."""

import json
import re
from collections.abc import Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    PositiveFloat,
    field_validator,
    model_validator,
)

from ....files.documents import Schema, Vector3, with_overrides
from ....sim.tasks.script import MAX_DURATION_S, EndZone, Start
from ....sim.terrain import Boxes, Course, Rough, Slope, Stairs

PROTOCOL = 2
ANY_ROBOT = "any"
MAX_REPEATS = 1000
Metric = Literal[
    "survival_rate@1", "survival_rate@2", "survival_time@1", "survival_time@2", "pass_rate@1"
]
_OneOrMany = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]
_COURSES = {"stairs": Stairs, "slope": Slope, "boxes": Boxes, "rough": Rough}


class _KeepsUnknownKeys(Schema):
    model_config = ConfigDict(extra="allow")


class Command(_KeepsUnknownKeys):
    """A velocity command that holds from time `t` on."""

    t: float = Field(ge=0)
    vx: float
    vy: float
    wz: float


class PushEvent(Schema):
    """A push, in the world frame."""

    type: Literal["push"]
    t: float = Field(ge=1)
    duration: PositiveFloat
    dir: list[float] = Field(min_length=2, max_length=3)
    force: PositiveFloat
    targetBody: str | None = None
    torqueAxis: Vector3 | None = None
    torqueMag: float | None = None
    label: str | None = None

    @model_validator(mode="after")
    def _has_directions(self) -> Self:
        if not any(round(part, 3) for part in self.dir):
            raise ValueError("dir cannot be all zeros")
        if (self.torqueAxis is None) != (self.torqueMag is None):
            raise ValueError("torqueAxis and torqueMag go together")
        if self.torqueAxis and not any(round(part, 3) for part in self.torqueAxis):
            raise ValueError("torqueAxis cannot be all zeros")
        return self


class Row(_KeepsUnknownKeys):
    """One test."""

    id: str = Field(pattern=r"^[a-z0-9][a-z0-9_]*/[a-z0-9][a-z0-9_.-]*$")
    config: str
    schema_version: Literal[1]
    kind: Literal["velocity-sequence"]
    name: str = Field(min_length=1)
    description: str
    tags: list[str]
    duration: float = Field(gt=0, le=MAX_DURATION_S)
    commands: list[Command] = Field(min_length=1, max_length=20_000)
    events: list[PushEvent] = Field(max_length=1000)
    limits: dict[Literal["vx", "vy", "wz"], tuple[float, float] | None] | None
    foot_friction: PositiveFloat | None
    terrain: Course | None
    goal: EndZone | None
    metrics_opt_in: list[Literal["gait_symmetry", "command_tracking", "drift", "action_smoothness"]]
    start: Start | None = None
    drop_settle_s: float | None = Field(default=None, gt=0, le=10)

    @field_validator("start", mode="before")
    @classmethod
    def _may_be_json_text(cls, start: Any) -> Any:
        return json.loads(start) if isinstance(start, str) else start

    @field_validator("terrain", mode="before")
    @classmethod
    def _gives_every_parameter(cls, terrain: Any) -> Any:
        if isinstance(terrain, dict) and (course := _COURSES.get(str(terrain.get("type")))):
            for key in course.model_fields:
                if key not in terrain:
                    raise ValueError(f"{key} is required")
        return terrain


class Randomize(Schema):
    """What differs between the repeats of a test."""

    action_delay: Literal["midpoint", "env_range"] = "midpoint"
    initial_joint_noise_rad: float = Field(default=0, ge=0)


class Settings(Schema):
    """How a test is run."""

    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS)
    seed: int = 0
    timeout_s: PositiveFloat = 600
    randomize: Randomize = Randomize()

    @property
    def varies(self) -> bool:
        """Whether its repeats differ from each other."""
        return (
            self.randomize.action_delay == "env_range" or self.randomize.initial_joint_noise_rad > 0
        )


class Selector(Settings):
    """Picks tests, and may change their settings."""

    id: str | None = None
    config: str | None = None
    all: Literal[True] | None = None

    @model_validator(mode="after")
    def _selects_one_way(self) -> Self:
        if [self.id, self.config, self.all].count(None) != 2:
            raise ValueError("give exactly one of id, config and all")
        return self

    def selects(self, row: Row) -> bool:
        """Whether it picks a test."""
        return bool(self.all) or row.id == self.id or row.config == self.config


class Scope(Schema):
    """The tests that count towards a leaderboard."""

    config: _OneOrMany | None = None
    id: _OneOrMany | None = None
    tag: _OneOrMany | None = None

    def covers(self, row: Row) -> bool:
        """Whether a test counts."""
        asked = ((self.config, [row.config]), (self.id, [row.id]), (self.tag, row.tags))
        return all(wanted is None or set(wanted) & set(has) for wanted, has in asked)


class Leaderboard(_KeepsUnknownKeys):
    """One number for each policy. Upstream calls it a task."""

    id: str = Field(pattern=r"^[a-z][a-z0-9_]*$")
    metric: Metric
    scope: Scope = Scope()

    @field_validator("id")
    @classmethod
    def _has_no_version(cls, name: str) -> str:
        if re.search(r"_v\d+$", name):
            raise ValueError("cannot end in _v and a number, which is added on publishing")
        return name


class Harness(_KeepsUnknownKeys):
    """Which rules a suite is run by."""

    protocol: int


class Requires(_KeepsUnknownKeys):
    """The robot and kind of policy that a suite was written for."""

    robot: str = ANY_ROBOT
    policy_interface: str = "velocity-command"

    @field_validator("robot", mode="before")
    @classmethod
    def _may_be_a_mapping(cls, robot: Any) -> Any:
        return robot.get("name") if isinstance(robot, dict) else robot


class Benchmark(_KeepsUnknownKeys):
    """A suite's `benchmark.yaml`."""

    name: str = Field(min_length=1)
    version: int = Field(ge=1)
    harness: Harness
    requires: Requires
    title: str | None = None
    description: str | None = None
    license: str | None = None
    defaults: Settings = Settings()
    tests: list[Selector] = Field(min_length=1)
    tasks: list[Leaderboard] = []

    def public_id(self, task: Leaderboard) -> str:
        """Returns a leaderboard's id on the Hub, which includes the suite's version."""
        return f"{task.id}_v{self.version}"

    def settings_for(self, rows: Sequence[Row]) -> dict[str, Settings]:
        """Returns the settings of the rows that a selector picks, by id. Later selectors win."""
        chosen: dict[str, dict[str, Any]] = {}
        for selector in self.tests:
            changes = selector.model_dump(exclude_unset=True, exclude={"id", "config", "all"})
            for row in filter(selector.selects, rows):
                chosen[row.id] = with_overrides(
                    chosen.get(row.id) or self.defaults.model_dump(), changes
                )
        return {row.id: Settings.model_validate(chosen[row.id]) for row in rows if row.id in chosen}
