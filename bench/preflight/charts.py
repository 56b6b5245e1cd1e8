"""The charts of a preflight's report."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ...diagnosis.preflight.card import Card
from ...diagnosis.preflight.findings import joint_in_words, judged_value, margin_figure
from ...diagnosis.preflight.pushes import LeastPush
from ...diagnosis.preflight.rules import RULES
from ...diagnosis.preflight.runs import Load, RoutineRun
from ...diagnosis.preflight.trials import Trials
from ...diagnosis.preflight.vibration import Vibration
from ...recordings.measures import VIBRATION_ABOVE_HZ
from ...sim.robots import Robot
from .drawing import Chart, round_marks

_MARGIN_TITLES = {
    "delay_ms": "Longest delay",
    "noise": "Most sensor noise",
    "friction": "Lowest friction",
    "payload_kg": "Heaviest payload",
    "motor_strength": "Weakest motors",
    "push_n": "Least push that fells it",
}
_AXES = ("Forward, m/s", "Left, m/s", "Turn, rad/s")
_WIDE_PX = 1070
_ROW_PX = 19
_LONGEST_NAME = 18
_HIGHEST_HZ = 40
_MOST_POINTS = 600


def _shortened(name: str) -> str:
    """Keeps the end, where checkpoints differ."""
    return name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}"


def margin_chart(
    key: str,
    cards: Sequence[Card],
    others: Mapping[str, Mapping[str, float | None]],
    mass_kg: float,
) -> Chart:
    """One margin of the cards' policies among the `others`, with the better to the right."""
    rule = RULES[key]
    rows = [
        (level, card.policy, finding.level, finding.figure)
        for card in cards
        if (level := card.margins[key]) is not None and (finding := card.finding(key))
    ]
    rows += [
        (level, name, "other", margin_figure(key, level, mass_kg))
        for name, margins in others.items()
        if (level := margins[key]) is not None
    ]
    rows.sort(key=lambda row: row[0], reverse=rule.worse == "below")
    assert rule.warn is not None
    assert rule.fail is not None
    per_unit = judged_value(key, mass_kg, mass_kg) / mass_kg
    warn, fail = rule.warn / per_unit, rule.fail / per_unit
    span = (1, 0) if rule.worse == "above" else (0, 1.05 * max(2 * warn, *(row[0] for row in rows)))
    size_px = 360, 30 + _ROW_PX * len(rows)
    chart = Chart(_MARGIN_TITLES[key], size_px, span, (len(rows), 0), (4, 76, 26, 122))
    chart.band("zone fail", span[0], fail)
    chart.band("zone warn", fail, warn)
    chart.x_axis(3, "{:.0%}" if key == "motor_strength" else "{:g}")
    for number, (level, name, style, figure) in enumerate(rows):
        y, weight = number + 0.5, "" if style == "other" else "strong"
        chart.line(f"stem {style}", (span[0], level), (y, y))
        chart.dot(style, level, y)
        chart.label(f"end {weight}", span[0], y, _shortened(name), (-8, 4))
        chart.label(weight, span[1], y, figure, (9, 4))
    return chart


def torque_charts(load: Load, robot: Robot) -> list[Chart]:
    """Each joint's torque against its speed, inside the curve of its motor."""
    charts, joints = [], load.joints
    for j, name in enumerate(robot.joint_names):
        speeds, (lowest, highest) = load.curve_speeds_rad_s[:, j], load.curve_torques_nm[:, j].T
        torque_nm, speed_rad_s = load.samples.torque_nm[:, j], load.samples.joint_vel_rad_s[:, j]
        limit_nm = highest.max() if np.isfinite(robot.motors.driving_torque_nm[j]) else 0
        reach_nm = 1.08 * max(limit_nm, float(joints.peak_torque_nm[j]), 0.1)
        spans = (speeds[0], speeds[-1]), (-reach_nm, reach_nm)
        chart = Chart(joint_in_words(name), (170, 128), *spans, (3, 4, 18, 30))
        share = joints.at_limit_share[j]
        at_limit = (
            f"at limit {max(share, 0.001):.1%}"
            if share
            else f"{joints.peak_torque_share[j]:.0%} of limit"
        )
        chart.caption = f"{joints.peak_torque_nm[j]:.1f} N·m" + (
            f", {at_limit}" if limit_nm else ""
        )
        outline = np.r_[speeds, speeds[::-1]], np.r_[highest, lowest[::-1]]
        chart.line("curve", *outline, closed=True)
        chart.x_axis(4)
        chart.y_axis(4)
        chart.cloud("ours", speed_rad_s, torque_nm)
        chart.cloud("fail", speed_rad_s[load.at_limit[:, j]], torque_nm[load.at_limit[:, j]])
        charts.append(chart)
    return charts


