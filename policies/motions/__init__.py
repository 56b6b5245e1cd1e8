"""Reading motion files. Each format's module says what a file states, and `fitting` the rest."""

from .array_files import manifest_of
from .reading import MOTION_SUFFIXES, read_motion
from .stated import MotionOptions, QuaternionOrder

__all__ = ["MOTION_SUFFIXES", "MotionOptions", "QuaternionOrder", "manifest_of", "read_motion"]
