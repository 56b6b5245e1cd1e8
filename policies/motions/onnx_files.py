"""The clip inside an ONNX tracker from BeyondMimic, mjlab or holosoma."""

import json
from pathlib import Path

import numpy as np

from ...files.errors import InputError
from ...sim import rotations
from ...sim.motion import RATE_HZ
from ...sim.robots import Robot
from ..networks.loading import onnx_model, open_session
from ..networks.normaliser import constants_in
from .stated import BodyPositions, StatedMotion, w_first

_LOOKUPS = ("Gather", "GatherND", "Identity", "Reshape", "Squeeze", "Unsqueeze", "Cast")


def read_onnx(path: Path, robot: Robot) -> StatedMotion:
    """The tables in which the network looks up its reference."""
    metadata = open_session(path).get_modelmeta().custom_metadata_map
    tables = _tables_in(path)
    if "joint_pos" not in tables:
        raise InputError("this network holds no motion")
    bodies = None
    if is_holosoma := "dof_names" in metadata:
        names, body = json.loads(metadata["dof_names"]), robot.landmarks["chest"]
        position, quat = tables["ref_pos_xyz"], w_first(tables["ref_quat_xyzw"], "xyzw")
    else:
        names = metadata["joint_names"].split(",")
        body_names = metadata["body_names"].split(",") if "body_names" in metadata else None
        body = body_names[0] if body_names else robot.landmarks["base"]
        position, quat = tables["body_pos_w"][:, 0], tables["body_quat_w"][:, 0]
        bodies = BodyPositions("body_pos_w", tables["body_pos_w"], body_names, in_base_frame=False)
    return StatedMotion(
        position,
        rotations.normalised(quat),
        tables["joint_pos"],
        fps=RATE_HZ,
        joint_names=[str(name) for name in names],
        joint_vel=tables["joint_vel"],
        stated_order="wxyz" if is_holosoma else None,
        usual_order="wxyz",
        body=body,
        bodies=bodies,
    )


def _tables_in(path: Path) -> dict[str, np.ndarray]:
    """For each output that only looks a row up, the constant that it looks in."""
    graph = onnx_model(path).graph
    constants = constants_in(graph)
    sources = {node.output[0]: node.input[0] for node in graph.node if node.op_type in _LOOKUPS}
    tables = {}
    for output in graph.output:
        name = output.name
        while name in sources:  # ONNX Runtime has checked that there is no cycle.
            name = sources[name]
        if name in constants:
            tables[output.name] = constants[name].astype(float)
    return tables
