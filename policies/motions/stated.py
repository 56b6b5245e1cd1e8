"""What a motion file says, and what its user adds, before either is fitted to a robot."""

from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from ...files.errors import InputError

MAX_VALUES = 10_000_000
"""In a clip's table or joint angles. Half an hour of the G1 at 120 frames/s has 7.8 million."""

QuaternionOrder = Literal["wxyz", "xyzw"]
QUATERNION_ORDERS: tuple[QuaternionOrder, ...] = get_args(QuaternionOrder)


@dataclass(frozen=True)
class MotionOptions:
    """What the user says of files that do not say it themselves."""

    fps: float | None = None
    quaternion: QuaternionOrder | None = None

    def __post_init__(self) -> None:
        if self.fps is not None and not 1 <= self.fps <= 1000:
            raise InputError(f"--motion-fps should be from 1 to 1000 frames/s, not {self.fps:g}")
        if self.quaternion not in (None, *QUATERNION_ORDERS):
            raise InputError(f"--motion-quat should be wxyz or xyzw, not {self.quaternion!r}")


@dataclass(frozen=True)
class BodyPositions:
    """Where a file has its bodies, by frame and then by body."""

    key: str
    """The array's name in the file."""
    position_m: np.ndarray
    names: list[str] | None
    in_base_frame: bool
    gives_root: bool = False
    """The base's pose was taken from them, as in BeyondMimic's files, which have no set order."""


@dataclass(frozen=True)
class StatedMotion:
    """A clip as one file gives it, with one row for each frame. None is what it does not say."""

    position: np.ndarray
    quat: np.ndarray
    joint_pos: np.ndarray
    fps: float | None = None
    joint_names: list[str] | None = None
    joint_vel: np.ndarray | None = None
    """Only where a tracker was trained on these very velocities."""
    stated_order: QuaternionOrder | None = None
    """The order of `quat`, where the file's own labels give it."""
    order_source: Literal["header", "manifest", None] = None
    """Where those labels are. None is a format that can have no other order."""
    usual_order: QuaternionOrder | None = None
    """The order that files of its kind mostly have."""
    body: str | None = None
    """The body that `position` and `quat` describe, if it is not the base."""
    bodies: BodyPositions | None = None
    joint_axes: np.ndarray | None = None
    """Each joint's axis in its own body, or zeros for a joint that never moves."""

    def __post_init__(self) -> None:
        frames = require_rows(self.joint_pos)
        for what, values, width in (("positions", self.position, 3), ("rotations", self.quat, 4)):
            if values.shape != (frames, width):
                raise InputError(
                    f"its base's {what} have shape {values.shape}, not {(frames, width)}"
                )
        if self.joint_names is not None and len(self.joint_names) != self.joint_pos.shape[1]:
            raise InputError(
                f"it names {len(self.joint_names)} joints, and has angles for "
                f"{self.joint_pos.shape[1]}"
            )


def require_rows(values: np.ndarray) -> int:
    """Returns the number of frames in an array, which must have a row for each."""
    if values.ndim != 2:
        raise InputError(f"expected one row for each frame, not an array of shape {values.shape}")
    return len(values)


def w_first(quat: np.ndarray, order: QuaternionOrder) -> np.ndarray:
    """Quaternions in the given order, as wxyz."""
    return quat if order == "wxyz" else quat[..., [3, 0, 1, 2]]


def order_of_labels(labels: list[str]) -> QuaternionOrder | None:
    """The order that four labels such as `qw, qx, qy, qz` spell, if they spell one."""
    letters = "".join(label[-1:].lower() for label in labels)
    return next((order for order in QUATERNION_ORDERS if order == letters), None)
