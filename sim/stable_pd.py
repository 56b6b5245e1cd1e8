"""Keeping a PD loop stable at any physics step.

A motor runs its loop far faster than any physics step, so a loop that rings does so only here.
With a step h and the mass matrix M, it is stable while M - diag(kp·h² + 2·kd·h) / 4 is positive
definite. MuJoCo integrates joint damping implicitly, so moving a part d of kd there adds h·d to M
and leaves the torque as it was. This module finds a small d that is enough.

Joints that are each stable alone can ring together, as a shoulder's do when two axes line up. That
depends on the pose, so it is looked for on every tick.
"""

from functools import cached_property
from typing import Any

import mujoco
import numpy as np

# Loop gains. At 4 a motion flips on every step without dying down, and at 2 it is gone in one.
_GROWS_FROM = 4.0
_RINGS_ALONE_FROM = 3.5
_RINGS_TOGETHER_FROM = 3.8
_SETTLES_BELOW = 3.0
_AIM = 2.5
_OVERSHOOTS_FROM = 2.0
_MINOR_SHARE = 0.1


class StablePd:
    """Finds how much of each joint's kd must be integrated implicitly, in one model."""

    def __init__(self, model: Any, dofs: slice, damping: np.ndarray) -> None:
        """`damping` is what the joints have apart from their PD loops."""
        self._model, self._dofs, self._step_s = model, dofs, model.opt.timestep
        self._damping_inertia = self._step_s * damping / 2

    def _stiffness(self, kp: np.ndarray, kd: np.ndarray) -> np.ndarray:
        return kp * self._step_s**2 + 2 * kd * self._step_s

    def for_single_joints(self, kp: np.ndarray, kd: np.ndarray) -> np.ndarray:
        """Returns the implicit part of kd for the joints that would ring on their own."""
        inverse_inertia = self._model.dof_invweight0[self._dofs]
        rings = self._stiffness(kp, kd) * inverse_inertia >= _RINGS_ALONE_FROM
        safe_kd = 0.5 / (inverse_inertia * self._step_s)
        return np.where(rings, np.maximum(kd - safe_kd, 0), 0)

    def needs_implicit_damping(self, kp: np.ndarray, kd: np.ndarray, damping: np.ndarray) -> bool:
        """Whether a joint could ring if its own damping were integrated explicitly."""
        gains = self._stiffness(kp, kd + damping) * self._model.dof_invweight0[self._dofs]
        return bool((gains >= np.where(kp + kd > 0, _OVERSHOOTS_FROM, _GROWS_FROM)).any())

    def is_stable_in_any_pose(self, kp: np.ndarray, kd: np.ndarray) -> bool:
        """Whether the rotors' inertia alone is enough for these gains."""
        inertia = self._model.dof_armature[self._dofs] + self._damping_inertia
        return bool((self._stiffness(kp, kd) <= _RINGS_TOGETHER_FROM * inertia).all())

    def for_pose(
        self, kp: np.ndarray, kd: np.ndarray, implicit_kd: np.ndarray, qpos: np.ndarray
    ) -> np.ndarray | None:
        """Returns what must be added to `implicit_kd` in a pose, or None if nothing rings."""
        stiffness, inertia = self._stiffness(kp, kd), self._mass_matrix(qpos)
        diagonal = np.einsum("ii->i", inertia)[self._dofs]  # A view.
        diagonal += self._damping_inertia + self._step_s * implicit_kd
        margin = inertia.copy()
        np.einsum("ii->i", margin)[self._dofs] -= stiffness / _RINGS_TOGETHER_FROM
        if mujoco.mju_cholFactor(margin, 1e-12) == len(margin) or not np.isfinite(inertia).all():
            return None
        root, added = np.sqrt(stiffness), np.zeros(len(kp))
        while True:
            inverse = np.linalg.inv(inertia)[self._dofs, self._dofs]
            gains, motions = np.linalg.eigh(root[:, None] * inverse * root)
            if gains[-1] < _SETTLES_BELOW:
                return added / self._step_s if added.any() else None
            # The joints of the worst motion get inertia by their shares in it.
            shares = motions[:, -1] ** 2
            shares[shares < _MINOR_SHARE * shares.max()] = 0
            more = stiffness * shares / (shares @ shares) * (1 / _AIM - 1 / gains[-1])
            diagonal += more
            added += more

    @cached_property
    def _scratch(self) -> Any:
        return mujoco.MjData(self._model)

    def _mass_matrix(self, qpos: np.ndarray) -> np.ndarray:
        model, data = self._model, self._scratch
        data.qpos[:] = qpos
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_tendon, mujoco.mj_makeM):
            stage(model, data)
        inertia = np.empty((model.nv, model.nv))
        mujoco.mj_fullM(model, data, inertia)
        return inertia
