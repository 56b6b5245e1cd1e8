"""The report card of one policy: its findings, measures and margins."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ...files.documents import Schema
from ...files.phrases import listed
from ...recordings.measures import MEASURES
from ...sim.conditions import Conditions
from ...sim.robots import Robot, load_robot
from ..assumptions import Assumption
from ..check_trials import STAND_IN_MOTION
from ..finding import LEVELS, Finding, Level, worst_level
from ..margins import MOTION_S
from .findings import findings_of
from .rules import RULES
from .runs import LONGEST_RUN_S, Measures
from .trials import Trials

_TRAITS_IN_A_SUMMARY = 4


class Card(Schema):
    """All that a preflight found of one policy."""

    policy: str
    """Its label."""
    digest: str
    level: Level
    """The worst of the findings'."""
    summary: str
    findings: list[Finding]
    """The worst come first."""
    measures: Measures
    """Of steady walking, or the motion, on the ideal robot. Vibration is that of its finding."""
    imperfect_measures: Measures
    """The worst of the imperfect robots, each over its whole run."""
    margins: dict[str, float | None]
    """The hardest level that was survived on every seed."""
    notes: list[str]

    def finding(self, topic: str) -> Finding | None:
        """Returns the finding of one rule, if that was tried."""
        return next((finding for finding in self.findings if finding.topic == topic), None)


class Preflight(Schema):
    """The content of `preflight.json`."""

    format: Literal[2] = 2
    level: Level
    robot: str
    motor_model: str
    imperfect_robot: Conditions
    versions: dict[str, str]
    policies: list[Card]
    assumptions: list[Assumption] = []


def _summary(trials: Trials, findings: Sequence[Finding]) -> str:
    is_tracker = trials.subject.motion is not None
    if trials.lost:
        return "It could not be run to the end."
    if trials.ideal and trials.ideal.result.outcome == "error":
        return "It stops with an error."
    if not trials.stands:
        return "It cannot follow its motion." if is_tracker else "It cannot stand."
    if not trials.works:
        return "It stands, but does not walk."
    faults = [RULES[finding.topic] for finding in findings if finding.level != "pass"]
    traits = list(dict.fromkeys(rule.trait for rule in faults))
    if len(traits) > _TRAITS_IN_A_SUMMARY:
        rest = len(traits) - _TRAITS_IN_A_SUMMARY + 1
        traits[_TRAITS_IN_A_SUMMARY - 1 :] = [f"has {rest} more faults"]
    merits = ["follows its motion" if is_tracker else "walks"]
    if any(f.topic == "torque" for f in findings) and all(r.group != "load" for r in faults):
        merits.append("is gentle on its motors")
    if trials.margins and all(rule.group != "margins" for rule in faults):
        merits.append("meets every margin")
    return f"It {listed(merits)}{f', but {listed(traits)}' if traits else ''}."


def _measures(trials: Trials) -> Measures:
    by_span = trials.ideal.measures if trials.ideal else {}
    found = by_span.get("walking") or by_span.get("whole") or dict.fromkeys(MEASURES)
    vibration = trials.vibration
    rms_rad_s = round(float(np.max(vibration.rms_rad_s)), 4) if vibration else None
    return found | {"vibration_rad_s": rms_rad_s}


def _worst_measures(trials: Trials) -> Measures:
    wholes = [run.measures["whole"] for run in trials.imperfect]
    return {
        key: max((value for whole in wholes if (value := whole[key]) is not None), default=None)
        for key in MEASURES
    }


def _notes(trials: Trials, robot: Robot) -> list[str]:
    subject, notes = trials.subject, []
    if wiring := trials.wiring:
        notes += wiring.result.warnings
        notes += wiring.result.program.summary() if wiring.result.program else []
    if trials.works and subject.policy.file.is_on_wall_clock:
        notes.append(
            "It has no margins, not even of overrun: a program has no rewind, and on the wall "
            "clock it cannot be run again to the same moment."
        )
    if subject.motion and subject.motion.name == STAND_IN_MOTION:
        notes.append("It only stood and swung its arms. Try it on a motion of yours with --motion.")
    if trials.margins and subject.motion_s > MOTION_S:
        notes.append(
            f"Its margins and vibration are those of the first {MOTION_S:g} s of the motion, "
            f"which lasts {subject.motion_s:.0f} s and may be harder later."
        )
    if subject.motion and subject.motion_s > LONGEST_RUN_S:
        notes.append(f"Only the first {LONGEST_RUN_S:g} s of the motion were tried.")
    if trials.stands and not np.isfinite(robot.motors.driving_torque_nm[~robot.passive]).any():
        notes.append("The robot has no torque limits, so torque is not judged.")
    if trials.stands and not np.isfinite(robot.motors.no_load_speed_rad_s).any():
        notes.append("The robot has no speed limits, so joint speed is not judged.")
    if trials.stands and not (trials.vibration or trials.noisy_fall or trials.lost):
        notes.append("Vibration is not judged, since its run on the ideal robot was too short.")
    if trials.ideal and not trials.works:
        notes.append("It has no margins, since it does not do its job on the ideal robot.")
    return notes


def judge(trials: Trials) -> Card:
    """Returns a policy's card."""
    robot, topics = load_robot(trials.subject.robot), list(RULES)
    findings = sorted(
        findings_of(trials, robot),
        key=lambda finding: (-LEVELS.index(finding.level), topics.index(finding.topic)),
    )
    if trials.lost:
        sentence = f"A trial gave no result, because {trials.lost.reason}."
        lost = Finding(
            topic="lost", title="trials", level="fail", figure="broke off", sentence=sentence
        )
        findings.insert(0, lost)
    return Card(
        policy=trials.subject.policy.label,
        digest=trials.subject.policy.digest,
        level=worst_level(finding.level for finding in findings),
        summary=_summary(trials, findings),
        findings=findings,
        measures=_measures(trials),
        imperfect_measures=_worst_measures(trials),
        margins=trials.margin_levels(),
        notes=_notes(trials, robot),
    )
