"""What passes between the episode and a policy on each tick.

Per-joint arrays follow the robot's `joint_names`. Units are m, rad, s and N·m.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

import numpy as np

from ..files.errors import InputError

if TYPE_CHECKING:
    from .collisions import GeomContact
    from .events import Release
    from .motion import Reference
    from .robots import Robot
    from .world import World

Role = Literal["walker", "tracker", "manipulator"]
"""What kind of goal a policy follows."""

Snapshot = dict[str, Any]
"""JSON data, except that NumPy arrays may stand anywhere."""


class Sensors(Protocol):
    """Readings that few policies use. Each is worked out only when it is asked for."""

    def joint_torque_nm(self) -> np.ndarray:
        """Returns what each motor gave on the last physics step."""
        ...

    def foot_forces_n(self) -> np.ndarray:
        """Returns the force on each foot in the world frame, as rows in the order of the feet."""
        ...

    def ground_heights_m(self, points_m: np.ndarray) -> np.ndarray:
        """Returns the height of the ground under rows of world x and y."""
        ...

    def imu_acceleration_m_s2(self) -> np.ndarray:
        """Returns what the IMU felt on the last physics step, in the base's frame."""
        ...


@dataclass(slots=True)
class State:
    """What the robot senses on one tick."""

    joint_pos: np.ndarray
    joint_vel: np.ndarray
    base_quat_wxyz: np.ndarray
    base_ang_vel: np.ndarray
    """In the base's frame."""
    base_lin_vel_world: np.ndarray
    """No real robot can measure this, nor the position."""
    base_pos_world: np.ndarray = field(default_factory=lambda: np.zeros(3))
    sensors: Sensors | None = None
    """Always there in an episode, and valid until `act` returns."""
    earlier: "Mapping[float, State] | None" = None
    """The state as it was each of the policy's `reading_ages_s` ago."""

    @property
    def base_rotation(self) -> np.ndarray:
        """The matrix that turns vectors from the base's frame to the world's."""
        w, x, y, z = self.base_quat_wxyz.tolist()
        return np.array(
            [
                [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
                [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
                [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
            ]
        )

    @property
    def gravity(self) -> tuple[float, float, float]:
        """The world's down in the base's frame: (0, 0, -1) when upright."""
        w, x, y, z = self.base_quat_wxyz.tolist()
        return 2 * (w * y - x * z), -2 * (y * z + w * x), 2 * (x * x + y * y) - 1


@dataclass(slots=True)
class Waypoint:
    """Where the robot should be, from where it is, in its heading frame."""

    forward_m: float
    left_m: float
    yaw_error_rad: float
    is_new: bool

    @property
    def distance_m(self) -> float:
        """How far away it is, over the ground."""
        return math.hypot(self.forward_m, self.left_m)


class ReferenceFrame(NamedTuple):
    """The frame of a motion that a tracker should reach. `reference.qpos[frame]` is its pose."""

    reference: "Reference"
    frame: int


class Instruction(Protocol):
    """What an arm is asked to do, and its cameras."""

    @property
    def prompt(self) -> str:
        """The task in words."""
        ...

    def look(self, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
        """Draws and returns the front and wrist cameras' RGB images, top row first."""
        ...


@dataclass(slots=True)
class Goal:
    """What the task asks for: the instruction, reference frame or waypoint, else the velocity."""

    hold_pose: np.ndarray
    """Where the joints that the policy does not own are held."""
    velocity: Sequence[float] = (0.0, 0.0, 0.0)
    """Forward and left in m/s, counter-clockwise in rad/s."""
    waypoint: Waypoint | None = None
    taken: np.ndarray | None = None
    """A mask of joints that follow `hold_pose` even if the policy would own them."""
    reference_frame: ReferenceFrame | None = None
    instruction: Instruction | None = None


@dataclass(slots=True)
class Action:
    """What a policy asks of the motors. Joints that are not `owned` are held by the robot's gains.

    A motor gives kp × (target − its angle) + kd × (speed − its speed) + torque, up to its limit.
    """

    targets: np.ndarray
    kp: np.ndarray
    kd: np.ndarray
    owned: np.ndarray | None = None
    """A mask. Default: every joint."""
    torque_limit: np.ndarray | None = None
    """The robot's limit holds where it is lower, and is the default."""
    velocity: Sequence[float] | None = None
    """The command that the policy followed, if it steered for itself."""
    speed: np.ndarray | None = None
    """The speed that each joint should have, in rad/s, as for a wheel. Default: 0."""
    torque: np.ndarray | None = None
    """A torque to add at each joint, in N·m. Default: 0."""


class MotorCommand(NamedTuple):
    """What the motors are sent: an `Action` that has been checked and covers every joint.

    Its arrays are never changed, so commands can share them.
    """

    angle_rad: np.ndarray
    speed_rad_s: np.ndarray
    kp: np.ndarray
    kd: np.ndarray
    torque_nm: np.ndarray
    torque_limit_nm: np.ndarray

    @staticmethod
    def holding(robot: "Robot", pose_rad: np.ndarray) -> "MotorCommand":
        """Returns the command that holds a pose with the robot's own gains."""
        zeros = np.zeros(len(pose_rad))
        angle, kp, kd, limit = np.array(
            [pose_rad, robot.kp, robot.kd, robot.torque_limit], np.float32
        )
        return MotorCommand(angle, zeros, kp, kd, zeros, limit)


class ActuatorNetwork(Protocol):
    """A network that stands for the motors of some joints. It keeps no state of its own."""

    joints: np.ndarray
    """The joints' indices."""
    period_s: float

    def initial_state(self) -> list[np.ndarray]:
        """Returns its state after a reset."""
        ...

    def __call__(
        self, error_rad: np.ndarray, speed_rad_s: np.ndarray, state: list[np.ndarray]
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """Returns each joint's torque and a new state. The error is the target less the angle."""
        ...


@dataclass(frozen=True, eq=False)
class ActuatorModel:
    """The drives as a policy's trainer modelled them. None or NaN leaves the robot's own value."""

    armature: np.ndarray | None = None
    damping: np.ndarray | None = None
    friction_loss: np.ndarray | None = None
    stall_torque_nm: np.ndarray | None = None
    no_load_speed_rad_s: np.ndarray | None = None
    """With the stall torque, the line along which a DC motor loses torque with speed."""
    driving_torque_nm: np.ndarray | None = None
    """A limit on the torque along the motion."""
    speed_cap_rad_s: np.ndarray | None = None
    min_delay_s: float = 0.0
    """Commands take at least this long to reach the motors, whatever a run's conditions are."""
    pd_period_s: float = 0.0
    """The PD loops run this often, and hold their torque in between. 0 is every physics step."""
    pd_age_s: float = 0.0
    """Loops that hold their torque read the joints as those were this long before."""
    networks: tuple[ActuatorNetwork, ...] = ()
    collisions: tuple[tuple[str, "GeomContact"], ...] = ()
    """The trainer's contact settings, by geom name pattern."""

    def equals(self, other: "ActuatorModel") -> bool:
        """Whether the two would give the same drives."""
        return all(
            np.array_equal(ours, theirs, equal_nan=True)
            if isinstance(ours, np.ndarray) and isinstance(theirs, np.ndarray)
            else type(ours) is type(theirs) and ours == theirs
            for ours, theirs in zip(vars(self).values(), vars(other).values(), strict=True)
        )


ROBOTS_OWN_ACTUATORS = ActuatorModel()


class ProgramError(InputError):
    """A deploy program cannot go on. The message says why."""


class LateError(ProgramError):
    """The simulation has not kept up with a deploy program on the wall clock."""


class Program(Protocol):
    """What the episode needs of a policy that is a deploy program, in a process of its own."""

    def before_tick(self, world: "World", tick_steps: int) -> "Release | None":
        """Starts it if it is not running, and then returns how the crane has left the robot."""
        ...

    def press(self, chord: str) -> None:
        """Presses a button of its remote, or several such as `L2+up`."""
        ...

    def set_overrun(self, overrun_s: float) -> None:
        """Makes it take this long to work out each command."""
        ...

    def stop(self) -> None:
        """Ends its process."""
        ...


@dataclass(frozen=True)
class PolicyInfo:
    """What a task may know about a policy."""

    role: Role
    period_s: float
    command_range: np.ndarray
    """Low and high for each axis of the velocity: shape (3, 2)."""
    default_pose: np.ndarray
    start: dict[str, Any]
    """The start state that it was trained from, as far as its files say."""
    delay_steps: tuple[int, int] | None
    """The range of actuator delay that it was trained with."""
    actuators: ActuatorModel = ROBOTS_OWN_ACTUATORS
    reading_ages_s: tuple[float, ...] = ()
    """How old the readings are that it takes beside the newest."""
    program: Program | None = None


class Policy(Protocol):
    """What the episode needs of a policy."""

    source: dict[str, Any]
    """JSON data from which the same policy can be loaded again, with its `label`."""
    info: PolicyInfo

    def reset(self) -> None:
        """Forgets the past."""
        ...

    def act(self, state: State, goal: Goal) -> Action:
        """Returns the joint targets and gains for one control tick."""
        ...

    def snapshot(self) -> Snapshot:
        """Returns everything that it remembers."""
        ...

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot."""
        ...
