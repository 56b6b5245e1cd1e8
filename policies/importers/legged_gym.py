"""The deploy configs of legged_gym and unitree_rl_gym, with their TorchScript networks."""

from pathlib import Path
from typing import Any

from ...files.errors import InputError, unknown_name
from ...sim.robots import Robot, find_robot, load_robot
from .export import Export, at, entry
from .importer import Importer, register_importer

_KEYS = """policy_path xml_path simulation_duration simulation_dt control_decimation kps kds
default_angles ang_vel_scale dof_pos_scale dof_vel_scale action_scale cmd_scale num_actions num_obs
cmd_init control_dt msg_type imu_type lowcmd_topic lowstate_topic leg_joint2motor_idx max_cmd
arm_waist_joint2motor_idx arm_waist_kps arm_waist_kds arm_waist_target""".split()  # noqa: SIM905
_ROOT = "{LEGGED_GYM_ROOT_DIR}/"


def network_of(config_path: Path, config: dict[str, Any]) -> Path:
    """Where the config says, or beside the config once the two have left their repository."""
    named = str(at(config, "policy_path"))
    folder = config_path.parent
    stated = (
        folder / "../../.." / named.removeprefix(_ROOT)
        if named.startswith(_ROOT)
        else folder / named
    )
    for path in (stated, folder / stated.name):
        if path.is_file():
            return path.resolve()
    raise InputError(f"policy_path: there is no file {named}; put {stated.name} beside this config")


def _robot_and_joints(export: Export, count: int) -> tuple[Robot, list[str]]:
    config, answers = export.config, export.answers
    if answers.joints:
        return export.robot_with(answers.joints), list(answers.joints)
    paths = f"{config.get('xml_path')} {config.get('policy_path')}".lower()
    if answers.robot is None and "g1" not in paths:
        raise InputError("it does not name its robot; pass --robot")
    robot = load_robot(answers.robot or find_robot("g1"))
    if answers.robot is None:
        export.assume("robot", "g1, going by the paths in the config")
    if count == len(robot.joint_names) or (robot.source.family, count) == ("g1", 12):
        export.assume("joints", "the order of the robot's MJCF, as in the stock script")
        motors = (
            at(config, "leg_joint2motor_idx", range(count))
            if robot.source.family == "g1"
            else range(count)
        )
        return robot, [robot.joint_names[motor] for motor in motors]
    raise InputError(
        f"it does not say which {count} joints of {robot.name} it drives; import it with --joints"
    )


def read(export: Export) -> dict[str, Any]:
    config = export.config
    for key in config.keys() - set(_KEYS):
        raise InputError(
            f"{unknown_name('key', str(key), _KEYS)} (a key of a fork may change the observation)"
        )
    if at(config, "imu_type", "pelvis") != "pelvis":
        raise InputError("imu_type: only an IMU in the pelvis is supported")
    robot, joints = _robot_and_joints(export, at(config, "num_actions"))
    period_s = config.get("control_dt") or at(config, "simulation_dt") * at(
        config, "control_decimation"
    )
    limits = config.get("max_cmd") or [1, 1, 1]
    if "max_cmd" not in config:
        export.assume("commands", "the stock training ranges")
    document = {
        "robot": robot.source.family,
        "period_s": period_s,
        "joints": joints,
        "default_pose": at(config, "default_angles"),
        "kp": dict(zip(joints, at(config, "kps"), strict=True)),
        "kd": dict(zip(joints, at(config, "kds"), strict=True)),
        "action": {"scale": at(config, "action_scale")},
        "commands": {
            axis: [-limit, limit] for axis, limit in zip(("vx", "vy", "wz"), limits, strict=True)
        },
        **_observation(export, len(joints)),
    }
    if robot.source.family == "g1" and len(joints) == 12:
        export.assume("hold", "a stiff upper body at 0, standing in for the rigid one of training")
        others = [name for name in robot.joint_names if name not in joints]
        document["hold"] = dict.fromkeys(others, 0.0)
        for name in others:
            gains = (1500, 10) if "waist" in name else (20, 1) if "wrist" in name else (100, 2)
            document["kp"][name], document["kd"][name] = gains
    return document


def _observation(export: Export, joints: int) -> dict[str, Any]:
    """The layout is in upstream's script, not in the config, so only the width hints at it."""
    config = export.config
    terms = [
        entry("base_ang_vel", scale=at(config, "ang_vel_scale")),
        "gravity",
        entry("command", scale=at(config, "cmd_scale")),
        entry("joint_pos_rel", scale=at(config, "dof_pos_scale")),
        entry("joint_vel", scale=at(config, "dof_vel_scale")),
        "last_action",
    ]
    extra = at(config, "num_obs") - 3 * joints
    if extra == 11:
        export.assume("observation", "the layout of the stock script")
        export.assume("clock", "the stock script's 0.8 s period")
        return {"observation": [*terms, "clock"], "clock": {"period_s": 0.8, "advances": "before"}}
    if extra == 9:
        export.assume("observation", "the stock layout without its clock, going by the width")
        return {"observation": terms}
    if extra == 12:
        export.assume("observation", "legged_gym's base layout, going by the width")
        return {"observation": [entry("base_lin_vel", scale=2), *terms]}
    raise InputError(
        f"num_obs: {config['num_obs']} fits no known layout for {joints} joints; "
        "write a policy.yaml"
    )


register_importer(
    Importer(
        name="legged_gym",
        title="legged_gym's deploy config",
        read=read,
        recognises_config=lambda config: {"kps", "default_angles"} <= config.keys(),
        network_of=network_of,
    )
)
