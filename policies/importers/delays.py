"""The actuator delay that a policy was trained with."""

from ...sim.tasks.script import DELAY_STEP_S
from .export import Export


def trained_delay_steps(
    export: Export, key: str, low_s: float, high_s: float, *, differs: bool = False
) -> tuple[int, int]:
    """Returns `training.delay_steps` for a range of delays, and tells the user where it applies.

    Other runs give every policy the same delay, so that their scores can be compared. `differs`
    says that the trainer had other ranges for some joints.
    """
    span = f"{low_s * 1000:g} to {high_s * 1000:g} ms"
    if differs:
        span += ", alike for all joints"
    if low_s:  # Then a run without delay is something that it never met in training.
        advice = f"elsewhere, give --delay {low_s * 1000:g} or more"
        export.leave_out(key, f"only scenario suites draw this delay of {span}; {advice}")
    elif high_s:
        export.assume(
            "training", f"scenario suites draw a delay of {span}, and other runs have none"
        )
    return round(low_s / DELAY_STEP_S), round(high_s / DELAY_STEP_S)
