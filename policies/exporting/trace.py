"""A short run of a policy, as a CSV of each network call with the state that it saw."""

import copy
import csv
import io
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError
from ...sim.control import Action, Goal, State
from ...sim.episode import Episode, Setup
from ...sim.robots import Robot, RobotSource
from ...sim.tasks.script import ScriptPlan
from ...sim.tasks.task import Plan
from ..policy import LoadedPolicy
from ..source import PolicySource

TRACE_S = 4.0
_STATE_COLUMNS = (
    *("time", "cmd_vx", "cmd_vy", "cmd_wz", "base_qw", "base_qx", "base_qy", "base_qz"),
    *("gyro_x", "gyro_y", "gyro_z", "base_vx", "base_vy", "base_vz"),
)


class Trace(NamedTuple):
    """A row for each call of the network."""

    columns: list[str]
    rows: list[list[float]]
    largest_gap_rad: float
    """Between its targets and those that the original policy gave for the same states."""
    has_fallen: bool

    def as_csv(self) -> str:
        """Returns it as text, with every digit."""
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows([self.columns, *self.rows])
        return text.getvalue()


class _TracedPolicy(LoadedPolicy):
    """An export that keeps a row for each call, and asks its original the same."""

    def __init__(self, source: PolicySource, original: PolicySource, robot: Robot) -> None:
        super().__init__(source, robot)
        self._original = LoadedPolicy(original, robot)
        self.rows: list[list[float]] = []
        self.largest_gap_rad = 0.0

    def act(self, state: State, goal: Goal) -> Action:
        time_s = round(len(self.rows) * self.file.period_s, 9)
        sensed = [[time_s], goal.velocity, state.base_quat_wxyz, state.base_ang_vel]
        sensed += [state.base_lin_vel_world @ state.base_rotation, state.joint_pos, state.joint_vel]
        if self._original.file.normaliser:
            # It rounds otherwise, and an original that steers nothing would feed on its own errors.
            self._original.restore(self.snapshot())
        theirs, action = self._original.act(state, copy.copy(goal)), super().act(state, goal)
        assert self.network_values
        sent = (values[self.wiring.owned] for values in (action.targets, action.kp, action.kd))
        row = [*sensed, *self.network_values, *sent]
        self.rows.append(np.concatenate(row).tolist())
        gap_rad = float(abs(action.targets - theirs.targets).max())
        self.largest_gap_rad = max(self.largest_gap_rad, gap_rad)
        return action


def walking_plan(source: PolicySource) -> ScriptPlan:
    """Returns a second of standing, and then commands that use every axis of a walker's range."""
    ranges = source.file.commands
    low, high = np.transpose([ranges.vx, ranges.vy, ranges.wz])
    wanted = np.clip([(0, 0, 0), (0.5, 0, 0), (0.3, 0.2, 0), (-0.3, -0.2, -0.4)], low, high)
    commands = [(float(second), vx, vy, wz) for second, (vx, vy, wz) in enumerate(wanted.tolist())]
    return ScriptPlan(duration_s=TRACE_S, commands=commands, joint_noise_rad=0.02)


def trace_of(source: PolicySource, original: PolicySource, robot: RobotSource, task: Plan) -> Trace:
    """Runs an export on the ideal robot for `TRACE_S`, or until it falls."""
    setup = Setup(robot=robot, policy=source.as_data(), task=task)
    episode = Episode(setup, lambda _, loaded, __: _TracedPolicy(source, original, loaded))
    episode.run(lambda: episode.is_down or episode.world.time_s > TRACE_S - 1e-9)
    if episode.ending and episode.ending.outcome in ("error", "diverged"):
        raise InputError(f"policy {source.label} breaks off: {episode.ending.detail}")
    policy, joints = episode.policy, episode.robot.joint_names
    assert isinstance(policy, _TracedPolicy) and policy.network_layout
    layout = policy.network_layout
    names = {
        "pos": joints,
        "vel": joints,
        "in": layout.input_names,
        "out": layout.output_names,
        **dict.fromkeys(("target", "kp", "kd"), np.array(joints)[policy.wiring.owned].tolist()),
    }
    columns = [*_STATE_COLUMNS, *(f"{kind}.{name}" for kind in names for name in names[kind])]
    return Trace(columns, policy.rows, policy.largest_gap_rad, episode.is_down)
