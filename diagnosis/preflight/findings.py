"""Turns the results of a policy's trials into findings: one sentence for each rule."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

from ...files.user_files import without_folders
from ...recordings.measures import VIBRATION_ABOVE_HZ
from ...sim.pushes import body_in_words
from ...sim.robots import Robot
from ..finding import Evidence, Finding
from ..margins import PUSH_S, levels_of, unit_of
from ..routine import Subject
from .loop_rate import finding_of_rate
from .rules import RULES, judged
from .runs import FULL_ROUTINE, Load, RoutineRun
from .trials import Trials, Vibration, WiringCheck, WorstMargin

SIDES = (
    *("forward", "forward and left", "left", "back and left"),
    *("back", "back and right", "right", "forward and right"),
)
"""The directions of pushes in words, 45° apart."""


def joint_in_words(name: str) -> str:
    """Returns a joint's name as prose has it."""
    return name.removesuffix("_joint").replace("_", " ")


def _at(run: RoutineRun, time_s: float) -> Evidence:
    return run.evidence._replace(time_s=time_s)


def _of_wiring(wiring: WiringCheck) -> Finding:
    trials, failed = wiring.result.trials, wiring.result.failed
    if not failed:
        statement = f"It fails none of the {len(trials)} wiring trials"
        return judged("wiring", 0, statement, wiring.evidence, "ok")
    # A weak strafe or turn alone is let pass, but it is not counted as sound beside a failure.
    count = sum(trial.verdict != "ok" for trial in trials)
    statement = (
        f"It fails {count} of the {len(trials)} wiring trials: in “{failed[0].name}” it "
        f"{without_folders(failed[0].description)}, and `surefoot policies check` can look for "
        "the cause"
    )
    return judged("wiring", count, statement, wiring.evidence, f"{count} of {len(trials)} fail")


def _of_ideal_run(subject: Subject, run: RoutineRun) -> Finding:
    if run.result.survived:
        statement = f"On the ideal robot it stays up for the whole {run.result.time_s:.0f} s"
        return judged("ideal", 0, statement, run.evidence, "stays up")
    statement = f"On the ideal robot it {subject.describe_ending(run.result, FULL_ROUTINE)}"
    verb = "falls" if run.result.outcome == "fell" else "breaks off"
    return judged("ideal", 1, statement, run.evidence, f"{verb} at {run.result.time_s:.1f} s")


def _of_imperfect_runs(subject: Subject, runs: list[RoutineRun]) -> Finding:
    fallen = [run for run in runs if not run.result.survived]
    statement = f"It falls on {len(fallen) or 'none'} of {len(runs)} imperfect robots"
    if not fallen:
        return judged("imperfect", 0, statement, runs[0].evidence, "stays up")
    first = min(fallen, key=lambda run: run.result.time_s)
    statement += f": on one it {subject.describe_ending(first.result, FULL_ROUTINE)}"
    if first.cause:
        statement += f", because of {first.cause}"
    figure = f"{len(fallen)} of {len(runs)} fall"
    return judged("imperfect", len(fallen), statement, first.evidence, figure)


def _of_command(topic: str, run: RoutineRun, index: int) -> Finding:
    phase, share = run.phases[index], run.share_reached(index)
    axis = int(np.abs(phase.command).argmax())
    asked, unit = abs(phase.command[axis]), "rad/s" if axis == 2 else "m/s"
    share = round(share, 2) + 0.0  # Never -0.
    statement = (
        f"Told to {phase.name} at {asked:g} {unit}, it reaches {share * asked:.2f}, "
        f"which is {share:.0%} of the command"
    )
    return judged(topic, share, statement, _at(run, phase.start_s))


