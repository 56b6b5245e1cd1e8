"""From the same state and with the same torques, our world moves as MuJoCo's own load of a file.

The plain side uses none of Surefoot's code. SUREFOOT_MODELS names more folders of MJCFs to try.
"""

import os
from pathlib import Path

import mujoco
import numpy as np
import pytest
from conftest import MIRROR
from generated_models import generated_mjcf

from surefoot.sim.control import MotorCommand
from surefoot.sim.model import Physics
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World

STEP_S, STEPS = 0.002, 100


def plain_model(path):
    """MuJoCo's load of a file, with a default floor if it has none, and without absent meshes."""
    spec = mujoco.MjSpec.from_file(str(path))
    absent = [
        m for m in spec.meshes if m.file and not (path.parent / spec.meshdir / m.file).exists()
    ]
    names = {mesh.name or Path(mesh.file).stem for mesh in absent}
    for element in [*(geom for geom in spec.geoms if geom.meshname in names), *absent]:
        spec.delete(element)
    for material in spec.materials:
        material.textures = [""] * len(material.textures)
    for texture in list(spec.textures):
        spec.delete(texture)
    plane = mujoco.mjtGeom.mjGEOM_PLANE
    if not any(geom.type == plane for geom in spec.geoms):
        spec.worldbody.add_geom(
            name="floor", type=plane, size=(0, 0, 1), contype=1, conaffinity=1, condim=3, priority=0
        )
    spec.option.timestep, spec.option.integrator = STEP_S, mujoco.mjtIntegrator.mjINT_EULER
    return spec.compile()


def body_positions(model, data):
    mujoco.mj_kinematics(model, data)
    return data.xpos.copy()


def largest_gap(path):
    """Drops both onto the floor under the same random torques. Returns the gap in m or rad."""
    robot, model = load_robot(find_robot(path)), plain_model(path)
    world, data = World(robot, Physics(step_s=STEP_S), Floor()), mujoco.MjData(model)
    model.opt.disableflags |= int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)
    has_balls = model.nq != world.model.nq
    if has_balls:
        world.put(np.r_[world.qpos[:7], robot.model.qpos0[7:]])
    world.qpos[2] = robot.standing_height_m(world.joint_pos.copy()) - 0.001
    world.qvel[:6] = data.qvel[:6] = 0.4, 0.1, -0.2, 0.1, -0.2, 0.5
    shared = slice(7) if has_balls else slice(None)
    data.qpos[shared] = world.qpos[shared]
    motors = [
        name for name, passive in zip(robot.joint_names, robot.passive, strict=True) if not passive
    ]
    dofs = [model.joint(name).dofadr[0] for name in motors]
    draws, zeros, floor_contacts = np.random.default_rng(0), 0 * robot.stance, 0
    for _ in range(STEPS // 10):
        scale_nm = np.minimum(0.3 * robot.torque_limit, 30 / world.model.dof_invweight0[6:])
        torque = draws.uniform(-1, 1, len(zeros)) * scale_nm * ~robot.passive
        world.send(MotorCommand(zeros, zeros, zeros, zeros, torque, robot.torque_limit))
        world.advance(10)
        data.qfrc_applied[dofs] = torque[~robot.passive]
        for _ in range(10):
            mujoco.mj_step(model, data)
            floor_contacts += (model.geom_bodyid[data.contact.geom] == 0).any()
    assert floor_contacts and not data.warning.number.any()
    if has_balls:
        return abs(body_positions(model, data) - body_positions(world.model, world.data)).max()
    return abs(data.qpos - world.qpos).max()


def is_a_legged_robot(path):
    """Not a part of a scene, an arm or a prop, and not on a rough floor."""
    try:
        model = plain_model(path)
    except ValueError:
        return False
    free = np.flatnonzero(model.jnt_type == mujoco.mjtJoint.mjJNT_FREE).tolist()
    is_alone = (model.body_rootid[1:] == 1).all() and not model.nhfield
    return free == [0] and model.njnt > 4 and is_alone


def mjcfs():
    folders = [MIRROR, MIRROR.parent / "cases", MIRROR.parent / "samples"]
    if more := os.environ.get("SUREFOOT_MODELS"):
        folders = [Path(folder).resolve() for folder in more.split(os.pathsep)]
    found = (path for folder in folders for path in sorted(folder.rglob("*.xml")))
    arms = MIRROR / "AxisAIOrg"
    return [path for path in found if b"<mujoco" in path.read_bytes() and arms not in path.parents]


@pytest.mark.slow
@pytest.mark.parametrize("path", mjcfs(), ids=lambda path: "/".join(path.parts[-3:]))
def test_a_real_model_moves_as_in_plain_mujoco(mirror, path):
    if not is_a_legged_robot(path):
        pytest.skip("MuJoCo does not load it as one legged robot on a level floor")
    robot = load_robot(find_robot(path))
    if robot.file.solid_feet:
        pytest.skip("in plain MuJoCo its feet pass through a default floor")
    has_balls = any("_ball_" in name for name in robot.joint_names)
    assert largest_gap(path) < (1e-5 if has_balls else 1e-6)


def generated(seed):
    (path := Path(f"model_{seed}.xml").absolute()).write_text(generated_mjcf(seed))
    return path


@pytest.mark.parametrize("seed", range(int(os.environ.get("SUREFOOT_SEEDS", "30"))))
def test_a_generated_model_moves_as_in_plain_mujoco_and_has_its_limits(seed):
    path = generated(seed)
    assert largest_gap(path) < 1e-6

    robot, model = load_robot(find_robot(path)), plain_model(path)
    model.opt.disableflags &= ~int(mujoco.mjtDisableBit.mjDSBL_ACTUATION)
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)
    data.ctrl[:] = 1e6 * np.sign(data.actuator_moment[data.moment_rowadr])
    mujoco.mj_forward(model, data)
    strongest = data.qfrc_actuator[6:]
    assert (robot.passive == (strongest == 0)).all()
    expected = np.where(strongest < 1e5, strongest, np.inf)
    assert robot.torque_limit[~robot.passive] == pytest.approx(expected[~robot.passive])


def test_a_closed_chain_with_ball_joints_moves_as_in_plain_mujoco():
    """Three hinges round otherwise than a quaternion does within a step."""
    seed = next(
        s
        for s in range(99)
        if generated_mjcf(s).count("_crank") > 1
        and "disable" not in generated_mjcf(s)
        and "home" not in generated_mjcf(s)
    )
    text = generated_mjcf(seed)
    for leg in "abcd":
        text = text.replace(f'"{leg}_rod"/>', f'"{leg}_rod" type="ball"/>')
    (path := Path("balls.xml").absolute()).write_text(text)
    assert any(name.endswith("_rod_ball_z") for name in load_robot(find_robot(path)).joint_names)
    assert largest_gap(path) < 1e-5
