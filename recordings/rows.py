"""Turning an episode's ticks into the rows of a recording, many at a time.

Physics and the network empty the processor's caches on every tick, which makes each NumPy call
several times slower than it is in a tight loop. So a tick only copies bytes. Hashing them and
rounding them to float32 waits until the rows are wanted.
"""

import hashlib
import struct

import numpy as np

from ..sim.episode import Episode

_SCALARS = struct.Struct("=7dIBB")


class RowBuffer:
    """The ticks that are not yet rows of a recording."""

    def __init__(self, episode: Episode, row_dtype: np.dtype) -> None:
        self._episode, self._row_dtype = episode, row_dtype
        floats = ("qpos", "qvel", "targets", "torque", "command", "waypoint", "push_n")
        fields = [(n, "f4" if n == "targets" else "f8", row_dtype[n].shape) for n in floats]
        self._dtype = np.dtype([*fields, ("step", "u4"), ("feet", "u1"), ("down", "u1")])
        self._hashed_bytes = self._dtype["qpos"].itemsize + self._dtype["qvel"].itemsize
        self._ticks: list[bytes] = []

    def add(self) -> None:
        """Keeps the episode's present state."""
        episode, world = self._episode, self._episode.world
        scalars = _SCALARS.pack(
            *episode.velocity,
            *episode.task.target,
            world.push_n,
            world.step,
            world.contacts.feet_touching,
            episode.is_down,
        )
        state = world.qpos.tobytes() + world.qvel.tobytes()
        self._ticks.append(state + episode.targets.tobytes() + world.torque.tobytes() + scalars)

    def take(self) -> np.ndarray:
        """Returns the rows that were added since the last call."""
        ticks, self._ticks = self._ticks, []
        exact = np.frombuffer(b"".join(ticks), self._dtype)
        rows = np.empty(len(ticks), self._row_dtype)
        with np.errstate(over="ignore"):  # Only a state that has blown up is too large.
            for name in self._dtype.names or ():
                rows[name] = exact[name]
        states = (tick[: self._hashed_bytes] for tick in ticks)
        digests = [hashlib.blake2b(state, digest_size=8).digest() for state in states]
        rows["hash"] = np.frombuffer(b"".join(digests), "<u8")
        return rows