def spectrum_chart(vibration: Vibration, robot: Robot) -> Chart:
    """The spectrum of every joint's speed, with that of the joint that shakes most in front."""
    is_shown = vibration.frequencies_hz <= _HIGHEST_HZ
    hertz, worst = vibration.frequencies_hz[is_shown], int(vibration.rms_rad_s.argmax())
    noisy = np.sqrt(vibration.mean_squares[is_shown])
    ideal = np.sqrt(vibration.ideal_mean_squares[is_shown, worst])
    top = 1.15 * max(float(noisy.max()), float(ideal.max()), 0.1)
    chart = Chart("Vibration: RMS joint speed in rad/s", (660, 300), (0, _HIGHEST_HZ), (0, top))
    chart.margins_px = (8, 20, 22, 42)
    chart.caption = joint_in_words(robot.joint_names[worst])
    chart.band("zone", 0, VIBRATION_ABOVE_HZ)
    chart.label("middle", VIBRATION_ABOVE_HZ / 2, top, "gait", (0, 15))
    chart.label("", VIBRATION_ABOVE_HZ, top, "vibration", (8, 15))
    chart.x_axis(8, "{:g} Hz")
    chart.y_axis(5)
    for column in noisy.T:
        chart.line("trace faint", hertz, column)
    chart.line("trace ideal", hertz, ideal)
    chart.line("trace ours", hertz, noisy[:, worst])
    return chart


def _response_chart(title: str, axis: int, runs: Sequence[RoutineRun], end_s: float) -> Chart:
    """`runs` begins with the ideal one."""
    phases = runs[0].phases
    commands = [phase.command[axis] for phase in phases]
    values = np.concatenate([commands, *(run.response[:, axis] for run in runs)])
    # The lurch of a fall should not flatten the rest.
    low, high = np.clip((values.min(), values.max()), min(commands) - 0.6, max(commands) + 0.6)
    span = min(low, 0) - 0.05, max(high, 0.1) + 0.05
    chart = Chart(title, (_WIDE_PX, 124), (0, end_s), span, (6, 16, 20, 42))
    chart.x_axis(12, "{:g} s")
    chart.y_axis(4)
    edges_s = [time_s for phase in phases for time_s in (phase.start_s, phase.end_s)]
    chart.line("trace command", edges_s, np.repeat(commands, 2))
    for run in reversed(runs):
        rows = slice(None, None, math.ceil(len(run.times_s) / _MOST_POINTS))
        style = "ideal" if run is runs[0] else "ours thin"
        chart.line(f"trace {style}", run.times_s[rows], run.response[rows, axis])
        if not run.result.survived:
            chart.dot("fail", run.times_s[-1], run.response[-1, axis])
    return chart


def response_charts(trials: Trials) -> list[Chart]:
    """A walker's command against its response, or a tracker's error, on every robot."""
    if not trials.ideal:
        return []
    runs = [trials.ideal, *trials.imperfect]
    if trials.subject.motion:
        end_s = max(1, *(run.times_s[-1] for run in runs))
        return [_response_chart("Mean joint error, rad", 0, runs, end_s)]
    end_s = trials.ideal.phases[-1].end_s
    return [_response_chart(title, axis, runs, end_s) for axis, title in enumerate(_AXES)]


def push_chart(pushes: Sequence[LeastPush], mass_kg: float) -> Chart:
    """The least felling push in each direction, from above, with the robot facing up."""
    reach_n = 1.05 * max(push.force_n for push in pushes)
    span = -reach_n, reach_n
    chart = Chart("Least push that fells it, in N", (370, 300), span, span, (20, 55, 20, 55))

    def around(force_n: np.ndarray | float, angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return -force_n * np.sin(angles), force_n * np.cos(angles)

    circle, rule = np.linspace(0, math.tau, 49), RULES["push_n"]
    for level, kick_m_s in (("warn", rule.warn), ("fail", rule.fail)):
        force_n = min((kick_m_s or 0) / judged_value("push_n", 1, mass_kg), reach_n)
        chart.line(f"zone {level}", *around(force_n, circle))
    for force_n in round_marks((0, reach_n), 4)[1:]:
        chart.line("grid-line", *around(force_n, circle))
    angles = np.radians([push.direction_deg for push in pushes])
    xs, ys = around(np.array([push.force_n for push in pushes]), angles)
    chart.line("envelope", xs, ys, closed=True)
    for push, angle, x, y in zip(pushes, angles, xs, ys, strict=True):
        chart.dot("ours small", x, y)
        offset_px = -20 * math.sin(angle), 4 - 13 * math.cos(angle)
        text = f"{'' if push.fells else '>'}{push.force_n:g}"
        chart.label("middle strong", x, y, text, offset_px)
    chart.label("end", reach_n, reach_n, "forward ↑", (40, 0))
    return chart
