"""Turns the results of a policy's trials into findings: one sentence for each rule."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...recordings.measures import VIBRATION_ABOVE_HZ
from ...sim.pushes import body_in_words
from ...sim.robots import Robot
from ..limits import PUSH_S
from .margins import LEVELS, Margin, MarginKey, levels_of
from .pushes import LeastPush
from .routine import Evidence, describe_ending
from .rules import RULES
from .runs import Load, RoutineRun
from .trials import Trials
from .vibration import Vibration
from .wiring import WiringCheck

SIDES = (
    *("forward", "forward and left", "left", "back and left"),
    *("back", "back and right", "right", "forward and right"),
)
"""The directions of pushes in words, 45° apart."""


class Observation(NamedTuple):
    """A number that one rule is to judge."""

    topic: str
    value: float
    statement: str
    """The finding's sentence, without its thresholds."""
    evidence: Evidence
    figure: str = ""
    """The value in a few characters, if not as the rule writes it."""


def joint_in_words(name: str) -> str:
    """Returns a joint's name as prose has it."""
    return name.removesuffix("_joint").replace("_", " ")


def _at(run: RoutineRun, time_s: float) -> Evidence:
    return run.evidence._replace(time_s=round(float(time_s), 2))


def _of_wiring(wiring: WiringCheck) -> Observation:
    failed, first = len(wiring.problems), ""
    for name, problem in wiring.problems[:1]:
        first = f": in “{name}” it {problem}, and `surefoot policies check` can look for the cause"
    statement = f"It fails {failed or 'none'} of the {wiring.trials} wiring trials{first}"
    figure = f"{failed} of {wiring.trials} fail" if failed else "ok"
    return Observation("wiring", failed, statement, wiring.evidence, figure)


def _of_ideal_run(run: RoutineRun) -> Observation:
    if run.result.survived:
        statement = f"On the ideal robot it stays up for the whole {run.result.time_s:.0f} s"
        return Observation("ideal", 0, statement, run.evidence, "stays up")
    statement = f"On the ideal robot it {describe_ending(run.result, run.phases)}"
    verb = "falls" if run.result.outcome == "fell" else "breaks off"
    return Observation("ideal", 1, statement, run.evidence, f"{verb} at {run.result.time_s:.1f} s")


def _of_imperfect_runs(runs: list[RoutineRun]) -> Observation:
    fallen = [run for run in runs if not run.result.survived]
    statement = f"It falls on {len(fallen) or 'none'} of {len(runs)} imperfect robots"
    if not fallen:
        return Observation("imperfect", 0, statement, runs[0].evidence, "stays up")
    first = min(fallen, key=lambda run: run.result.time_s)
    statement += f": on one it {describe_ending(first.result, first.phases)}"
    statement += f", because of {first.cause}" if first.cause else ""
    figure = f"{len(fallen)} of {len(runs)} fall"
    return Observation("imperfect", len(fallen), statement, first.evidence, figure)


def _of_command(topic: str, run: RoutineRun, index: int) -> Observation:
    phase, share = run.phases[index], run.share_reached(index)
    axis = int(np.abs(phase.command).argmax())
    asked, unit = abs(phase.command[axis]), "rad/s" if axis == 2 else "m/s"
    share = round(share, 2) + 0.0  # Never -0.
    statement = (
        f"Told to {phase.name} at {asked:g} {unit}, it reaches {share * asked:.2f}, "
        f"which is {share:.0%} of the command"
    )
    return Observation(topic, share, statement, _at(run, phase.start_s))


def _of_commands(trials: Trials, run: RoutineRun) -> Iterator[Observation]:
    """Following is judged on the ideal robot, so that it is the policy's own."""
    if trials.subject.motion:
        if run.result.survived:
            error_rad, name = float(run.response.mean()), trials.subject.motion.name
            statement = f"Its joints are {error_rad:.2f} rad from “{name}” on average"
            worst_s = run.times_s[run.response.argmax()]
            yield Observation("tracking", error_rad, statement, _at(run, worst_s))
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
        yield Observation("stopping", speeds[worst], statement, _at(run, run.phases[worst].start_s))


def _of_joints(run: RoutineRun, load: Load, robot: Robot) -> Iterator[Observation]:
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
    if np.isfinite(robot.motors.driving_torque_nm).any():
        yield Observation("torque", at_limit, statement, _at(run, samples.time_s[row]))
        j = int(joints.rms_torque_share.argmax())
        share = float(joints.rms_torque_share[j])
        statement = f"the RMS torque of the {names[j]}, which heats it, is {share:.0%} of its limit"
        yield Observation("heating", share, statement, _at(run, 0))

    if np.isfinite(robot.motors.no_load_speed_rad_s).any():
        shares = joints.peak_speed_rad_s / robot.motors.no_load_speed_rad_s
        j = int(shares.argmax())
        statement = (
            f"the {names[j]} reaches {joints.peak_speed_rad_s[j]:.1f} rad/s, "
            f"which is {shares[j]:.0%} of its motor's top speed"
        )
        time_s = samples.time_s[abs(samples.joint_vel_rad_s[:, j]).argmax()]
        yield Observation("speed", float(shares[j]), statement, _at(run, time_s))


