"""The versions of the software on which the bits of a run depend."""

import importlib.metadata
import platform
from collections.abc import Mapping
from functools import cache


@cache
def versions() -> dict[str, str]:
    """Returns this machine's versions, by name."""
    packages = ("surefoot", "mujoco", "onnxruntime", "numpy")
    found = {name: importlib.metadata.version(name) for name in packages}
    return found | {"platform": f"{platform.system()} {platform.machine()}"}


def changed_versions(earlier: Mapping[str, str]) -> str:
    """Returns a clause that names the software that has changed since, or nothing."""
    changes = [
        f"{name} {was}, not {versions().get(name)}"
        for name, was in earlier.items()
        if versions().get(name) != was
    ]
    return f"; it was made with {' and '.join(changes)}" if changes else ""
