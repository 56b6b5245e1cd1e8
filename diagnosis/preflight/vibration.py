"""How much a policy shakes when its sensors are noisy and its targets late."""

from typing import NamedTuple

import numpy as np

from ...recordings.measures import SETTLING_S, VIBRATION_ABOVE_HZ, speed_spectrum
from ...sim.conditions import IDEAL, Conditions
from ...sim.load_log import LoadSamples
from .margins import MOTION_S
from .routine import Evidence, Subject, describe_ending, run_until

STANDING_S = 9.0
_FEWEST_SAMPLES = 100


class Vibration(NamedTuple):
    """The spectra of the joints' speeds, while a walker stands or a tracker moves."""

    frequencies_hz: np.ndarray
    mean_squares: np.ndarray
    """By frequency and joint."""
    ideal_mean_squares: np.ndarray
    """The same without noise or delay."""
    rms_rad_s: np.ndarray
    """Each joint's, above the frequencies of gait. A tracker's leaves out the motion's own."""
    evidence: Evidence


class NoisyFall(NamedTuple):
    """The vibration trial of a policy that did not stay up in it."""

    ending: str
    evidence: Evidence


def _run(subject: Subject, conditions: Conditions) -> tuple[LoadSamples, str, Evidence]:
    """Returns the samples, how the run ended unless it was survived, and its recording."""
    phases = subject.phases([("stand", (0, 0, 0), STANDING_S)])
    recorder = subject.start(phases, conditions, 0, "vibration")
    log = recorder.episode.world.log_load()
    result = run_until(recorder, MOTION_S)
    ending, time_s = (
        ("", 0) if result.survived else (describe_ending(result, phases), result.time_s)
    )
    samples = log.samples().between(SETTLING_S, result.time_s)
    return samples, ending, Evidence.of("vibration", recorder.recording, time_s)


def measure_vibration(subject: Subject, conditions: Conditions) -> Vibration | NoisyFall | None:
    """Measures vibration under the noise and delays of `conditions`.

    The motors are ideal, because a little dry friction in the model hides nearly all shaking.
    Returns None if the ideal robot is not up for long enough to compare with.
    """
    signals = conditions.model_dump(include={"noise", "sensor_delay_ms", "delay_ms"})
    noisy, ending, evidence = _run(subject, Conditions(**signals))
    if ending:
        return NoisyFall(ending, evidence)
    ideal, ending, _ = _run(subject, IDEAL)
    if ending or len(ideal.time_s) < _FEWEST_SAMPLES:
        return None
    frequencies_hz, mean_squares = speed_spectrum(noisy)
    _, ideal_mean_squares = speed_spectrum(ideal)
    is_fast = frequencies_hz > VIBRATION_ABOVE_HZ
    rms_rad_s = np.sqrt(mean_squares[is_fast].sum(axis=0))
    if subject.motion:
        rms_rad_s = np.maximum(rms_rad_s - np.sqrt(ideal_mean_squares[is_fast].sum(axis=0)), 0)
    return Vibration(frequencies_hz, mean_squares, ideal_mean_squares, rms_rad_s, evidence)
