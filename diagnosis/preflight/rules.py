"""The thresholds by which a preflight is judged. docs/preflight.md says where each comes from."""

import math
from typing import Literal, NamedTuple

from ..check_trials import FOLLOWS_WITHIN_RAD, LEAST_SHARE, MOST_DRIFT
from ..finding import Evidence, Finding, Level

Group = Literal["control", "load", "margins"]


class Rule(NamedTuple):
    """How one number is judged. A value that equals a threshold passes it."""

    title: str
    group: Group
    form: str
    """The format of a value, with its unit."""
    worse: Literal["above", "below"]
    warn: float | None
    fail: float | None
    trait: str
    """What a policy that does not pass is or does, for the card's summary."""
    meaning: str
    """What the number is, for a table."""

    def level_of(self, value: float) -> Level:
        """Judges a value."""
        sign = 1 if self.worse == "above" else -1
        if self.fail is not None and sign * value > sign * self.fail:
            return "fail"
        return "warn" if self.warn is not None and sign * value > sign * self.warn else "pass"

    def describe(self) -> str:
        """Returns a phrase such as "warn below 40 ms, fail below 20 ms"."""
        if self.fail == 0:
            return "no failure is allowed"
        return ", ".join(
            f"{level} {self.worse} {self.form.format(value)}"
            for level, value in (("warn", self.warn), ("fail", self.fail))
            if value is not None
        )


_HARSH = "is harsh on its motors"
_SHARE, _COUNT = "{:.0%}", "{:.0f}"

# fmt: off
RULES = {
    "wiring": Rule("wiring", "control", _COUNT, "above", None, 0,
        "fails the wiring check", "the trials of the wiring check"),
    "ideal": Rule("ideal robot", "control", _COUNT, "above", None, 0,
        "falls on the ideal robot", "one run of the whole routine"),
    "imperfect": Rule("imperfect robot", "control", _COUNT, "above", None, 0,
        "falls on an imperfect robot", "the same on three robots"),
    "walking": Rule("walking", "control", _SHARE, "below", 0.5, LEAST_SHARE,
        "walks slowly", "of the forward command"),
    "steering": Rule("steering", "control", _SHARE, "below", LEAST_SHARE, None,
        "hardly follows some commands", "of the command that it follows least"),
    "stopping": Rule("stopping", "control", "{:.2f} m/s", "above", MOST_DRIFT[0], None,
        "drifts when it stops", "its speed after a stop"),
    "tracking": Rule("tracking", "control", "{:.2f} rad", "above", 0.15, FOLLOWS_WITHIN_RAD,
        "tracks loosely", "the mean joint error"),
    "torque": Rule("at torque limit", "load", "{:.1%}", "above", 0.005, 0.05,
        _HARSH, "of the time, for the worst joint"),
    "heating": Rule("RMS torque", "load", _SHARE, "above", 0.5, 0.8,
        _HARSH, "of the limit, for the worst joint"),
    "speed": Rule("joint speed", "load", _SHARE, "above", 0.8, None,
        _HARSH, "of the motor's top speed"),
    "energy": Rule("cost of transport", "load", "{:.2f}", "above", 1, None,
        _HARSH, "power over weight times speed"),
    "landing": Rule("landing force", "load", "{:.1f} × weight", "above", 3, None,
        "stamps", "the mean peak as a foot lands"),
    "stops": Rule("joint-limit hits", "load", "{:.1f}/s", "above", 0.5, None,
        "hits its joint limits", "all joints together"),
    "vibration": Rule("vibration", "load", "{:.2f} rad/s", "above", 0.3, 1,
        "shakes", "above 6 Hz, with noise and delay"),
    "loop_rate": Rule("loop rate", "control", _SHARE, "below", 0.95, None,
        "runs its loop slowly", "a program's real rate, of the rate that it means"),
    "overrun_ms": Rule("overrun", "margins", "{:g} ms", "below", 5, 2,
        "is sensitive to overrun", "the longest that a program may take over each command"),
    "delay_ms": Rule("delay", "margins", "{:g} ms", "below", 30, 20,
        "is sensitive to delay", "the longest that it copes with"),
    "noise": Rule("sensor noise", "margins", "{:g}×", "below", 1, 0.5,
        "is sensitive to noise", "times the usual training noise"),
    "friction": Rule("friction", "margins", "{:g}", "above", 0.3, 0.6,
        "slips easily", "the lowest that it copes with"),
    "payload_kg": Rule("payload", "margins", _SHARE, "below", 0.1, 0.05,
        "can carry little", "the heaviest that it copes with"),
    "motor_strength": Rule("weak motors", "margins", _SHARE, "above", 0.8, 0.9,
        "needs its motors' full strength", "the least strength that it copes with"),
    "push_n": Rule("push", "margins", "{:.2f} m/s", "below", 0.5, 0.25,
        "is easy to push over", "the strongest that it copes with, from any side"),
}
"""A payload is judged as a share of the robot's mass, and a push as its impulse over that mass."""
# fmt: on


def judged(
    topic: str, value: float, statement: str, evidence: Evidence, figure: str = ""
) -> Finding:
    """Judges a number by its rule. `figure` is for one that is not written as the rule has it."""
    rule = RULES[topic]
    return Finding(
        topic=topic,
        title=rule.title,
        level=rule.level_of(value),
        figure=figure or rule.form.format(value),
        value=float(f"{value:.4g}") if math.isfinite(value) else None,
        warn_at=rule.warn,
        fail_at=rule.fail,
        sentence=f"{statement} ({rule.describe()}).",
        recording=evidence.path,
        time_s=round(float(evidence.time_s), 2),
    )
