"""The robot's actuators: gains, torque limits, armature, friction, saturation and delay."""

import math
from collections import defaultdict
from typing import Any

from ....files.errors import InputError
from ..export import at
from .patterns import comes_with_trainer, enum_value, last_name, per_joint, selected
from .run import BY_ASIMOV_PROTOCOL, TrainingRun

_PD_CLASSES = ("ImplicitActuator", "IdealPDActuator", "DelayedPDActuator", "DCMotor")
_UNITREE_CLASS = "UnitreeActuator"
_SOLVER_EFFORT_KEYS = ("joint_effort_limit", "effort_limit_sim", "effort_limit")
_SOLVER_SPEED_KEYS = ("joint_velocity_limit", "velocity_limit_sim")
_FRICTION_KEYS = ("dynamic_friction", "friction", "frictionloss")
_VISCOUS_KEYS = ("viscous_friction", "viscous_damping")
_UNITREE_KEYS = ("X1", "X2", "Y1", "Y2", "Fs", "Fd", "Va")
_NEVER_REACHED_RAD_S = 100
_NEVER_REACHED_NM = 1e8


class Drives:
    """What the actuator groups say, as a map from joints to values for each of our keys."""

    def __init__(self, run: TrainingRun) -> None:
        self._run, self._export = run, run.export
        self.gains: dict[str, dict[str, float]] = {"kp": {}, "kd": {}, "torque_limit": {}}
        self.model: dict[str, dict[str, float]] = defaultdict(dict)
        """The content of the policy's `actuators`."""
        if run.has_stock_robot:  # Their MJCFs give the joints neither.
            for key in ("damping", "friction_loss"):
                self.model[key] = dict.fromkeys(run.joints, 0.0)
        self._delays: dict[str, tuple[int, int]] = {}
        for path, group in run.actuator_groups.items():
            joints = selected(run.patterns_of(group), run.joints)
            for joint in self.gains["kp"].keys() & joints:
                raise InputError(f"{path}: {joint} is in two groups")
            self._account_for(path, group)
            self._read_gains(path, group, joints)
            self._read_model(path, group, joints)
            low, high = ("delay_min_lag", "delay_max_lag")
            if "max_delay" in group:
                low, high = "min_delay", "max_delay"
            if high in group:
                self._delays |= dict.fromkeys(joints, (at(group, low, 0), at(group, high, 0)))
        if run.is_asimov and any(self.model.values()):
            self._export.leave_out("the actuators' armature and friction", BY_ASIMOV_PROTOCOL)
            self.model.clear()

    def _account_for(self, path: str, group: dict[str, Any]) -> None:
        export, kind = self._export, group.get("class_type")
        is_unitree = last_name(kind) == _UNITREE_CLASS
        is_plain_pd = last_name(kind) in _PD_CLASSES and comes_with_trainer(kind)
        if enum_value(at(group, "transmission_type", "joint")) != "joint":
            export.refuse(f"{path}.transmission_type", "only motors on joints can be simulated")
        if "network_file" in group and not group.get("stiffness"):
            export.refuse(
                f"{path}.network_file",
                "a network stands for these motors, and Surefoot cannot run it; write the real "
                "motors' stiffness and damping into this group",
            )
        elif kind and not (is_unitree or is_plain_pd):
            export.leave_out(
                f"{path}.class_type", f"{kind} is run as a PD drive, so torques may differ"
            )
        export.check_keys(
            "isaac_lab.actuator", group, path, also=_UNITREE_KEYS if is_unitree else ()
        )
        for key in _SOLVER_SPEED_KEYS:
            limits = per_joint(group, key, self._run.joints).values()
            if min(limits, default=math.inf) < _NEVER_REACHED_RAD_S:
                export.leave_out(
                    f"{self._run.actuators_path}.*.{key}",
                    "the trainer's solver caps joint speeds and MuJoCo does not, so joints may "
                    "move faster; --motors real limits them by torque",
                )

    def _read_gains(self, path: str, group: dict[str, Any], joints: list[str]) -> None:
        # mjlab's torque and speed motors have no stiffness, and those of its MJCF no effort limit.
        is_plain_motor = self._run.is_mjlab and "effort_limit" in group
        for ours, key in (("kp", "stiffness"), ("kd", "damping")):
            if group.get(key) is None and not is_plain_motor and "network_file" not in group:
                self._export.refuse(
                    f"{path}.{key}", "it comes from the trainer's model file; write it here"
                )
            self.gains[ours] |= per_joint(group, key, joints, 0.0)
        keys = [*_SOLVER_EFFORT_KEYS, "Y1"]
        if last_name(group.get("class_type")) != "ImplicitActuator":
            keys.append("actuator_effort_limit")  # An implicit actuator only reports against it.
        limits = [per_joint(group, key, joints) for key in keys]
        for joint in joints:
            if stated := [limit[joint] for limit in limits if joint in limit]:
                self.gains["torque_limit"][joint] = min(*stated, _NEVER_REACHED_NM)

    def _read_model(self, path: str, group: dict[str, Any], joints: list[str]) -> None:
        model = self.model

        def first_of(keys: tuple[str, ...]) -> dict[str, float]:
            stated = [key for key in keys if group.get(key) is not None]
            return per_joint(group, stated[0], joints) if stated else {}

        model["armature"] |= first_of(("armature",))
        model["damping"] |= first_of(_VISCOUS_KEYS)
        if "friction" not in group or "dynamic_friction" in group:
            model["friction_loss"] |= first_of(_FRICTION_KEYS)
        elif group["friction"]:
            self._export.leave_out(
                f"{path}.friction",
                "before Isaac Sim 5 it is a share of the joint's load, for which MuJoCo has no "
                "setting, so the joints may move more freely",
            )
        if group.get("dynamic_friction") is not None and (
            group.get("friction") not in (None, group["dynamic_friction"])
        ):
            self._export.leave_out(
                f"{path}.friction", "MuJoCo's joints have one friction, and it is the dynamic one"
            )
        if stall_nm := first_of(("saturation_effort",)):
            model["stall_torque_nm"] |= stall_nm
            model["no_load_speed_rad_s"] |= first_of(("actuator_velocity_limit", "velocity_limit"))
        if last_name(group.get("class_type")) == _UNITREE_CLASS:
            self._read_unitree_motor(group, joints)

    def _read_unitree_motor(self, group: dict[str, Any], joints: list[str]) -> None:
        """Its torque is Y1 up to the speed X1, and falls in a line to 0 at X2."""
        x1, x2, y1, y2, dry, viscous, _ = (
            per_joint(group, key, joints, 0.0) for key in _UNITREE_KEYS
        )
        for joint in joints:
            if x1[joint] < x2[joint] < _NEVER_REACHED_RAD_S:
                stall_nm = y1[joint] * x2[joint] / (x2[joint] - x1[joint])
                self.model["stall_torque_nm"][joint] = stall_nm
                self.model["no_load_speed_rad_s"][joint] = x2[joint]
            for key, added in (("friction_loss", dry[joint]), ("damping", viscous[joint])):
                if added:
                    self.model[key][joint] = self.model[key].get(joint, 0) + added
        if any(y2[joint] not in (0, y1[joint]) for joint in joints):
            self._export.leave_out(
                f"{self._run.actuators_path}.*.Y2",
                "the motors brake with at most Y1; --motors real has both limits",
            )

    def delay_steps(self, driven: list[str]) -> tuple[int, int] | None:
        """Returns the range of the driven joints' delay, in the steps of scenario suites."""
        ranges = {self._delays[joint] for joint in driven if joint in self._delays}
        # mjlab writes zeros where no delay was set, and scenario suites then use their own range.
        if not ranges or (self._run.is_mjlab and ranges == {(0, 0)}):
            return None
        low_s = min(low for low, _ in ranges) * self._run.step_s
        high_s = max(high for _, high in ranges) * self._run.step_s
        path = f"{self._run.actuators_path}: the delay"
        return self._export.delay_steps(path, low_s, high_s, differs=len(ranges) > 1)
