"""The part of a resolved robot that can change a run, in a form that does not vary."""

import json
import re
from itertools import groupby
from typing import Any

from ...files.user_files import UserFiles
from .joints import joint_key

# The order of a user's files stands for `mesh_files`. Only importers read `motor_order`.
_NOT_READ = ("format", "name", "title", "licence", "motor_order", "mesh_files")
_BY_PATTERN = ("stance", "kp", "kd", "armature", "damping", "friction_loss", "torque_limit")


def what_runs_read(file_json: str, own: UserFiles | None) -> str:
    """Returns a robot file without what no run reads. A new key counts unless it is listed here."""
    file = json.loads(file_json, parse_int=float)
    for key in _NOT_READ:
        del file[key]
    # An arm's policy sees it, and a tour measures the drawn shapes unless their reach is stated.
    looks_count = bool(file["arm"]) or not file["punch_reach_m"]
    downloads = [one for one in file.pop("downloads") if looks_count or not one["optional"]]
    file["files"] = {name: _pin(one, name) for one in downloads for name in one["files"]}
    if own:
        file |= {"files": list(own.hashes.values()), "mjcf": None, "urdf": bool(file["urdf"])}
    if arm := file["arm"]:
        arm["fingers"] = list(arm["fingers"].items())
        if own:
            arm["gripper_mjcf"] = bool(arm["gripper_mjcf"])
    if head := file["landmarks"]["head_camera"]:
        del head["position_m"]  # Its body counts, since a head on the ground is a fall.
    for key in (*_BY_PATTERN, "speed_limit", "motors"):
        file[key] = _in_order(file[key])
    if facts := file["facts"]:
        patterns = [_in_order(facts["speed_limit"]), _in_order(facts["motors"])]
        file["facts"] = [facts["leg_end"]["joint"], *patterns]
    for key in ("punch_reach_m", "mesh_edits"):  # The order of the draws, and of the added geoms.
        file[key] = list(file[key].items())
    for key in ("welded_joints", "missing_meshes"):
        file[key] = sorted(file[key])
    return json.dumps(file, sort_keys=True)


def _pin(download: dict[str, Any], name: str) -> list[str]:
    """A file's hash or, where that is not known whole, the commits in its URLs too."""
    if len(sha256 := download["files"][name]) == 64:
        return [sha256]
    return [sha256, *sorted(set(re.findall("[0-9a-f]{40}", " ".join(download["urls"]))))]


def _in_order(value: Any) -> Any:
    """A map of patterns as pairs, since later ones win. Neighbouring plain names are sorted."""
    if not isinstance(value, dict):
        return value
    keys = []
    for are_patterns, run in groupby(value, lambda key: any(mark in key for mark in "*?[")):
        names = list(run)
        keys += names if are_patterns else sorted(names, key=joint_key)
    return [(key, value[key]) for key in keys]
