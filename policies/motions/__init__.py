"""Reading motion files."""

from .reading import MOTION_SUFFIXES, MotionOptions, QuaternionOrder, manifest_of, read_motion

__all__ = ["MOTION_SUFFIXES", "MotionOptions", "QuaternionOrder", "manifest_of", "read_motion"]
