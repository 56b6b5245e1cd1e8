"""Action terms: how the network's outputs become joint targets or torques."""

import math
from dataclasses import dataclass
from typing import Any, Literal

from ..configs import at, without_repeats
from .actuators import Drives
from .patterns import comes_with_trainer, enum_value, last_name, per_joint
from .run import TrainingRun

_POSITION, _RELATIVE = "JointPositionAction", "RelativeJointPositionAction"
_TO_LIMITS, _SMOOTHED = "JointPositionToLimitsAction", "EMAJointPositionToLimitsAction"
_VELOCITY, _EFFORT = "JointVelocityAction", "JointEffortAction"
_CLASS_KEYS = {
    _POSITION: ("offset", "use_default_offset"),
    _RELATIVE: ("offset", "use_zero_offset"),
    _TO_LIMITS: ("rescale_to_limits",),
    _SMOOTHED: ("rescale_to_limits", "alpha"),
    _VELOCITY: ("offset", "use_default_offset"),
    _EFFORT: ("offset",),
}


@dataclass
class _Output:
    """One output of the network: its target is offset + scale × output, within low and high."""

    scale: float
    offset: float
    low: float
    high: float
    drives: Literal["angle", "relative", "speed", "torque"] = "angle"
    smoothing: float | None = None

    def map(self, factor: float, shift: float = 0.0) -> None:
        """Makes the target `factor` times as large, and then adds `shift`."""
        self.scale, self.offset = self.scale * factor, self.offset * factor + shift
        self.low, self.high = self.low * factor + shift, self.high * factor + shift


class Actions:
    """Every action term of a run, joined as the network's outputs are."""

    def __init__(self, run: TrainingRun, drives: Drives) -> None:
        self._run, self._export, self._gains = run, run.export, drives.gains
        self._outputs: dict[str, _Output] = {}
        self.joints_by_term: dict[str, list[str]] = {}
        for name, term in at(run.config, "actions").items():
            if term:
                self.joints_by_term[name] = self._read_term(f"actions.{name}", term)
        self.driven = list(self._outputs)

    def _read_term(self, path: str, term: dict[str, Any]) -> list[str]:
        run, export = self._run, self._export
        is_on_joints = enum_value(at(term, "transmission_type", "joint")) == "joint"
        names_joints = term.keys() & {"joint_names", "actuator_names"}
        entity = term.get("asset_name") or term.get("entity_name") or run.entity_name
        if not (is_on_joints and names_joints and entity == run.entity_name):
            kind = term.get("class_type", "this action")
            export.refuse(path, f"{kind} does not drive the robot's joints; write an adapter")
            return []
        # mjlab ignores preserve_order here, and takes only the joints that have a motor.
        joints = run.joints_of(term | {"preserve_order": False} if run.is_mjlab else term, path)
        joints = [joint for joint in joints if joint in run.actuated]
        if self._outputs.keys() & joints:
            export.refuse(path, "another action drives the same joints; write an adapter")
        kind = self._kind_of(path, term, joints)
        export.check_keys("isaac_lab.action", term, path, also=_CLASS_KEYS[kind])
        scales = per_joint(term, "scale", joints, 1.0)
        offsets = per_joint(term, "offset", joints, 0.0)
        bounds = per_joint(term, "clip", joints, (-math.inf, math.inf))
        weights = per_joint(term, "alpha", joints, 1.0)
        for joint in joints:
            output = self._outputs[joint] = _Output(scales[joint], offsets[joint], *bounds[joint])
            self._adapt(output, kind, term, joint)
            output.smoothing = weights[joint] if kind == _SMOOTHED else None
        return joints

    def _kind_of(self, path: str, term: dict[str, Any], joints: list[str]) -> str:
        if not (stated := term.get("class_type")):
            return self._mjlab_kind(path, term, joints) if self._run.is_mjlab else _POSITION
        if (kind := last_name(stated)) not in _CLASS_KEYS:
            self._export.refuse(
                f"{path}.class_type",
                f"Surefoot does not know what {stated} does; if it acts as one of "
                f"{', '.join(_CLASS_KEYS)}, write that name there, and otherwise write an adapter",
            )
            return _POSITION
        if kind != stated and not comes_with_trainer(stated):
            self._export.assume("action.kind", f"{stated} acts as the trainer's own {kind}")
        return kind

    def _mjlab_kind(self, path: str, term: dict[str, Any], joints: list[str]) -> str:
        """mjlab writes no class, so the action's keys and its motors have to tell."""
        is_stiff = any(self._gains["kp"][joint] for joint in joints)
        if not is_stiff:
            return _VELOCITY if "use_default_offset" in term else _EFFORT
        kinds = (_POSITION, _VELOCITY) if "use_default_offset" in term else (_RELATIVE, _EFFORT)
        # A name decides nothing, but this one is reason enough to ask.
        if kinds[0] == _POSITION and "vel" not in path.lower():
            return _POSITION
        self._export.refuse(
            path,
            f"mjlab writes a {kinds[0]} and a {kinds[1]} alike; say which it is by adding a line "
            f"such as `class_type: {kinds[0]}` to this action",
        )
        return kinds[0]

    def _adapt(self, output: _Output, kind: str, term: dict[str, Any], joint: str) -> None:
        """Turns what an action class computes into a target."""
        if kind == _POSITION:
            if term.get("use_default_offset", True):
                output.offset = self._run.default_pose[joint]
        elif kind == _RELATIVE:
            output.drives = "relative"
            if term.get("use_zero_offset", True):
                output.offset = 0.0
        elif kind in (_TO_LIMITS, _SMOOTHED):
            output.offset = 0.0
            if term.get("rescale_to_limits", True):
                output.low, output.high = (min(max(b, -1), 1) for b in (output.low, output.high))
                middle, half_width = self._run.soft_limits(joint)
                output.map(half_width, middle)
        elif kind == _VELOCITY:
            output.drives = "speed"
            if term.get("use_default_offset", True):
                output.offset = 0.0
        else:
            output.drives = "torque"

    def rule(self) -> dict[str, Any]:
        """Returns the policy's `action`."""
        outputs, pose = self._outputs, self._run.default_pose
        rule = {
            "scale": without_repeats([output.scale for output in outputs.values()]),
            "clip": self._output_clip(),
            "offset": {
                joint: output.offset
                for joint, output in outputs.items()
                if output.offset != (pose[joint] if output.drives == "angle" else 0)
            },
            **{
                kind: [joint for joint, output in outputs.items() if output.drives == kind]
                for kind in ("relative", "speed", "torque")
            },
            "target_range": {
                joint: [output.low, output.high]
                for joint, output in outputs.items()
                if math.isfinite(output.low) or math.isfinite(output.high)
            },
            "smoothing": self._smoothing(),
        }
        return {key: value for key, value in rule.items() if value or key == "scale"}

    def _smoothing(self) -> dict[str, Any] | None:
        weights = {j: o.smoothing for j, o in self._outputs.items() if o.smoothing is not None}
        limits = {joint: self._run.soft_limits(joint) for joint in weights}
        ranges = {joint: [middle - half, middle + half] for joint, (middle, half) in limits.items()}
        return {"weight": weights, "target_range": ranges} if weights else None

    def _output_clip(self) -> float | None:
        run, export = self._run, self._export
        clip = run.agent.get("clip_actions")
        if not run.agent:
            export.assume(
                "action.clip", "outputs are not clipped, as no agent.yaml lies beside env.yaml"
            )
        return clip
