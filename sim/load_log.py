"""Samples of what the motors and feet bear, taken between control ticks.

A recording has one row for each tick, at its end. Torque is greatest at a tick's start, just after
the target has jumped, and a landing is over in milliseconds, so those rows would miss both.
"""

from typing import Any, NamedTuple

import numpy as np

from .contacts import Contacts
from .motors import MotorSimulation

LONGEST_INTERVAL_S = 0.005
_SLIP_EVERY = 61  # Samples. A prime, so that it keeps step with neither ticks nor strides.


class LoadSamples(NamedTuple):
    """Arrays with one row for each sample."""

    time_s: np.ndarray
    torque_nm: np.ndarray
    joint_vel_rad_s: np.ndarray
    ground_force_n: np.ndarray
    """The upward force of the ground on the whole robot."""
    slip_m_s: np.ndarray
    """Of the feet over the ground. It is slow to read, so it is NaN in most samples."""

    def between(self, start_s: float, end_s: float) -> "LoadSamples":
        """Returns the samples of a stretch of time."""
        rows = slice(*np.searchsorted(self.time_s, (start_s, end_s)))
        return LoadSamples(*(values[rows] for values in self))


class LoadLog:
    """Collects samples at least every 5 ms. It changes nothing in the simulation."""

    def __init__(self, step_s: float) -> None:
        self._step_s = step_s
        self._steps: list[int] = []
        self._slips_m_s: dict[int, float] = {}
        # Appending bytes is several times quicker than writing a row of an array.
        self._values = bytearray()

    def follow(self, data: Any, motors: MotorSimulation, contacts: Contacts) -> None:
        """Takes its samples from this simulation from now on."""
        # Not `qvel`, which has moved on from the speed at which the torque was given.
        self._velocity = data.actuator_velocity
        self._torque = data.qfrc_actuator[6 : 6 + len(self._velocity)]
        self._views = self._torque.data, self._velocity.data, data.qfrc_constraint[2:3].data
        self._motors, self._contacts = motors, contacts

    def sample(self, step: int) -> None:
        """Adds the physics step that has just ended."""
        torque, velocity, ground_force = self._views
        if (implicit_kd := self._motors.implicit_kd) is not None:
            torque = (self._torque - implicit_kd * self._velocity).data
        self._values += torque
        self._values += velocity
        self._values += ground_force
        self._steps.append(step)
        if len(self._steps) % _SLIP_EVERY == 0:
            self._slips_m_s[len(self._steps) - 1] = self._contacts.foot_slip_m_s()

    def samples(self) -> LoadSamples:
        """Returns a copy of everything so far."""
        joints = len(self._velocity)
        rows = np.frombuffer(self._values).reshape(-1, 2 * joints + 1).astype(np.float32)
        slip_m_s = np.full(len(rows), np.nan)
        slip_m_s[list(self._slips_m_s)] = list(self._slips_m_s.values())
        time_s = self._step_s * np.array(self._steps)
        return LoadSamples(time_s, rows[:, :joints], rows[:, joints:-1], rows[:, -1], slip_m_s)
