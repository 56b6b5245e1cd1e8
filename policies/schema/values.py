"""The kinds of numbers that a `policy.yaml` holds."""

import math
from typing import Annotated, Any

from pydantic import BeforeValidator

Range = tuple[float, float]
Numbers = float | list[float]

UNBOUNDED = 1e9
"""Stands for infinity in a clip, since JSON has no such number."""


def _finite_bounds(bounds: Any) -> Any:
    if not isinstance(bounds, list | tuple):
        return bounds
    return [math.copysign(UNBOUNDED, b) if b in (math.inf, -math.inf) else b for b in bounds]


Bounds = Annotated[Range, BeforeValidator(_finite_bounds)]
"""Low and high, of which either may be infinite."""
