"""A push: a force on one body for a stretch of time."""

import itertools
import math
import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat

from ..files.documents import Schema, Vector3

_LEGS_IN_WORDS = {"fl": "front left", "fr": "front right", "rl": "rear left", "rr": "rear right"}


def time_and_body(start_s: float, body: str) -> str:
    """Returns the id of a push that was given none."""
    return f"{start_s:.4f} {body}"


class Push(Schema):
    """A force, and optionally a torque, on one body for a stretch of time."""

    start_s: NonNegativeFloat
    duration_s: PositiveFloat
    body: str
    force_n: NonNegativeFloat
    direction: Vector3
    """A unit vector in the world frame, or in the frame of the body `turns_with`."""
    turns_with: str | None = None
    point_m: Vector3 | None = None
    """Where it acts, in the body's frame. Without one it acts at a fixed point of the world:
    where the body's centre of mass was when the push began."""
    torque_nm: Vector3 = (0, 0, 0)

    id: str = Field(default_factory=lambda push: time_and_body(push["start_s"], push["body"]))
    """Names this push within its episode, whatever its strength and however it is moved."""

    def distinct_from(self, others: Iterable["Push"]) -> "Push":
        """Returns this push, with a number added to its id if one of the others has that id."""
        taken = {other.id for other in others}
        ids = itertools.chain([self.id], (f"{self.id} ({n})" for n in itertools.count(2)))
        return self.model_copy(update={"id": next(id_ for id_ in ids if id_ not in taken)})

    def scaled(self, factor: float) -> "Push":
        """Returns the same push with its force and torque multiplied."""
        torque = tuple(factor * part for part in self.torque_nm)
        return self.model_copy(update={"force_n": factor * self.force_n, "torque_nm": torque})

    def describe(self) -> str:
        """Returns a phrase such as "200 N push on the torso"."""
        return f"{self.force_n:.0f} N push on the {body_in_words(self.body)}"

    def direction_in_world(self, data: Any) -> np.ndarray:
        """Returns its direction, given the bodies' poses in MuJoCo's data."""
        if self.turns_with is None:
            return np.array(self.direction)
        return data.body(self.turns_with).xmat.reshape(3, 3) @ self.direction

    def point_in_world(self, data: Any) -> np.ndarray:
        """Returns where it acts, given the bodies' poses in MuJoCo's data."""
        body = data.body(self.body)
        if self.point_m is None:
            return body.xipos.copy()
        return body.xpos + body.xmat.reshape(3, 3) @ self.point_m


def body_in_words(name: str) -> str:
    """Returns a body's name as a person would say it: "left knee" for `left_knee_link`."""
    words = re.sub(r"^prop/|_?link$", "", name.lower()).split("_")
    return " ".join(_LEGS_IN_WORDS.get(word, word) for word in words)


def side_in_words(direction: Vector3, heading_rad: float) -> str:
    """Returns which way a world direction points for the robot, such as "leftward"."""
    if abs(direction[2]) > 0.7:
        return "upward" if direction[2] > 0 else "downward"
    quarter = round((math.atan2(direction[1], direction[0]) - heading_rad) / (math.pi / 2))
    return ("forward", "leftward", "backward", "rightward")[quarter % 4]
