"""Runs what a `policy.yaml` describes: observation, networks, and actions to joint targets."""

import copy
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError, error_context
from ...sim.control import Action, Goal, Snapshot, State
from ...sim.robots import Robot
from ..networks import Network, normaliser_in
from ..schema import Helper, PolicyFile, Statistics, Term
from .clock import GaitClock, is_standing
from .generator import MotionGenerator
from .modifiers import modified
from .observation import Observation, SignalTable
from .targets import TargetRule, clipped
from .terms import Signal, TermContext, build_signal
from .wiring import JointWiring


class NetworkLayout(NamedTuple):
    """What each input and output of a policy's main network is."""

    input_names: list[str]
    """Such as `joint_pos_rel.left_knee_joint[t-1]`, in the network's order. None is repeated."""
    output_names: list[str]
    """Such as `action.left_knee_joint`."""
    input_mean: np.ndarray
    input_std: np.ndarray
    """With the mean, what the normaliser saw in training, and NaN where that is not known."""


class NetworkValues(NamedTuple):
    """What the main network was given and gave on one tick, in the order of its layout."""

    inputs: np.ndarray
    """Scaled and clipped, but not yet normalised."""
    outputs: np.ndarray


def _check_widths(network: Network, observations: list[Observation]) -> None:
    for observation, width in zip(observations, network.input_widths, strict=True):
        if observation.width != width:
            raise InputError(
                f"the observation has {observation.width} values ({observation.describe()}) "
                f"but {network.path.name} takes {width}; fix the terms or their history"
            )


def _mean_and_std(statistics: Statistics | None, width: int) -> tuple[np.ndarray, np.ndarray]:
    if statistics is None:
        return np.zeros(width), np.ones(width)
    if len(statistics.mean) != width:
        raise InputError(f"a normaliser has {len(statistics.mean)} values where {width} are needed")
    return np.array(statistics.mean), np.array(statistics.std)


def _numbered_where_repeated(names: list[str]) -> list[str]:
    seen: Counter[str] = Counter()
    unique = []
    for name in names:
        seen[name] += 1
        unique.append(name if seen[name] == 1 else f"{name}#{seen[name]}")
    return unique


