"""A `deploy.yaml` for the controllers of unitree_rl_lab, where that format can express a policy.

The lists below say what it can express. Any other key that is set rules it out, so a new key of
`policy.yaml` is never dropped in silence.
"""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

import numpy as np

from ...files.documents import Schema
from ...files.phrases import some_of
from ...sim.robots import Robot
from ..networks import Network, open_session
from ..policy import LoadedPolicy
from ..runtime.controller import NetworkController
from ..runtime.observation import Part
from ..schema import PolicyFile
from ..schema.observation import UNBOUNDED

_TERMS = {
    "base_ang_vel": "base_ang_vel",
    "gravity": "projected_gravity",
    "command": "velocity_commands",
    "joint_pos_rel": "joint_pos_rel",
    "joint_vel": "joint_vel_rel",
    "last_action": "last_action",
    "clock": "gait_phase",
}
_EXPRESSED = (
    *("period_s", "commands", "network", "output", "normaliser", "joints", "default_pose"),
    *("kp", "kd", "action", "observation", "history", "observation_clip", "clock"),
)
_NOT_THE_CONTROLLERS = (
    *("format", "name", "title", "homepage", "licence", "unverified", "downloads", "published"),
    *("robot", "robot_joints", "training", "steering", "torque_limit", "actuators", "collisions"),
    *("standing", "rigid"),  # They act only through keys or joints that are judged below.
)
"""They describe the policy, or the robot that stands in for the real one."""
_OF_THE_ACTION = ("scale", "offset", "clip", "observed", "target_range")
_OF_THE_CLOCK = ("period_s", "start", "advances")
_OF_THE_REAL_MOTORS = (
    *("armature", "damping", "friction_loss", "stall_torque_nm", "no_load_speed_rad_s"),
    *("driving_torque_nm", "speed_cap_rad_s", "min_delay_s"),
)
_OF_A_TERM = ("term", "scale", "clip", "history")


class DeployConfig(NamedTuple):
    """The content of a `deploy.yaml`, and sentences on where the controller differs from us."""

    document: dict[str, Any]
    notes: list[str]


def _other_keys(section: Schema | None, known: Collection[str], prefix: str = "") -> list[str]:
    stated = section.model_dump(exclude_defaults=True) if section else {}
    return [f"{prefix}{key}" for key in stated if key not in known]


def _parts(policy: LoadedPolicy) -> list[Part]:
    assert isinstance(policy.controller, NetworkController)
    return policy.controller.observations[0].parts


def _is_one_group(file: PolicyFile) -> bool:
    return bool(file.history) or len(file.observation) == 1


def _keys_beyond(file: PolicyFile, parts: list[Part]) -> Iterator[str]:
    yield from _other_keys(file, (*_EXPRESSED, *_NOT_THE_CONTROLLERS))
    yield from _other_keys(file.action, _OF_THE_ACTION, "action.")
    yield from _other_keys(file.clock, _OF_THE_CLOCK, "clock.")
    yield from _other_keys(file.actuators, _OF_THE_REAL_MOTORS, "actuators.")
    if file.action and isinstance(file.action.clip, dict):
        yield "an action.clip for each joint"
    names = [part.term.term for part in parts]
    of_a_history = ["length", "layout"] if _is_one_group(file) else ["length"]
    for term, _, history in parts:
        if term.term not in _TERMS:
            yield f"the term {term.term}"
        elif names.count(term.term) > 1:
            yield f"the term {term.term} more than once"
        else:
            yield from _other_keys(term, _OF_A_TERM, f"{term.term}.")
            yield from _other_keys(history, of_a_history, "history.")
            if file.observation_clip and (np.ptp(term.scale) or not np.all(term.scale)):
                yield f"observation_clip with the scales of {term.term}"


def obstacle(policy: LoadedPolicy, robot: Robot, network: Network) -> str | None:
    """Says why Unitree's controller cannot run a policy, if it cannot."""
    wiring, motors = policy.wiring, robot.motor_order or []
    if not {robot.joint_names[joint] for joint in wiring.driven} <= set(motors):
        return f"{robot.name} has no motor_order that gives its joints Unitree's motor numbers"
    if beyond := list(dict.fromkeys(_keys_beyond(policy.file, _parts(policy)))):
        return f"that format cannot express {some_of(beyond, 6)}"
    is_idle = ~robot.passive
    is_idle[wiring.driven] = False
    if idle := [robot.joint_names[joint] for joint in np.flatnonzero(is_idle)]:
        return f"that format cannot hold the joints that the network leaves out: {some_of(idle)}"
    session = open_session(network.path)
    if len(inputs := session.get_inputs()) > 1:
        return "Unitree's controller feeds a network only its observation, and no recurrent state"
    output = next(each for each in session.get_outputs() if each.name == network.output_name)
    is_plain = all(t.type == "tensor(float)" and len(t.shape) == 2 for t in (inputs[0], output))
    if network.fixed_batch or not is_plain:
        return "Unitree's controller needs a network that takes and gives one row of 32-bit floats"
    return None


