"""Each module turns one training stack's export into the content of a `policy.yaml`."""

import re
from collections.abc import Callable
from typing import Any

from ...files.errors import InputError, error_context
from . import holosoma, isaac_lab, legged_gym, mjlab, motion_decode, unitree
from .export import Export

Reader = Callable[[Export], dict[str, Any]]


def config_reader(config: dict[str, Any]) -> Reader | None:
    keys = {str(key).lower() for key in config}
    if "joint_ids_map" in keys:
        return unitree.read
    if "policy_joint_names" in keys:
        return motion_decode.read
    if {"kps", "default_angles"} <= keys:
        return legged_gym.read
    return isaac_lab.read if {"scene", "decimation"} <= keys else None


def metadata_reader(metadata: dict[str, str]) -> Reader | None:
    if {"joint_names", "observation_names"} <= metadata.keys():
        return mjlab.read
    return holosoma.read if "dof_names" in metadata else None


def convert(export: Export) -> dict[str, Any]:
    readers = config_reader(export.config), metadata_reader(export.metadata)
    # A tracker's metadata says more than the training settings that lie beside it.
    if export.holds_motion and readers[0] is isaac_lab.read:
        readers = readers[::-1]
    reader = readers[0] or readers[1]
    with error_context(export.config_path or export.network):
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