def _of_commands(trials: Trials, run: RoutineRun) -> Iterator[Finding]:
    """Following is judged on the ideal robot, so that it is the policy's own."""
    if trials.subject.motion:
        if run.result.survived:
            error_rad, name = float(run.response.mean()), trials.subject.motion.name
            statement = f"Its joints are {error_rad:.2f} rad from “{name}” on average"
            worst_s = run.times_s[run.response.argmax()]
            yield judged("tracking", error_rad, statement, _at(run, worst_s))
        return
    finished = range(len(run.achieved))
    if 1 in finished:
        yield _of_command("walking", run, 1)
    if not trials.works:
        return
    if others := [i for i in finished[2:] if any(run.phases[i].command)]:
        yield _of_command("steering", run, min(others, key=run.share_reached))
    speeds = {i: math.hypot(*run.achieved[i][:2]) for i in finished if run.phases[i].name == "stop"}
    if speeds:
        worst = max(speeds, key=lambda i: speeds[i])
        statement = f"A second after it is told to stop, it moves at {speeds[worst]:.2f} m/s"
        yield judged("stopping", speeds[worst], statement, _at(run, run.phases[worst].start_s))


def _of_run(run: RoutineRun, topic: str, value: float, statement: str, time_s: float) -> Finding:
    where = "the ideal" if run.is_ideal else "an imperfect"
    return judged(topic, value, f"On {where} robot, {statement}", _at(run, time_s))


def _of_joints(run: RoutineRun, load: Load, robot: Robot) -> Iterator[Finding]:
    joints, samples = load.joints, load.samples
    names = [joint_in_words(name) for name in robot.joint_names]

    j = int(np.lexsort((joints.peak_torque_share, joints.at_limit_share))[-1])
    at_limit, peak_nm = float(joints.at_limit_share[j]), joints.peak_torque_nm[j]
    statement = (
        f"the {names[j]} is at its torque limit {at_limit:.1%} of the time, "
        f"with a peak of {peak_nm:.1f} N·m"
        if at_limit
        else f"no motor spends any time at its torque limit, and the {names[j]} comes "
        f"closest with {joints.peak_torque_share[j]:.0%} of it"
    )
    row = load.at_limit[:, j].argmax() if at_limit else abs(samples.torque_nm[:, j]).argmax()
    if np.isfinite(robot.motors.driving_torque_nm[~robot.passive]).any():
        yield _of_run(run, "torque", at_limit, statement, samples.time_s[row])
        j = int(joints.rms_torque_share.argmax())
        share = float(joints.rms_torque_share[j])
        statement = f"the RMS torque of the {names[j]}, which heats it, is {share:.0%} of its limit"
        yield _of_run(run, "heating", share, statement, 0)

    if np.isfinite(robot.motors.no_load_speed_rad_s).any():
        shares = joints.peak_speed_rad_s / robot.motors.no_load_speed_rad_s
        j = int(shares.argmax())
        statement = (
            f"the {names[j]} reaches {joints.peak_speed_rad_s[j]:.1f} rad/s, "
            f"which is {shares[j]:.0%} of its motor's top speed"
        )
        time_s = samples.time_s[abs(samples.joint_vel_rad_s[:, j]).argmax()]
        yield _of_run(run, "speed", float(shares[j]), statement, time_s)


def _of_gait(run: RoutineRun, load: Load, works: bool) -> Iterator[Finding]:
    whole, walking = run.measures["whole"], run.measures.get("walking", {})
    if works and (cost := walking.get("cost_of_transport")) is not None:
        statement = f"walking takes {walking['power_w']:.0f} W, a cost of transport of {cost:.2f}"
        yield _of_run(run, "energy", cost, statement, run.phases[1].start_s)
    if (weights := whole["landing_force_weights"]) is not None:
        statement = f"a foot lands with {weights:.1f} times the robot's weight on average"
        time_s = load.samples.time_s[load.samples.ground_force_n.argmax()]
        yield _of_run(run, "landing", weights, statement, time_s)
    if (hits := whole["joint_limit_hits"]) is not None:
        span_s = float(np.ptp(load.samples.time_s))
        statement = f"joints hit the end of their range {hits / span_s:.1f} times a second"
        yield _of_run(run, "stops", hits / span_s, statement, 0)


def _of_load(trials: Trials, robot: Robot) -> Iterable[Finding]:
    """Each rule takes its worst run."""
    found = [
        finding
        for run, load in trials.measured
        for finding in (*_of_joints(run, load, robot), *_of_gait(run, load, trials.works))
    ]
    found.sort(key=lambda finding: finding.value or 0)
    return {finding.topic: finding for finding in found}.values()


