"""Each module turns one training stack's export into the content of a `policy.yaml`."""

import re
from collections.abc import Callable
from typing import Any

from ...sim.documents import naming
from ...sim.errors import InputError
from . import holosoma, isaac_lab, legged_gym, mjlab, unitree
from .export import Export

Reader = Callable[[Export], dict[str, Any]]


def config_reader(config: dict[str, Any]) -> Reader | None:
    keys = {str(key).lower() for key in config}
    if "joint_ids_map" in keys:
        return unitree.read
    if {"kps", "default_angles"} <= keys:
        return legged_gym.read
    return isaac_lab.read if {"scene", "decimation"} <= keys else None


def metadata_reader(metadata: dict[str, str]) -> Reader | None:
    if {"joint_names", "observation_names"} <= metadata.keys():
        return mjlab.read
    return holosoma.read if "dof_names" in metadata else None


def convert(export: Export) -> dict[str, Any]:
    reader = config_reader(export.config) or metadata_reader(export.metadata)
    is_tracker = "time_step" in export.input_names
    with naming(export.config_path or export.network):
        if is_tracker:
            raise InputError("it is a motion tracker, not a walking policy")
        if reader is None:
            raise InputError(
                "nothing says how this network is wired: it has no known metadata, and no "
                "policy.yaml, deploy.yaml or env.yaml lies near it; name its config file instead"
            )
        try:
            return reader(export)
        except (
            TypeError,
            ValueError,
            LookupError,
            AttributeError,
            ArithmeticError,
            re.error,
        ) as error:
            # Other people's formats have no schema, so a misshapen value surfaces as one of these.
            raise InputError(f"a value has the wrong type or length ({error})") from None