class NetworkController:
    """Turns each tick's state and goal into an action, by way of the policy's networks."""

    def __init__(self, file: PolicyFile, folder: Path, robot: Robot, wiring: JointWiring) -> None:
        assert file.network and file.action
        self._file, self._wiring = file, wiring
        self.given_outputs: np.ndarray | None = None
        """Stands in for the network's outputs, where a trace is replayed."""
        self._context = TermContext(file, robot, wiring)
        self._targets = TargetRule(file.action, self._context)
        self._follows_reference = file.action.offset == "reference"
        self._clock = file.clock and GaitClock(file.clock, file.period_s)
        with error_context("generator"):
            self._generator = file.generator and MotionGenerator(
                file.generator, folder, robot.joint_names
            )
        if file.tracker and file.tracker.anchor:
            robot.frame_id(file.tracker.anchor)
        self._table = table = SignalTable(self._signal_of)
        self._networks: list[Network] = []
        self._helper_signals: dict[str | None, Signal] = {}
        for name, helper in file.helpers.items():
            with error_context(f"helpers.{name}"):
                self._helper_signals[name] = self._helper_signal(helper, folder)
        with error_context("observation"):
            self.observations = [Observation(file.observation, table, file.history)]
            self.observations += [Observation(terms, table) for terms in file.inputs.values()]
        main = [
            Network(
                folder / name,
                list(file.inputs),
                file.recurrent,
                file.output,
                file.flags_start,
                input_widths=[observation.width for observation in self.observations],
                output_width=len(wiring.driven),
            )
            for name in (file.network, file.standing_network)
            if name
        ]
        self._networks[:0] = main
        self._walking, self._standing = main[0], main[-1]
        self.fixed_batch = self._walking.fixed_batch
        for network in main:
            _check_widths(network, self.observations)
            if network.output_width != len(wiring.driven):
                raise InputError(
                    f"{network.path.name} gives {network.output_width} actions but "
                    f"{len(wiring.driven)} joints are listed; fix joints or action.joints"
                )
        self._mean, self._std = _mean_and_std(file.normaliser, self.observations[0].width)
        self.reset()

    def _signal_of(self, term: Term) -> Signal:
        if signal := self._helper_signals.get(term.term):
            if term.arguments:
                raise InputError(f"{term.term} is a helper, which takes no {min(term.arguments)}")
        else:
            signal = build_signal(term, self._context)
        if term.modifiers:
            return modified(signal, term.modifiers, self._context, term.signal_key)
        return signal

    def _helper_signal(self, helper: Helper, folder: Path) -> Signal:
        observation = Observation(helper.observation, self._table)
        network = Network(folder / helper.network, input_widths=[observation.width])
        _check_widths(network, [observation])
        self._networks.append(network)
        in_mean, in_std = _mean_and_std(helper.normaliser, observation.width)
        out_mean, out_std = _mean_and_std(helper.output, network.output_width)
        return Signal(
            [str(place) for place in range(network.output_width)],
            lambda: network((observation.values() - in_mean) / in_std) * out_std + out_mean,
        )

    def reset(self) -> None:
        """Forgets the past: histories, recurrent state, the clock and the last action."""
        context = self._context
        context.last_action = np.zeros(len(context.robot.joint_names))
        context.was_standing, context.wanted_heading_rad, context.memory = True, 0.0, {}
        self._last_call: tuple[list[np.ndarray], np.ndarray] | None = None
        for part in (self._table, self._clock, self._generator, *self._networks):
            if part:
                part.reset()

    def act(self, state: State, goal: Goal, told_to_walk: bool = False) -> Action:
        """Runs one tick. With `told_to_walk`, no command counts as "stand"."""
        file, context = self._file, self._context
        context.start_tick(state, goal)
        context.is_standing = standing = not told_to_walk and is_standing(
            file.standing, goal.velocity
        )
        if self._clock:
            context.phases = self._clock.read(goal.velocity, standing)
            context.cycle_shares = self._clock.shown
        context.action_offset = self._action_offset(state, goal)
        if file.tracker and (wanted := goal.reference_frame):
            if file.tracker.primes_history and self._table.tick < 0:
                context.reference_frame = wanted._replace(frame=wanted.frame - 1)
                self._table.record()
            context.reference_frame = wanted
        self._table.record()
        context.was_standing = standing

        inputs = [observation.values() for observation in self.observations]
        if limit := file.observation_clip:
            inputs = [clipped(values, -limit, limit) for values in inputs]
        network = self._standing if standing else self._walking
        if file.normaliser:
            outputs = network((inputs[0] - self._mean) / self._std, *inputs[1:])
        else:
            outputs = network(*inputs)
        if self.given_outputs is not None:
            outputs = self.given_outputs
        self._last_call = inputs, outputs
        return self._targets.action(outputs, self._table.tick)

    def follow(self, outputs: np.ndarray) -> None:
        """Has the next tick observe these as the last outputs, in place of the network's own."""
        self._targets.observe(outputs)

    def _action_offset(self, state: State, goal: Goal) -> np.ndarray:
        if self._follows_reference and (wanted := goal.reference_frame):
            return wanted.reference.qpos[wanted.frame, 7:]
        if self._generator:
            return self._generator.next_pose(state, goal.velocity)
        return self._wiring.offset

    @cached_property
    def layout(self) -> NetworkLayout:
        """The names of the main network's inputs and outputs, and its normaliser's statistics."""
        main, *others = self.observations
        names = list(main.names)
        for input_name, observation in zip(self._file.inputs, others, strict=True):
            names += [f"{input_name}:{name}" for name in observation.names]
        mean, std = np.full((2, len(names)), np.nan)
        if self._file.normaliser:
            mean[: main.width], std[: main.width] = self._mean, self._std
        elif (inside := normaliser_in(self._walking.path)) and len(inside.mean) == main.width:
            mean[: main.width], std[: main.width] = inside
        joint_names = self._context.robot.joint_names
        outputs = [f"action.{joint_names[joint]}" for joint in self._wiring.driven]
        return NetworkLayout(_numbered_where_repeated(names), outputs, mean, std)

    @property
    def last_values(self) -> NetworkValues | None:
        """The main network's last call, or None if there was none since a reset or a restore."""
        if self._last_call is None:
            return None
        inputs, outputs = self._last_call
        return NetworkValues(np.concatenate(inputs), outputs.copy())

    @property
    def last_seen(self) -> tuple[State, Sequence[float]]:
        """The state and the velocity command of the last tick."""
        return self._context.state, self._context.goal.velocity

    def snapshot(self) -> Snapshot:
        """Returns everything that `act` remembers."""
        context = self._context
        return {
            "signals": self._table.rows.copy(),
            "tick": self._table.tick,
            "last_action": context.last_action,
            "heading": (context.was_standing, context.wanted_heading_rad),
            "networks": [network.state for network in self._networks],
            "clock": self._clock and self._clock.snapshot(),
            "generator": self._generator and self._generator.snapshot(),
            "memory": copy.deepcopy(context.memory),
        }

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot."""
        context = self._context
        self._table.rows[:], self._table.tick = snapshot["signals"], snapshot["tick"]
        context.last_action = snapshot["last_action"]
        context.was_standing, context.wanted_heading_rad = snapshot["heading"]
        context.memory = copy.deepcopy(snapshot["memory"])
        self._last_call = None
        for network, state in zip(self._networks, snapshot["networks"], strict=True):
            network.state = state
        if self._clock:
            self._clock.restore(snapshot["clock"])
        if self._generator:
            self._generator.restore(snapshot["generator"])
