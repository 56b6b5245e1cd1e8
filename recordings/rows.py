"""Turning an episode's ticks into the rows of a recording, many at a time.

Physics and the network empty the processor's caches on every tick, which makes each NumPy call
several times slower than it is in a tight loop. So a tick only keeps its values. Hashing them and
rounding them to float32 waits until the rows are wanted.
"""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..sim.control import MotorCommand
from ..sim.episode import Episode


class Tick(NamedTuple):
    """An episode as it stood after one tick."""

    step: int
    qpos: np.ndarray
    qvel: np.ndarray
    torque: np.ndarray
    command: Sequence[float]
    waypoint: Sequence[float]
    push_n: float
    feet: int
    down: bool
    motor_command: MotorCommand


def tick_of(episode: Episode) -> Tick:
    """Returns an episode's present state."""
    world = episode.world
    return Tick(
        world.step,
        world.qpos.copy(),
        world.qvel.copy(),
        world.torque.copy(),
        tuple(episode.velocity),
        episode.task.target,
        world.pushes.peak_force_n,
        world.contacts.feet_touching,
        episode.is_down,
        episode.command,
    )


def rows_of(ticks: Sequence[Tick], dtype: np.dtype) -> np.ndarray:
    """Returns the rows for one or more ticks."""
    columns = dict(zip(Tick._fields, zip(*ticks, strict=True), strict=True))
    angle, speed, kp, kd, torque, _ = zip(*columns.pop("motor_command"), strict=True)
    columns |= {"targets": angle, "target_speeds": speed, "kp": kp, "kd": kd, "feedforward": torque}
    rows = np.empty(len(ticks), dtype)
    with np.errstate(over="ignore"):  # Only a state that has blown up is too large.
        for name, values in columns.items():
            rows[name] = values
    states = (tick.qpos.tobytes() + tick.qvel.tobytes() for tick in ticks)
    digests = [hashlib.blake2b(state, digest_size=8).digest() for state in states]
    rows["hash"] = np.frombuffer(b"".join(digests), "<u8")
    return rows
