"""One run of the full routine: what the robot did, and what that asked of its motors."""

from typing import NamedTuple

import numpy as np

from ...policies.policy import load_policy
from ...recordings import measures
from ...recordings.measures import BEFORE_FALL_S, SETTLING_S, JointLoads
from ...recordings.recorder import Recorder
from ...recordings.recording import Recording
from ...sim.load_log import LoadSamples
from ...sim.world import World
from ..cause import find_cause
from ..trial import TrialResult
from .routine import (
    FULL_ROUTINE,
    IDEAL,
    Conditions,
    Evidence,
    Phase,
    Subject,
    run_until,
    with_steady_step,
)

Measures = dict[str, float | None]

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


class IdealRun(NamedTuple):
    """The run on the ideal robot, and the physics step that all other trials are to use."""

    run: RoutineRun
    step_s: float


def run_ideal(subject: Subject) -> IdealRun:
    """Chooses the physics step, and runs the full routine on the ideal robot."""
    subject = with_steady_step(subject)
    return IdealRun(run_routine(subject, None, 0), subject.step_s)


def run_routine(subject: Subject, conditions: Conditions | None, seed: int) -> RoutineRun:
    """Runs and measures the full routine on an imperfect robot, or with None on the ideal one."""
    is_ideal, phases = conditions is None, subject.phases(FULL_ROUTINE)
    name = "ideal" if is_ideal else f"imperfect-{seed}"
    recorder = subject.start(phases, conditions or IDEAL, seed, f"{name.partition('-')[0]} robot")
    world, recording = recorder.episode.world, recorder.recording
    log = world.log_load()
    result = run_until(recorder, LONGEST_RUN_S)
    upright_s = result.time_s - (0 if result.survived else BEFORE_FALL_S)

    spans_s = {"whole": (SETTLING_S, upright_s)}
    if not subject.motion:
        for key, phase in zip(("standing", "walking"), phases, strict=False):
            spans_s[key] = phase.start_s + SETTLING_S, min(phase.end_s, upright_s)
    is_measured = upright_s - SETTLING_S > _SHORTEST_S
    cause = (
        find_cause(recording, load_policy) if result.outcome == "fell" and not is_ideal else None
    )
    finished = [] if subject.motion else [p for p in phases if p.end_s <= result.time_s + 1e-6]
    rows = slice(recording.index_at(result.time_s) + 1)
    return RoutineRun(
        seed=seed,
        result=result,
        cause=cause.words if cause else "",
        phases=phases,
        achieved=[_mean_velocity(recording, phase) for phase in finished],
        times_s=recording.times_s[rows],
        response=(_joint_error_rad if subject.motion else _smoothed_velocity)(recorder, rows),
        measures={key: measures.measure(recorder, span_s) for key, span_s in spans_s.items()},
        load=_load(world, log.samples().between(*spans_s["whole"])) if is_measured else None,
        evidence=Evidence.of(name, recording, 0 if result.survived else result.time_s),
    )


def _mean_velocity(recording: Recording, phase: Phase) -> np.ndarray:
    first, last = recording.index_at(phase.start_s + SETTLING_S), recording.index_at(phase.end_s)
    return recording.measured_velocity(slice(first, last + 1)).mean(axis=0)


def _smoothed_velocity(recorder: Recorder, rows: slice) -> np.ndarray:
    """A centred running mean, since the base sways with every step."""
    velocity = recorder.recording.measured_velocity(rows)
    half = round(_SMOOTHING_S / recorder.episode.policy.info.period_s / 2)
    padded = np.pad(velocity, ((half, half), (0, 0)), mode="edge")
    return np.lib.stride_tricks.sliding_window_view(padded, 2 * half + 1, axis=0).mean(axis=2)


def _joint_error_rad(recorder: Recorder, rows: slice) -> np.ndarray:
    recording, episode = recorder.recording, recorder.episode
    poses = [episode.setup.task.ghost(episode.robot, time_s) for time_s in recording.times_s[rows]]
    errors = np.array(poses)[:, 7:] - recording.ticks["qpos"][rows, 7:]
    return abs(errors).mean(axis=1, keepdims=True)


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
