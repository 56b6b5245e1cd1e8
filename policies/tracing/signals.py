"""The quantities that an input may be, as the runtime's own terms read them from a trace."""

from typing import NamedTuple

import numpy as np

from ...sim.control import Goal
from ...sim.robots import Robot
from ..runtime.clock import GaitClock, is_standing
from ..runtime.terms import TermContext, build_signal
from ..runtime.terms.slips import SLIPS
from ..runtime.wiring import JointWiring
from ..schema import Clock, PolicyFile, Standing, Term
from .trace import Trace, delayed

PER_JOINT = ("joint_pos", "joint_vel")
_OF_THE_BASE = (
    *("base_ang_vel", "gravity", "roll_pitch", "yaw", "base_quat", "base_lin_vel"),
    *("imu_lin_vel", "base_com_lin_vel", "base_height", "base_ang_vel_world"),
    *("base_lin_vel_world", *SLIPS),
)
"""Where two are equal on a robot, the earlier is taken."""


class Quantity(NamedTuple):
    """A term without its scale and history. A helper's output has the helper's name."""

    term: str
    age_s: float = 0.0
    body: str | None = None


def helper_name(place: int) -> str:
    """Returns the name of the network that is called at this place in a tick."""
    return f"helper_{place + 1}"


def standing_mask(rule: Standing, commands: np.ndarray) -> np.ndarray:
    """Returns whether each tick's command means "stand"."""
    return np.array([is_standing(rule, command) for command in commands.tolist()])


class Signals:
    """Reads quantities from one trace, with a row for each tick."""

    def __init__(self, trace: Trace, robot: Robot, action_output: str) -> None:
        self.trace, self._robot = trace, robot
        file = PolicyFile(name="probe", robot=robot.source.family, adapter="none")
        self._context = TermContext(file, robot, JointWiring(file, robot))
        self._states = list(trace.replay())
        *helpers, main = trace.networks
        self._series = {
            Quantity("command"): trace.commands,
            Quantity("last_action"): delayed(main.outputs[action_output], 1),
        }
        for place, helper in enumerate(helpers):
            self._series[Quantity(helper_name(place))] = np.hstack(list(helper.outputs.values()))

    def usual(self) -> list[Quantity]:
        """Lists the quantities that need neither a clock nor another body than the base."""
        terms = (*PER_JOINT, *_OF_THE_BASE)
        of_states = [Quantity(term, age_s) for age_s in self.trace.states for term in terms]
        return list(dict.fromkeys([*self._series, *of_states, Quantity("imu_acc")]))

    def of_other_bodies(self) -> list[Quantity]:
        """Lists what an IMU would read on each body of the trunk."""
        robot = self._robot
        bodies = [robot.body_names[body] for body in robot.trunk if body != robot.base]
        bodies = list(dict.fromkeys([robot.landmarks["chest"], *bodies]))
        terms, ages_s = ("base_ang_vel", "gravity"), self.trace.states
        return [Quantity(term, age, body) for age in ages_s for body in bodies for term in terms]

    def add_gait(
        self, clock: Clock | None, standing: Standing, commands: np.ndarray
    ) -> list[Quantity]:
        """Makes known what depends on the gait clock and on standing, and lists it."""
        stands = standing_mask(standing, commands)
        series = {"walking": 1.0 - stands[:, None]}
        if clock:
            gait, rows = GaitClock(clock, self.trace.period_s), []
            for command, is_at_rest in zip(commands.tolist(), stands, strict=True):
                rows.append([*gait.read(command, is_at_rest), *gait.shown])
            parts = np.hsplit(np.array(rows), 3)
            series |= dict(zip(("clock_sin", "clock_cos", "clock_phase"), parts, strict=True))
        self._series |= {Quantity(term): values for term, values in series.items()}
        return [Quantity(term) for term in series]

    def __getitem__(self, quantity: Quantity) -> np.ndarray:
        if quantity not in self._series:
            context, goal = self._context, Goal(self._robot.stance)
            signal, rows = build_signal(Term(**quantity._asdict()), context), []
            for state in self._states:
                context.start_tick(state, goal)
                rows.append(np.array(signal.read(), float))
            self._series[quantity] = np.array(rows)
        return self._series[quantity]
