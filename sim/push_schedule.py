"""The pushes of a run: those that are pending, and those that act."""

import math
from typing import Any

import mujoco
import numpy as np

from .control import Snapshot
from .model import Physics
from .pushes import Push


class _ActivePush:
    """A push that has started. It reads the body poses that the previous physics step left."""

    def __init__(self, push: Push, end_step: int, anchor_m: np.ndarray, model: Any) -> None:
        self.push = push
        self.end_step = end_step
        self.anchor_m = anchor_m
        self._body = model.body(push.body).id
        self._force = push.force_n * np.array(push.direction)
        self._torque = np.array(push.torque_nm, dtype=float)

    def apply(self, model: Any, data: Any) -> None:
        """Adds the push to the forces of the next physics step."""
        push, body = self.push, self._body
        force = push.force_n * push.direction_in_world(data) if push.turns_with else self._force
        if push.point_m is None:
            mujoco.mj_applyFT(
                model, data, force, self._torque, self.anchor_m, body, data.qfrc_applied
            )
            return
        arm = data.xpos[body] + data.xmat[body].reshape(3, 3) @ push.point_m - data.xipos[body]
        wrench = np.empty(6)
        wrench[:3] = force
        mujoco.mju_cross(wrench[3:], arm, force)
        wrench[3:] += self._torque
        data.xfrc_applied[body] += wrench


class PushSchedule:
    """Starts each push on its physics step, and applies it until it ends."""

    def __init__(self, physics: Physics) -> None:
        self._physics = physics
        self.pending: list[Push] = []
        self.factors: dict[str, float] = {}
        """What pending pushes will be multiplied by, by id."""
        self.active: list[_ActivePush] = []
        self.started: list[Push] = []
        """Those that started on this tick, as they pointed in the world then."""
        self.peak_force_n = 0.0
        """The largest force that acted on this tick."""
        self.next_step = math.inf
        """The step on which the next push starts."""

    def _set_pending(self, pushes: list[Push]) -> None:
        self.pending = sorted(pushes, key=lambda push: push.start_s)
        self.next_step = self._physics.steps_in(self.pending[0].start_s) if pushes else math.inf

    def add(self, push: Push) -> None:
        """Adds a pending push."""
        self._set_pending([*self.pending, push])

    def scale(self, push_id: str, factor: float) -> None:
        """Multiplies the strength of a pending push. A factor of 0 removes it."""
        self.factors[push_id] = self.factors.get(push_id, 1) * factor

    def start_tick(self) -> None:
        """Forgets what acted on the last tick."""
        self.started, self.peak_force_n = [], 0.0

    def start_next(self, step: int, model: Any, data: Any) -> None:
        """Starts the next pending push."""
        push, *later = self.pending
        self._set_pending(later)
        if factor := self.factors.pop(push.id, 1.0):
            push = push.scaled(factor)
            end_step = step + max(1, self._physics.steps_in(push.duration_s))
            self.active.append(_ActivePush(push, end_step, push.point_in_world(data), model))
            direction = tuple(push.direction_in_world(data).tolist())
            self.started.append(
                push.model_copy(update={"direction": direction, "turns_with": None})
            )

    def apply(self, model: Any, data: Any) -> None:
        """Adds the active pushes to the forces of the next physics step."""
        for active in self.active:
            active.apply(model, data)
            self.peak_force_n = max(self.peak_force_n, active.push.force_n)

    def release(self, step: int, data: Any) -> None:
        """Takes the forces away after a physics step, and drops the pushes that have ended."""
        if self.active:
            data.xfrc_applied.fill(0)
            data.qfrc_applied.fill(0)
            self.active = [active for active in self.active if active.end_step > step]

    def snapshot(self) -> Snapshot:
        """Returns the pending and the active pushes."""
        return {
            "pending": [push.model_dump() for push in self.pending],
            "factors": dict(self.factors),
            "active": [(a.push.model_dump(), a.end_step, a.anchor_m) for a in self.active],
        }

    def restore(self, snapshot: Snapshot, model: Any) -> None:
        """Goes back to a snapshot."""
        self._set_pending([Push.model_validate(push) for push in snapshot["pending"]])
        self.factors = dict(snapshot["factors"])
        self.active = [
            _ActivePush(Push.model_validate(push), end_step, anchor_m, model)
            for push, end_step, anchor_m in snapshot["active"]
        ]
