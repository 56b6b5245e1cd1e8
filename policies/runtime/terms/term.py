"""What an observation term is, and the registry in which each one enters itself.

A term is a function that is called once, when a policy is loaded. It returns a `Signal`, which
names the term's values and reads them on each tick:

    @register_term("climb_rate")
    def climb_rate(context: TermContext, gain: float = 1.0) -> Signal:
        return Signal(["z"], lambda: [gain * context.state.base_lin_vel_world[2]])

A policy file then lists `climb_rate`, or `{term: climb_rate, params: {gain: 2}}`. Scales, clips,
delays and histories are the same for every term, so a term does not deal with them.
"""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, TypeVar

import mujoco
import numpy as np

from ....files.documents import validate
from ....files.errors import InputError, describe_exception, error_context, unknown_name
from ....files.registry import Registry
from ....sim.control import Goal, ReferenceFrame, Sensors, State
from ....sim.robots import Robot
from ...schema import PolicyFile, Term
from ..wiring import JointWiring

XYZ = ("x", "y", "z")


@dataclass(frozen=True)
class Signal:
    """The values of an observation term: a name for each, and a function that reads them."""

    names: Sequence[str]
    read: Callable[[], Sequence[float] | np.ndarray]
    """Called once on each tick, however often the observation holds the term."""
    joints: np.ndarray | None = None
    """For a signal with a value for each of the robot's joints: the indices of those that a term
    takes unless it lists its own."""


class TermContext:
    """What terms read: the robot, and the state and goal of the current tick."""

    state: State
    goal: Goal
    memory: dict[str, Any]
    """Numbers and arrays that terms keep between ticks. A reset empties it; snapshots hold it."""

    reference_frame: ReferenceFrame
    is_standing: bool
    was_standing: bool
    wanted_heading_rad: float
    phases: list[float]
    """The gait clock's sines, then its cosines."""
    cycle_shares: list[float]
    """The gait clock's phases, from 0 to 1."""
    last_action: np.ndarray
    action_offset: np.ndarray

    def __init__(self, file: PolicyFile, robot: Robot, wiring: JointWiring) -> None:
        self.robot = robot
        self.file, self.wiring = file, wiring

    def start_tick(self, state: State, goal: Goal) -> None:
        """Makes a state and a goal the current ones."""
        self.state, self.goal, self._is_posed = state, goal, False

    def as_it_was(self, signal: Signal, age_s: float) -> Signal:
        """Returns a signal that reads the state of `age_s` ago, if there is one."""

        def read() -> Sequence[float] | np.ndarray:
            now = self.state
            self.start_tick(now.earlier[age_s] if now.earlier else now, self.goal)
            values = signal.read()
            self.start_tick(now, self.goal)
            return values

        return replace(signal, read=read)

    @property
    def sensors(self) -> Sensors:
        """The readings that few policies use: torques, contact forces and ground heights."""
        if self.state.sensors is None:
            raise InputError("the policy reads torques, contacts or a scan; give State.sensors")
        return self.state.sensors

    def per_joint(self, read: Callable[[], np.ndarray]) -> Signal:
        """Returns a signal for values in the robot's joint order, which the policy's order
        replaces in the observation."""
        return Signal(self.robot.joint_names, read, self.wiring.listed)

    def kinematics(self) -> Any:
        """Returns an `MjData` with the poses of the robot's bodies for the current state."""
        state, data = self.state, self._data
        if not self._is_posed:
            data.qpos = np.concatenate(
                [state.base_pos_world, state.base_quat_wxyz, state.joint_pos]
            )
            mujoco.mj_kinematics(self.robot.model, data)
            self._is_posed = True
        return data

    @cached_property
    def _data(self) -> Any:
        return mujoco.MjData(self.robot.model)


TermT = TypeVar("TermT", bound=Callable[..., Signal])

TERMS = Registry[Callable[..., Signal]]("observation term", "surefoot.terms", __package__)


def register_term(name: str) -> Callable[[TermT], TermT]:
    """Returns a decorator that makes a function the observation term `name`.

    The function takes a `TermContext`, and the term's `params` as keyword arguments.
    """

    def register(build: TermT) -> TermT:
        TERMS.add(name, build)
        return build

    return register


def build_signal(term: Term, context: TermContext) -> Signal:
    """Returns the signal of a term in a policy file."""
    build = TERMS[term.term or ""]
    with error_context(term.term):
        arguments = _validated(term.arguments, build)
        try:
            signal = build(context, **arguments)
        except InputError:
            raise
        except Exception as error:  # A plug-in's code can fail in any way.
            raise InputError(describe_exception(error)) from None
    return context.as_it_was(signal, term.age_s) if term.age_s else signal


def _validated(arguments: dict[str, Any], build: Callable[..., Signal]) -> dict[str, Any]:
    """Returns a term's parameters, each checked against its annotation in the term's function."""
    if not arguments:
        return {}
    _, *parameters = inspect.signature(build).parameters.values()
    annotations = {each.name: each.annotation for each in parameters}
    takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters)
    validated = dict(arguments)
    for name, value in arguments.items():
        if name not in annotations and not takes_any:
            raise unknown_name("parameter", name, annotations)
        # An annotation that is missing, or is only text, checks nothing.
        kind = annotations.get(name, inspect.Parameter.empty)
        if kind is not inspect.Parameter.empty and not isinstance(kind, str):
            with error_context(name):
                validated[name] = validate(kind, value)
    return validated
