"""What a network is given: terms, their histories, and the networks that run before it."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PositiveFloat, model_validator

from ...files.documents import Schema
from .commands import Range

UNBOUNDED = 1e9
"""Stands for infinity in a clip, since JSON has no such number."""


def _finite_bounds(bounds: Any) -> Any:
    if not isinstance(bounds, list | tuple):
        return bounds
    return [math.copysign(UNBOUNDED, b) if b in (math.inf, -math.inf) else b for b in bounds]


Bounds = Annotated[Range, BeforeValidator(_finite_bounds)]
"""Low and high, of which either may be infinite."""


class History(Schema):
    """How past frames of some terms are laid out in the network's input."""

    length: int = Field(default=1, ge=1, le=1000)
    layout: Literal["by_term", "by_frame"] = "by_term"
    order: Literal["oldest_first", "newest_first"] = "oldest_first"
    fill: Literal["first", "zeros"] = "first"
    """What stands in for the frames before the first."""
    skip: int = Field(default=0, ge=0, le=1000)
    """How many of the newest frames are left out."""


class Filter(Schema):
    """A linear filter: y[t] = b[0]·x[t] + b[1]·x[t-1] + ... − a[0]·y[t-1] − a[1]·y[t-2] − ..."""

    a: list[float] = Field(default=[], max_length=1000)
    b: list[float] = Field(min_length=1, max_length=1000)


class Modifier(Schema):
    """One step that changes a term's raw values."""

    scale: float = 1
    bias: float = 0
    clip: Bounds | None = None
    filter: Filter | None = None

    @model_validator(mode="after")
    def _one_step(self) -> Self:
        if len(self.model_dump(exclude_defaults=True)) > 1:
            raise ValueError("give one of scale, bias, clip and filter in each modifier")
        return self


class Term(Schema):
    """One observed quantity: modified, clipped, then scaled.

    With `terms`, it is a group of terms that share a history.
    """

    term: str | None = None
    terms: list["Term"] = []
    history: History | None = None
    scale: float | list[float] = 1.0
    clip: Bounds | None = None
    pick: list[int] | None = None
    """Which of its values, in what order."""
    joints: list[str] | None = None
    zero: list[str] = []
    """Joints that read as 0."""
    as_target: list[str] = []
    """Joints that read as if they had reached their last target."""
    lag: int = Field(default=0, ge=0, le=1000)
    """The value of this many ticks ago, and 0 before that."""
    value: list[float] | None = None
    """Of a `constant`."""
    body: str | None = None
    """The body that a reference term describes. Default: the tracker's anchor."""
    ahead: int = Field(default=0, ge=-1000, le=1000)
    """A reference term describes the motion this many frames later."""
    delay: int = Field(default=0, ge=0, le=1000)
    """The value of this many ticks ago, and the first value before that."""
    age_s: float = Field(default=0.0, ge=0, le=0.1)
    """It describes the robot this long before the tick, as MuJoCo's sensors do after a step."""
    modifiers: list[Modifier] = []
    params: dict[str, Any] = {}
    """Settings of this kind of term, such as the grid of a `height_scan`."""

    @property
    def arguments(self) -> dict[str, Any]:
        """What the term's function is called with."""
        named = {"body": self.body, "ahead": self.ahead}
        return {key: value for key, value in named.items() if value} | self.params

    @property
    def signal_key(self) -> str:
        """The same text for terms that read the same values, whatever they then do with them."""
        key = f"{self.term} {self.arguments} {self.modifiers}"
        return f"{key} {self.age_s}" if self.age_s else key

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, data: Any) -> Any:
        return {"term": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.term is None) == (not self.terms):
            raise ValueError("give either term or terms")
        extra = self.model_dump(exclude_defaults=True, exclude={"terms", "history"})
        if self.terms and extra:
            raise ValueError(f"{min(extra)} belongs on a term, not on a group")
        if any(term.terms or term.history for term in self.terms):
            raise ValueError("the terms of a group share its history and cannot be groups")
        if (self.term == "constant") != (self.value is not None):
            raise ValueError("a constant needs a value, and no other term takes one")
        return self


class Statistics(Schema):
    """A mean and a standard deviation for each value."""

    mean: list[float]
    std: list[PositiveFloat]

    @model_validator(mode="after")
    def _same_length(self) -> Self:
        if len(self.mean) != len(self.std):
            raise ValueError("mean and std differ in length")
        return self


class Helper(Schema):
    """A network that runs first. Its output is an observation term under the helper's name."""

    network: str
    observation: list[Term]
    normaliser: Statistics | None = None
    output: Statistics | None = None
