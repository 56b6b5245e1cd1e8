"""legged_gym and unitree_rl_gym: their deploy configs, and stock quadrupeds' bare exports."""

from typing import Any

from ...files.errors import InputError, error_context
from ...sim.robots import Robot, built_in_robot, find_robot, load_robot, robot_names
from ...sim.robots.anatomy import chain_to, joints_of
from . import motor_numbers, robots
from .configs import at, entry, file_named_by, number_at, stock_observation
from .export import Export
from .importer import Importer, register_importer

_UPPER_BODY = ("arm_waist_joint2motor_idx", "arm_waist_kps", "arm_waist_kds", "arm_waist_target")
_SCAN_POINTS = 17 * 11

_QUADRUPED_JOINTS = [
    f"{leg}_{part}_joint" for leg in ("FL", "FR", "RL", "RR") for part in ("hip", "thigh", "calf")
]
_STOCK_QUADRUPED = {
    "control_dt": 0.02,
    "kps": [20] * 12,
    "kds": [0.5] * 12,
    "default_angles": [0.1, 0.8, -1.5, -0.1, 0.8, -1.5, 0.1, 1, -1.5, -0.1, 1, -1.5],
    "action_scale": 0.25,
    "ang_vel_scale": 0.25,
    "dof_pos_scale": 1,
    "dof_vel_scale": 0.05,
    "cmd_scale": [2, 2, 0.25],
}
"""The settings of legged_gym's A1, which its forks keep for Unitree's other quadrupeds."""


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml`."""
    config = export.config
    export.check_keys("legged_gym.config", config)
    if given := [key for key in _UPPER_BODY if config.get(key)]:
        effect = "the upper body is held stiffly at 0 instead, as it was rigid in training"
        export.leave_out(", ".join(given), effect)
    robot, joints = _robot_and_joints(export, at(config, "num_actions"))
    document = _wiring(export, config, joints)
    if robot.source.family == "g1" and len(joints) == 12:  # The same gains as the catalogue's.
        export.assume("hold", "a stiff upper body at 0, standing in for the rigid one of training")
        others = robots.spare_joints(robot, joints)
        document["hold"] = dict.fromkeys(others, 0.0)
        for name in others:
            gains = (1500, 10) if "waist" in name else (20, 1) if "wrist" in name else (100, 2)
            document["kp"][name], document["kd"][name] = gains
    return document


def _robot_and_joints(export: Export, count: int) -> tuple[Robot, list[str]]:
    config, options = export.config, export.options
    paths = config.get("xml_path"), config.get("policy_path")
    if options.joints:
        return export.robot_with(options.joints, *paths), list(options.joints)
    pose, motors = at(config, "default_angles"), number_at(config, "leg_joint2motor_idx", None)
    hinted = export.robot_hinted_at(*paths)
    # The G1's walkers are compared with each other, so they all run on the one built-in model.
    model = None if hinted == "g1" and count == 12 else _model_at_xml_path(export)
    if model and len(model.joint_names) == count:
        if options.robot:
            return export.robot_with(model.joint_names), model.joint_names
        return export.robot_from(model.source), model.joint_names
    if motors:
        return motor_numbers.robot_and_joints(export, motors, pose, *paths)
    if source := options.robot or (model and model.source):
        robot = export.robot_from(source)
    elif hinted in robot_names():
        robot = export.robot_from(built_in_robot(hinted))
        export.assume("robot", f"{hinted}, going by the paths in the config")
    else:
        missing = f" (there is no file {paths[0]})" if paths[0] else ""
        raise InputError(f"it does not name a robot that can be found{missing}; pass --robot")
    joints = robot.joint_names
    if len(joints) != count:
        legs = [body for foot in robot.feet for body in chain_to(robot.model, foot)]
        joints = [joints[joint - 1] for joint in joints_of(robot.model, legs)]
    if len(joints) != count:
        raise InputError(
            f"it does not say which {count} joints of {robot.name} it drives; "
            "pass its own robot as --robot, or import it with --joints"
        )
    export.assume("joints", "the order of the robot's MJCF, as in the stock script")
    robots.check_pose_fits(robot, joints, pose)
    return robot, joints


def _model_at_xml_path(export: Export) -> Robot | None:
    if not (export.config_path and (named := export.config.get("xml_path"))):
        return None
    try:
        path = file_named_by(export.config_path, "xml_path", named)
    except InputError:
        return None
    with error_context("xml_path"):
        return load_robot(find_robot(path))


def _wiring(export: Export, config: dict[str, Any], joints: list[str]) -> dict[str, Any]:
    period_s = config.get("control_dt") or (
        number_at(config, "simulation_dt") * number_at(config, "control_decimation")
    )
    limits = number_at(config, "max_cmd", None) or [1, 1, 1]
    if "max_cmd" not in config:
        export.assume("commands", "the stock training ranges")
    return {
        "period_s": period_s,
        "joints": joints,
        "default_pose": at(config, "default_angles"),
        "kp": dict(zip(joints, at(config, "kps"), strict=True)),
        "kd": dict(zip(joints, at(config, "kds"), strict=True)),
        "action": {"scale": at(config, "action_scale")},
        "commands": {
            axis: [-limit, limit] for axis, limit in zip(("vx", "vy", "wz"), limits, strict=True)
        },
        **_observation(export, config, len(joints)),
    }


def _observation(export: Export, config: dict[str, Any], joints: int) -> dict[str, Any]:
    """Infers the layout from its width, since it is in upstream's script and not in the config."""
    terms = stock_observation(config, at(config, "cmd_scale"))
    velocity = entry("base_lin_vel", scale=at(config, "lin_vel_scale", 2))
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
        return {"observation": [velocity, *terms]}
    if extra == 12 + _SCAN_POINTS:
        export.assume("observation", "legged_gym's layout with a height scan, going by the width")
        return {"observation": [velocity, *terms, entry("height_scan", clip=[-1, 1], scale=5)]}
    raise InputError(
        f"num_obs: {config['num_obs']} fits no known layout for {joints} joints; "
        "write a policy.yaml"
    )


def is_stock_quadruped(export: Export) -> bool:
    """Whether a network has the name and the widths that legged_gym's `play.py` gives one."""
    is_named_so = export.network.name in ("policy_1.pt", "policy_lstm_1.pt")
    return is_named_so and export.widths in ((48, 12), (48 + _SCAN_POINTS, 12))


def read_stock_quadruped(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml` for an export whose settings are in Python code."""
    hinted = export.robot_hinted_at()
    in_repository = f"resources/robots/{hinted}/urdf/{hinted}.urdf"
    urdfs = (folder / in_repository for folder in export.network.parents[:5])
    urdf = next((path for path in urdfs if path.is_file()), None)
    joints = list(export.options.joints) or _QUADRUPED_JOINTS
    if urdf and not export.options.robot:
        export.robot_from(find_robot(urdf))
        export.assume("robot", f"{urdf.name} in its repository, going by the name of the run")
    else:
        export.robot_with(joints)
    if not export.options.joints:
        export.assume("joints", "Isaac Gym's order: FL, FR, RL, RR")
    stock = "legged_gym's stock A1 value, as the run saves no config"
    for key in ("default_pose", "kp", "kd", "action", "period_s"):
        export.assume(key, stock)
    document = _wiring(export, _STOCK_QUADRUPED | {"num_obs": export.widths[0]}, joints)
    if export.network.parent.name == "policies":  # In logs/<experiment>/exported/.
        document["name"] = export.network.parents[2].name
    return document


register_importer(
    Importer(
        name="legged_gym",
        title="legged_gym's deploy config",
        read=lambda export: read(export) if export.config else read_stock_quadruped(export),
        recognises_config=lambda config: {"kps", "default_angles"} <= config.keys(),
        recognises_network=is_stock_quadruped,
        network_key="policy_path",
    )
)
