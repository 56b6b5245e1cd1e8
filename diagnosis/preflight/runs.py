"""One run of the full routine: what the robot did, and what that asked of its motors."""

from typing import NamedTuple

import numpy as np

from ...policies.policy import load_policy
from ...recordings import measures
from ...recordings.measures import BEFORE_FALL_S, SETTLING_S, JointLoads
from ...sim.conditions import IDEAL, Conditions
from ...sim.load_log import LoadSamples
from ...sim.world import World
from ..cause import find_cause
from ..finding import Evidence
from ..routine import Meter, Phase, Routine, Subject, run_until
from ..trial import TrialResult

Measures = dict[str, float | None]

FULL_ROUTINE: Routine = (
    *(("stand", 5), ("walk", 6), ("walk fast", 3), ("stop", 3)),
    *(("turn", 3), ("strafe", 3), ("walk back", 3), ("stop", 3)),
)
LONGEST_RUN_S = 180.0
_SHORTEST_S = 0.5
_SMOOTHING_S = 0.5


class Load(NamedTuple):
    """What the motors bore while the robot was up."""

    samples: LoadSamples
    joints: JointLoads
    at_limit: np.ndarray
    """For each sample and joint, whether the motor gave all that it could."""
    curve_speeds_rad_s: np.ndarray
    curve_torques_nm: np.ndarray
    """The lowest and highest torque at each of those speeds: shape (speeds, joints, 2)."""


class RoutineRun(NamedTuple):
    """The result of one run of the full routine."""

    is_ideal: bool
    seed: int
    result: TrialResult
    cause: str
    """Of a fall on the imperfect robot, if the robot stays up without it."""
    phases: list[Phase]
    achieved: list[np.ndarray]
    """The mean velocity in each phase that was finished, once it had settled."""
    times_s: np.ndarray
    response: np.ndarray
    """At those times, a walker's smoothed velocity, or a tracker's mean joint error."""
    measures: dict[str, Measures]
    """Of the `whole` run, and for a walker of its `standing` and its steady `walking`."""
    load: Load | None
    """None if the robot was never up for long."""
    evidence: Evidence

    def share_reached(self, index: int) -> float:
        """Returns the share of its command that the robot reached in a finished phase."""
        command = np.array(self.phases[index].command)
        return float(self.achieved[index] @ command / (command @ command)) if command.any() else 0


def run_routine(
    subject: Subject, conditions: Conditions | None = None, seed: int = 0
) -> RoutineRun:
    """Runs and measures the full routine on an imperfect robot, or with None on the ideal one."""
    is_ideal, phases = conditions is None, subject.phases(FULL_ROUTINE)
    title = f"preflight, {'ideal' if is_ideal else 'imperfect'} robot"
    recorder = subject.start(FULL_ROUTINE, conditions or IDEAL, seed, title)
    world, recording = recorder.episode.world, recorder.recording
    log, meter = world.log_load(), Meter(recorder.episode)
    result = run_until(recorder, LONGEST_RUN_S, meter)
    upright_s = result.time_s - (0 if result.survived else BEFORE_FALL_S)

    spans_s = {"whole": (SETTLING_S, upright_s)}
    if not subject.motion:
        for key, phase in zip(("standing", "walking"), phases, strict=False):
            spans_s[key] = phase.start_s + SETTLING_S, min(phase.end_s, upright_s)
    is_measured = upright_s - SETTLING_S > _SHORTEST_S
    has_cause = result.outcome == "fell" and not (is_ideal or subject.policy.file.is_on_wall_clock)
    cause = find_cause(recording, load_policy) if has_cause else None
    finished = [] if subject.motion else [p for p in phases if p.end_s <= result.time_s + 1e-6]
    name = "ideal" if is_ideal else f"imperfect-{seed}"
    return RoutineRun(
        is_ideal=is_ideal,
        seed=seed,
        result=result,
        cause=cause.words if cause else "",
        phases=phases,
        achieved=[meter.mean(phase.start_s + SETTLING_S, phase.end_s) for phase in finished],
        times_s=np.array(meter.times_s),
        response=np.array(meter.responses) if subject.motion else _smoothed(meter, subject),
        measures={key: measures.measure(recorder, span_s) for key, span_s in spans_s.items()},
        load=_load(world, log.samples().between(*spans_s["whole"])) if is_measured else None,
        evidence=Evidence.of(name, recording, 0 if result.survived else result.time_s),
    )


def _smoothed(meter: Meter, subject: Subject) -> np.ndarray:
    """A centred running mean, since the base sways with every step."""
    half = round(_SMOOTHING_S / subject.policy.file.period_s / 2)
    padded = np.pad(meter.responses, ((half, half), (0, 0)), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * half + 1, axis=0).mean(axis=2)


def _load(world: World, samples: LoadSamples) -> Load:
    joints = measures.joint_loads(world, samples)
    ranges_nm = world.motors.torque_range_nm(samples.joint_vel_rad_s.astype(float))
    lowest_nm, highest_nm = np.moveaxis(measures.AT_LIMIT_SHARE * ranges_nm, 2, 0)
    no_load_rad_s = world.robot.motors.no_load_speed_rad_s
    reach_rad_s = np.maximum(np.nan_to_num(no_load_rad_s, posinf=1), joints.peak_speed_rad_s)
    speeds_rad_s = np.outer(np.linspace(-1.05, 1.05, 120), reach_rad_s)
    return Load(
        samples=samples,
        joints=joints,
        at_limit=(samples.torque_nm <= lowest_nm) | (samples.torque_nm >= highest_nm),
        curve_speeds_rad_s=speeds_rad_s,
        curve_torques_nm=world.motors.torque_range_nm(speeds_rad_s).copy(),
    )
