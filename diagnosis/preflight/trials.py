"""A preflight's trials of wiring, vibration and margins, and the results of all its trials."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ...recordings.measures import SETTLING_S, VIBRATION_ABOVE_HZ, speed_spectrum
from ...sim.conditions import IDEAL, Conditions
from ...sim.load_log import LoadSamples
from ...sim.robots import load_robot
from ..check import check
from ..check_result import CheckResult
from ..check_trials import LEAST_SHARE, CheckTrials
from ..finding import Evidence
from ..margins import MOTION_S, Probe, margins_by_seed
from ..routine import Subject, run_until
from .loop_rate import LoopRate
from .runs import Load, RoutineRun

MARGIN_KEYS = ("delay_ms", "noise", "friction", "payload_kg", "motor_strength", "push_n")
_STANDING = (("stand", 9.0),)
_FEWEST_SAMPLES = 100


class WiringCheck(NamedTuple):
    """What `check` found."""

    result: CheckResult
    evidence: Evidence
    """Of the first trial that was not passed, or else of the first."""


def check_wiring(subject: Subject) -> WiringCheck:
    """Runs the trials of `check`, without its search for a fix."""
    result = check(subject, quick=True)
    recording = CheckTrials.of(subject).record((result.failed or result.trials)[0].name)
    return WiringCheck(result, Evidence.of("wiring", recording, recording.start_s))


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


def _stand(subject: Subject, conditions: Conditions) -> tuple[LoadSamples, str, Evidence]:
    """Returns the samples, how the run ended unless it was survived, and its recording."""
    recorder = subject.start(_STANDING, conditions, title="preflight, vibration")
    log = recorder.episode.world.log_load()
    result = run_until(recorder, MOTION_S)
    ending = "" if result.survived else subject.describe_ending(result, _STANDING)
    evidence = Evidence.of("vibration", recorder.recording, result.time_s if ending else 0)
    return log.samples().between(SETTLING_S, result.time_s), ending, evidence


def measure_vibration(subject: Subject, conditions: Conditions) -> Vibration | NoisyFall | None:
    """Measures vibration under the noise and delays of `conditions`.

    The motors are ideal, because a little dry friction in the model hides nearly all shaking.
    Returns None if the ideal robot is not up for long enough to compare with.
    """
    signals = conditions.model_dump(include={"noise", "sensor_delay_ms", "delay_ms"})
    noisy, ending, evidence = _stand(subject, Conditions(**signals))
    if ending:
        return NoisyFall(ending, evidence)
    ideal, ending, _ = _stand(subject, IDEAL)
    if ending or len(ideal.time_s) < _FEWEST_SAMPLES:
        return None
    frequencies_hz, mean_squares = speed_spectrum(noisy)
    _, ideal_mean_squares = speed_spectrum(ideal)
    is_fast = frequencies_hz > VIBRATION_ABOVE_HZ
    rms_rad_s = np.sqrt(mean_squares[is_fast].sum(axis=0))
    if subject.motion:
        rms_rad_s = np.maximum(rms_rad_s - np.sqrt(ideal_mean_squares[is_fast].sum(axis=0)), 0)
    rms_rad_s[load_robot(subject.robot).passive] = 0
    return Vibration(frequencies_hz, mean_squares, ideal_mean_squares, rms_rad_s, evidence)


class WorstMargin(NamedTuple):
    """The hardest level that was passed on every seed, and the next one, as in a `Margin`."""

    probe: Probe
    passed: float | None
    failed: float | None
    moment: float
    """Of the stride, for a push."""
    ending: str
    """What the policy does at the level that failed."""
    evidence: Evidence
    """Of the level that failed, or else of the hardest."""


def measure_margin(subject: Subject, probe: Probe) -> WorstMargin:
    """Finds the margin of the worst seed, and records the trial that sets it."""
    (passed, failed), trial = margins_by_seed(subject, probe, worst_only=True)[0]
    shown = passed if failed is None else failed
    assert shown is not None
    return WorstMargin(probe, passed, failed, trial.moment, *trial.record(shown))


class Lost(NamedTuple):
    """Stands for the result of a trial whose process hung or crashed."""

    reason: str


@dataclass
class Trials:
    """The results of one policy's trials, as they come in."""

    subject: Subject
    wiring: WiringCheck | None = None
    ideal: RoutineRun | None = None
    imperfect: list[RoutineRun] = field(default_factory=list)
    vibration: Vibration | None = None
    noisy_fall: NoisyFall | None = None
    margins: list[WorstMargin] = field(default_factory=list)
    loop_rate: LoopRate | None = None
    lost: Lost | None = None
    recordings: dict[str, bytes] = field(default_factory=dict)
    """The evidence of them all, by its path."""

    def add(
        self,
        result: RoutineRun
        | WiringCheck
        | Vibration
        | NoisyFall
        | WorstMargin
        | LoopRate
        | Lost
        | None,
    ) -> None:
        """Takes in one result. The order in which they come makes no difference."""
        match result:
            case RoutineRun(is_ideal=True):
                self.ideal = result
            case RoutineRun():
                self.imperfect = sorted([*self.imperfect, result], key=lambda run: run.seed)
            case WiringCheck():
                self.wiring = result
            case Vibration():
                self.vibration = result
            case NoisyFall():
                self.noisy_fall = result
            case WorstMargin():
                self.margins = sorted([*self.margins, result], key=lambda margin: margin.probe)
            case LoopRate():
                self.loop_rate = result
                return
            case _:
                self.lost = self.lost or result
                return
        self.recordings[result.evidence.path] = result.evidence.content

    @property
    def stands(self) -> bool:
        """Whether a walker stands on the ideal robot, or a tracker finishes its motion on it."""
        if not self.ideal:
            return False
        return self.ideal.result.survived if self.subject.motion else bool(self.ideal.achieved)

    @property
    def works(self) -> bool:
        """Whether it walks or tracks on the ideal robot, without which it has no margins."""
        if not self.ideal or self.subject.motion:
            return self.stands
        return len(self.ideal.achieved) > 1 and self.ideal.share_reached(1) >= LEAST_SHARE

    @property
    def measured(self) -> list[tuple[RoutineRun, Load]]:
        """The runs by which load is judged: the imperfect ones, if any was up for long."""
        imperfect = [(run, run.load) for run in self.imperfect if run.load]
        ideal = [(self.ideal, self.ideal.load)] if self.ideal and self.ideal.load else []
        return imperfect or (ideal if self.stands else [])

    @property
    def margin_keys(self) -> tuple[str, ...]:
        """The margins that it can have. They are searched for by rewinding."""
        file = self.subject.policy.file
        if file.is_on_wall_clock:
            return ()
        return (*MARGIN_KEYS, "overrun_ms") if file.program else MARGIN_KEYS

    def margin(self, key: str) -> WorstMargin | None:
        """Returns one margin, if it was measured. A push's is that of the worst direction."""
        found = [margin for margin in self.margins if margin.probe.key == key]
        return min(found, key=lambda margin: margin.passed or 0, default=None)

    def margin_levels(self) -> dict[str, float | None]:
        """Returns the hardest level that was passed, for each margin."""
        keys = dict.fromkeys((*MARGIN_KEYS, *self.margin_keys))
        return {key: found.passed if (found := self.margin(key)) else None for key in keys}
