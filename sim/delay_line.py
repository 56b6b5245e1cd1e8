"""The way from the policy to the motors: a filter on the angles, and then a delay."""

import math

import numpy as np

from .control import MotorCommand, Snapshot


class DelayLine:
    """Holds each command until the physics step on which it reaches the motors."""

    def __init__(self, filter_share: float) -> None:
        """`filter_share` is the share of a new angle that passes the filter."""
        self._filter_share = filter_share
        self._pending: list[tuple[int, MotorCommand]] = []
        self._last_angle_rad: np.ndarray | None = None

    @property
    def next_step(self) -> float:
        """The step on which the next command arrives."""
        return self._pending[0][0] if self._pending else math.inf

    def send(self, command: MotorCommand, step: int, delay_steps: int) -> None:
        """Takes a command. Any that it overtakes, since the delay has shrunk, are dropped."""
        if self._last_angle_rad is None:
            delay_steps = 0  # There is no older command to hold meanwhile.
        elif (share := self._filter_share) < 1:
            angle_rad = share * command.angle_rad + (1 - share) * self._last_angle_rad
            command = command._replace(angle_rad=angle_rad)
        self._last_angle_rad = command.angle_rad
        while self._pending and self._pending[-1][0] >= step + delay_steps:
            self._pending.pop()
        self._pending.append((step + delay_steps, command))

    def pop(self) -> MotorCommand:
        """Removes and returns the next command."""
        return self._pending.pop(0)[1]

    def clear(self) -> None:
        """Forgets every command."""
        self._pending, self._last_angle_rad = [], None

    def snapshot(self) -> Snapshot:
        """Returns what is on the way."""
        return {"pending": list(self._pending), "last_angle_rad": self._last_angle_rad}

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot."""
        self._pending = [(step, MotorCommand(*command)) for step, command in snapshot["pending"]]
        self._last_angle_rad = snapshot["last_angle_rad"]
