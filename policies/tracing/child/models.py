"""The script's MuJoCo model: where it came from, and what its joints and actuators are."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

import mujoco
import numpy as np

_SETTINGS = (
    *("body_mass", "body_inertia", "body_ipos", "body_pos", "body_gravcomp", "jnt_stiffness"),
    *("jnt_range", "jnt_limited", "geom_friction", "geom_size", "geom_solref", "geom_solimp"),
    *("geom_condim", "geom_contype", "geom_conaffinity", "pair_friction", "actuator_forcerange"),
)
_OPTIONS = (
    "gravity",
    "wind",
    "cone",
    "impratio",
    "iterations",
    "noslip_iterations",
    "disableflags",
)


def _settings_of(model: Any) -> dict[str, np.ndarray]:
    """What moves a robot otherwise, and has no key in a policy file."""
    settings = {name: np.array(getattr(model, name)) for name in _SETTINGS}
    settings.update({f"opt.{name}": np.array(getattr(model.opt, name)) for name in _OPTIONS})
    return settings


def remove_obstacles(model: Any) -> None:
    """Leaves only the flat floor, if there is one, as the imported policy will have it."""
    is_plane = model.geom_type == int(mujoco.mjtGeom.mjGEOM_PLANE)
    if is_plane.any():
        obstacles = (model.body_weldid[model.geom_bodyid] == 0) & ~is_plane
        model.geom_contype[obstacles] = model.geom_conaffinity[obstacles] = 0


class ModelFiles:
    """Notes the file of each model that the script loads. `dropped` are attributes to pass over."""

    def __init__(self, folder: Path, dropped: list[str]) -> None:
        self._folder, self._files, self._as_loaded = folder, [], {}
        self._dropped = re.compile(rf"""\b({"|".join(dropped)})\s*=\s*(["']).*?\2""".encode())
        self._from_path = mujoco.MjModel.from_xml_path
        self._from_string = mujoco.MjModel.from_xml_string
        mujoco.MjModel.from_xml_path = staticmethod(self._load_path)
        mujoco.MjModel.from_xml_string = staticmethod(self._load_string)

    def file_of(self, model: Any) -> str | None:
        """Returns the file from which a model was loaded, if that is known."""
        return next((str(path) for loaded, path in self._files if loaded is model), None)

    def changes_to(self, model: Any) -> list[str]:
        """Names the settings that the script has changed since it loaded a model."""
        before, now = self._as_loaded.get(id(model), {}), _settings_of(model)
        return [name for name in before if not np.array_equal(before[name], now[name])]

    def _noted(self, model: Any, path: Path) -> Any:
        self._files.append((model, path))
        self._as_loaded[id(model)] = _settings_of(model)
        return model

    def _load_path(self, filename: Any, assets: Any = None) -> Any:
        path = Path(filename).absolute()
        try:
            model = self._from_path(str(filename), assets)
        except ValueError as error:
            if "unrecognized attribute" not in str(error):
                raise
            model = self._without_dropped_attributes(path, assets or {})
        return self._noted(model, self._written(path.read_bytes(), assets) if assets else path)

    def _without_dropped_attributes(self, path: Path, assets: dict[str, bytes]) -> Any:
        text, before = path.read_bytes(), Path.cwd()
        for name in re.findall(rb"""<include\s+file\s*=\s*["'](.*?)["']""", text):
            included = path.parent / os.fsdecode(name)
            assets = {included.name: self._dropped.sub(b"", included.read_bytes()), **assets}
        os.chdir(path.parent)
        try:
            return self._from_string(self._dropped.sub(b"", text).decode(errors="replace"), assets)
        finally:
            os.chdir(before)

    def _load_string(self, xml: str, assets: Any = None) -> Any:
        model = self._from_string(xml, assets)
        return self._noted(model, self._written(xml.encode(), assets or {}))

    def _written(self, xml: bytes, assets: dict[str, bytes]) -> Path:
        """Writes a model that was put together in memory into a folder of its own."""
        folder = self._folder / f"model_{len(self._files)}"
        folder.mkdir()
        for name, content in assets.items():
            (folder / Path(name).name).write_bytes(content)
        path = folder / "script_model.xml"
        path.write_bytes(xml)
        return path


class RobotInModel:
    """The robot's share of a model: its free joint first, and then its hinges and slides."""

    def __init__(self, model: Any) -> None:
        self._model = model
        moving = np.flatnonzero(model.jnt_type >= int(mujoco.mjtJoint.mjJNT_SLIDE))
        roots = model.body_rootid[model.jnt_bodyid]
        root = np.bincount(roots[moving], minlength=1).argmax()
        of_base = np.flatnonzero(model.jnt_bodyid == root)
        # A free joint, or three slides and a ball, which count from the body's place.
        if model.jnt_type[of_base].tolist() not in ([0], [2, 2, 2, 1]):
            raise LookupError("its model has no robot with a free base")
        self._joints = joints = moving[(roots[moving] == root) & ~np.isin(moving, of_base)]
        self._bodies = model.body_rootid == root
        self._qpos = np.r_[model.jnt_qposadr[of_base[0]] + np.arange(7), model.jnt_qposadr[joints]]
        self._qvel = np.r_[model.jnt_dofadr[of_base[0]] + np.arange(6), model.jnt_dofadr[joints]]
        self._origin = np.zeros(len(self._qpos))
        self._origin[:3] = model.body_pos[root] if len(of_base) > 1 else 0
        on_a_joint = model.actuator_trntype == int(mujoco.mjtTrn.mjTRN_JOINT)
        self._gears = model.actuator_gear[:, :1] * (
            on_a_joint[:, None] & (model.actuator_trnid[:, :1] == joints)
        )

    def state(self, data: Any) -> tuple[np.ndarray, np.ndarray]:
        """Returns a copy of its `qpos` and `qvel`."""
        return data.qpos[self._qpos] + self._origin, data.qvel[self._qvel]

    def put(self, data: Any, qpos: np.ndarray, qvel: np.ndarray) -> None:
        """Gives it a state."""
        data.qpos[self._qpos], data.qvel[self._qvel] = qpos - self._origin, qvel

    def base_acceleration(self, data: Any) -> np.ndarray:
        """Returns its base's `qacc`."""
        return data.qacc[self._qvel[:6]]

    def describe(self) -> dict[str, Any]:
        """Returns its joints and their drives, as the script has left them."""
        model, dofs = self._model, self._qvel[6:]
        kind = mujoco.mjtObj.mjOBJ_JOINT
        return {
            "joints": [mujoco.mj_id2name(model, kind, int(joint)) or "" for joint in self._joints],
            "step_s": float(model.opt.timestep),
            "gravity": model.opt.gravity.tolist(),
            "mass_kg": float(model.body_mass[self._bodies].sum()),
            "armature": model.dof_armature[dofs].tolist(),
            "damping": model.dof_damping[dofs].tolist(),
            "friction_loss": model.dof_frictionloss[dofs].tolist(),
        }

    def asked_torque_nm(self, data: Any, qpos: np.ndarray, qvel: np.ndarray) -> np.ndarray:
        """Returns what the controls ask of each joint in a state, before the model's own limits."""
        model, gears = self._model, self._gears
        is_servo = model.actuator_biastype == int(mujoco.mjtBias.mjBIAS_AFFINE)
        in_range = np.clip(data.ctrl, *model.actuator_ctrlrange.T)
        ctrl = np.where(is_servo & (model.actuator_ctrllimited != 0), in_range, data.ctrl)
        constant, spring, damper = model.actuator_biasprm[:, :3].T * is_servo
        force = model.actuator_gainprm[:, 0] * ctrl + constant
        force += spring * (gears @ qpos[7:]) + damper * (gears @ qvel[6:])
        return force @ gears + data.qfrc_applied[self._qvel[6:]]
