"""A first map for a log of an unknown layout, guessed from its columns' names."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ...files.atomic import write_text
from ...files.errors import InputError
from ...files.paths import numbered
from ...files.phrases import listed, some_of
from ...sim.robots import Robot
from ...sim.robots.joints import joint_key

_WANTED = r"des|target|cmd|command|ref|goal|action"
_SPEED = r"vel|speed|dq|qd(?!es)"
_TORQUE = r"tau|torque|effort"
# The first name that fits is taken, so a narrower meaning comes before a wider one.
_JOINT_GUESSES = {
    "kp": r"kp|stiffness|p_gain",
    "kd": r"kd|damping|d_gain",
    "feedforward": rf"(?=.*({_TORQUE}))(?=.*({_WANTED}|ff))",
    "target_speeds": rf"(?=.*({_SPEED}))(?=.*({_WANTED}))",
    "targets": _WANTED,
    "torque": _TORQUE,
    "joint_vel": _SPEED,
    "joint_pos": r"pos|angle|(?<![a-z])q(?![a-z])",
}
_OTHER_GUESSES = {
    "time": (1, r"time|stamp|^t$"),
    "kp": (1, r"^kp$"),
    "kd": (1, r"^kd$"),
    "quat_wxyz": (4, r"quat|orient|q\*$"),
    "gravity": (3, r"grav"),
    "gyro": (3, r"gyro|ang.*vel|omega"),
}
_ADVICE = {
    "joints": "The columns' order: model, motors, breadth_first or a list of names.",
    "time": "In s. For ms, write {columns: NAME, scale: 0.001}.",
    "rate_hz": "Rows a second, for a log without times.",
    "joint_pos": "In rad. For other units, write {columns: NAME, scale: 0.0174533, offset: 0}.",
    "joint_vel": "In rad/s.",
    "targets": "In rad. For a policy's actions, give their scale, and the default pose as offset.",
    "row_shift": "1 if a row holds the command that led to it, and not the one sent at it.",
    "kp": "A number, a list or a column.",
    "kd": "Likewise.",
    "quat_wxyz": "Or quat_xyzw if w comes last, or gravity. With none, the robot hangs.",
    "gyro": "In rad/s, in the base's frame.",
}


def _families(widths: Mapping[str, int], robot: Robot) -> Counter[str]:
    """Patterns of column names, with how many numbers each stands for."""
    names = [*robot.joint_names, *map(joint_key, robot.joint_names)]
    joint = re.compile(
        "|".join(map(re.escape, sorted(names, key=len, reverse=True))), re.IGNORECASE
    )
    families = Counter[str]()
    for name, width in widths.items():
        if width == 1 and (named := joint.sub("{joint}", name)) != name:
            name = named
        elif width == 1:
            name = re.sub(r"(?<=[_.q])[wxyz]$", "*", re.sub(r"\d+(?=\D*$)", "{i}", name))
        families[name] += width
    return families


def guessed_keys(widths: Mapping[str, int], robot: Robot) -> dict[str, Any]:
    """Returns the keys of a map that the columns' names suggest."""
    families, keys = _families(widths, robot), {}
    joints = int((~robot.passive).sum())
    guesses = [(key, (joints, words)) for key, words in _JOINT_GUESSES.items()]
    for key, (width, words) in (*guesses, *_OTHER_GUESSES.items()):
        for name in [name for name in families if families[name] == width and key not in keys]:
            if re.search(words, name.lower()):
                keys.setdefault(key, name)
                del families[name]
    if "{joint}" in keys.get("joint_pos", ""):
        keys["joints"] = "model"
    if (quat := keys.get("quat_wxyz", "")).endswith("*"):
        keys["quat_wxyz"] = [quat[:-1] + axis for axis in "wxyz"]
    return keys


def refusal_with_draft(
    log: Path, known: Mapping[str, Any], widths: Mapping[str, int], robot: Robot
) -> InputError:
    """Writes a draft into the current folder, and returns the error that says what it lacks."""
    keys = guessed_keys(widths, robot) | {k: v for k, v in known.items() if v is not None}
    has_times = keys.keys() & {"time", "rate_hz", "nominal_rate_hz"}
    needed = ["joints", "joint_pos", "targets", "kp", "kd", *([] if has_times else ["rate_hz"])]
    missing = [key for key in needed if key not in keys]
    lines = ["# Guessed from the columns' names, so check each line. See Surefoot's docs/logs.md."]
    for key in dict.fromkeys([*_ADVICE, *keys]):
        line = f"{key}: {json.dumps(keys[key])}" if key in keys else f"# {key}:"
        advice = ("Missing. " if key in missing else "") + _ADVICE.get(key, "")
        lines.append(f"{line}  # {advice}" if advice else line)
    families = [f"{name!a} ({width})" for name, width in _families(widths, robot).items()]
    text = "\n".join([*lines, f"# The columns: {some_of(families, 60)}\n"])
    drafts = numbered(Path(f"{log.stem}-map.yaml"))
    path = next(each for each in drafts if not each.exists() or each.read_bytes() == text.encode())
    write_text(path, text)
    work = f"Fill in {listed(missing)}, check the rest" if missing else "Check it"
    return InputError(
        f"its columns do not say all that they mean, so a draft of a map is in {path}. "
        f"{work}, and add --map {path}"
    )
