"""Runs what a `policy.yaml` describes: observation, networks, and actions to joint targets."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from ...files.errors import InputError, error_context
from ...sim.control import Action, Goal, Snapshot, State, heading_of, wrap_angle
from ...sim.robots import Robot
from ..networks import Network
from ..schema import Helper, PolicyFile, Statistics
from .clock import GaitClock, is_standing
from .generator import MotionGenerator
from .observation import Observation, Signal, SignalTable
from .reference_terms import ReferenceTerms
from .wiring import JointWiring


def _check_width(network: Network, observations: list[Observation]) -> None:
    for observation, width in zip(observations, network.input_widths, strict=True):
        if observation.width != width:
            raise InputError(
                f"the observation has {observation.width} values ({observation.describe()}) "
                f"but {network.path.name} takes {width}; fix the terms or their history"
            )


def _as_arrays(statistics: Statistics | None, width: int) -> tuple[np.ndarray, np.ndarray]:
    if statistics is None:
        return np.zeros(width), np.ones(width)
    if len(statistics.mean) != width:
        raise InputError(f"a normaliser has {len(statistics.mean)} values where {width} are needed")
    return np.array(statistics.mean), np.array(statistics.std)


class NetworkController:
    def __init__(self, file: PolicyFile, folder: Path, robot: Robot, wiring: JointWiring) -> None:
        assert file.network and file.action
        self._file, self._rule, self._robot, self._wiring = file, file.action, robot, wiring
        self._clock = file.clock and GaitClock(file.clock, file.period_s)
        with error_context("generator"):
            self._generator = file.generator and MotionGenerator(
                file.generator, folder, robot.joint_names
            )
        self._reference = file.tracker and ReferenceTerms(file.tracker, robot, wiring.listed)
        self._table = table = SignalTable(self._signals(), robot.joint_names)
        self._networks = [
            Network(folder / name, list(file.inputs), file.recurrent, file.output, file.flags_start)
            for name in (file.network, file.standing_network)
            if name
        ]
        self._walking, self._standing = self._networks[0], self._networks[-1]
        for name, helper in file.helpers.items():
            with error_context(f"helpers.{name}"):
                table.signals[name] = self._helper_signal(helper, folder)
        with error_context("observation"):
            self.observations = [Observation(file.observation, table, file.history)]
            self.observations += [Observation(terms, table) for terms in file.inputs.values()]
        for network in (self._walking, self._standing):
            _check_width(network, self.observations)
            if network.output_width != len(wiring.driven):
                raise InputError(
                    f"{network.path.name} gives {network.output_width} actions but "
                    f"{len(wiring.driven)} joints are listed; fix joints or action.joints"
                )
        self._mean, self._std = _as_arrays(file.normaliser, self.observations[0].width)
        self.reset()

    def _helper_signal(self, helper: Helper, folder: Path) -> Signal:
        network, observation = (
            Network(folder / helper.network),
            Observation(helper.observation, self._table),
        )
        _check_width(network, [observation])
        self._networks.append(network)
        in_mean, in_std = _as_arrays(helper.normaliser, observation.width)
        out_mean, out_std = _as_arrays(helper.output, network.output_width)
        return Signal(
            network.output_width,
            lambda: network((observation.values() - in_mean) / in_std) * out_std + out_mean,
        )

    def _signals(self) -> dict[str, Signal]:
        """The observation terms. Each reads the tick that `act` is working on."""
        wiring, imu_m = self._wiring, np.array(self._robot.file.landmarks.imu_position_m)

        def per_joint(read: Callable[[], np.ndarray], joints: np.ndarray = wiring.listed) -> Signal:
            return Signal(len(wiring.default_pose), read, joints)

        def base_lin_vel() -> np.ndarray:
            return self._state.base_lin_vel_world @ self._state.base_rotation

        lever = np.cross(np.eye(3), imu_m)
        signals = {
            "constant": Signal(1, lambda: (1.0,)),
            "base_ang_vel": Signal(3, lambda: self._state.base_ang_vel),
            "base_ang_vel_world": Signal(
                3, lambda: self._state.base_rotation @ self._state.base_ang_vel
            ),
            "base_lin_vel": Signal(3, base_lin_vel),
            "base_lin_vel_world": Signal(3, lambda: self._state.base_lin_vel_world),
            "imu_lin_vel": Signal(3, lambda: base_lin_vel() + self._state.base_ang_vel @ lever),
            "gravity": Signal(3, lambda: self._state.gravity),
            "roll_pitch": Signal(2, self._roll_pitch),
            "command": Signal(3, lambda: self._goal.velocity),
            "walking": Signal(1, lambda: (not self._is_standing,)),
            "heading_error": Signal(2, self._heading_error),
            "joint_pos": per_joint(lambda: self._state.joint_pos),
            "joint_pos_rel": per_joint(lambda: self._state.joint_pos - wiring.default_pose),
            "joint_vel": per_joint(lambda: self._state.joint_vel),
            "last_action": per_joint(lambda: self._last_action, wiring.driven),
            "last_target": per_joint(
                lambda: self._offset + wiring.scale * self._last_action - wiring.default_pose,
                wiring.driven,
            ),
            "held_pose": per_joint(self._held_pose),
        }
        if clock := self._file.clock:
            feet = len(clock.offsets)
            signals["clock"] = Signal(2 * feet, lambda: self._phases)
            signals["clock_sin"] = Signal(feet, lambda: self._phases[:feet])
            signals["clock_cos"] = Signal(feet, lambda: self._phases[feet:])
        return signals | (self._reference.signals() if self._reference else {})

    def _roll_pitch(self) -> tuple[float, float]:
        x, y, z = self._state.gravity
        return math.atan2(-y, -z), math.asin(min(max(x, -1), 1))

    def _heading_error(self) -> tuple[float, float]:
        """Sine and cosine of heading minus wanted heading.

        Without a waypoint, wz moves the latter.
        """
        heading = heading_of(self._state.base_quat_wxyz.tolist())
        if waypoint := self._goal.waypoint:
            self._wanted_heading = heading + waypoint.yaw_error_rad
        elif not self._was_standing:
            self._wanted_heading += self._goal.velocity[2] * self._file.period_s
        if self._was_standing:
            self._wanted_heading = heading
        error = wrap_angle(heading - self._wanted_heading)
        return math.sin(error), math.cos(error)

    def _held_pose(self) -> np.ndarray:
        wiring, taken = self._wiring, self._goal.taken
        own = wiring.held & wiring.owned
        return np.where(
            own if taken is None else own & ~taken, wiring.hold_pose, self._goal.hold_pose
        )

    def reset(self) -> None:
        self._last_action = np.zeros(len(self._robot.joint_names))
        self._was_standing, self._wanted_heading = True, 0.0
        for part in (self._table, self._clock, self._generator, *self._networks):
            if part:
                part.reset()

    def act(self, state: State, goal: Goal, told_to_walk: bool = False) -> Action:
        file, wiring = self._file, self._wiring
        self._state, self._goal = state, goal
        self._is_standing = not told_to_walk and is_standing(file.standing, goal.velocity)
        if self._clock:
            self._phases = self._clock.read(goal.velocity, self._is_standing)
        self._offset = (
            self._generator.next_pose(state, goal.velocity) if self._generator else wiring.offset
        )
        if self._reference and file.tracker and (reference_frame := goal.reference_frame):
            if self._rule.offset == "reference":
                self._offset = reference_frame.reference.qpos[reference_frame.frame, 7:]
            if file.tracker.primes_history and self._table.tick < 0:
                self._reference.look_at(
                    state, reference_frame._replace(frame=reference_frame.frame - 1)
                )
                self._table.record()
            self._reference.look_at(state, reference_frame)
        self._table.record()
        self._was_standing = self._is_standing

        inputs = [observation.values() for observation in self.observations]
        if limit := file.observation_clip:
            inputs = [np.minimum(np.maximum(values, -limit), limit) for values in inputs]
        if file.normaliser:
            inputs[0] = (inputs[0] - self._mean) / self._std
        raw = np.zeros(len(self._last_action))
        raw[wiring.driven] = (self._standing if self._is_standing else self._walking)(*inputs)
        limit = self._rule.clip
        clipped = np.minimum(np.maximum(raw, -limit), limit) if limit else raw
        self._last_action = raw if self._rule.observed == "raw" else clipped
        return self._action(self._offset + wiring.scale * clipped, goal)

    def _action(self, targets: np.ndarray, goal: Goal) -> Action:
        file, wiring = self._file, self._wiring
        if wiring.target_range is not None:
            targets = np.minimum(
                np.maximum(targets, wiring.target_range[0]), wiring.target_range[1]
            )
        if file.hold:
            targets = np.where(wiring.held, wiring.hold_pose, targets)
        owned = wiring.owned
        if (elapsed_s := self._table.tick * file.period_s) < file.release_blend_s:
            share = wiring.released * elapsed_s / file.release_blend_s
            targets, owned = targets + share * (goal.hold_pose - targets), owned | wiring.released
        return Action(targets, wiring.kp, wiring.kd, owned, wiring.torque_limit, goal.velocity)

    def snapshot(self) -> Snapshot:
        return {
            "signals": self._table.rows.copy(),
            "tick": self._table.tick,
            "last_action": self._last_action,
            "heading": (self._was_standing, self._wanted_heading),
            "networks": [network.state for network in self._networks],
            "clock": self._clock and self._clock.snapshot(),
            "generator": self._generator and self._generator.snapshot(),
        }

    def restore(self, snapshot: dict[str, Any]) -> None:
        self._table.rows[:], self._table.tick = snapshot["signals"], snapshot["tick"]
        self._last_action = snapshot["last_action"]
        self._was_standing, self._wanted_heading = snapshot["heading"]
        for network, state in zip(self._networks, snapshot["networks"], strict=True):
            network.state = state
        if self._clock:
            self._clock.restore(snapshot["clock"])
        if self._generator:
            self._generator.restore(snapshot["generator"])
