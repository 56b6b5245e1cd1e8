"""Trials that share their beginning: simulate it once, then branch from a snapshot.

A trial stops as soon as its outcome is settled: the robot has lain on the floor for a while, or
has been moving as steadily as before for a while. A policy that can get up again needs `whole`.
"""

import math

from ..policies.policy import load_policy
from ..sim.episode import Episode, Setup
from ..sim.events import Event, ScalePush

LYING_S = 0.3
RECOVERY_S = 2.0
STEADY_S = 1.0
_STEADY_TILT_RAD = 0.25
_STEADY_HEIGHT_SHARE = 0.9
_STEADY_SPEED_ERROR = 0.6


class Branches:
    def __init__(self, setup: Setup, *, branch_s: float | None = None, whole: bool = False) -> None:
        """By default it branches just before the first push."""
        self.episode = episode = Episode(setup, load_policy)
        self._whole = whole
        world = episode.world
        self._push = world.coming[0] if world.coming else None
        branch_s = self._push.start_s if branch_s is None and self._push else branch_s or 0
        last_start_s = -math.inf if whole else branch_s - episode.policy.info.period_s + 1e-9
        while not episode.ending and world.time_s <= last_start_s:
            episode.tick()
        self._snapshot = episode.snapshot()
        self._height_m = self._height()
        self.place = world.place

    def _height(self) -> float:
        x, y, z = self.episode.world.qpos[:3].tolist()
        return z - self.episode.world.ground.height_m(x, y)

    def _is_steady(self) -> bool:
        world = self.episode.world
        qx, qy = world.qpos[4:6].tolist()
        speed_error = math.hypot(*world.qvel[:2].tolist()) - math.hypot(*self.episode.velocity[:2])
        return (
            1 - 2 * (qx * qx + qy * qy) > math.cos(_STEADY_TILT_RAD)
            and self._height() > _STEADY_HEIGHT_SHARE * self._height_m
            and speed_error < _STEADY_SPEED_ERROR
        )

    def survives_push(self, force_n: float) -> bool:
        push = self._push
        assert push
        settled_after_s = push.start_s + push.duration_s + RECOVERY_S
        return self.survives(ScalePush(key=push.id, factor=force_n / push.force_n), settled_after_s)

    def survives(self, event: Event, settled_after_s: float = math.inf) -> bool:
        episode, world = self.episode, self.episode.world
        episode.restore(self._snapshot)
        episode.apply(event)
        last_up_s = last_unsteady_s = world.time_s
        while not episode.ending:
            episode.tick()
            if self._whole:
                continue
            now_s = world.time_s
            if not world.is_down:
                last_up_s = now_s
            if not self._is_steady():
                last_unsteady_s = now_s
            if now_s - last_up_s >= LYING_S:
                return False
            if now_s >= settled_after_s and now_s - last_unsteady_s >= STEADY_S:
                return True
        return episode.ending.outcome == "complete"
