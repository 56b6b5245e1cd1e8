"""The runs that are made of a script, and how each becomes a trace."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...files.errors import InputError
from ...files.phrases import some_of
from ...sim import rotations
from ...sim.robots import Robot
from ...sim.sensors import felt_acceleration_m_s2
from .gains import Steps, rest_pose
from .lines import closest, tidy, unexplained_shares, without_plateaus
from .script import RawRun, Script
from .script_networks import calls_of
from .trace import States, Trace

_CALM = {"outputs": 0.5, "angles": 0.15, "speeds": 1.0}
_TEST_COMMAND = [0.37, 0.23, 0.31]
_DEVICES = {"stdin": "lines on standard input", "sticks": "a gamepad", "keys": "held keys"}
_MOVING_TICKS, _SEGMENTS = 260, 70
_MAYBE, _STICK = 2, 3  # Ranks of variables.
WALK_M_S, _WALK_S = 0.5, 5.0
_LATER_COMMANDS = ((0.2, 0.15, 0.3), (0.0, 0.0, 0.0), (-0.25, -0.1, -0.4))


class Control(NamedTuple):
    """How a script is given its command."""

    variables: dict[int, tuple[int, float]]
    """For each axis, the variable that is set, and its value for a command of 1."""
    device: str | None = None


class ScriptRun(NamedTuple):
    """One run. Its trace has no targets yet, since those need the gains."""

    trace: Trace
    steps: Steps
    readings: np.ndarray
    """The value of each candidate for the command, on each tick."""
    problem: str


def _inputs(raw: RawRun) -> np.ndarray:
    """Every input of every network that is called on every tick."""
    ticks = len(raw.arrays["ticks/step"])
    inputs = [rows for name, rows in raw.arrays.items() if "/in/" in name and len(rows) == ticks]
    return np.hstack([np.zeros((ticks, 0)), *inputs])


class Prober:
    """Finds how a script takes its command, and makes its runs."""

    def __init__(self, script: Script, robot: Robot, joints: Sequence[int], folder: Path) -> None:
        """`joints` has the robot's index of each of the script's joints, or −1."""
        self._script, self._robot, self.survey = script, robot, script.survey
        self._theirs = [place for place, joint in enumerate(joints) if joint >= 0]
        self._ours = [joint for joint in joints if joint >= 0]
        self._folder = folder
        self._centre: list[float | None] = [None] * len(joints)
        first = script.run(commands=[_TEST_COMMAND] * 6, sizes=[_CALM])
        steps = np.diff(first.arrays["ticks/step"])
        if len(steps) < 5:
            raise InputError(f"it stopped after its first call of a network ({first.problem})")
        if len(set(steps[1:].tolist())) > 1:
            raise InputError(
                f"it calls its network after {some_of(list(map(str, steps)), 5)} physics steps, "
                "and not at one rate; log a run, and import its network with --trace"
            )
        self._tick_steps = int(steps[-1])
        self.period_s = tidy(self._tick_steps * self.survey.step_s)
        self.control = self._find_control(first)

    def _run(self, control: Control, commands: Any, **plan: Any) -> RawRun:
        given = {
            "variables": [(axis, *one) for axis, one in control.variables.items()],
            "device": control.device,
        }
        commands = np.asarray(commands, float).tolist()
        return self._script.run(commands=commands, tick_steps=self._tick_steps, **given, **plan)

    def _find_control(self, untouched: RawRun) -> Control:
        before = _inputs(untouched)

        def moves_an_input(control: Control) -> bool:
            after = _inputs(self._run(control, [_TEST_COMMAND] * len(before), sizes=[_CALM]))
            return after.shape != before.shape or not np.array_equal(after, before)

        variables, readings = self.survey.variables, untouched.arrays["ticks/readings"]
        is_named = any(variable.rank == 0 for variable in variables)
        # Typing a command can do more than set it, such as start the gait clock.
        if not is_named and moves_an_input(Control({}, "stdin")):
            return Control({}, "stdin")
        found: dict[int, tuple[int, float]] = {}

        def try_setting(index: int) -> None:
            one = {(axis := variables[index].axis): (index, 1.0)}
            if axis not in found and moves_an_input(Control(one)):
                found.update(one)

        is_unsteady = np.ptp(readings[1:], axis=0) != 0
        for index, variable in enumerate(variables):
            if is_unsteady[index] and variable.rank:  # It may be a measured velocity.
                continue
            if variable.rank == _STICK:
                found = self._as_a_stick(index, readings[-1]) | found
            else:
                try_setting(index)
        for device in () if found else ("sticks", "keys"):
            if moves_an_input(control := Control({}, device)):
                return control
        for index, variable in enumerate(variables):
            if is_unsteady[index] and variable.rank < _MAYBE:  # A command that dies away.
                try_setting(index)
        return Control(found)

    def _as_a_stick(self, index: int, before: np.ndarray) -> dict[int, tuple[int, float]]:
        """A stick has the axis and the unit of the command that it moves."""
        raw = self._run(Control({0: (index, 1.0)}), [_TEST_COMMAND] * 6, sizes=[_CALM])
        changes = np.nan_to_num(raw.arrays["ticks/readings"][-1] - before)
        for variable, change in zip(self.survey.variables, changes, strict=True):
            if change and variable.rank < _MAYBE:
                return {variable.axis: (index, _TEST_COMMAND[0] / change)}
        return {}

    def describe_control(self, readings: dict[int, int]) -> str:
        """Says where the command was found."""
        names = [self.survey.variables[readings[axis]].name for axis in sorted(readings)]
        arrays = {name.partition("[")[0] for name in names}
        where = arrays.pop() if len(arrays) == 1 else ", ".join(names)
        device = self.control.device
        return (
            f"{where}, from {_DEVICES[device]}"
            if device and where
            else where or _DEVICES.get(device or "", "")
        )

    def command_readings(self, run: ScriptRun) -> dict[int, int]:
        """Returns for each axis the variable that reaches the network as it is, but for a scale."""
        inputs = np.hstack([v for calls in run.trace.networks for v in calls.inputs.values()])
        values, found = np.nan_to_num(run.readings), {}
        if not values.size:
            return found
        shares = unexplained_shares(without_plateaus(inputs), values)
        shares = np.minimum(shares, unexplained_shares(inputs, values))
        fitting = {index for row in shares for index in closest(row, most=values.shape[1])}
        set_by_us, asked = (
            [index for index, _ in self.control.variables.values()],
            run.trace.commands,
        )
        follows_us = unexplained_shares(values, asked).min(axis=1) < 0.9
        for index in sorted(fitting, key=lambda index: (index not in set_by_us, index)):
            variable = self.survey.variables[index]
            if variable.rank < _MAYBE or (variable.rank == _MAYBE and follows_us[index]):
                found.setdefault(variable.axis, index)
        return found

    def still(self) -> ScriptRun:
        """A probe in which the networks give 0, so that every target stays where it is.

        Later probes move the joints around those targets, where no torque limit hides them.
        """
        ticks = max(100, 1000 // self._tick_steps)
        wide = self._probe([_TEST_COMMAND] * ticks, [_CALM | {"outputs": 0.0, "angles": 2.0}])
        for theirs, ours in zip(
            self._theirs, rest_pose(wide.steps)[self._ours].tolist(), strict=True
        ):
            self._centre[theirs] = None if np.isnan(ours) else ours
        return self._probe([_TEST_COMMAND] * 80, [_CALM | {"outputs": 0.0}])

    def calm(self) -> ScriptRun:
        """A probe with small values. It is told to move, and then to stand or to creep in turns."""
        draws = np.random.default_rng(0)
        moving = draws.uniform(-0.5, 0.5, (_MOVING_TICKS, 3))
        moving[:, 0] = draws.uniform(0.32, 0.5, _MOVING_TICKS)
        directions = draws.normal(size=(_SEGMENTS, 3)) * (draws.random((_SEGMENTS, 3)) < 0.7)
        sizes = np.exp(draws.uniform(np.log(0.005), np.log(0.4), (_SEGMENTS, 1)))
        creeping = np.repeat(sizes * directions, 2, axis=0)
        stop = np.zeros((5, 3))
        commands = np.vstack([moving, stop, moving[:30], creeping, stop, moving[:5]])
        return self._probe(commands, [_CALM], seed=1)

    def violent(self) -> ScriptRun:
        """A probe that finds the clips: huge outputs first, and then huge speeds and commands."""
        large = {"outputs": [0.3, 30.0], "angles": 3.0, "speeds": 1.0}
        sizes = [large] * 50 + [large | {"outputs": [1.0, 3000.0]}] * 30
        sizes += [_CALM | {"speeds": [10.0, 1e5]}] * 20
        commands = np.random.default_rng(0).uniform(-0.5, 0.5, (len(sizes), 3))
        commands[-30:] *= 12
        run = self._probe(commands, sizes, seed=2)
        # Rounding hides the targets behind such speeds.
        torque_nm = np.where((run.steps.tick < 79)[:, None], run.steps.torque_nm, np.nan)
        return run._replace(steps=run.steps._replace(torque_nm=torque_nm))

    def real(self) -> ScriptRun:
        """The script as it is: a walk, and then commands that no probe had."""
        commands = [(WALK_M_S, 0.0, 0.0)] * round(_WALK_S / self.period_s)
        commands += [one for one in _LATER_COMMANDS for _ in range(round(1 / self.period_s))]
        plan = {}
        if self.survey.pressed:  # It may have fallen while it waited for those keys.
            pose = self._robot.stance.copy()
            for theirs, ours in zip(self._theirs, self._ours, strict=True):
                pose[ours] = self._centre[theirs] or pose[ours]
            plan = {"height_m": self._robot.standing_height_m(pose), "centre": self._centre}
        return self._as_run(self._run(self.control, commands, saves=True, **plan), commands)

    def _probe(self, commands: Any, sizes: list[dict[str, Any]], seed: int = 0) -> ScriptRun:
        raw = self._run(
            self.control, commands, sizes=sizes, seed=seed, saves=True, centre=self._centre
        )
        return self._as_run(raw, commands)

    def _states(self, qpos: np.ndarray, qvel: np.ndarray) -> States:
        """Rows of the script's joints as rows of the robot's."""
        ours = np.zeros((2, len(qpos), len(self._robot.joint_names)))
        ours[0][:, self._ours] = qpos[:, 7:][:, self._theirs]
        ours[1][:, self._ours] = qvel[:, 6:][:, self._theirs]
        return States(np.c_[qpos[:, :7], ours[0]], np.c_[qvel[:, :6], ours[1]])

    def _as_run(self, raw: RawRun, commands: Any) -> ScriptRun:
        arrays = raw.arrays
        if "steps/qpos" not in arrays:
            raise InputError(
                f"it made no physics step after its network's first call ({raw.problem})"
            )
        # A run that broke off may have left its last tick unfinished.
        starts = arrays["ticks/step"][: len(arrays["ticks/step"]) - bool(raw.problem)]
        ticks, now = len(starts), (arrays["ticks/qpos"], arrays["ticks/qvel"])
        by_step = self._states(arrays["steps/qpos"], arrays["steps/qvel"])
        states = {0.0: self._states(now[0][:ticks], now[1][:ticks])}
        for age in range(1, min(3, self._tick_steps)):  # Older ones are those of another tick.
            rows = np.maximum(starts - age, 0)
            states[tidy(age * self.survey.step_s)] = States(by_step.qpos[rows], by_step.qvel[rows])
        last = np.maximum(starts - 1, 0)
        qacc = arrays["steps/qacc"][last] - [*self.survey.gravity, 0, 0, 0]
        imu_m = self._robot.file.landmarks.imu_position_m
        felt = [
            felt_acceleration_m_s2(rotations.matrix(qpos[3:7]), qvel[3:6], acc, imu_m)
            for qpos, qvel, acc in zip(by_step.qpos[last], by_step.qvel[last], qacc, strict=True)
        ]
        networks, other = calls_of(raw, ticks, self._folder)
        hidden = np.full((ticks, len(self._robot.joint_names)), np.nan)
        asked = np.array(commands, float)[:ticks]
        trace = Trace(self.period_s, asked, states, networks, hidden, np.array(felt), other)

        count = min(len(by_step.qpos), starts[-1] + self._tick_steps) if ticks else 0
        tick = np.searchsorted(starts, np.arange(count), "right") - 1
        torque_nm = np.zeros((count, hidden.shape[1]))
        torque_nm[:, self._ours] = arrays["steps/torque_nm"][:count, self._theirs]
        within = np.where(tick < 0, 0, np.arange(count) - starts[tick])
        steps = Steps(by_step.qpos[:count, 7:], by_step.qvel[:count, 6:], torque_nm, tick, within)
        return ScriptRun(trace, steps, arrays["ticks/readings"][:ticks], raw.problem)
