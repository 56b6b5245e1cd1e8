"""Learning a policy from a user's MuJoCo script, and proving it against a real run of that."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...files.atomic import atomic_folder
from ...files.errors import InputError, Notify, error_context
from ...files.phrases import listed, some_of
from ...sim.episode import Episode, Setup
from ...sim.robots import Robot, RobotSource, find_robot, load_robot
from ...sim.robots.joints import as_per_joint
from ...sim.rotations import inverse, rotated
from ...sim.tasks.script import ScriptPlan
from ..joint_maps import joints_on
from ..policy import LoadedPolicy
from .gains import learn_gains
from .imported import Imported, with_own_copy, write_learnt
from .learning import AXES, Learner
from .probing import WALK_M_S, Prober, ScriptRun
from .proof import Proof, compare, replay
from .script import Script, ScriptCall, Survey, open_script
from .script_networks import MEAN
from .trace import Trace

_FEWEST_TICKS = 100
_SAME_SPEED_M_S = 0.05


class _LearntScript:
    """Probes a script, and learns its `wiring`."""

    def __init__(self, script: Script, robot: Robot, scratch: Path) -> None:
        self._survey, self._robot = script.survey, robot
        self._joints, guess = joints_on(robot, script.survey.joints)
        self._prober = prober = Prober(script, robot, self._joints, scratch)
        still, calm, violent = prober.still(), prober.calm(), prober.violent()
        self._real = prober.real()
        for run in (calm, self._real):
            if run.problem and len(run.trace) < _FEWEST_TICKS:
                raise InputError(
                    f"it stopped after {len(run.trace)} ticks ({run.problem}); let it run for 10 s"
                )
        self._gains = gains = learn_gains(still.steps, calm.steps, violent.steps)
        self._readings = prober.command_readings(calm)
        learner = Learner(self._trace_of(calm), robot, self._trace_of(violent))
        is_known = np.isfinite(gains.kp)
        kp, kd = np.where(is_known, (gains.kp, gains.kd), (robot.kp, robot.kd))
        self.wiring = learner.learn(kp, kd)
        if guess:
            self.wiring.assumed["joints"] = guess
        self._add_drives()
        self._add_command(learner.observed_axes())
        self._add_notes()

    def _trace_of(self, run: ScriptRun) -> Trace:
        """The trace, with the targets behind its torques and the command as the script read it."""
        commands = run.trace.commands * bool(self._prober.control.device)
        for axis in self._prober.control.variables:
            commands[:, axis] = run.trace.commands[:, axis]
        commands[0] = 0  # The first tick comes before any command of ours.
        for axis, index in self._readings.items():
            commands[:, axis] = np.nan_to_num(run.readings[:, index])
        targets = self._gains.targets(run.steps, len(run.trace))
        targets[:, self._robot.passive] = np.nan
        return replace(run.trace, commands=commands, targets=targets)

    def _add_drives(self) -> None:
        """Adds the script's limits and timing, and what it changed in its model."""
        wiring, gains, survey, robot = self.wiring, self._gains, self._survey, self._robot
        names, actuators = robot.joint_names, {}
        if (gains.torque_limit_nm < robot.torque_limit).any():
            wiring.document["torque_limit"] = as_per_joint(gains.torque_limit_nm, names)
        for key in ("armature", "damping", "friction_loss"):
            ours, theirs = getattr(robot, key), getattr(robot, key).copy()
            for joint, value in zip(self._joints, getattr(survey, key), strict=True):
                if joint >= 0:
                    theirs[joint] = value
            if not np.allclose(ours, theirs):
                actuators[key] = as_per_joint(theirs, names)
        steps = {"min_delay_s": gains.delay_steps}
        if gains.period_steps > 1:
            steps["pd_period_s"] = gains.period_steps
        if gains.age_steps < gains.period_steps:
            steps["pd_age_s"] = gains.age_steps
        else:
            age_ms = 1000 * gains.age_steps * survey.step_s
            wiring.not_applied["PD loop"] = f"the script's reads the joints {age_ms:g} ms late"
        actuators |= {key: round(count * survey.step_s, 9) for key, count in steps.items()}
        wiring.document["actuators"] = actuators
        if abs(survey.mass_kg / robot.mass_kg - 1) > 1e-3:
            masses = f"{survey.mass_kg:.2f} kg, and not {robot.mass_kg:.2f}"
            wiring.not_applied["mass"] = f"the script's robot has {masses}"
        if survey.model_changes:
            wiring.not_applied["model"] = (
                f"the script sets {listed(survey.model_changes)} as it runs; "
                "put those values in the robot's MJCF"
            )
        if lawless := [names[joint] for joint in np.flatnonzero(np.isnan(gains.kp))]:
            wiring.unexplained.append(f"the torque of {some_of(lawless)}, which is no PD loop's")

    def _add_command(self, observed: set[int]) -> None:
        wiring, prober = self.wiring, self._prober
        if not observed:
            wiring.doubts.append("no velocity command was found; name its variable with --command")
            return
        wiring.notes.insert(0, f"Its command is {prober.describe_control(self._readings)}.")
        if missing := [AXES[axis] for axis in range(3) if axis not in observed]:
            wiring.document["commands"] |= dict.fromkeys(missing, (0.0, 0.0))
            wiring.notes.append(f"No input shows {listed(missing)}, so the range of that is 0.")
        if prober.control.device in ("sticks", "keys") and not observed <= self._readings.keys():
            wiring.doubts.append(
                "no variable shows which speeds its sticks stand for; name one with --command"
            )

    def _add_notes(self) -> None:
        wiring, survey, trace = self.wiring, self._survey, self._real.trace
        if any(calls.path.name.endswith(MEAN) for calls in trace.networks):
            wiring.assumed["network"] = "its mean, as it draws noise; the proof covers the rest"
        if survey.draws_noise:
            wiring.notes.append("The random numbers that it draws were replaced by their means.")
        if survey.pressed:
            wiring.notes.append(f"Its policy started after the keys {', '.join(survey.pressed)}.")
        if survey.stood_in:
            wiring.notes.append(f"It ran without {some_of(survey.stood_in, 6)}, which it imports.")

    def _compare_speeds(self, policy: LoadedPolicy, robot: Robot) -> None:
        """The proof gives both the same states, so only a walk shows a robot that differs."""
        trace = self._trace_of(self._real)
        walking = np.flatnonzero(self._real.trace.commands[:, 0] == WALK_M_S)
        rows, (qpos, qvel) = walking[len(walking) // 2 :], trace.states[0]
        told_m_s = float(trace.commands[rows, 0].mean())
        theirs_m_s = rotated(inverse(qpos[rows, 3:7]), qvel[rows, :3])[:, 0].mean()
        ours_m_s = _walking_speed_m_s(policy, robot, told_m_s, len(walking) * trace.period_s)
        self.wiring.notes.append(
            f"Told {told_m_s:.2f} m/s, the script's own robot makes {theirs_m_s:z.2f}, and the "
            f"imported one {ours_m_s:z.2f}."
        )
        if not abs(ours_m_s - theirs_m_s) <= _SAME_SPEED_M_S:
            self.wiring.notes.append(
                "Warning: those should be alike. Its scene may have another floor, or the policy "
                "may depend on its physics step."
            )

    def prove(self, policy: LoadedPolicy, robot: Robot) -> Proof:
        """Compares a policy with the script's real run, on every tick and every step."""
        trace, steps, gains = self._trace_of(self._real), self._real.steps, self._gains
        calls = trace.networks[-1]
        logged = calls.outputs[policy.file.output or next(iter(calls.outputs))]
        ours = replay(policy, trace, logged, samples=calls.path.name.endswith(MEAN))
        limit_nm = np.minimum(policy.wiring.torque_limit, gains.torque_limit_nm)
        rows, tick = gains.runs_on(steps), gains.tick_of(steps)
        asked_nm = gains.per_unit * ours.targets[tick] + gains.feedback_nm(steps)
        ours_nm, theirs_nm = np.clip([asked_nm, steps.torque_nm], -limit_nm, limit_nm)
        errors_nm = np.zeros(trace.targets.shape)
        np.fmax.at(errors_nm, tick[rows], abs(ours_nm - theirs_nm)[rows])
        names = self._robot.joint_names
        proof = compare(policy, trace, ours, logged, names, self.wiring.start_ticks, errors_nm)
        if proof.holds and not self.wiring.doubts:
            self._compare_speeds(policy, robot)
        return proof


def _walking_speed_m_s(
    policy: LoadedPolicy, robot: Robot, told_m_s: float, duration_s: float
) -> float:
    """The mean over the second half of a walk, or NaN if the run breaks off before that."""
    task = ScriptPlan(duration_s=duration_s, commands=[(0, told_m_s, 0, 0)])
    setup = Setup(robot=robot.source, policy=policy.source, task=task)
    episode, speeds = Episode(setup, lambda *_: policy), []
    while not episode.ending:
        episode.tick()
        world = episode.world
        if world.time_s > duration_s / 2:
            speeds.append(rotated(inverse(world.qpos[3:7]), world.data.qvel[:3])[0])
    return float(np.mean(speeds or [np.nan]))


def _robot_of(survey: Survey, given: RobotSource | None, folder: Path) -> Robot:
    if given:
        return load_robot(given)
    if not survey.model_file:
        raise InputError("it builds its model in Python; name that robot's MJCF with --robot")
    return load_robot(with_own_copy(find_robot(survey.model_file), folder / "robot"))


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
        variables = script.survey.variables
        if not script.has_no_network:
            notify("Warning: this system cannot cut the script off from the network.")
        if call.command and all(variable.rank for variable in variables):
            names = list(dict.fromkeys(one.name.partition("[")[0] for one in variables))
            others = f"; it has {some_of(names, 8)}" if names else ""
            raise InputError(f"--command: it has no variable {call.command[0]}{others}")
        robot = _robot_of(script.survey, given, folder)
        learnt = _LearntScript(script, robot, Path(scratch))
        return write_learnt(learnt.wiring, output.absolute().name, robot, folder, learnt.prove)
