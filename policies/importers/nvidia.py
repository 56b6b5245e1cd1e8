"""NVIDIA's end-to-end ONNX exports (WBC-AGILE), with the YAML that describes their tensors.

Such a graph takes the robot's raw state and gives joint targets and gains. Its scales, default pose
and history are inside it, so only the tensors need wiring.
"""

from typing import Any

import numpy as np

from ...files.errors import InputError
from ...files.hashes import sha256_of
from ..networks import open_session, shape_of
from .configs import at, entry
from .export import Export
from .importer import Importer, register_importer
from .robots import spare_joints

_INPUT_KINDS = {
    "state/body/rotation": "base_quat",
    "state/body/angular_velocity": "base_ang_vel",
    "state/body/linear_velocity": "base_lin_vel",
    "velocity_command": "command",
    "state/joint/position": "joint_pos",
    "state/joint/velocity": "joint_vel",
}
_TARGETS = "target/joint/position"


def _only_model(config: dict[str, Any]) -> dict[str, Any]:
    if len(models := at(config, "models")) != 1:
        raise InputError(f"models: only one network is supported, and it lists {len(models)}")
    return next(iter(models.values()))


def read(export: Export) -> dict[str, Any]:
    """Returns the keys of a `policy.yaml`."""
    config, model = export.config, _only_model(export.config)
    _account_for_keys(export, model)
    outputs = {each.get("kind"): each for each in at(model, "outputs") if not each.get("is_state")}
    for kind in outputs.keys() - {_TARGETS, "kp", "kd"}:
        export.refuse(f"the output {outputs[kind]['name']}", f"Surefoot cannot apply a {kind}")
    if missing := [kind for kind in (_TARGETS, "kp", "kd") if kind not in outputs]:
        raise InputError(f"no output is of the kind {missing[0]}; write a policy.yaml")
    driven = outputs[_TARGETS]["element_names"][-1]
    fed = [tensor for tensor in at(model, "inputs") if not tensor.get("is_state")]
    per_joint = [each for each in fed if str(each.get("kind")).startswith("state/joint/")]
    observed = [name for tensor in per_joint for name in tensor["element_names"][-1]]
    joints = list(dict.fromkeys([*observed, *driven]))
    robot = export.robot_with(joints, *at(config, "models"))
    inputs = {each["name"]: [_input(export, each, robot.body_names[robot.base])] for each in fed}
    export.assume("commands", "those of NVIDIA's stock G1 task")
    export.assume("default_pose", "it starts from the robot's stance, as its own is in the graph")
    export.assume("recurrent", "its histories start at zero")
    if held := [name for name in joints if name not in driven]:
        export.assume("hold", "the joints that it does not drive stay at 0, on the robot's gains")
    spare = spare_joints(robot, joints)
    stance = {n: float(q) for n, q in zip(robot.joint_names, robot.stance, strict=True)}
    return {
        "period_s": at(config, "semantic.scene.dt"),
        "joints": joints,
        "default_pose": {name: q for name, q in stance.items() if name not in (*held, *spare)},
        **_gains(export, outputs),
        "action": {"joints": driven, "scale": 1, "offset": 0},
        "hold": dict.fromkeys(held, 0),
        "commands": {"vx": [-0.5, 0.5], "vy": [-0.5, 0.5], "wz": [-1, 1]},
        "observation": inputs.pop(next(iter(inputs))),
        "inputs": inputs,
        "output": outputs[_TARGETS]["name"],
        "recurrent": {
            target.rpartition("/")[2]: source.rpartition("/")[2]
            for source, targets in at(config, "pipeline.feedback_connections", {}).items()
            for target in targets or ()
        },
    }


def _account_for_keys(export: Export, model: dict[str, Any]) -> None:
    export.check_keys("nvidia.config", export.config)
    export.check_keys("nvidia.pipeline", at(export.config, "pipeline", {}), "pipeline")
    export.check_keys("nvidia.model", model, "models")
    if at(model, "parameters.sha256sum", None) not in (None, sha256_of(export.network)):
        effect = f"it is not that of {export.network.name}, so the file may describe another export"
        export.leave_out("parameters.sha256sum", effect)


def _input(export: Export, tensor: dict[str, Any], base: str) -> Any:
    name, kind = tensor["name"], str(tensor.get("kind"))
    if name in export.options.terms or kind not in _INPUT_KINDS:
        return export.term(name, {})
    term, labels = _INPUT_KINDS[kind], at(tensor, "element_names")
    if kind.startswith("state/joint/"):
        return entry(term, joints=labels[-1])
    if kind.startswith("state/body/") and labels[0] != [base]:
        export.refuse(f"the input {name}", f"only {base} can be read; write a Python adapter")
    if term == "base_quat":
        return entry(term, pick=["wxyz".index(axis[-1]) for axis in labels[-1]])
    if kind.startswith("state/body/") and not name.endswith(("_b", "_w")):
        export.assume("inputs", f"{name} is in the base's frame")
    return f"{term}_world" if name.endswith("_w") else term


def _gains(export: Export, outputs: dict[Any, Any]) -> dict[str, Any]:
    """Reads the gains from the graph, which gives them out on every call."""
    session = open_session(export.network)
    gains = {}
    for kind in ("kp", "kd"):
        name, readings = outputs[kind]["name"], []
        for level in (0.25, 0.5):
            feed = {each.name: np.full(shape_of(each), level, "f") for each in session.get_inputs()}
            readings.append(np.ravel(np.asarray(session.run([name], feed)[0])).tolist())
        if readings[0] != readings[1]:
            export.refuse(f"the output {name}", "its gains vary; write a Python adapter")
        names = outputs[kind]["element_names"][-1]
        gains[kind] = {joint: round(x, 6) for joint, x in zip(names, readings[0], strict=True)}
    return gains


register_importer(
    Importer(
        name="nvidia",
        title="the YAML beside NVIDIA's end-to-end ONNX",
        read=read,
        recognises_config=lambda config: {"models", "pipeline"} <= config.keys(),
        network_key="parameters.model_path",
        settings_in=_only_model,
    )
)