def _of_gait(run: RoutineRun, load: Load, works: bool) -> Iterator[Observation]:
    whole, walking = run.measures["whole"], run.measures.get("walking", {})
    if works and (cost := walking.get("cost_of_transport")) is not None:
        statement = f"walking takes {walking['power_w']:.0f} W, a cost of transport of {cost:.2f}"
        yield Observation("energy", cost, statement, _at(run, run.phases[1].start_s))
    if (weights := whole["landing_force_weights"]) is not None:
        statement = f"a foot lands with {weights:.1f} times the robot's weight on average"
        time_s = load.samples.time_s[load.samples.ground_force_n.argmax()]
        yield Observation("landing", weights, statement, _at(run, time_s))
    if (hits := whole["joint_limit_hits"]) is not None:
        span_s = float(np.ptp(load.samples.time_s))
        statement = f"joints hit the end of their range {hits / span_s:.1f} times a second"
        yield Observation("stops", hits / span_s, statement, _at(run, 0))


def _of_load(trials: Trials, robot: Robot) -> list[Observation]:
    """Each rule takes its worst run."""
    worst: dict[str, Observation] = {}
    for run, load in trials.measured:
        for seen in (*_of_joints(run, load, robot), *_of_gait(run, load, trials.works)):
            if seen.topic not in worst or seen.value > worst[seen.topic].value:
                where = "the ideal" if run is trials.ideal else "an imperfect"
                worst[seen.topic] = seen._replace(statement=f"On {where} robot, {seen.statement}")
    return list(worst.values())


def _of_vibration(trials: Trials, vibration: Vibration, robot: Robot) -> Observation:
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
    return Observation("vibration", rms_rad_s, statement, vibration.evidence)


def margin_in_words(key: str, level: float) -> str:
    """Returns a margin's level, or a push's force, with its unit."""
    units = {"payload_kg": "{:g} kg", "push_n": "{:g} N"}
    return units.get(key, RULES[key].form).format(level)


def margin_figure(key: str, level: float, mass_kg: float) -> str:
    """Returns a margin in words, marked as a bound if it is the hardest level that is tried."""
    if key in LEVELS and level == levels_of(key, mass_kg)[-1]:
        return f"{'≤' if RULES[key].worse == 'above' else '≥'} {margin_in_words(key, level)}"
    return margin_in_words(key, level)


def judged_value(key: str, level: float, mass_kg: float) -> float:
    """Returns a margin's level, or a push's force, in the unit of its rule."""
    if key == "payload_kg":
        return round(level / mass_kg, 2)
    return level * PUSH_S / mass_kg if key == "push_n" else level


def _of_margin(key: MarginKey, margin: Margin, mass_kg: float) -> Observation:
    def named(level: float) -> str:
        return {
            "delay_ms": f"{level:g} ms of delay",
            "noise": f"{level:g}× the usual training noise",
            "friction": f"a friction of {level:g}",
            "payload_kg": f"a payload of {level:g} kg, {level / mass_kg:.0%} of its mass",
            "motor_strength": f"motors at {level:.0%} of their strength",
        }[key]

    if margin.passed is None:
        easiest = levels_of(key, mass_kg)[0]
        statement = f"Even with {named(easiest)}, it {margin.ending}"
        value = judged_value(key, easiest, mass_kg)
        return Observation(key, value, statement, margin.evidence, "none")
    figure = margin_figure(key, margin.passed, mass_kg)
    statement = f"It copes with {named(margin.passed)}"
    if margin.failed is None:
        statement += ", the hardest level tried"
    else:
        statement += f", and with {margin_in_words(key, margin.failed)} it {margin.ending}"
    value = judged_value(key, margin.passed, mass_kg)
    return Observation(key, value, statement, margin.evidence, figure)


def _of_push(trials: Trials, push: LeastPush, robot: Robot) -> Observation:
    kick_m_s = judged_value("push_n", push.force_n, robot.mass_kg)
    size = f"{push.force_n:g} N for {PUSH_S} s on the {body_in_words(robot.landmarks['chest'])}"
    speed = f"a change of speed of {kick_m_s:.2f} m/s"
    if not push.fells:
        statement = f"It survives every push up to {size}, {speed}"
        return Observation("push_n", kick_m_s, statement, push.evidence, f"> {push.force_n:g} N")
    moment = (
        f"at {push.evidence.time_s:.1f} s"
        if trials.subject.motion
        else f"at {push.moment:.0%} of its stride"
    )
    side = SIDES[push.direction_deg // 45]
    statement = f"The least push that fells it is {size}, {side}, {moment}: {speed}"
    return Observation("push_n", kick_m_s, statement, push.evidence, f"{push.force_n:g} N")


def observations(trials: Trials, robot: Robot) -> Iterator[Observation]:
    """Yields a number for each rule that the trials have something to say about."""
    if trials.wiring:
        yield _of_wiring(trials.wiring)
    if trials.ideal:
        yield _of_ideal_run(trials.ideal)
        yield from _of_commands(trials, trials.ideal)
    if trials.imperfect:
        yield _of_imperfect_runs(trials.imperfect)
    yield from _of_load(trials, robot)
    if trials.vibration:
        yield _of_vibration(trials, trials.vibration, robot)
    if fall := trials.noisy_fall:
        statement = f"With only noise and delay, it {fall.ending}"
        yield Observation("vibration", math.inf, statement, fall.evidence, "falls")
    for key, margin in trials.margins.items():
        yield _of_margin(key, margin, robot.mass_kg)
    if push := trials.least_push:
        yield _of_push(trials, push, robot)
