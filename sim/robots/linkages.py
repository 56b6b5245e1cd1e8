"""Moving the joints that have no motor to where their linkages put them."""

from typing import Any

import mujoco
import numpy as np

_STAGES = 10
"""From the pose in which the model is drawn, so that no linkage folds the other way."""
_STEPS_PER_STAGE = 5


def closed_pose(model: Any, pose: np.ndarray, passive: np.ndarray) -> np.ndarray:
    """Returns the pose with its `passive` joints moved so that the model's equalities hold."""
    if not (model.neq and passive.any()):
        return pose
    data = mujoco.MjData(model)
    angles = data.qpos[7:]
    for driven in np.linspace(angles[~passive], pose[~passive], _STAGES + 1)[1:]:
        angles[~passive] = driven
        for _ in range(_STEPS_PER_STAGE):
            gaps, jacobian = _equalities(model, data)
            angles[passive] -= np.linalg.lstsq(jacobian[:, passive], gaps, rcond=1e-4)[0].clip(
                -0.5, 0.5
            )
    # A spring or a loose part is in no equality, and stays where it was asked to be.
    return np.where(passive & _equalities(model, data)[1].any(axis=0), angles, pose)


def _equalities(model: Any, data: Any) -> tuple[np.ndarray, np.ndarray]:
    """Returns how far each is from holding, and how that changes with each joint."""
    for stage in mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_tendon, mujoco.mj_makeConstraint:
        stage(model, data)
    jacobian = np.zeros((data.nefc, model.nv))
    for dof, unit in enumerate(np.eye(model.nv)):
        column = np.zeros(data.nefc)
        mujoco.mj_mulJacVec(model, data, column, unit)
        jacobian[:, dof] = column
    return data.efc_pos[: data.ne].copy(), jacobian[: data.ne, 6:]
