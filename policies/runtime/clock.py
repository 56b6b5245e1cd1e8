"""Gait clocks, and the rule that says when a command means "stand"."""

import math
from collections.abc import Sequence

from ..schema import Clock, Standing

_SETTLE_WITHIN = 0.05  # Of a cycle.


def is_standing(rule: Standing, velocity: Sequence[float]) -> bool:
    """Returns whether a velocity command tells the policy to stand."""
    planar, turn = math.hypot(velocity[0], velocity[1]), abs(velocity[2])
    match rule.measure:
        case "norm":
            size = math.hypot(planar, turn)
        case "planar":
            size = planar
        case "larger":
            size = max(planar, turn)
        case "sum":
            size = planar + turn
    return size < rule.below or size == 0


class GaitClock:
    """The phase of the gait, which moves on once in each tick."""

    def __init__(self, rule: Clock, tick_s: float) -> None:
        self._rule = rule
        self._tick_s = tick_s
        self._restart = rule.start if rule.restart is None else rule.restart
        self.reset()

    def reset(self) -> None:
        """Goes back to the starting phase."""
        self._phase = self._rule.start
        self.shown: list[float] = []
        """The phases of the last `read`, from 0 to 1."""
        self._settled = self._rule.while_standing == "settles"

    def snapshot(self) -> tuple[float, bool]:
        """Returns the phase, and whether the clock has settled."""
        return self._phase, self._settled

    def restore(self, snapshot: tuple[float, bool]) -> None:
        """Goes back to a snapshot."""
        self._phase, self._settled = snapshot

    def read(self, velocity: Sequence[float], standing: bool) -> list[float]:
        """Returns this tick's sines, then its cosines, and moves the clock on."""
        rule = self._rule
        if rule.advances == "before":
            self._advance(velocity, standing)
        shown = self._phase if self._settled else rule.standing_shows if standing else None
        phases = [self._phase + offset if shown is None else shown for offset in rule.offsets]
        if rule.advances == "after":
            self._advance(velocity, standing)
        self.shown = [0.0 if isinstance(phase, str) else round(phase, 9) % 1 for phase in phases]
        angles = [self._angle(phase) for phase in phases if not isinstance(phase, str)]
        return [*map(math.sin, angles), *map(math.cos, angles)] or [0.0] * 2 * len(phases)

    def _angle(self, phase: float) -> float:
        """Stretches the stance over the first half of the cycle."""
        phase, stance = phase % 1, self._rule.stance_share
        return math.pi * (phase / stance if phase < stance else 1 + (phase - stance) / (1 - stance))

    def _advance(self, velocity: Sequence[float], standing: bool) -> None:
        rule = self._rule
        if standing and rule.while_standing == "pauses":
            return
        period_s = rule.period_s
        if rule.faster:
            slow, fast = rule.faster.speeds
            share = (math.hypot(velocity[0], velocity[1]) - slow) / max(fast - slow, 1e-9)
            period_s += (rule.faster.period_s - period_s) * min(max(share, 0), 1)
        self._phase = (self._phase + self._tick_s / period_s) % 1
        if standing and rule.while_standing == "restarts":
            self._phase = self._restart
        elif rule.while_standing == "settles":
            # Finish the step, then stop with both feet down until the next command.
            near = any(
                abs((self._phase + offset) % 1 - self._restart) < _SETTLE_WITHIN
                for offset in rule.offsets
            )
            if self._settled or (standing and near):
                self._phase, self._settled = self._restart, standing
