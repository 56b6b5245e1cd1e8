"""How fast a deploy program's loop really runs: on the wall clock, over DDS, on this machine."""

from typing import NamedTuple

from ...files.user_files import without_folders
from ...policies.program_import import StartError, try_program
from ..finding import Evidence, Finding
from ..routine import Subject
from .rules import judged

_WATCHED_S = 3.0
_TICK_S = 0.002


class LoopRate(NamedTuple):
    """How often a program's command changes in a second."""

    real_hz: float
    meant_hz: float | None
    """On the virtual clock, where its work takes no time, if it can have that clock."""
    error: str = ""
    """Why it could not be run on the wall clock."""


def measure_loop_rate(subject: Subject) -> LoopRate:
    """Runs a program on each clock that it can have."""
    policy, robot = subject.policy, subject.robot
    at_full_rate = policy.with_file(policy.file.model_copy(update={"period_s": _TICK_S}))
    try:
        real_hz = try_program(at_full_rate, robot, "wall", _WATCHED_S).loop_hz or 0
    except StartError as error:
        return LoopRate(0, None, without_folders(str(error)))
    if policy.file.is_on_wall_clock:
        return LoopRate(real_hz, None)
    return LoopRate(real_hz, try_program(at_full_rate, robot, "virtual", _WATCHED_S).loop_hz)


def finding_of_rate(rate: LoopRate, evidence: Evidence) -> Finding:
    """Judges the real rate as a share of the rate that is meant, where that is known."""
    if rate.error:
        return judged("loop_rate", 0, f"On the wall clock, {rate.error}", evidence, "breaks off")
    statement = f"On this machine its loop really runs at {rate.real_hz:.1f} Hz"
    figure = f"{rate.real_hz:.0f} Hz"
    if not (rate.meant_hz and rate.real_hz):
        unjudged = {"value": None, "sentence": f"{statement}; compare that with its training."}
        return judged("loop_rate", 1, statement, evidence, figure).model_copy(update=unjudged)
    share, overrun_ms = rate.real_hz / rate.meant_hz, 1000 / rate.real_hz - 1000 / rate.meant_hz
    statement += f", which is {share:.0%} of the {rate.meant_hz:.1f} Hz that it means"
    if overrun_ms >= 0.1:
        statement += f": an overrun of {overrun_ms:.1f} ms"
    return judged("loop_rate", round(share, 2), statement, evidence, figure)
