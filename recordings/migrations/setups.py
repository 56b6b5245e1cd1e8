"""A setup and its parts as format 1 stored them, in today's form."""

from typing import Any

from ...sim.robots.joints import has_wildcards
from .robots import frozen, robot_from_format_1

Data = dict[str, Any]


def _with_defaults(settings: Data) -> Data:
    filled = dict(settings)
    for key, defaults in frozen()["policy_sections"].items():
        if settings.get(key) is not None:
            filled[key] = _with_defaults(defaults | settings[key])
    if "observation" in settings:
        filled["observation"] = list(map(_with_defaults, settings["observation"]))
    return filled


def with_user_files(stored: Data) -> Data:
    """Renames the key `own` of a policy or a clip."""
    return {"user_files" if key == "own" else key: value for key, value in stored.items()}


def policy_from_format_1(source: Data) -> Data:
    """Returns the data of a `PolicySource`."""
    file = frozen()["policy"] | source["file"]
    robot, period_s = ("arm", 1 / 15) if file.get("manipulator") else ("g1", 0.02)
    file = _with_defaults({"robot": robot, "period_s": period_s} | file)
    file["helpers"] = {name: _with_defaults(each) for name, each in file.get("helpers", {}).items()}
    inputs = file.get("inputs", {})
    file["inputs"] = {name: list(map(_with_defaults, terms)) for name, terms in inputs.items()}
    if file.get("action"):
        file["robot_joints"] = frozen()["joints"].get(file["robot"])
    return with_user_files(source) | {"file": file}


def robot_and_physics_from_format_1(holder: Data) -> Data:
    """Returns the `robot` and the `physics` of a setup or a campaign."""
    feet = holder["robot"]["file"]["landmarks"]["feet"]
    physics = {key: value for key, value in holder["physics"].items() if key != "payload_kg"}
    may_have_many_legs = len(feet) > 2 or has_wildcards("".join(feet))
    as_humanoid = holder.get("falls_as_a_humanoid", True) and may_have_many_legs
    return {
        "robot": robot_from_format_1(holder["robot"], as_humanoid=as_humanoid),
        "physics": physics | {"fall_rule": "humanoid" if as_humanoid else "by_legs"},
    }


def conditions_from_format_1(delay_s: float, payload_kg: float, imperfections: Data) -> Data:
    """Returns the data of a `Conditions`."""
    return {"delay_ms": round(1000 * delay_s, 9), "payload_kg": payload_kg} | imperfections


def setup_from_format_1(setup: Data) -> Data:
    """Returns the data of a `Setup`."""
    payload_kg, imperfections = setup["physics"]["payload_kg"], setup.get("imperfections", {})
    return {
        **robot_and_physics_from_format_1(setup),
        "policy": policy_from_format_1(setup["policy"]),
        "task": setup["task"],
        "floor": setup["floor"],
        "conditions": conditions_from_format_1(setup["delay_s"], payload_kg, imperfections),
        "seed": setup.get("seed", 0),
    }
