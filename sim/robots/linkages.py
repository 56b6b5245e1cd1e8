"""Moving the joints that have no motor to where their linkages put them."""

from typing import Any

import mujoco
import numpy as np

_STAGES = 10
"""From a pose that is known to be closed, so that no linkage folds the other way."""
_STEPS_PER_STAGE = 5
_CLOSED = 0.005
"""In m or rad. A keyframe's gaps are up to this wide, since its links bear a load."""


def closed_pose(model: Any, pose: np.ndarray, passive: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Returns the pose with its `passive` joints moved so that the model's equalities hold.

    They hold in the pose `known`. Springs are not bent. A pose that is closed already, or cannot
    be, stays as it is.
    """
    loose = passive & (model.jnt_stiffness[1:] == 0)
    if not (model.neq and loose.any()):
        return pose
    data = mujoco.MjData(model)
    angles = data.qpos[7:]
    angles[:] = pose
    gaps, jacobian = _equalities(model, data)
    if (abs(gaps) < _CLOSED).all():
        return pose
    loose &= jacobian.any(axis=0)
    angles[loose] = known[loose]
    for others in np.linspace(known[~loose], pose[~loose], _STAGES + 1)[1:]:
        angles[~loose] = others
        for _ in range(_STEPS_PER_STAGE):
            left, jacobian = _equalities(model, data)
            angles[loose] -= np.linalg.lstsq(jacobian[:, loose], left, 1e-4)[0].clip(-0.5, 0.5)
    left, _ = _equalities(model, data)
    return angles.copy() if (abs(left) < _CLOSED).all() else pose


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
