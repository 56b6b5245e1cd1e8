"""Compiling a robot, a floor and physics settings into an `MjModel`."""

import copy
from functools import lru_cache
from typing import Any, Literal

import mujoco
import numpy as np
from pydantic import Field

from ..files.documents import Schema
from .foot_friction import change_foot_friction, highest_foot_friction, outrank_ground
from .props import add_props
from .robots import Robot, compile_spec
from .robots.floor_contact import PAIRED_BIT, FloorContact
from .terrain import Floor


class Physics(Schema):
    """The settings of the simulation in which protocols differ."""

    step_s: float = Field(default=0.002, ge=0.0001, le=0.02)
    imu_lags: bool = False
    """The policy sees attitude and gyro as the last physics step left them, one step old."""
    target_filter: float = Field(default=1, gt=0, le=1)
    """The share of a new joint target that passes a first-order filter."""
    steadies_gains: bool = True
    """Whether a PD loop that would ring at this step is kept stable, as `stable_pd.py` explains."""
    hull_vertices: int | None = Field(default=None, ge=4)
    islands: bool = True
    grasps: bool = False
    """Elliptic friction that does not creep, and implicit damping for an arm's stiff servos."""
    fall_rule: Literal["by_legs", "humanoid"] = "by_legs"
    """With `humanoid`, a robot with more legs is judged as one with two is."""

    def steps_in(self, duration_s: float) -> int:
        """Returns the nearest whole number of physics steps."""
        return int(duration_s / self.step_s + 0.5)


_SLOW_TO_COPY_BYTES = 5_000_000
_released: dict[Any, Any] = {}
"""At most one model that is no longer used, by the compiled model of which it was a copy."""


def build_model(robot: Robot, physics: Physics, floor: Floor) -> Any:
    """Returns a model of the caller's own, with one position actuator per joint and no gains."""
    compiled = _compiled_for(robot, physics, floor)
    if (model := _released.pop(compiled, None)) is None:
        model = copy.copy(compiled)
    else:
        _overwrite(model, compiled)
    if floor.friction is not None:
        change_foot_friction(model, robot, to=floor.friction)
    return model


@lru_cache(maxsize=12)
def foot_friction(robot: Robot) -> float:
    """Returns the highest friction that a robot's feet have on its own floor."""
    return highest_foot_friction(_compiled_for(robot, Physics(), Floor()), robot)


def release_model(model: Any, robot: Robot, physics: Physics, floor: Floor) -> None:
    """Lets the next `build_model` write over a model that its owner will never use again.

    Collision meshes can make a model 70 MB, and new memory is ten times slower to fill than old.
    """
    if model.nbuffer > _SLOW_TO_COPY_BYTES:
        _released.clear()
        _released[_compiled_for(robot, physics, floor)] = model


def _overwrite(model: Any, source: Any) -> None:
    """Copies all that a world can change. Python's bindings lack `mj_copyModel`."""
    for name in dir(source):
        if isinstance(values := getattr(model, name), np.ndarray) and values.flags.writeable:
            values[...] = getattr(source, name)
    for name in ("center", "extent", "meaninertia", "meanmass", "meansize"):
        setattr(model.stat, name, getattr(source.stat, name))


def _compiled_for(robot: Robot, physics: Physics, floor: Floor) -> Any:
    return _compiled(robot, physics.model_dump_json(), floor.model_dump_json(exclude={"friction"}))


@lru_cache(maxsize=12)
def _compiled(robot: Robot, physics_json: str, floor_json: str) -> Any:
    physics = Physics.model_validate_json(physics_json)
    spec = robot.physical_spec()
    # Under Euler, MuJoCo's position actuators give the same motion as the PD loop that
    # protocols run outside it. Under implicitfast they would not: their damping turns implicit.
    spec.option.integrator = mujoco.mjtIntegrator.mjINT_EULER
    if physics.grasps:
        spec.option.integrator = mujoco.mjtIntegrator.mjINT_IMPLICITFAST
        spec.option.cone, spec.option.impratio = mujoco.mjtCone.mjCONE_ELLIPTIC, 10
    spec.option.timestep = physics.step_s
    spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_AUTORESET
    if not physics.islands:
        spec.option.disableflags |= mujoco.mjtDisableBit.mjDSBL_ISLAND
    if physics.hull_vertices:
        for mesh in spec.meshes:
            mesh.maxhullvert = physics.hull_vertices

    _add_drives(spec, robot)
    floor = Floor.model_validate_json(floor_json)
    _add_floor(spec, floor, robot.floor_contact)
    site = spec.bodies[robot.base].add_site(name="surefoot_imu")
    spec.add_sensor(
        type=mujoco.mjtSensor.mjSENS_GYRO, objtype=mujoco.mjtObj.mjOBJ_SITE, objname=site.name
    )

    model = compile_spec(spec)
    if robot.file.ground_contact == "feet":
        on_foot = np.isin(model.geom_bodyid, robot.feet)
        model.geom_priority[on_foot] = np.maximum(model.geom_priority[on_foot], 1)
    if floor.boxes:
        outrank_ground(model, robot)
    if robot.extra_mass_kg:
        model.body(robot.landmarks["chest"]).mass += robot.extra_mass_kg
        mujoco.mj_setConst(model, mujoco.MjData(model))
    if (measured := robot.file.measured) and measured.foot_friction:
        change_foot_friction(model, robot, to=measured.foot_friction)
    return model


def _add_drives(spec: Any, robot: Robot) -> None:
    for actuator in list(spec.actuators):
        spec.delete(actuator)
    flags = mujoco.mjtDisableBit
    # Our drives and our IMU need these.
    spec.option.disableflags &= ~(int(flags.mjDSBL_ACTUATION) | int(flags.mjDSBL_SENSOR))
    spec.option.disableactuator = 0
    for i, name in enumerate(robot.joint_names):
        joint = spec.joint(name)
        joint.armature = robot.armature[i]
        joint.damping[0] = robot.damping[i]
        joint.frictionloss = robot.friction_loss[i]
        joint.actfrclimited, joint.actfrcrange = True, (-1, 1)  # The world writes the limits.
        # No control range: policies command beyond the joint limits to get torque.
        drive = spec.add_actuator(name=name, target=name, trntype=mujoco.mjtTrn.mjTRN_JOINT)
        drive.set_to_position(kp=1, kv=0)
        drive.gear[0], drive.inheritrange = 1, 0
        drive.armature, drive.damping = 0, np.zeros(3)  # The model's defaults apply to it too.
        drive.dyntype, drive.delay, drive.nsample = mujoco.mjtDyn.mjDYN_NONE, 0, 0
        drive.ctrllimited = drive.forcelimited = False


def _add_floor(spec: Any, floor: Floor, contact: FloorContact) -> None:
    contact.add_to(spec)
    solid = {
        "contype": contact.settings["contype"],
        "conaffinity": contact.settings["conaffinity"] | PAIRED_BIT,
        "condim": 3,
        "priority": 0,
    }
    for box in floor.boxes:
        quat = np.empty(4)
        mujoco.mju_mat2Quat(quat, box.rotation.ravel())
        spec.worldbody.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            pos=box.centre_m,
            size=box.half_size_m,
            quat=quat,
            friction=(1.0, 0.5, 0.1),
            **solid,
        )
    add_props(spec, floor.props)
