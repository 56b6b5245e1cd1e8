"""mjlab's `collisions`: which of the robot's geoms touch, and how."""

import re
from typing import Any

from ....sim.collisions import GeomContact, geoms_of
from .patterns import as_list
from .run import TrainingRun

_ALWAYS_WRITTEN = {"contype": 1, "conaffinity": 1, "condim": 3, "priority": 0}


def read_collisions(run: TrainingRun) -> dict[str, dict[str, Any]]:
    """Returns the policy's `collisions`. mjlab matches its patterns against the start of a name."""
    robot, path = run.robot, f"{run.entity_path}.collisions"
    geoms, names = geoms_of(robot.model, robot)
    collisions: dict[str, dict[str, Any]] = {}
    for index, rule in enumerate(run.entity.get("collisions") or ()):
        run.export.check_keys("mjlab.collisions", rule, f"{path}.{index}")
        patterns = as_list(rule.get("geom_names_expr"))
        chosen = [name for name in names if any(re.match(text, name) for text in patterns)]
        if rule.get("disable_other_geoms", True) and len(chosen) < len(names):
            off = {"contype": 0, "conaffinity": 0}
            collisions = {"*": off} | {key: old | off for key, old in collisions.items()}
        for name in chosen:
            settings = {key: _value(rule.get(key), name) for key in GeomContact.model_fields}
            stated = _ALWAYS_WRITTEN | {
                key: value for key, value in settings.items() if value is not None
            }
            # Geoms without names can only be told apart from the others, which come after them.
            key = name or "*"
            collisions[key] = collisions.get(key, {}) | stated
    touching = {
        robot.model.geom_bodyid[geom]
        for geom, name in zip(geoms, names, strict=True)
        if _touches(collisions.get(name or "*", collisions.get("*")))
    }
    if not run.entity.get("collisions") or (collisions and touching.issuperset(robot.feet)):
        return dict(sorted(collisions.items(), key=lambda item: item[0] != "*"))
    run.export.leave_out(
        path,
        f"it does not name the geoms of the feet of {robot.name}, which keeps its own contacts; "
        "pass the model that it was trained on as --robot",
    )
    return {}


def _touches(settings: dict[str, Any] | None) -> bool:
    return settings is None or bool(settings["contype"] or settings["conaffinity"])


def _value(setting: Any, name: str) -> Any:
    if not isinstance(setting, dict):
        return setting
    return next((value for text, value in setting.items() if re.match(text, name)), None)
