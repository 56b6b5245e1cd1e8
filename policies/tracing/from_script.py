"""Learning a policy from a user's MuJoCo script, and proving it against a real run of that."""

import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ...files.atomic import atomic_folder
from ...files.errors import InputError, Notify, error_context
from ...files.phrases import listed, some_of
from ...sim.robots import Robot, RobotSource, find_robot, load_robot
from ...sim.robots.joints import as_per_joint
from ...sim.rotations import inverse, rotated
from ..joint_maps import joints_on
from ..policy import LoadedPolicy
from .gains import Gains, learn_gains
from .imported import Imported, with_own_copy, write_learnt
from .learning import AXES, Learner, Wiring
from .probing import WALK_M_S, Prober, ScriptRun
from .proof import Proof, compare, replay
from .script import ScriptCall, Survey, open_script
from .trace import Trace

_FEWEST_TICKS = 100


def _robot_of(survey: Survey, given: RobotSource | None, folder: Path) -> Robot:
    if given:
        return load_robot(given)
    if not survey.model_file:
        raise InputError("it builds its model in Python; name that robot's MJCF with --robot")
    return load_robot(with_own_copy(find_robot(survey.model_file), folder / "robot"))


def _as_trace(run: ScriptRun, gains: Gains, readings: dict[int, int], robot: Robot) -> Trace:
    """The run's trace, with the targets behind its torques and the command as the script read it."""
    commands = run.trace.commands.copy()
    for axis, index in readings.items():
        commands[:, axis] = np.nan_to_num(run.readings[:, index])
    targets = np.where(robot.passive, np.nan, gains.targets(run.steps, len(run.trace)))
    return replace(run.trace, commands=commands, targets=targets)


def _add_drives(
    wiring: Wiring, gains: Gains, survey: Survey, robot: Robot, joints: list[int]
) -> None:
    """Adds the script's limits and timing, and what it changed in its model."""
    names, actuators = robot.joint_names, {}
    if (gains.torque_limit_nm < robot.torque_limit).any():
        wiring.document["torque_limit"] = as_per_joint(gains.torque_limit_nm, names)
    for key in ("armature", "damping", "friction_loss"):
        ours, theirs = getattr(robot, key), getattr(robot, key).copy()
        for joint, value in zip(joints, getattr(survey, key), strict=True):
            theirs[joint] = value if joint >= 0 else theirs[joint]
        if not np.allclose(ours, theirs):
            actuators[key] = as_per_joint(theirs, names)
    if gains.period_steps > 1:
        actuators["pd_period_s"] = round(gains.period_steps * survey.step_s, 9)
    if gains.delay_steps:
        actuators["min_delay_s"] = round(gains.delay_steps * survey.step_s, 9)
    wiring.document["actuators"] = actuators
    if gains.age_steps:
        age_ms = 1000 * gains.age_steps * survey.step_s
        wiring.not_applied["PD loop"] = f"the script's reads the joints {age_ms:g} ms late"
    if abs(survey.mass_kg / robot.mass_kg - 1) > 1e-3:
        wiring.not_applied["mass"] = (
            f"the script's robot has {survey.mass_kg:.2f} kg, not {robot.mass_kg:.2f}"
        )
    if lawless := [names[joint] for joint in np.flatnonzero(np.isnan(gains.kp))]:
        wiring.unexplained.append(f"the torque of {some_of(lawless)}, which is no PD loop's")


def _add_command(
    wiring: Wiring, prober: Prober, readings: dict[int, int], observed: set[int]
) -> None:
    if not observed:
        wiring.doubts.append("no velocity command was found; name its variable with --command")
        return
    wiring.notes.insert(0, f"Its command is {prober.describe_control(readings)}.")
    if missing := [AXES[axis] for axis in range(3) if axis not in observed]:
        wiring.document["commands"] |= dict.fromkeys(missing, (0.0, 0.0))
        wiring.notes.append(f"No input shows {listed(missing)}, so the range of that is 0.")
    if prober.control.device in ("sticks", "keys") and not observed <= readings.keys():
        wiring.assumed["observation"] = "a stick that is pushed all the way asks for 1 m/s or rad/s"


