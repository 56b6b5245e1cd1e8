"""Random numbers: our own draws, and the published protocols' generators, draw for draw."""

import math
from functools import lru_cache
from typing import Literal, get_args

import numpy as np

_MASK = 0xFFFFFFFF

Stream = Literal["model", "offsets", "noise", "scan", "acceleration"]


@lru_cache(maxsize=16)
def uniform_draws(seed: int, stream: Stream, shape: tuple[int, ...], block: int = 0) -> np.ndarray:
    """Returns numbers between -1 and 1 that depend on the arguments alone."""
    generator = np.random.default_rng([seed, get_args(Stream).index(stream), block])
    draws = generator.uniform(-1, 1, shape)
    draws.flags.writeable = False
    return draws


class Mt19937:
    """C++'s `std::mt19937`, with the tour's own distributions on top."""

    def __init__(self, seed: int, stream: int | None = None) -> None:
        """With a `stream`, seeded as by `std::seed_seq{seed, stream}`."""
        self._state = np.random.RandomState(seed)
        if stream is not None:
            self._state.set_state(("MT19937", _seed_sequence(seed, stream), 624, 0, 0.0))

    def raw(self) -> int:
        """Draws 32 random bits."""
        return int(self._state.randint(0, 2**32, dtype=np.uint32))

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """Draws a number from `low` up to `high`, with 24 random bits."""
        return low + (high - low) * ((self.raw() >> 8) / 2**24)

    def uniforms(self, low: float, high: float, shape: tuple[int, ...]) -> np.ndarray:
        """Draws an array, as so many calls of `uniform` would."""
        raw = self._state.randint(0, 2**32, size=shape, dtype=np.uint32)
        return low + (high - low) * ((raw >> 8) / 2**24)

    def below(self, count: int) -> int:
        """Draws a whole number from 0 up to `count`, without bias."""
        span = 2**32 // count
        while (raw := self.raw()) >= span * count:
            pass
        return raw // span

    def direction(self) -> tuple[float, float, float]:
        """Draws a unit vector, uniformly over the sphere."""
        z, angle = self.uniform(-1, 1), self.uniform(0, math.tau)
        radius = math.sqrt(1 - z * z)
        return radius * math.cos(angle), radius * math.sin(angle), z


def _seed_sequence(seed: int, stream: int) -> np.ndarray:
    size = 624
    words = [0x8B8B8B8B] * size
    for k in range(size):
        p, q = (k + 306) % size, (k + 317) % size
        mixed = words[k] ^ words[p] ^ words[k - 1]
        first = 1664525 * (mixed ^ mixed >> 27) & _MASK
        second = (first + {0: 2, 1: 1 + seed, 2: 2 + stream}.get(k, k)) & _MASK
        words[p] = (words[p] + first) & _MASK
        words[q] = (words[q] + second) & _MASK
        words[k] = second
    for k in range(size):
        p, q = (k + 306) % size, (k + 317) % size
        mixed = (words[k] + words[p] + words[k - 1]) & _MASK
        first = 1566083941 * (mixed ^ mixed >> 27) & _MASK
        second = (first - k) & _MASK
        words[p] ^= first
        words[q] ^= second
        words[k] = second
    return np.array(words, dtype=np.uint32)


def fnv1a(*parts: str | int) -> int:
    """Returns the FNV-1a hash by which scenario suites derive a seed from names and numbers."""
    value = 0x811C9DC5
    for character in "\0".join(map(str, parts)):
        value = (value ^ ord(character)) * 0x01000193 & _MASK
    return value


class Mulberry32:
    """The generator of scenario suites and their terrain."""

    def __init__(self, seed: int) -> None:
        self._state = seed & _MASK

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """Draws a number from `low` up to `high`."""
        self._state = state = (self._state + 0x6D2B79F5) & _MASK
        a = (state ^ state >> 15) * (state | 1) & _MASK
        b = a ^ (a + (a ^ a >> 7) * (a | 61)) & _MASK
        return low + (high - low) * ((b ^ b >> 14) / 2**32)
