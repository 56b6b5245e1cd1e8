"""The charts of a preflight's report."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from ...diagnosis.margins import unit_of
from ...diagnosis.preflight.card import Card
from ...diagnosis.preflight.findings import joint_in_words, margin_figure
from ...diagnosis.preflight.rules import RULES
from ...diagnosis.preflight.runs import Load, RoutineRun
from ...diagnosis.preflight.trials import Trials, Vibration
from ...recordings.measures import VIBRATION_ABOVE_HZ
from ...sim.robots import Robot
from .chart import Chart, PushChart, shortened

_MARGIN_TITLES = {
    "delay_ms": "Longest delay",
    "noise": "Most sensor noise",
    "friction": "Lowest friction",
    "payload_kg": "Heaviest payload",
    "motor_strength": "Weakest motors",
    "push_n": "Strongest push",
}
_AXES = ("Forward, m/s", "Left, m/s", "Turn, rad/s")
_WIDE_PX = 1070
_ROW_PX = 19
_LONGEST_NAME = 15
_HIGHEST_HZ = 40
_MOST_POINTS = 600


def _thresholds(key: str, robot: Robot) -> tuple[float, float]:
    """The levels at which a margin warns and fails, in the unit of its key."""
    rule, unit = RULES[key], unit_of(key, robot)
    return (rule.warn or 0) * unit, (rule.fail or 0) * unit


def margin_chart(
    key: str,
    cards: Sequence[Card],
    others: Mapping[str, Mapping[str, float | None]],
    robot: Robot,
) -> Chart:
    """One margin of the cards' policies among the `others`, with the better to the right."""
    rule = RULES[key]
    rows = [
        (level, card.policy, finding.level, finding.figure)
        for card in cards
        if (level := card.margins[key]) is not None and (finding := card.finding(key))
    ]
    rows += [
        (level, name, "other", margin_figure(key, level, robot))
        for name, margins in others.items()
        if (level := margins[key]) is not None
    ]
    rows.sort(key=lambda row: row[0], reverse=rule.worse == "below")
    warn, fail = _thresholds(key, robot)
    span = (1, 0) if rule.worse == "above" else (0, 1.05 * max(2 * warn, *(row[0] for row in rows)))
    size_px = 360, 30 + _ROW_PX * len(rows)
    chart = Chart(_MARGIN_TITLES[key], size_px, span, (len(rows), 0), (4, 76, 26, 122))
    chart.columns = key, "row"
    chart.band("zone fail", span[0], fail)
    chart.band("zone warn", fail, warn)
    chart.x_axis(3, "{:.0%}" if key == "motor_strength" else "{:g}")
    for number, (level, name, style, figure) in enumerate(rows):
        y, weight = number + 0.5, "" if style == "other" else "strong"
        chart.line(f"stem {style}", (span[0], level), (y, y), is_data=False)
        chart.dot(style, level, y, name)
        chart.label(f"end {weight}", span[0], y, shortened(name, _LONGEST_NAME), (-8, 4))
        chart.label(weight, span[1], y, figure, (9, 4))
    return chart


def torque_charts(load: Load, robot: Robot) -> list[Chart]:
    """Each joint's torque against its speed, inside the curve of its motor."""
    charts, joints = [], load.joints
    for j, name in enumerate(robot.joint_names):
        if robot.passive[j]:
            continue
        speeds, (lowest, highest) = load.curve_speeds_rad_s[:, j], load.curve_torques_nm[:, j].T
        torque_nm, speed_rad_s = load.samples.torque_nm[:, j], load.samples.joint_vel_rad_s[:, j]
        limit_nm = highest.max() if np.isfinite(robot.motors.driving_torque_nm[j]) else 0
        reach_nm = 1.08 * max(limit_nm, float(joints.peak_torque_nm[j]), 0.1)
        spans = (speeds[0], speeds[-1]), (-reach_nm, reach_nm)
        chart = Chart(joint_in_words(name), (170, 128), *spans, (3, 4, 18, 30))
        chart.caption = f"{joints.peak_torque_nm[j]:.1f} N·m"
        if limit_nm and joints.at_limit_share[j]:
            chart.caption += f", at limit {max(joints.at_limit_share[j], 0.001):.1%}"
        elif limit_nm:
            chart.caption += f", {joints.peak_torque_share[j]:.0%} of limit"
        outline = np.r_[speeds, speeds[::-1]], np.r_[highest, lowest[::-1]]
        chart.columns = "speed_rad_s", "torque_nm"
        chart.line("curve", *outline, title="motor's limit")
        chart.x_axis(4)
        chart.y_axis(4)
        chart.cloud("ours", speed_rad_s, torque_nm, "run")
        at_limit = load.at_limit[:, j]
        chart.cloud("fail", speed_rad_s[at_limit], torque_nm[at_limit], "at limit")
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
    chart.columns = "frequency_hz", "rms_rad_s"
    for name, column in zip(robot.joint_names, noisy.T, strict=True):
        chart.line("trace faint", hertz, column, title=name)
    chart.line("trace ideal", hertz, ideal, title=f"{robot.joint_names[worst]}, ideal robot")
    chart.line("trace ours", hertz, noisy[:, worst], is_data=False)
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
    chart.columns = "time_s", title
    chart.line("trace command", edges_s, np.repeat(commands, 2), title="command")
    for number, run in reversed(list(enumerate(runs))):
        rows = slice(None, None, math.ceil(len(run.times_s) / _MOST_POINTS))
        style = "ideal" if run is runs[0] else "ours thin"
        name = f"imperfect robot {number}" if number else "ideal robot"
        chart.line(f"trace {style}", run.times_s[rows], run.response[rows, axis], title=name)
        if not run.result.survived:
            chart.dot("fail", run.times_s[-1], run.response[-1, axis], f"fall of the {name}")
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


def push_chart(forces_n: Sequence[float | None], robot: Robot) -> Chart:
    """The strongest push that is survived in each direction."""
    chart = PushChart("Strongest push that it copes with, in N", 370, forces_n)
    for level, force_n in zip(("warn", "fail"), _thresholds("push_n", robot), strict=True):
        chart.circle(f"zone {level}", force_n)
    chart.ring("envelope", forces_n)
    for number, force_n in enumerate(forces_n):
        direction_deg = 360 * number / len(forces_n)
        x, y = chart.point(force_n or 0, direction_deg)
        chart.dot("ours small", x, y)
        chart.label("middle strong", x, y, f"{force_n or 0:g}", chart.outwards_px(direction_deg))
    return chart