def _walking_speed(run: ScriptRun, trace: Trace) -> str:
    """Says how fast the script's own robot went, in the second half of its first command."""
    asked = run.trace.commands[:, 0] == WALK_M_S
    rows = np.flatnonzero(asked)[asked.sum() // 2 :]
    qpos, qvel = trace.states[0]
    speed = rotated(inverse(qpos[rows, 3:7]), qvel[rows, :3])[:, 0].mean()
    return (
        f"Told {trace.commands[rows, 0].mean():.2f} m/s, the script's own robot makes {speed:.2f}."
    )


def _prove(
    run: ScriptRun, trace: Trace, gains: Gains, robot: Robot, wiring: Wiring, policy: LoadedPolicy
) -> Proof:
    outputs = trace.networks[-1].outputs
    logged = outputs[policy.file.output or next(iter(outputs))]
    ours, steps, limit_nm = replay(policy, trace, logged), run.steps, policy.wiring.torque_limit
    limit_nm = np.minimum(limit_nm, gains.torque_limit_nm)
    rows, tick = gains.runs_on(steps), gains.tick_of(steps)
    asked_nm = gains.per_unit * ours.targets[tick] + gains.feedback_nm(steps)
    errors_nm = abs(asked_nm.clip(-limit_nm, limit_nm) - steps.torque_nm.clip(-limit_nm, limit_nm))
    by_tick = np.zeros(trace.targets.shape)
    np.fmax.at(by_tick, tick[rows], errors_nm[rows])
    return compare(policy, trace, ours, logged, robot.joint_names, wiring.start_ticks, by_tick)


def import_script(
    call: ScriptCall, output: Path, given: RobotSource | None, notify: Notify
) -> Imported:
    """Writes the policy of a script into a new folder, with its networks and its robot."""
    with (
        atomic_folder(output) as folder,
        tempfile.TemporaryDirectory() as scratch,
        error_context(call.path),
        open_script(call, Path(scratch)) as script,
    ):
        survey = script.survey
        if not script.has_no_network:
            notify("Warning: this system cannot cut the script off from the network.")
        if call.command and not any(variable.rank == 0 for variable in survey.variables):
            known = some_of(
                list(dict.fromkeys(one.name.partition("[")[0] for one in survey.variables)), 8
            )
            raise InputError(
                f"--command: it has no such variable; it has {known or 'none that may be one'}"
            )
        robot = _robot_of(survey, given, folder)
        joints, guess = joints_on(robot, survey.joints)
        prober = Prober(script, robot, joints, Path(scratch))
        still, calm, violent, real = prober.still(), prober.calm(), prober.violent(), prober.real()
        for run in (calm, real):
            if run.problem and len(run.trace) < _FEWEST_TICKS:
                raise InputError(
                    f"it stopped after {len(run.trace)} ticks ({run.problem}); let it run for 10 s"
                )
        gains = learn_gains(still.steps, calm.steps, violent.steps)
        readings = prober.command_readings(calm)
        calm_trace, violent_trace, real_trace = (
            _as_trace(run, gains, readings, robot) for run in (calm, violent, real)
        )
        learner = Learner(calm_trace, robot, violent_trace)
        kp, kd = (
            np.where(np.isnan(fitted), own, fitted)
            for fitted, own in ((gains.kp, robot.kp), (gains.kd, robot.kd))
        )
        wiring = learner.learn(kp, kd)
        _add_drives(wiring, gains, survey, robot, joints)
        _add_command(wiring, prober, readings, learner.observed_axes())
        if guess:
            wiring.assumed["joints"] = guess
        if survey.pressed:
            wiring.notes.append(f"Its policy started after the keys {', '.join(survey.pressed)}.")
        if survey.stood_in:
            wiring.notes.append(f"It ran without {some_of(survey.stood_in, 6)}, which it imports.")
        wiring.notes.append(_walking_speed(real, real_trace))
        prove = partial(_prove, real, real_trace, gains, robot, wiring)
        return write_learnt(wiring, output.absolute().name, robot, folder, prove)
