"""A recording as format 1 stored it, in today's form."""

from typing import Any

import numpy as np

from ...sim.pushes import time_and_body
from .setups import Data, conditions_from_format_1, policy_from_format_1, setup_from_format_1

_IDEAL = {"motors": "ideal", "noise": 0, "sensor_delay_ms": 0, "randomize": 0, "motor_strength": 1}


def recording_from_format_1(documents: dict[str, list[Any]]) -> dict[str, list[Any]]:
    """Returns the messages of every topic."""
    header = documents["header"][0]
    ids = _push_ids(header, documents["snapshots"][0][1])
    return documents | {
        "header": [header | {"format": 2, "setup": setup_from_format_1(header["setup"])}],
        "snapshots": [
            [step, _snapshot(each, header, ids)] for step, each in documents["snapshots"]
        ],
        "events": [[step, _event(event, ids)] for step, event in documents["events"]],
        "pushes": [_push(push, ids) for push in documents["pushes"]],
        "ticks": [_block(block, header) for block in documents["ticks"]],
    }


def _block(block: bytes, header: Data) -> bytes:
    """Adds the four fields of the motors' command, which come last in a row, as NaN."""
    joints, props = _counts(header)
    rows = len(block) // (94 + 16 * joints + 52 * props)
    return block + np.full(4 * joints, np.nan, "<f4").view(np.uint8).repeat(rows).tobytes()


def _counts(header: Data) -> tuple[int, int]:
    """Of the joints, and of the props."""
    return len(header["joint_names"]), len(header["setup"]["floor"].get("props", []))


def _push_ids(header: Data, first_snapshot: Data) -> dict[str, str]:
    """The ids that the task gives its pushes, by the time and body that named them before ids."""
    task, scheduled = header["setup"]["task"], first_snapshot["world"]["coming"]
    if not header["from_start"] or all("id" in push for push in scheduled):
        return {}
    if "pushes" in task:  # The time at which a script schedules one is rounded to its ticks.
        ids = list(map(_name_of, sorted(task["pushes"], key=lambda push: push["start_s"])))
    else:
        ids = [f"punch {task['first_leg'] + number + 1}" for number in range(len(scheduled))]
    return dict(zip(map(_name_of, scheduled), ids, strict=True))


def _name_of(push: Data) -> str:
    return time_and_body(push["start_s"], push["body"])


def _push(push: Data, ids: dict[str, str]) -> Data:
    return {"id": ids.get(_name_of(push), _name_of(push))} | push


def _event(event: Data, ids: dict[str, str]) -> Data:
    match event["kind"]:
        case "shove":
            return event | {"kind": "push"}
        case "scale_push":
            return event | {"key": ids.get(event["key"], event["key"])}
        case "swap":
            return event | {"policy": policy_from_format_1(event["policy"])}
        case "delay":
            return {
                "kind": "conditions",
                "changes": {"delay_ms": round(1000 * event["delay_s"], 9)},
            }
        case "imperfections":
            return {"kind": "conditions", "changes": _IDEAL | event["imperfections"]}
        case _:
            return event


def _snapshot(snapshot: Data, header: Data, ids: dict[str, str]) -> Data:
    policy = snapshot["policy"]
    if isinstance(controller := policy["controller"], dict) and "networks" in controller:
        policy = policy | {"controller": {"memory": {}} | controller}
    if snapshot["policy_source"]["file"].get("adapter"):
        policy = _in_adapter_module(policy)
    unstated = {"sensors": {"readings": [], "keeps_forces": False}, "down": (False, None)}
    return (
        unstated
        | snapshot
        | {
            "policy_source": policy_from_format_1(snapshot["policy_source"]),
            "policy": policy,
            "world": _world(snapshot["world"], header, ids),
        }
    )


def _in_adapter_module(state: Any) -> Any:
    """The module of an adapter's file had a suffix, in the names of the classes that it saved."""
    if isinstance(state, list):
        return list(map(_in_adapter_module, state))
    if not isinstance(state, dict):
        return state
    if "$type" in state and state.get("class", [""])[0].startswith("surefoot_adapter"):
        state = state | {"class": ["surefoot_adapter", state["class"][1]]}
    return {key: _in_adapter_module(value) for key, value in state.items()}


def _world(world: Data, header: Data, ids: dict[str, str]) -> Data:
    physics, (joints, props) = header["setup"]["physics"], _counts(header)
    # The state holds the time, qpos, qvel and the warm start, and then the controls.
    controls = world["physics"][20 + 3 * joints + 19 * props :][:joints]
    delay_s = world["delay_steps"] * physics["step_s"]
    return {
        **{key: world[key] for key in ("step", "physics", "lagging", "floor")},
        "motors": {},
        "conditions": conditions_from_format_1(
            delay_s, physics["payload_kg"], world.get("imperfections", {})
        ),
        "foot_forces_n": world.get("foot_forces_n"),
        "command": _command(controls, world["gains"]),
        "delay_line": {
            "pending": [(step, _command(*sent)) for step, *sent in world["delayed"]],
            "last_angle_rad": world["filtered"],
        },
        "on_crane": world["pinned"],
        "pushes": {
            "pending": [_push(push, ids) for push in world["coming"]],
            "factors": {ids.get(key, key): value for key, value in world["push_factors"].items()},
            "active": [(_push(push, ids), *rest) for push, *rest in world["active"]],
        },
    }


def _command(targets: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, ...]:
    """A fourth row of the gains marked the joints whose target was a torque divided by kp."""
    kp, kd, limit_nm, *relative = gains
    is_torque = relative[0] > 0 if relative else np.zeros(len(kp), bool)
    torque_nm = np.where(is_torque, kp * targets.astype(float), 0)
    return targets, np.zeros(len(kp)), np.where(is_torque, 0, kp), kd, torque_nm, limit_nm
