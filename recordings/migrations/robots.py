"""A robot as format 1 stored it, in today's form."""

from functools import cache
from pathlib import Path
from typing import Any

from ...files.documents import read_yaml
from ...sim.robots.joints import has_wildcards


@cache
def frozen() -> dict[str, Any]:
    """Returns the values that format 1 did not store."""
    return read_yaml(Path(__file__).with_name("format_1.yaml"))


def robot_from_format_1(source: dict[str, Any], *, as_humanoid: bool = False) -> dict[str, Any]:
    """Returns the data of a `RobotSource`, with every value that the runs were made with."""
    file = _with_defaults(source["file"])
    family = (file["family"] or file["name"]).lower()
    own, inferred = source.get("own"), source.get("inferred", {})
    feet = file["landmarks"]["feet"]
    has_many_legs = len(feet) > 2 or (has_wildcards("".join(feet)) and family in ("go1", "go2"))
    is_built_in_quadruped = has_many_legs and not (own or as_humanoid)
    file |= {
        "family": family,
        "facts": frozen()["facts"].get(family),
        "raise_start_height": "start_height_m" in inferred or is_built_in_quadruped,
        "rewire_policies": not own or "family" in inferred or bool(file["arm"]),
    }
    origins = {
        key: {"text": text, "is_guess": text.startswith(("guessed", "none, since"))}
        for key, text in inferred.items()
    }
    return {
        "file": file,
        "user_files": own,
        "inferred": origins,
        "warnings": source.get("warnings", []),
    }


def _with_defaults(stored: dict[str, Any]) -> dict[str, Any]:
    defaults = frozen()["defaults"]

    def each(kind: str, by_name: dict[str, Any]) -> dict[str, Any]:
        return {name: defaults[kind] | value for name, value in by_name.items()}

    file = defaults["file"] | stored
    if arm := file["arm"]:
        file["arm"] = defaults["arm"] | arm | {"cameras": each("camera", arm["cameras"])}
    return file | {
        "landmarks": defaults["landmarks"] | file["landmarks"],
        "motors": each("motor", file["motors"]),
        "mesh_edits": each("mesh_edit", file["mesh_edits"]),
        "downloads": [defaults["download"] | download for download in file["downloads"]],
    }
