"""The robot's actuators: gains, torque limits, armature, friction, saturation and delay."""

from collections import defaultdict
from typing import Any

from ....files.errors import InputError
from ..configs import at
from .actuator_networks import NETWORK_KEYS, file_name_of, is_known_network, network_of
from .collisions import read_collisions
from .patterns import comes_with_trainer, enum_value, last_name, per_joint, selected
from .run import TrainingRun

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

    def __init__(self, run: TrainingRun, *, has_gains: bool = False) -> None:
        """With `has_gains`, another file gives kp and kd, so this one need not."""
        self._run, self._export, self._has_gains = run, run.export, has_gains
        self._networks: list[dict[str, Any]] = []
        self.gains: dict[str, dict[str, float]] = {"kp": {}, "kd": {}, "torque_limit": {}}
        self.model: dict[str, dict[str, float]] = defaultdict(dict)
        """The per-joint keys of the policy's `actuators`."""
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
            if "network_file" in group:
                self._read_network(path, group, joints)
            self._read_model(path, group, joints)
            low, high = ("delay_min_lag", "delay_max_lag")
            if "max_delay" in group:
                low, high = "min_delay", "max_delay"
            if high in group:
                self._delays |= dict.fromkeys(joints, (at(group, low, 0), at(group, high, 0)))

    def _account_for(self, path: str, group: dict[str, Any]) -> None:
        export, kind = self._export, group.get("class_type")
        is_unitree = last_name(kind) == _UNITREE_CLASS
        is_plain_pd = last_name(kind) in _PD_CLASSES and comes_with_trainer(kind)
        if enum_value(at(group, "transmission_type", "joint")) != "joint":
            export.refuse(f"{path}.transmission_type", "only motors on joints can be simulated")
        is_network = "network_file" in group
        if kind and not (is_unitree or is_plain_pd or is_network):
            export.leave_out(
                f"{path}.class_type", f"{kind} is run as a PD drive, so torques may differ"
            )
        also = [*(_UNITREE_KEYS if is_unitree else ()), *(NETWORK_KEYS if is_network else ())]
        export.check_keys("isaac_lab.actuator", group, path, also)

    def _read_network(self, path: str, group: dict[str, Any], joints: list[str]) -> None:
        robot, key = self._run.robot, f"{path}.network_file"
        if network := network_of(self._run, group, joints):
            self._networks.append(network)
            for name, values in (("kp", robot.kp), ("kd", robot.kd)):  # Unused, but required.
                self.gains[name] |= {j: values[robot.joint_names.index(j)].item() for j in joints}
            return
        problem = f"Surefoot does not know how {group.get('class_type')} calls its network"
        if is_known_network(group):
            problem = (
                "a network stands for these motors, and Surefoot downloads nothing that a config "
                f"names; put {file_name_of(group)} beside env.yaml"
            )
        if group.get("stiffness") or self._has_gains:
            self._export.leave_out(key, f"{problem}. They are run as PD drives, so torques differ")
        else:
            self._export.refuse(
                key, f"{problem}, or write the real motors' stiffness and damping into this group"
            )

    def _read_gains(self, path: str, group: dict[str, Any], joints: list[str]) -> None:
        # mjlab's torque and speed motors have no stiffness, and those of its MJCF no effort limit.
        is_plain_motor = self._run.is_mjlab and "effort_limit" in group
        needs_gains = not (is_plain_motor or self._has_gains or "network_file" in group)
        for ours, key in (("kp", "stiffness"), ("kd", "damping")):
            if group.get(key) is None and needs_gains:
                self._export.refuse(
                    f"{path}.{key}", "it comes from the trainer's model file; write it here"
                )
            self.gains[ours] |= per_joint(group, key, joints, 0.0)
        keys = [*_SOLVER_EFFORT_KEYS, "Y2" if group.get("Y2") else "Y1"]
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
        else:
            self._read_friction_shares(path, first_of(("friction",)))
        if group.get("dynamic_friction") is not None and (
            group.get("friction") not in (None, group["dynamic_friction"])
        ):
            self._export.leave_out(
                f"{path}.friction", "MuJoCo's joints have one friction, and it is the dynamic one"
            )
        caps = first_of(_SOLVER_SPEED_KEYS).items()
        model["speed_cap_rad_s"] |= {j: cap for j, cap in caps if cap < _NEVER_REACHED_RAD_S}
        if stall_nm := first_of(("saturation_effort",)):
            model["stall_torque_nm"] |= stall_nm
            model["no_load_speed_rad_s"] |= first_of(("actuator_velocity_limit", "velocity_limit"))
        if last_name(group.get("class_type")) == _UNITREE_CLASS:
            self._read_unitree_motor(group, joints)

    def _read_friction_shares(self, path: str, shares: dict[str, float]) -> None:
        self.model["friction_loss"] |= {joint: 0.0 for joint in shares if not shares[joint]}
        if any(shares.values()):
            self._export.leave_out(
                f"{path}.friction",
                "before Isaac Sim 5 it is a share of the joint's load, for which MuJoCo has no "
                "setting, so the joints may move more freely",
            )

    def _read_unitree_motor(self, group: dict[str, Any], joints: list[str]) -> None:
        """It drives with Y1 up to the speed X1, falling to 0 at X2, and brakes with Y2."""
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
            if y2[joint] > y1[joint]:
                self.model["driving_torque_nm"][joint] = y1[joint]

    def policy_keys(self, driven: list[str]) -> dict[str, Any]:
        """Returns the keys of a `policy.yaml` for all but kp and kd."""
        limits = self.gains["torque_limit"]
        if lacking := [joint for joint in driven if joint not in limits]:
            which = "" if len(lacking) == len(driven) else f" for {', '.join(lacking)}"
            self._export.assume("torque_limit", f"the robot's own{which}, as the file gives none")
        least_steps = min(self._delays.get(joint, (0, 0))[0] for joint in driven)
        return {
            "torque_limit": limits,
            "actuators": {
                **{key: _shortest(values, driven) for key, values in self.model.items() if values},
                "min_delay_s": round(least_steps * self._run.step_s, 9),
                "networks": self._networks,
            },
            "collisions": read_collisions(self._run),
            "training": {"delay_steps": self._delay_steps(driven)},
        }

    def _delay_steps(self, driven: list[str]) -> tuple[int, int] | None:
        """Returns the range of the driven joints' delay, in the steps of scenario suites."""
        ranges = {self._delays[joint] for joint in driven if joint in self._delays}
        # mjlab writes zeros where no delay was set, and scenario suites then use their own range.
        if not ranges or (self._run.is_mjlab and ranges == {(0, 0)}):
            return None
        low_s = min(low for low, _ in ranges) * self._run.step_s
        high_s = max(high for _, high in ranges) * self._run.step_s
        return self._export.delay_steps(low_s, high_s, differs=len(ranges) > 1)


def _shortest(values: dict[str, float], driven: list[str]) -> float | dict[str, float]:
    """Returns one number in place of a map that gives it to just the driven joints."""
    is_uniform = values.keys() == set(driven) and len(set(values.values())) == 1
    return values[driven[0]] if is_uniform else values
