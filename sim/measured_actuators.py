"""What was measured on a real robot outranks what a policy's trainer assumed of its drives."""

from dataclasses import replace

import numpy as np

from .control import ActuatorModel
from .robots.measured import JOINT_KEYS, MeasuredDrives, laid_over


def with_measured(trained: ActuatorModel, measured: MeasuredDrives) -> ActuatorModel:
    """Returns a trainer's drives with each measured value in the place of its own."""
    changes = {}
    for key in JOINT_KEYS:
        values, assumed = getattr(measured, key), getattr(trained, key)
        if not np.isnan(values).all():
            changes[key] = values if assumed is None else laid_over(values, assumed)
    if measured.delay_ms is not None:
        changes["min_delay_s"] = measured.delay_ms / 1000
    return replace(trained, **changes)
