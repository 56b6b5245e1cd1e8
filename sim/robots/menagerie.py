"""Robots of MuJoCo Menagerie, which its own package downloads and checks."""

import os
from pathlib import Path

from ...files.errors import InputError, UnavailableError

_LEGGED = ("biped", "humanoid", "quadruped")
_IN_MIRROR = "google-deepmind/mujoco_menagerie"


def names(*, legged: bool = False) -> list[str]:
    """The names of Menagerie's robots. Nothing is downloaded."""
    import mujoco_menagerie

    return [r.name for r in mujoco_menagerie.robots() if not legged or r.category in _LEGGED]


def model_of(name: str) -> Path:
    """The MJCF of a legged robot, which is downloaded on first use."""
    import mujoco_menagerie

    robot = mujoco_menagerie.get(name)
    if robot.category not in _LEGGED:
        raise InputError(
            f"Menagerie lists {name} as {robot.category.replace('_', ' ')}, not as a legged robot; "
            "`surefoot robots list` shows those, and docs/robots.md how to add an arm"
        )
    cache = mujoco_menagerie.Cache()
    mirror = os.environ.get("SUREFOOT_MIRROR")
    if mirror and not cache.root and Path(mirror, _IN_MIRROR, name).is_dir():
        cache = mujoco_menagerie.Cache(root=Path(mirror, _IN_MIRROR))
    remedy = "go online, or point MENAGERIE_ROOT at a clone of Menagerie"
    if os.environ.get("SUREFOOT_OFFLINE") and not (cache.root or cache.is_cached(robot)):
        raise UnavailableError(f"cannot download {name} (SUREFOOT_OFFLINE is set); {remedy}")
    try:
        return robot.xml(robot.default_model, cache)
    except mujoco_menagerie.MenagerieError as error:
        raise UnavailableError(f"cannot download {name} ({error}); {remedy}") from None
