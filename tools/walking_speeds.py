"""Compares imported quadruped and H1 policies with the speeds that a separate loop measured.

That loop was plain MuJoCo, with a clipped PD torque at every physics step, on a flat floor. Each
figure is the mean over the last 5 s of one 8 s run. `SUREFOOT_MIRROR` must name the mirror.
Usage: python tools/walking_speeds.py [PART_OF_A_NAME...]
"""

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

from surefoot.policies.lookup import find_policies_and_robot
from surefoot.policies.policy import load_policy
from surefoot.policies.schema import PolicyFile
from surefoot.recordings.recorder import Recorder
from surefoot.recordings.recording import Recording
from surefoot.sim.episode import Episode, Setup
from surefoot.sim.events import Drive
from surefoot.sim.terrain import Floor, Stairs

TOLERANCE = 0.05
COMMANDS = ((0.5, 0.0, 0.0), (1.0, 0.0, 0.0), (0.0, 0.0, 0.8))
GYM = "unitreerobotics/unitree_rl_gym"
EXPORTS = {
    "rl_lab": "PMY9527/unitree_rl_lab/deploy/robots/go2/config/policy/velocity/v0",
    "om1": "OpenMind/OM1-sim/isaac_sim/checkpoints/go2",
    "robot_lab": "fan-ziqi/rl_sar/policy/go2/robot_lab",
    "himloco": "fan-ziqi/rl_sar/policy/go2/himloco",
    "toy_leg": "pzy22/toy_leg/logs/rough_go2",
    "rl_mjlab": "felipeosmar/unitree_rl_mjlab/deploy/robots/go2/config/policy/velocity/v0",
    "a1": "carolineys/unitree_rl_code/logs/rough_a1",
    "h1": f"{GYM}/deploy/deploy_mujoco/configs/h1.yaml",
    "h1_2": f"{GYM}/deploy/deploy_mujoco/configs/h1_2.yaml",
}
MODELS = {
    "menagerie": "google-deepmind/mujoco_menagerie/unitree_go2/scene.xml",
    "go2.urdf": f"{GYM}/resources/robots/go2/urdf/go2.urdf",
    "mjlab's H1-2": "felipeosmar/unitree_rl_mjlab/src/assets/robots/unitree_h1_2/xmls/h1_2.xml",
}


class Row(NamedTuple):
    """An export or a catalogue policy, its model, and the speeds for the first of `COMMANDS`."""

    policy: str
    model: str | None
    """Default: the one that the policy finds."""
    speeds: tuple[float, ...]
    actuators: dict[str, float] | None = None


UNDAMPED, ARMATURE = {"damping": 0.0}, {"armature": 0.01}
SMOOTH = UNDAMPED | {"friction_loss": 0.0}
ROWS = [
    Row("rl_lab", "menagerie", (0.37, 0.84, 0.47), UNDAMPED),
    Row("rl_lab", "menagerie", (0.26,)),
    Row("om1", "menagerie", (0.28, 0.71, 0.42), UNDAMPED),
    Row("om1", "menagerie", (0.13,)),
    Row("robot_lab", "menagerie", (0.42, 0.91, 0.79), UNDAMPED),
    Row("robot_lab", "menagerie", (0.44,)),
    Row("himloco", "menagerie", (0.42, 0.90, 0.00), UNDAMPED),
    Row("himloco", "menagerie", (0.40,)),
    Row("toy_leg", "menagerie", (0.43, 0.87, 0.39), SMOOTH),
    Row("rl_mjlab", "menagerie", (0.00, 0.00, 0.00), UNDAMPED),
    Row("robot_lab", "go2.urdf", (0.52,), ARMATURE),
    Row("toy_leg", "go2.urdf", (0.47,), ARMATURE),
    Row("a1", None, (0.47, 0.96), ARMATURE),
    Row("h1", None, (0.47, 0.94)),
    Row("h1_2", None, (0.49, 0.93)),
    Row("h1_2", "mjlab's H1-2", (0.46,), ARMATURE),
    Row("go1_playground", None, (0.47, 0.98)),
    Row("h1_rl_gym", None, (0.47, 0.94)),
]


def walk(row: Row, command: tuple[float, ...], floor: Floor, **changes: Any) -> Recording:
    """Runs a row's policy for 8 s at one command, with `changes` to its `policy.yaml`."""
    mirror = Path(os.environ["SUREFOOT_MIRROR"])
    word = str(mirror / EXPORTS[row.policy]) if row.policy in EXPORTS else row.policy
    model = row.model and str(mirror / MODELS[row.model])
    (source,), robot = find_policies_and_robot([word], model, lambda text: None)
    if row.actuators:
        changes["actuators"] = row.actuators
    document = source.file.model_dump(exclude_defaults=True) | changes
    source = source.with_file(PolicyFile.model_validate(document))
    setup = Setup(robot=robot, policy=source.as_data(), floor=floor)
    recorder = Recorder(Episode(setup, load_policy))
    recorder.send(Drive.model_validate({"velocity": command}))
    return recorder.run(8)


def speed(row: Row, command: tuple[float, ...]) -> float:
    """Returns the mean speed along a command's axis, or NaN if the robot fell."""
    recording = walk(row, command, Floor())
    mean = recording.measured_velocity()[-250:, command.index(max(command))].mean()
    return float("nan") if recording.ticks["down"].any() else float(mean)


def reach_on_stairs_m() -> tuple[float, float]:
    """Returns how far `toy_leg` gets on five 8 cm steps: with its scan, and with a constant one."""
    row, command = Row("toy_leg", "menagerie", (), SMOOTH), (0.6, 0.0, 0.0)
    stairs = Floor(course=Stairs(step_height_m=0.08, tread_m=0.3, steps=5, top_m=5))
    seeing = walk(row, command, stairs)
    *terms, _ = seeing.header.setup.policy["file"]["observation"]
    flat = {"term": "constant", "value": [5 * (0.32 - 0.5)] * 187}  # Its base stands at 0.32 m.
    blind = walk(row, command, stairs, observation=[*terms, flat])
    return float(seeing.ticks["qpos"][-1, 0]), float(blind.ticks["qpos"][-1, 0])


def main(*wanted: str) -> int:
    """Prints each speed beside its reference, and returns 1 if any is out of tolerance."""
    misses = 0
    for row in (row for row in ROWS if not wanted or any(part in row.policy for part in wanted)):
        cells = []
        for command, expected in zip(COMMANDS, row.speeds, strict=False):
            found = speed(row, command)
            is_close = abs(found - expected) <= TOLERANCE
            misses += not is_close
            cells.append(f"{found:5.2f} ({expected:.2f}){' ' if is_close else '!'}")
        model, figures = row.model or "its own", " ".join(cells)
        print(f"{row.policy:15}{model:13}{figures:42}{row.actuators or ''}")
    if not wanted or "stairs" in wanted:
        seeing, blind = reach_on_stairs_m()
        misses += seeing <= blind
        print(f"toy_leg on stairs: {seeing:.2f} m (3.79) with a scan, {blind:.2f} (2.12) without")
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