def _of_vibration(trials: Trials, vibration: Vibration, robot: Robot) -> Finding:
    joint = int(vibration.rms_rad_s.argmax())
    rms_rad_s, name = float(vibration.rms_rad_s[joint]), joint_in_words(robot.joint_names[joint])
    is_fast = vibration.frequencies_hz > VIBRATION_ABOVE_HZ
    peak_hz = vibration.frequencies_hz[(vibration.mean_squares[:, joint] * is_fast).argmax()]
    statement = (
        f"Noise and delay add {rms_rad_s:.2f} rad/s of vibration to the {name}"
        if trials.subject.motion
        else f"Standing with noise and delay, the {name} shakes at {rms_rad_s:.2f} rad/s, "
        f"most near {peak_hz:.0f} Hz"
    )
    return judged("vibration", rms_rad_s, statement, vibration.evidence)


def _level_in_words(key: str, level: float) -> str:
    return {"payload_kg": "{:g} kg", "push_n": "{:g} N"}.get(key, RULES[key].form).format(level)


def margin_figure(key: str, level: float, robot: Robot) -> str:
    """Returns a margin with its unit, marked as a bound if it is the hardest level tried."""
    if level == levels_of(key, robot)[-1]:
        return f"{'≤' if RULES[key].worse == 'above' else '≥'} {_level_in_words(key, level)}"
    return _level_in_words(key, level)


def _of_margin(subject: Subject, margin: WorstMargin, robot: Robot) -> Finding:
    (key, direction_deg, _), passed, failed = margin.probe, margin.passed, margin.failed
    level = levels_of(key, robot)[0] if passed is None else passed
    value = round(level / unit_of(key, robot), 2)
    hardship = {
        "delay_ms": f"{level:g} ms of delay",
        "overrun_ms": f"{level:g} ms of overrun in each loop",
        "noise": f"{level:g}× the usual training noise",
        "friction": f"a friction of {level:g}",
        "payload_kg": f"a payload of {level:g} kg, {value:.0%} of its mass",
        "motor_strength": f"motors at {level:.0%} of their strength",
        "push_n": f"a push of {level:g} N for {PUSH_S} s on the "
        f"{body_in_words(robot.landmarks['chest'])}, a change of speed of {value:.2f} m/s",
    }[key]
    if passed is None:
        return judged(
            key, value, f"Even with {hardship}, it {margin.ending}", margin.evidence, "none"
        )
    if failed is None:
        beyond = "the hardest level tried"
    else:
        harder = _level_in_words(key, failed)
        if key == "push_n":
            stride = "motion" if subject.motion else "stride"
            when = f"{margin.evidence.time_s:.1f} s" if subject.motion else f"{margin.moment:.0%}"
            harder += f", {SIDES[direction_deg // 45]}, at {when} of its {stride},"
        beyond = f"and with {harder} it {margin.ending}"
    statement = f"It copes with {hardship}, {beyond}"
    return judged(key, value, statement, margin.evidence, margin_figure(key, passed, robot))


def findings_of(trials: Trials, robot: Robot) -> Iterator[Finding]:
    """Yields a finding for each rule that the trials have something to say about."""
    if trials.wiring:
        yield _of_wiring(trials.wiring)
    if trials.ideal:
        yield _of_ideal_run(trials.subject, trials.ideal)
        yield from _of_commands(trials, trials.ideal)
        if trials.loop_rate:
            yield finding_of_rate(trials.loop_rate, _at(trials.ideal, 0))
    if trials.imperfect:
        yield _of_imperfect_runs(trials.subject, trials.imperfect)
    yield from _of_load(trials, robot)
    if trials.vibration:
        yield _of_vibration(trials, trials.vibration, robot)
    if fall := trials.noisy_fall:
        statement = f"With only noise and delay, it {fall.ending}"
        yield judged("vibration", math.inf, statement, fall.evidence, "falls")
    for margin in filter(None, map(trials.margin, trials.margin_keys)):
        yield _of_margin(trials.subject, margin, robot)
