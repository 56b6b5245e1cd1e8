"""A draft for a bare network: the robot's joints, gains and pose, and a layout of its width."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...files.atomic import atomic_folder
from ...files.documents import read_yaml
from ...files.errors import InputError
from ...files.phrases import listed
from ...sim.robots import Robot, RobotSource, load_robot
from ...sim.robots.anatomy import chain_to, joints_of
from ...sim.robots.joints import as_per_joint, joint_indices
from ..importers.export import Export, ImportOptions
from ..networks import sidecar_files
from ..networks.network import fed_inputs
from ..runtime.observation import Observation, SignalTable
from ..runtime.terms import TermContext, build_signal
from ..runtime.wiring import JointWiring
from ..schema import PolicyFile
from .imported import Imported, write_learnt
from .learning import ASSUMED_COMMANDS, Wiring

_LONGEST_HISTORY = 100


def _joints(robot: Robot, count: int, named: Sequence[str]) -> tuple[list[str], str | None]:
    """The joints of so many outputs, and what was assumed about them."""
    motors = np.flatnonzero(~robot.passive).tolist()
    in_legs = {
        joint - 1
        for foot in robot.feet
        for joint in joints_of(robot.model, chain_to(robot.model, foot))
    }
    options: dict[str | None, list[int]] = {
        "all its motors, in the model's order; --joints gives another": motors,
        "its legs, in the model's order; --joints gives another": [
            j for j in motors if j in in_legs
        ],
    }
    if named:
        options = {None: joint_indices(named, robot.joint_names).tolist()}
    for assumption, joints in options.items():
        if len(joints) == count:
            return [robot.joint_names[joint] for joint in joints], assumption
    have = (
        f"--joints names {len(options[None])}"
        if named
        else f"{robot.name} has {len(motors)} motors"
    )
    raise InputError(
        f"it gives {count} actions, and {have}; list its joints in order with --joints"
    )


def _frame_width(document: dict[str, Any], robot: Robot) -> int:
    file = PolicyFile.model_validate(document | {"name": "draft", "robot": robot.source.family})
    context = TermContext(file, robot, JointWiring(file, robot))
    return Observation(
        file.observation, SignalTable(lambda term: build_signal(term, context))
    ).width


def _layouts(base: dict[str, Any], width: int, robot: Robot) -> list[tuple[str, dict[str, Any]]]:
    """Lists the known layouts of this width. Those of one family come before general ones."""
    found = []
    for layout in read_yaml(Path(__file__).with_name("layouts.yaml")).values():
        title, history = layout.pop("title"), layout.pop("history", {})
        shortest, longest = (
            layout.pop("shortest_history", 1),
            layout.pop("longest_history", _LONGEST_HISTORY),
        )
        length, rest = divmod(width, _frame_width(base | layout, robot))
        if not rest and shortest <= length <= longest:
            if length > 1:
                title, layout["history"] = (
                    f"{title} × {length} frames",
                    history | {"length": length},
                )
            found.append((shortest == 1, title, layout))
    return [(title, layout) for _, title, layout in sorted(found, key=lambda each: each[0])]


def import_network(
    network: Path, output: Path, source: RobotSource, named: Sequence[str]
) -> Imported:
    """Writes a draft for a network and a robot into a new folder. Every value in it is a guess."""
    sidecar_files(network)  # Names what is wrong with the file before anything reads it.
    robot, inputs = load_robot(source), fed_inputs(network)
    (_, width), *others = inputs.items()
    joints, order = _joints(robot, Export(network, ImportOptions()).widths[1], named)
    document: dict[str, Any] = {"network": str(network.absolute()), "joints": joints}
    document |= {"period_s": 0.02, "commands": ASSUMED_COMMANDS, "action": {"scale": 0.25}}
    for key, values in (("default_pose", robot.stance), ("kp", robot.kp), ("kd", robot.kd)):
        document[key] = as_per_joint(values, robot.joint_names)
    assumed: dict[str, str] = dict.fromkeys(
        ("default_pose", "kp", "kd"), f"as in {robot.name}'s model"
    )
    assumed |= dict.fromkeys(("period_s", "commands", "action"), "as is usual")
    if order:
        assumed["joints"] = order
    if layouts := [] if others else _layouts(document, width, robot):
        (title, layout), *rivals = layouts
        also = f"; {listed([name for name, _ in rivals])} would fit too" if rivals else ""
        assumed |= dict.fromkeys(layout, "as in that layout")
        assumed["observation"] = f"a layout that has {width} values, {title}{also}"
        document |= layout
    else:
        assumed["observation"] = f"nothing, as no known layout has {width} values"
        unknown = [[{"term": "unexplained", "params": {"size": size}}] for size in inputs.values()]
        document |= {
            "observation": unknown[0],
            "inputs": dict(list(zip(inputs, unknown, strict=True))[1:]),
        }
    wiring = Wiring(document, assumed, doubts=["its wiring is a guess from the network's width"])
    with atomic_folder(output) as folder:
        return write_learnt(wiring, output.absolute().name, robot, folder)
