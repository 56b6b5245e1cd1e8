"""Writing a policy out as a folder with an editable, commented `policy.yaml`."""

import filecmp
import shutil
import textwrap
from pathlib import Path

from ..files import assets
from ..files.atomic import atomic_file, write_text
from ..files.documents import yaml_text
from ..files.errors import InputError, error_context
from ..sim.robots import RobotSource, built_in_joint_names, built_in_robot, robot_names, write_robot
from .reader import ROBOT_FILE
from .source import PolicySource

_COMMENTS = {
    "name": "The label in tables and in the window.",
    "licence": "Restrictions: non-commercial, none declared, simulation only.",
    "draft": "Why it cannot be scored yet. Remove this key once the wiring is right.",
    "joint_map": "The model's name for each joint that it names otherwise.",
    "robot": "The robot family that this policy drives.",
    "period_s": "Time between two calls of the network.",
    "commands": "The range of each axis: forward and left in m/s, turning in rad/s.",
    "training": "The start state and actuator delay that scenario suites use.",
    "tracker": "It follows a motion. Reference terms describe the anchor unless they name a body.",
    "program": "The deploy program. It runs in a network namespace that has only a loopback.",
    "network": "An ONNX or TorchScript export, or an rsl_rl checkpoint.",
    "joints": "The network's joint order. Every list below follows it.",
    "default_pose": "In rad. joint_pos_rel subtracts it, and actions add to it.",
    "kp": "torque = kp × (target − q) − kd × dq",
    "action": "target = offset + scale × output",
    "hold": "Joints that the network does not drive, held at these angles.",
    "rigid": "Joints that the training robot lacks, held stiffly at 0.",
    "actuators": "The motors as the trainer modelled them.",
    "collisions": "The contacts of the robot's geoms as the trainer set them.",
    "observation": "The network's input, in order. Each term is clipped, then scaled.",
    "history": "Past frames of the whole observation.",
    "clock": "The gait clock. Phases are fractions of a cycle.",
    "standing": "Commands smaller than this mean that it should stand.",
}
_ALWAYS_SHOWN = ("format", "licence", "robot", "period_s", "commands")


def _comment(text: str) -> str:
    return "".join(f"# {line}\n" for line in textwrap.wrap(" ".join(text.split()), 98))


def as_yaml(source: PolicySource) -> str:
    """Returns a policy's `policy.yaml`, with comments that mark what was assumed or left out."""
    whole = source.file.model_dump(mode="json")
    stated = {key: whole[key] for key in whole if key in (*_ALWAYS_SHOWN, *source.assumed)}
    stated |= source.file.model_dump(mode="json", exclude_defaults=True) | {"name": source.label}
    if source.file.robot_joints == built_in_joint_names(source.file.robot):
        stated.pop("robot_joints", None)
    if source.file.program:
        stated["program"] = whole["program"]
    if "observation" in stated:
        stated["observation"] = [
            t["term"] if list(t) == ["term"] else t for t in stated["observation"]
        ]
    comments = _COMMENTS
    if source.file.program:
        comments = comments | {"period_s": "Time between two exchanges with the program."}
    text = "# A Surefoot policy. After editing it, run `surefoot policies check` on this folder.\n"
    if source.not_applied:
        text += _comment("NOT APPLIED from its config or script. Every result names these.")
        text += yaml_text("not_applied", source.not_applied, compact=False, width=96)
    for key in (key for key in whole if key in stated):
        comment = _comment(comments.get(key, ""))
        if key in source.assumed:
            comment += _comment(f"ASSUMED: {source.assumed[key]}.")
        is_compact = isinstance(stated[key], dict | list) and key != "program"
        body = yaml_text(key, stated[key], compact=is_compact, width=96)
        text += ("\n" if comment else "") + comment + body
    comment = _comment("What no file stated, and `check` may change. Remove each once you know it.")
    return f"{text}\n{comment}{yaml_text('assumed', source.guesses, compact=True, width=96)}"


def write_policy(source: PolicySource, folder: Path, robot: RobotSource | None = None) -> Path:
    """Writes `policy.yaml` and a copy of the weights into a folder, and returns the file's path.

    A `robot` other than the built-in one that the policy names is remembered in a file beside it.
    """
    path, robot_path = folder / "policy.yaml", folder / ROBOT_FILE
    family = source.file.robot
    if robot and family in robot_names() and robot.digest == built_in_robot(family).digest:
        robot = None
    for target in (path, robot_path) if robot else (path,):
        if target.exists():
            raise InputError(f"{target} exists already; choose another -o")
    if source.user_files:
        origin, names = source.user_files.locate(None), list(source.user_files.hashes)
    else:
        origin, names = assets.fetch(source.file.downloads), source.file.data_files
        source = source.with_file(source.file.model_copy(update={"downloads": []}))
    with error_context(folder):
        copies = {origin / name: folder / name for name in names}
        for original, copy in copies.items():
            if copy.exists() and not filecmp.cmp(copy, original, shallow=False):
                raise InputError(f"another {copy.name} is there already; choose another -o")
        for original, copy in copies.items():
            if not copy.exists():
                with atomic_file(copy) as scratch:
                    shutil.copyfile(original, scratch)
        if robot:
            write_robot(robot, robot_path)
        write_text(path, as_yaml(source))
    return path
