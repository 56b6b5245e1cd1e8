"""Motions in pickles and joblib files: GMR, TWIST2, ASAP and PBHC. Nothing in them is run."""

from pathlib import Path

from ...files.errors import InputError
from ...files.pickles import array_of, arrays_only, read_pickle
from ...sim.robots import Robot
from .named_arrays import KEYS, from_arrays
from .stated import StatedMotion


def read_pickled(path: Path, robot: Robot) -> StatedMotion:
    """The clip in a pickled dict of arrays, which may lie under the clip's name."""
    content = read_pickle(path.read_bytes(), arrays_only)
    if not isinstance(content, dict):
        raise InputError("it should hold a dict of arrays, such as root_pos, root_rot and dof_pos")
    if content and all(isinstance(value, dict) for value in content.values()):
        if len(content) > 1:
            raise InputError(f"it holds {len(content)} clips; save each in a file of its own")
        (content,) = content.values()
    arrays = {key: array_of(content[key]) for key in KEYS if content.get(key) is not None}
    return from_arrays(arrays, (key for key in content if isinstance(key, str)), robot)
