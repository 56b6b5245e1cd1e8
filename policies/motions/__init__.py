"""Reading motion files, of which nothing is ever run as code.

Each format's module says what a file states, and `fitting` the rest.
"""

from pathlib import Path

import numpy as np

from ...files.documents import require_size
from ...files.errors import MISSHAPEN, InputError, Notify, error_context
from ...sim.motion import Motion, reference_for
from ...sim.robots import Robot
from .array_files import manifest_of, read_npz, read_pickled
from .csv_files import read_csv
from .fitting import fitted_motion
from .onnx_files import read_onnx
from .stated import MotionOptions, QuaternionOrder

__all__ = ["MOTION_SUFFIXES", "MotionOptions", "QuaternionOrder", "manifest_of", "read_motion"]

MOTION_SUFFIXES = (".npz", ".csv", ".pkl")
MAX_BYTES = 300_000_000
MAX_CSV_BYTES = 100_000_000

_READERS = {".npz": read_npz, ".csv": read_csv, ".pkl": read_pickled, ".onnx": read_onnx}


def read_motion(
    path: Path,
    robot: Robot,
    hints: MotionOptions,
    name: str = "",
    warn: Notify = lambda _: None,
) -> Motion:
    """The clip in a file, for a robot.

    `warn` gets a sentence for each thing that was converted, assumed or left out, or looks wrong.
    """
    with error_context(path):
        if (reader := _READERS.get(path.suffix.lower())) is None:
            raise InputError(f"a motion should end in {', '.join(_READERS)}")
        require_size(path, MAX_CSV_BYTES if reader is read_csv else MAX_BYTES)
        try:
            with np.errstate(all="ignore"):
                motion = fitted_motion(reader(path, robot), robot, hints, name or path.stem, warn)
        except MISSHAPEN as error:
            raise InputError(f"an array is missing or misshapen ({str(error)[:200]})") from None
        reference_for(motion, robot)
        return motion
