"""A task as data, and the layout that a seed gives it."""

import itertools
import math
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from ..files.documents import Schema, read_yaml, read_yaml_value, validate
from ..files.errors import InputError, unknown_name
from ..sim.props import MAX_PROPS, TABLE_TOP_M, Part, Prop
from .checkers import GRIP, Checker

JITTER_M = 0.05
MIN_SPACING_M = 0.12
VARIANTS = ((1.0, 1.0), (0.92, 0.85), (1.08, 1.12))
"""The size and shade of each version of an object."""

_MAX_DRAWS = 50_000
_WALL_M = 0.006
_DATA = Path(__file__).parent / "data"


class SceneObject(Schema):
    """An object in a task. Its position is the centre of its first part."""

    parts: list[Part] = Field(min_length=1, max_length=16)
    hollow: bool = False
    """The first part is an open vessel."""
    solid: bool = True
    mass_kg: float = Field(default=0.05, ge=0.001, le=100)
    grip_above_m: float = 0
    """Where the expert grasps it, above its position."""
    at_m: tuple[float, float] = (0, 0)
    """Ahead of the arm's base and to its left, before jitter."""
    above_m: NonNegativeFloat = 0
    yaw_deg: float = 0
    rests_on: str | None = None
    """It starts on top of this object, and shares its jitter and size."""

    @model_validator(mode="after")
    def _has_room_for_walls(self) -> Self:
        if self.hollow and min(self.parts[0].size_m) <= _WALL_M:
            raise ValueError(f"a hollow object must be larger than its walls of {_WALL_M:g} m")
        return self

    @property
    def is_round(self) -> bool:
        """Whether it looks the same from every side, so that any yaw can grasp it."""
        main = self.parts[0]
        return main.shape != "box" and main.size_m[0] == main.size_m[1]

    @property
    def height_m(self) -> float:
        """The height of its first part."""
        return self.parts[0].size_m[2]

    def prop(self, name: str, size: float, shade: float) -> Prop:
        """Returns the object for the simulation, scaled in size and brightness."""
        parts = [*_walls(self.parts[0]), *self.parts[1:]] if self.hollow else self.parts
        centre = np.add(self.parts[0].position_m, (0, 0, self.height_m / 2))
        centred = [
            part.model_copy(update={"position_m": (part.position_m - centre).tolist()})
            for part in parts
        ]
        scaled = [part.scaled(size, shade) for part in centred]
        return Prop(name=name, parts=scaled, mass_kg=self.mass_kg, solid=self.solid)


def _walls(vessel: Part) -> list[Part]:
    x, y, z = vessel.size_m
    if vessel.shape == "box":
        sides = [(0, x, y), (180, x, y), (90, y, x), (270, y, x)]
    else:
        sides = [(45 * i, x, x * math.tan(math.pi / 8)) for i in range(8)]
    parts = [vessel.model_copy(update={"size_m": (x, y, _WALL_M)})]
    for yaw_deg, across_m, length_m in sides:
        out_m, yaw = (across_m - _WALL_M) / 2, math.radians(yaw_deg)
        place = np.add(vessel.position_m, (out_m * math.cos(yaw), out_m * math.sin(yaw), 0.001))
        size_m = _WALL_M, length_m, z - 0.001
        wall = Part(size_m=size_m, position_m=place.tolist(), yaw_deg=yaw_deg, rgb=vessel.rgb)
        parts.append(wall)
    return parts


class ExpertMove(Schema):
    """One step of the expert's solution."""

    take: str
    """An object, or `grip` to go somewhere with an empty hand."""
    to: str | None = None
    """The object that the goal is measured from. Default: where it started."""
    offset_m: tuple[float, float] = (0, 0)
    above_m: NonNegativeFloat = 0
    """The height of its underside over the table, at the goal."""
    turn_deg: float = 0
    lift_m: NonNegativeFloat = 0.07
    """How far above the goal it travels."""
    within_m: PositiveFloat = 0.025
    """A released object this near its goal is not picked up again."""
    keep_hold: bool = False


class Layout(NamedTuple):
    """A task's objects as one seed lays them out."""

    props: list[Prop]
    poses: dict[str, np.ndarray]
    sizes: dict[str, float]
    variant: int
    """A number for this combination of the objects' versions."""


class TaskScene(Schema):
    """One task: its objects, what counts as success, and how the expert does it."""

    task_id: int = Field(ge=0, lt=1_000_000)
    name: str = Field(pattern=r"^[a-z][a-z0-9_]{0,59}$")
    prompt: str = Field(min_length=1, max_length=1000)
    operation: str
    objects: dict[str, SceneObject] = Field(min_length=1, max_length=MAX_PROPS)
    checker: Checker
    expert: list[ExpertMove] = Field(default=[], max_length=32)

    @model_validator(mode="after")
    def _names_only_its_objects(self) -> Self:
        if GRIP in self.objects:
            raise ValueError(f"an object cannot be called {GRIP}")
        named = [*self.checker.object_names(), *(move.take for move in self.expert)]
        for name in (*named, *(move.to for move in self.expert if move.to)):
            if name not in (*self.objects, GRIP):
                raise ValueError(unknown_name("object", name, [*self.objects, GRIP]))
        supports = self._on_the_table
        for item in self.objects.values():
            if item.rests_on and item.rests_on not in supports:
                raise ValueError(unknown_name("object to rest on", item.rests_on, supports))
        return self

    @property
    def _on_the_table(self) -> list[str]:
        return sorted(name for name, item in self.objects.items() if not item.rests_on)

    def layout(self, seed: int) -> Layout:
        """Draws the objects' places and versions as AXIS's generator does, alike for every arm."""
        generator = np.random.default_rng((self.task_id << 20) ^ seed)
        on_the_table = self._on_the_table
        nominal = np.array([self.objects[name].at_m for name in on_the_table])
        for _ in range(_MAX_DRAWS):
            places = (nominal + generator.uniform(-JITTER_M, JITTER_M, nominal.shape)).tolist()
            if all(math.dist(*pair) >= MIN_SPACING_M for pair in itertools.combinations(places, 2)):
                break
        else:
            raise InputError(f"task {self.name}: its objects cannot be {MIN_SPACING_M} m apart")
        versions = generator.integers(len(VARIANTS), size=len(on_the_table)).tolist()

        props, poses, sizes = [], {}, {}
        for name, item in self.objects.items():
            index = on_the_table.index(item.rests_on or name)
            size, shade = VARIANTS[versions[index]]
            under_m = self.objects[item.rests_on].height_m if item.rests_on else 0
            z = TABLE_TOP_M + item.above_m + size * (under_m + item.height_m / 2)
            half_turn = math.radians(item.yaw_deg) / 2
            props.append(item.prop(name, size, shade))
            poses[name] = np.r_[places[index], z, math.cos(half_turn), 0, 0, math.sin(half_turn)]
            sizes[name] = size
        variant = sum(version * len(VARIANTS) ** i for i, version in enumerate(versions))
        return Layout(props, poses, sizes, variant)


def _with_shapes(task: dict[str, Any], shapes: dict[str, Any]) -> dict[str, Any]:
    objects = {name: shapes[name] | placed for name, placed in task["objects"].items()}
    return task | {"objects": objects}


@cache
def built_in_tasks() -> list[TaskScene]:
    """Returns Surefoot's 20 tasks."""
    shapes, tasks = read_yaml(_DATA / "objects.yaml"), read_yaml_value(_DATA / "tasks.yaml")
    return [validate(TaskScene, _with_shapes(task, shapes)) for task in tasks]
