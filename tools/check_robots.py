"""Loads every robot model in some folders with no YAML, and checks the feet that are inferred.

    python tools/check_robots.py [FOLDER ...]

Without folders it takes the mirror that SUREFOOT_MIRROR names, and the `example-robot-data`
wheel, which it downloads (131 MB) and unpacks into the cache. A legged robot passes if it loads,
has the feet listed below, and starts with only its feet near the floor. Any other model passes if
it is refused with a sentence. The exit code is 1 if one fails for a cause that is not listed.
"""

import os
import subprocess
import sys
import tempfile
import zipfile
from fnmatch import fnmatchcase
from pathlib import Path

from surefoot.files.errors import InputError
from surefoot.files.paths import cache_folder
from surefoot.sim.model import Physics
from surefoot.sim.robots import Robot, find_robot, load_robot
from surefoot.sim.terrain import Floor
from surefoot.sim.world import World

WHEEL = "example-robot-data==6.0.0"

UNITREE_FEET = "FL_foot FR_foot RL_foot RR_foot"
FEET = {
    "*/unitree_go2/*": "FL_calf FR_calf RL_calf RR_calf",
    "*/a1.urdf": UNITREE_FEET,
    "*/b1*.urdf": UNITREE_FEET,
    "*/go[12].urdf": UNITREE_FEET,
    "*/laikago.urdf": UNITREE_FEET,
    "*/anymal*.urdf": "LF_FOOT RF_FOOT LH_FOOT RH_FOOT",
    "*/hyq*.urdf": "lf_foot rf_foot lh_foot rh_foot",
    "*/solo*.urdf": "FL_FOOT FR_FOOT HL_FOOT HR_FOOT",
    "*/quadruped.urdf": "FL_contact FR_contact BL_contact BR_contact",
    "*/centauro.urdf": "wheel_1 wheel_2 wheel_3 wheel_4",
    "*/bolt.urdf": "FL_FOOT FR_FOOT",
    "*/alexander*.urdf": "LEFT_FOOT RIGHT_FOOT",
    "*/human.urdf": "left_foot right_foot",
    "*/icub*.urdf": "l_foot r_foot",
    "*/romeo_laas_small.urdf": "LAnkleRollCollision_shape RAnkleRollCollision_shape",
    "*/romeo*.urdf": "l_ankle r_ankle",
    "*/simple_humanoid*.urdf": "l_ankle r_ankle",
    "*/talos_[fr]*.urdf": "leg_left_6_link leg_right_6_link",
    "*/h1/*": "left_ankle_link right_ankle_link",
    "*/unitree_h1/*": "left_ankle_link right_ankle_link",
    "*h1_2/*": "left_ankle_roll_link right_ankle_roll_link",
    "*/g1_*": "left_ankle_roll_link right_ankle_roll_link",
    "*/asimov*.xml": "left_ankle_roll_link right_ankle_roll_link",
    "*/cassie*.sdf": "left-foot right-foot",
}
"""The feet of each legged robot, read from its files, by a pattern for its path."""

KNOWN_FAILURES = {"*/cassie*.sdf": "it comes only as SDFormat, which MuJoCo does not read"}


def example_robot_data() -> Path:
    """The folder of the unpacked wheel."""
    folder = cache_folder() / WHEEL.replace("==", "-")
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            flags = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", scratch]
            subprocess.run(
                [sys.executable, "-P", "-m", "pip", "download", *flags, WHEEL], check=True
            )
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                wheel.extractall(Path(scratch, "unpacked"))
            Path(scratch, "unpacked").rename(folder)
    return folder


def listed(table: dict[str, str], path: Path) -> str | None:
    """The first entry whose pattern fits the path."""
    return next((text for key, text in table.items() if fnmatchcase(path.as_posix(), key)), None)


def fault_at_start(robot: Robot) -> str | None:
    """What is wrong when the robot is put on the floor and held in its stance for 0.2 s."""
    world = World(robot, Physics(), Floor())
    if (world.data.contact.dist < -0.002).any():
        contact = world.data.contact[int(world.data.contact.dist.argmin())]
        bodies = [world.model.body(body).name for body in world.model.geom_bodyid[contact.geom]]
        return f"{' and '.join(bodies)} overlap in its stance"
    touched = set()
    for _ in range(100):
        world.advance(1)
        touched |= set(world.model.geom_bodyid[world.data.contact.geom.ravel()].tolist())
    if world.has_diverged or world.is_down:
        return "it does not stay up for 0.2 s"
    return None if touched >= set(robot.feet) else "not all of its feet reach the floor"


def fault_of(path: Path, feet: str | None) -> str | None:
    """Why a model fails, or None if it passes."""
    try:
        robot = load_robot(find_robot(path))
    except InputError as error:
        return str(error).replace(str(path), path.name) if feet else None
    found = [robot.body_names[foot] for foot in robot.feet]
    if sorted(found) != sorted((feet or "").split()):
        return f"its feet are taken to be {', '.join(found)}, but it has {feet or 'no legs'}"
    return fault_at_start(robot)


def main() -> int:
    folders = [Path(word) for word in sys.argv[1:]]
    if not folders:
        mirror = os.environ.get("SUREFOOT_MIRROR")
        folders = [example_robot_data(), *([Path(mirror)] if mirror else [])]
    surprises = 0
    for folder in folders:
        paths = sorted(p for p in folder.rglob("*") if p.suffix in (".urdf", ".xml", ".sdf"))
        passed = {True: [], False: []}
        for path in paths:
            feet = listed(FEET, path)
            fault = fault_of(path, feet)
            passed[bool(feet)].append(not fault)
            if fault:
                cause = listed(KNOWN_FAILURES, path)
                surprises += not cause
                print(f"  {'known' if cause else 'FAILS'}: {path.name}: {cause or fault}")
        legged, others = passed[True], passed[False]
        print(
            f"{folder.name}: {sum(legged)} of {len(legged)} legged models load with the right "
            f"feet; {sum(others)} of {len(others)} other models are refused"
        )
    return int(surprises > 0)


if __name__ == "__main__":
    sys.exit(main())
