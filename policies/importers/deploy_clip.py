"""Finding the clip of a one-motion tracker in a Unitree deploy folder."""

import contextlib
import re
from pathlib import Path
from typing import Any

from ...files.documents import read_yaml, unquoted
from ...files.errors import InputError
from ..motions import MOTION_SUFFIXES
from .export import Export

_USUAL_CSV_FPS = 30


def clip_beside(export: Export) -> dict[str, Any] | None:
    """Returns `tracker.motion` for the clip beside a config, and says what was assumed."""
    folder = (export.config_path or export.network).absolute().parent
    clips = sorted(path for path in folder.iterdir() if path.suffix.lower() in MOTION_SUFFIXES)
    if len({clip.stem for clip in clips}) != 1:
        if not export.holds_motion:
            found = f"{len(clips)} clips lie" if clips else "no clip lies"
            export.assume(
                "tracker",
                f"it can follow any motion, since {found} in {folder.name}/; "
                "if it was trained on one, put only that one there",
            )
        return None
    clip = min(clips, key=lambda path: path.suffix.lower() != ".npz")  # An .npz states its rate.
    if clip.suffix.lower() != ".csv":
        export.assume("tracker", f"its motion is {clip.name}")
        return {"file": str(clip)}
    in_name = re.search(r"(\d+)_?(hz|fps)", clip.stem.lower())
    fps = _stated_fps(clip) or (int(in_name[1]) if in_name else None)
    rate = f"{fps:g} frames/s" if fps else f"{_USUAL_CSV_FPS} frames/s (or put 60hz in its name)"
    export.assume("tracker", f"its motion is {clip.name}, at {rate}")
    return {"file": str(clip), "fps": fps or _USUAL_CSV_FPS, "quaternion": "xyzw"}


def _stated_fps(clip: Path) -> float | None:
    """Looks for the clip among the states of the robot's `config/config.yaml`."""
    for path in (folder / "config.yaml" for folder in clip.parents[:6]):
        with contextlib.suppress(InputError, AttributeError):
            for state in read_yaml(path).get("FSM", {}).values():
                if str(state.get("motion_file")).endswith(clip.name):
                    return unquoted(state.get("fps"))
    return None
