"""How much a policy shakes when its sensors are noisy and its targets late."""

from typing import NamedTuple

import numpy as np

from ...recordings.measures import SETTLING_S, VIBRATION_ABOVE_HZ, speed_spectrum
from ...sim.imperfections import Imperfections
from .margins import MOTION_S
from .routine import IDEAL, Conditions, Evidence, Subject, run_until

STANDING_S = 9.0
_SHORTEST_S = 0.5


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


def _spectrum(
    subject: Subject, conditions: Conditions
) -> tuple[tuple[np.ndarray, np.ndarray] | None, Evidence]:
    phases = subject.phases([("stand", (0, 0, 0), STANDING_S)])
    recorder = subject.start(phases, conditions, 0, "vibration")
    log = recorder.episode.world.log_load()
    result = run_until(recorder, MOTION_S)
    is_whole = result.survived and result.time_s > SETTLING_S + _SHORTEST_S
    samples = log.samples().between(SETTLING_S, result.time_s)
    evidence = Evidence.of("vibration", recorder.recording, 0)
    return speed_spectrum(samples) if is_whole else None, evidence


def measure_vibration(subject: Subject, conditions: Conditions) -> Vibration | None:
    """Measures vibration under the noise and delays of `conditions`. Returns None after a fall.

    The motors are ideal, because a little dry friction in the model hides nearly all shaking.
    """
    sensors = conditions.imperfections.model_dump(include={"noise", "sensor_delay_ms"})
    noisy, evidence = _spectrum(subject, Conditions(Imperfections(**sensors), conditions.delay_ms))
    ideal, _ = _spectrum(subject, IDEAL)
    if noisy is None or ideal is None:
        return None
    (frequencies_hz, mean_squares), (_, ideal_mean_squares) = noisy, ideal
    is_fast = frequencies_hz > VIBRATION_ABOVE_HZ
    rms_rad_s = np.sqrt(mean_squares[is_fast].sum(axis=0))
    if subject.motion:
        rms_rad_s = np.maximum(rms_rad_s - np.sqrt(ideal_mean_squares[is_fast].sum(axis=0)), 0)
    return Vibration(frequencies_hz, mean_squares, ideal_mean_squares, rms_rad_s, evidence)
