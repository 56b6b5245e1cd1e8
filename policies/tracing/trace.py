"""A trace: what a controller saw, gave its networks and sent, on each tick of one run."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...files.errors import InputError
from ...sim.control import State


class States(NamedTuple):
    """MuJoCo's state of the robot, with a row for each tick. NaN is what was not logged."""

    qpos: np.ndarray
    qvel: np.ndarray

    def at(self, tick: int) -> State:
        """Returns one row as a policy takes it."""
        qpos, qvel = self.qpos[tick], self.qvel[tick]
        return State(qpos[7:], qvel[6:], qpos[3:7], qvel[3:6], qvel[:3], qpos[:3])


@dataclass(frozen=True)
class Calls:
    """One network's inputs and outputs by name, with a row for each tick."""

    path: Path
    inputs: dict[str, np.ndarray]
    """Without its recurrent state."""
    outputs: dict[str, np.ndarray]
    recurrent: dict[str, str] = field(default_factory=dict)
    """Each input that is state, and the output that feeds it."""


@dataclass(frozen=True)
class Trace:
    """One run. Per-joint columns follow the robot's `joint_names`."""

    period_s: float
    commands: np.ndarray
    states: dict[float, States]
    """By how long before the tick they were true, in s. There are always those of 0."""
    networks: list[Calls]
    """In the order in which they are called. The last gives the actions."""
    targets: np.ndarray
    """Angles, or speeds or torques for joints that take those. NaN is what could not be seen."""
    imu_acceleration_m_s2: np.ndarray | None = None
    other_network: tuple[Path, np.ndarray] | None = None
    """A network that takes the last one's place, and a mask of the ticks on which it does."""

    def __len__(self) -> int:
        return len(self.commands)

    def replay(self) -> Iterator[State]:
        """Yields each tick's state, with the earlier ones and the accelerometer."""
        for tick in range(len(self)):
            state = self.states[0].at(tick)
            state.earlier = {age_s: rows.at(tick) for age_s, rows in self.states.items() if age_s}
            felt = self.imu_acceleration_m_s2
            state.sensors = _LoggedSensors(np.full(3, np.nan) if felt is None else felt[tick])
            yield state


class _LoggedSensors(NamedTuple):
    felt_m_s2: np.ndarray

    def imu_acceleration_m_s2(self) -> np.ndarray:
        return self.felt_m_s2

    def joint_torque_nm(self) -> np.ndarray:
        raise InputError("a trace holds no torques for a policy to read")

    def foot_forces_n(self) -> np.ndarray:
        raise InputError("a trace holds no contacts")

    def ground_heights_m(self, points_m: np.ndarray) -> np.ndarray:
        raise InputError("a trace holds no ground")


def delayed(values: np.ndarray, ticks: int, before: float | np.ndarray = 0.0) -> np.ndarray:
    """Returns rows as they were some ticks ago, with `before` where there were none yet."""
    result = np.empty_like(values, dtype=float)
    result[:ticks], result[ticks:] = before, values[: max(len(values) - ticks, 0)]
    return result
