"""Joint names for deploy configs that only number their motors, as Unitree's SDK does."""

from collections.abc import Sequence

from ...files.errors import InputError
from ...sim.robots import Robot, built_in_joint_names, built_in_robot, robot_names
from ...sim.robots.built_in import facts_of
from . import robots
from .export import Export


def robot_and_joints(
    export: Export, motors: Sequence[int], pose: Sequence[float], *hints: object
) -> tuple[Robot, list[str]]:
    """Returns the robot, and the name of each motor. `pose` has one default angle for each."""
    options = export.options
    if options.joints:
        if len(options.joints) != len(motors):
            raise InputError(
                f"--joints names {len(options.joints)} joints but the config has {len(motors)}"
            )
        return export.robot_with(options.joints, *hints), list(options.joints)
    if options.robot:
        robot = export.robot_from(options.robot)
    else:
        robot = export.robot_from(built_in_robot(_name_of_robot(export, motors, pose, hints)))
    if (names := robot.motor_order) is None:
        raise InputError(
            f"it numbers its motors, and {robot.name} does not say which is which; "
            "add motor_order to the robot's file, or import with --joints"
        )
    joints = []
    for motor in motors:
        if not (0 <= motor < len(names) and (name := names[motor])):
            raise InputError(
                f"it is a policy for another robot: {robot.name} has no motor {motor}; "
                "pass its own robot as --robot"
            )
        joints.append(name)
    robots.check_pose_fits(robot, joints, pose)
    return robot, joints


def is_a_quadrupeds(pose: Sequence[float]) -> bool:
    """Whether a default pose is that of twelve joints with four knees bent backwards."""
    return len(pose) == 12 and sum(angle < -0.9 for angle in pose) == 4


def _motor_numbers(name: str) -> set[int]:
    facts, joints = facts_of(name), built_in_joint_names(name)
    assert facts and facts.motor_order and joints
    return set(map(facts.motor_order.index, joints))


def _name_of_robot(
    export: Export, motors: Sequence[int], pose: Sequence[float], hints: Sequence[object]
) -> str:
    hinted = export.robot_hinted_at(*hints)
    for name in ("g1", "g1_23dof"):  # Other robots share their numbers with many more.
        if set(motors) == _motor_numbers(name):
            export.assume("robot", f"{name}, which has these {len(motors)} motors")
            return name
    if hinted in robot_names():
        export.assume("robot", f"{hinted}, going by a name in its files or folders")
        return "h1_19dof" if hinted == "h1" and len(motors) > 10 else hinted
    if hinted is None and is_a_quadrupeds(pose):
        export.assume(
            "robot",
            "go2, going by its 12 motors and its pose; go1 fits too, and --robot chooses that "
            "or a model of your own",
        )
        return "go2"
    what = f"the robot {hinted}, which is not built in" if hinted else "an unnamed robot"
    raise InputError(f"it drives {len(motors)} motors of {what}; pass --robot")