def deploy_config(policy: LoadedPolicy, robot: Robot) -> DeployConfig:
    """Returns the config of a policy that has no `obstacle`."""
    file, wiring, order = policy.file, policy.wiring, robot.motor_order or []
    joints = wiring.driven
    motors = [order.index(robot.joint_names[joint]) for joint in joints]
    gains = np.zeros((2, max(motors) + 1))  # By motor number, unlike every other list.
    gains[:, motors] = wiring.kp[joints], wiring.kd[joints]
    ranges = {"lin_vel_x": file.commands.vx, "lin_vel_y": file.commands.vy}
    ranges["ang_vel_z"] = file.commands.wz
    action = {
        "clip": _target_ranges(policy),
        "scale": wiring.scale[joints].tolist(),
        "offset": wiring.offset[joints].tolist(),
        "joint_ids": None,
    }
    document = {
        "joint_ids_map": motors,
        "step_dt": file.period_s,
        "stiffness": gains[0].tolist(),
        "damping": gains[1].tolist(),
        "default_joint_pos": wiring.default_pose[joints].tolist(),
        "commands": {"base_velocity": {"ranges": {k: list(v) for k, v in ranges.items()}}},
        "actions": {"JointPositionAction": action},
        "observations": {_TERMS[str(p.term.term)]: _term(policy, p) for p in _parts(policy)},
    }
    if _parts(policy)[0].history.layout == "by_frame":
        document["observations"]["use_gym_history"] = True
    notes = []
    if "gait_phase" in document["observations"]:
        notes.append(
            "Unitree's controller starts its gait clock two ticks in, so set its phase to that of "
            "the trace before you compare the two."
        )
    of_maker = (robot.facts.motor_order if robot.facts else None) or []
    if limp := [n for i, n in enumerate(of_maker[: max(motors)]) if n and i not in motors]:
        notes.append(
            f"deploy.yaml gives no stiffness to {some_of(limp)}, which {robot.name} lacks. "
            "If your robot has those motors, give them some."
        )
    return DeployConfig(document, notes)


def _narrowed(bounds: Any, within: Any) -> np.ndarray:
    """One range that clips as `bounds` and then `within` do. Each is a low and a high."""
    return np.clip(bounds, within[0], within[1]).clip(-UNBOUNDED, UNBOUNDED)


def _target_ranges(policy: LoadedPolicy) -> list[list[float]] | None:
    """The controller clips only targets, so a clip of the outputs is turned into one of those."""
    wiring, joints = policy.wiring, policy.wiring.driven
    if wiring.output_range is None and wiring.target_range is None:
        return None
    bounds = np.outer([-UNBOUNDED, UNBOUNDED], np.ones(len(joints)))
    if (outputs := wiring.output_range) is not None:
        bounds = np.sort(wiring.offset[joints] + wiring.scale[joints] * outputs[:, joints], axis=0)
    targets = (-np.inf, np.inf) if wiring.target_range is None else wiring.target_range[:, joints]
    return _narrowed(bounds, targets).T.tolist()


def _term(policy: LoadedPolicy, part: Part) -> dict[str, Any]:
    """The controller clips each term before its scale, and sees its last output unclipped."""
    file, (term, size, history) = policy.file, part
    scale, clips = np.broadcast_to(term.scale, size), []
    outputs = policy.wiring.output_range
    sees_clipped = file.action and file.action.observed == "clipped"
    if term.term == "last_action" and outputs is not None and sees_clipped:
        clips.append(outputs[:, policy.wiring.driven[0]])
    if term.clip:
        clips.append(term.clip)
    if limit := file.observation_clip:
        clips.append((-limit / abs(scale[0]), limit / abs(scale[0])))
    bounds = np.array([-np.inf, np.inf])
    for clip in clips:
        bounds = _narrowed(bounds, clip)
    params = {}
    if term.term == "clock" and file.clock:
        params["period"] = file.clock.period_s
    return {
        "params": params,
        "clip": bounds.tolist() if clips else None,
        "scale": scale.tolist(),
        "history_length": history.length,
    }
