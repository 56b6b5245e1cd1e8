"""The `policy.yaml` format. docs/policy-format.md explains it with examples."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    field_validator,
    model_validator,
)

from ..files.assets import Download
from ..files.documents import Schema
from ..sim.control import Role
from ..sim.robots.joints import PerJoint

Range = tuple[float, float]
Numbers = float | list[float]
Restriction = Literal["non-commercial", "none declared", "simulation only"]

UNBOUNDED = 1e9
"""Stands for infinity in a clip, since JSON has no such number."""


def _finite_bounds(bounds: Any) -> Any:
    if not isinstance(bounds, list | tuple):
        return bounds
    return [math.copysign(UNBOUNDED, b) if b in (math.inf, -math.inf) else b for b in bounds]


Bounds = Annotated[Range, BeforeValidator(_finite_bounds)]
"""Low and high, of which either may be infinite."""


class Licence(Schema):
    """The terms under which a policy's weights may be used."""

    name: str = "not stated"
    restrictions: list[Restriction] = []
    """Any of these rules a policy out of `bench --commercial`."""

    def describe(self) -> str:
        """Returns the name and the restrictions, for a table."""
        if "none declared" in self.restrictions:
            return "none declared"
        return ", ".join([self.name, *self.restrictions])


class History(Schema):
    """How past frames of some terms are laid out in the network's input."""

    length: int = Field(default=1, ge=1, le=1000)
    layout: Literal["by_term", "by_frame"] = "by_term"
    order: Literal["oldest_first", "newest_first"] = "oldest_first"
    fill: Literal["first", "zeros"] = "first"
    """What stands in for the frames before the first."""
    skip: int = Field(default=0, ge=0, le=1000)
    """How many of the newest frames are left out."""


class Filter(Schema):
    """A linear filter: y[t] = b[0]·x[t] + b[1]·x[t-1] + ... − a[0]·y[t-1] − a[1]·y[t-2] − ..."""

    a: list[float] = Field(default=[], max_length=1000)
    b: list[float] = Field(min_length=1, max_length=1000)


class Modifier(Schema):
    """One step that changes a term's raw values."""

    scale: float = 1
    bias: float = 0
    clip: Bounds | None = None
    filter: Filter | None = None

    @model_validator(mode="after")
    def _one_step(self) -> Self:
        if len(self.model_dump(exclude_defaults=True)) > 1:
            raise ValueError("give one of scale, bias, clip and filter in each modifier")
        return self


class Term(Schema):
    """One observed quantity: modified, clipped, then scaled.

    With `terms`, it is a group of terms that share a history.
    """

    term: str | None = None
    terms: list["Term"] = []
    history: History | None = None
    scale: Numbers = 1.0
    clip: Bounds | None = None
    pick: list[int] | None = None
    """Which of its values, in what order."""
    joints: list[str] | None = None
    zero: list[str] = []
    """Joints that read as 0."""
    as_target: list[str] = []
    """Joints that read as if they had reached their last target."""
    lag: int = Field(default=0, ge=0, le=1000)
    """The value of this many ticks ago, and 0 before that."""
    value: list[float] | None = None
    """Of a `constant`."""
    body: str | None = None
    """The body that a reference term describes. Default: the tracker's anchor."""
    ahead: int = Field(default=0, ge=-1000, le=1000)
    """A reference term describes the motion this many frames later."""
    delay: int = Field(default=0, ge=0, le=1000)
    """The value of this many ticks ago, and the first value before that."""
    modifiers: list[Modifier] = []
    params: dict[str, Any] = {}
    """Settings of this kind of term, such as the grid of a `height_scan`."""

    @property
    def arguments(self) -> dict[str, Any]:
        """What the term's function is called with."""
        named = {"body": self.body, "ahead": self.ahead}
        return {key: value for key, value in named.items() if value} | self.params

    @property
    def signal_key(self) -> str:
        """The same text for terms that read the same values, whatever they then do with them."""
        return f"{self.term} {self.arguments} {self.modifiers}"

    @model_validator(mode="before")
    @classmethod
    def _bare_name(cls, data: Any) -> Any:
        return {"term": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.term is None) == (not self.terms):
            raise ValueError("give either term or terms")
        extra = self.model_dump(exclude_defaults=True, exclude={"terms", "history"})
        if self.terms and extra:
            raise ValueError(f"{min(extra)} belongs on a term, not on a group")
        if any(term.terms or term.history for term in self.terms):
            raise ValueError("the terms of a group share its history and cannot be groups")
        if (self.term == "constant") != (self.value is not None):
            raise ValueError("a constant needs a value, and no other term takes one")
        return self


class Statistics(Schema):
    """A mean and a standard deviation for each value."""

    mean: list[float]
    std: list[PositiveFloat]

    @model_validator(mode="after")
    def _same_length(self) -> Self:
        if len(self.mean) != len(self.std):
            raise ValueError("mean and std differ in length")
        return self


class Helper(Schema):
    """A network that runs first. Its output is an observation term under the helper's name."""

    network: str
    observation: list[Term]
    normaliser: Statistics | None = None
    output: Statistics | None = None


class Generator(Schema):
    """A network that predicts the next joint positions and velocities. Actions add to its pose."""

    network: str
    motion: Statistics
    """Positions, then velocities, in the robot's joint order."""
    command: Statistics
    command_smoothing: float = Field(gt=0, le=1)
    feedback: PerJoint
    """The share of the measured motion that is mixed into the predicted one."""


class Smoothing(Schema):
    """A moving average of the targets, which starts from the joints' angles."""

    weight: PerJoint
    """The share of the new target."""
    target_range: dict[str, Bounds] = {}
    """Limits the average."""


class ActionRule(Schema):
    """How outputs become joint targets: target = offset + scale × clipped output."""

    joints: list[str] | None = None
    scale: PerJoint
    offset: PerJoint | Literal["reference"] | None = None
    """Default: the default pose, and 0 for relative joints. `reference` is the motion's pose."""
    relative: list[str] = []
    """Joints whose target, once it is limited, is added to their angle at each physics step."""
    clip: PositiveFloat | None = None
    observed: Literal["clipped", "raw"] = "clipped"
    """Which of the two `last_action` holds."""
    target_range: Literal["joint_limits"] | dict[str, Bounds] | None = None
    smoothing: Smoothing | None = None
    ramp_s: NonNegativeFloat = 0
    """After a reset, the output's share in the target grows from 0 to 1 over this time."""

    @field_validator("clip", mode="before")
    @classmethod
    def _infinite_is_none(cls, clip: Any) -> Any:
        return None if clip == math.inf else clip

    @model_validator(mode="after")
    def _absolute_targets_only(self) -> Self:
        if self.relative and (self.offset == "reference" or self.target_range == "joint_limits"):
            raise ValueError("relative goes with neither the reference nor the joint_limits")
        return self


class Actuators(Schema):
    """The drives as the trainer modelled them. What is not given stays the robot's own."""

    armature: PerJoint | None = None
    damping: PerJoint | None = None
    friction_loss: PerJoint | None = None
    stall_torque_nm: PerJoint | None = None
    no_load_speed_rad_s: PerJoint | None = None
    """A DC motor's torque falls in a line from the stall torque at rest to 0 at this speed."""


class Standing(Schema):
    """The policy is told to stand while this measure of the command is under `below`, or 0."""

    measure: Literal["norm", "planar", "larger", "sum"] = "norm"
    """The length of (vx, vy, wz) or of (vx, vy); or the larger or the sum of the latter and
    |wz|."""
    below: NonNegativeFloat = 0


class FasterClock(Schema):
    """Shortens the gait clock's period as the commanded speed grows."""

    period_s: PositiveFloat
    speeds: Range
    """The period shortens from the clock's own to this one between these planar speeds."""


class Clock(Schema):
    """A gait clock. Phases are fractions of a cycle."""

    period_s: PositiveFloat
    offsets: list[float] = Field(default=[0.0], min_length=1)
    """One for each phase that the network sees, such as one per foot."""
    start: float = 0
    advances: Literal["before", "after"] = "after"
    """Whether the clock moves on before or after the network reads it."""
    stance_share: float = Field(default=0.5, gt=0, lt=1)
    while_standing: Literal["runs", "pauses", "restarts", "settles"] = "runs"
    restart: float | None = None
    """Default: `start`."""
    standing_shows: float | Literal["zeros"] | None = None
    """The phase that the network sees while it stands, or zeros for sine and cosine alike."""
    faster: FasterClock | None = None


class Commands(Schema):
    """The ranges of the velocity command: forward and left in m/s, turning in rad/s."""

    vx: Range = (-1.5, 1.5)
    vy: Range = (-1.5, 1.5)
    wz: Range = (-0.8, 0.8)

    @field_validator("vx", "vy", "wz")
    @classmethod
    def _low_then_high(cls, bounds: Range) -> Range:
        if bounds[0] > bounds[1]:
            raise ValueError("should be [low, high]")
        return bounds


class Approach(Schema):
    """Sets the speed from the distance alone, once the direction has been chosen."""

    gain: PositiveFloat
    speed_cap: PositiveFloat
    vx: Range
    vy: Range


class FaceTravel(Schema):
    """Far from the target, turn toward the direction of travel."""

    between_m: Range
    gain: PositiveFloat


class WalkLatch(Schema):
    """Tells the network to walk, even on the spot, until it has arrived."""

    distance_m: Range
    yaw_rad: Range


class SteeringRule(Schema):
    """How a waypoint becomes a velocity.

    Each latch sets below one value and clears above the other.
    """

    position_gain: PositiveFloat = 1.5
    yaw_gain: PositiveFloat = 1.5
    position_latch_m: Range = (0.10, 0.20)
    yaw_latch_rad: Range = (0.05, 0.12)
    speed_cap: PositiveFloat | None = None
    limits: Commands | None = None
    """Default: the policy's `commands`."""
    approach: Approach | None = None
    face_travel: FaceTravel | None = None
    walk_latch: WalkLatch | None = None
    min_forward: PositiveFloat | None = None
    """For a policy that cannot turn on the spot."""


class Training(Schema):
    """What scenario suites take from the training settings."""

    start: dict[str, Any] = {}
    delay_steps: tuple[int, int] | None = None


class OwnMotion(Schema):
    """The one motion that a tracker was trained on."""

    file: str
    """A motion file, or the network if the motion is inside it."""
    name: str = ""
    fps: PositiveFloat | None = None
    quaternion: Literal["wxyz", "xyzw"] | None = None


class Tracker(Schema):
    """Marks a policy that follows a motion instead of a velocity."""

    anchor: str | None = None
    """Default: the base."""
    motion: OwnMotion | None = None
    """For a tracker that knows only one."""
    primes_history: bool = False
    """Its history starts out filled with the frame before the first that it is told to reach."""
    phase_frames: int = Field(default=1, ge=1)
    """The period of `ref_phase`."""


class Server(Schema):
    """A policy that answers over openpi's wire protocol."""

    url: str = Field(pattern=r"^wss?://\S+$")
    convention: Literal["axis", "libero"] | None = None
    """Default: axis if the server's metadata asks for its noise, or else libero."""
    timeout_s: float = Field(default=300, gt=0, le=3600)


class PolicyFile(Schema):
    """The content of a `policy.yaml`."""

    format: Literal[1] = 1
    name: str = Field(min_length=1)
    title: str = ""
    homepage: str = ""
    licence: Licence = Licence()
    unverified: str = ""
    """Why this wiring has never been run on the real weights."""
    robot: str = "g1"
    downloads: list[Download] = []
    period_s: float = Field(default=0.02, ge=0.0001, le=1)
    commands: Commands = Commands()
    dead_band: NonNegativeFloat = 0
    """Each part of a velocity command that is smaller than this is zeroed."""
    steering: SteeringRule = SteeringRule()
    training: Training = Training()
    tracker: Tracker | None = None
    manipulator: Literal["expert", "pixels", "server", "adapter"] | None = None
    """Marks a policy for an arm, and says what drives it. `pixels` needs only a `network`."""
    server: Server | None = None
    task_networks: dict[str, str] = {}
    """For `pixels`: a network for each task by name, in place of `network`."""

    adapter: str | None = None
    """`file.py:Class` or an entry point, which then does all that the keys below describe."""

    network: str | None = None
    standing_network: str | None = None
    recurrent: dict[str, str] = {}
    """State input to the output that feeds it, where their names do not say."""
    output: str | None = None
    """The output that holds the actions. Default: the first."""
    flags_start: bool = True
    """An input named `is_init` is true on the first tick. Otherwise it never is."""
    helpers: dict[str, Helper] = {}
    generator: Generator | None = None

    joints: list[str] = ["*"]
    default_pose: PerJoint = 0.0
    kp: PerJoint | None = None
    kd: PerJoint | None = None
    torque_limit: PerJoint | None = None
    action: ActionRule | None = None
    hold: dict[str, float] = {}
    """Joints that the network does not drive, held at these angles with the policy's gains."""
    release: list[str] = []
    """Joints that are left to the robot's own stance and gains."""
    release_blend_s: NonNegativeFloat = 0
    rigid: list[str] = []
    """Joints that the training robot lacks. A robot that has them holds them stiffly at 0."""
    actuators: Actuators = Actuators()

    observation: list[Term] = []
    inputs: dict[str, list[Term]] = {}
    """Further inputs of the network, by name."""
    history: History | None = None
    """Of the whole observation, as one group."""
    observation_clip: PositiveFloat | None = None
    normaliser: Statistics | None = None
    clock: Clock | None = None
    standing: Standing = Standing()

    published: dict[str, Any] | None = None
    """Changes that give the wiring of the published benchmark."""

    @model_validator(mode="after")
    def _network_or_adapter(self) -> Self:
        needed = () if self.adapter else ("network", "kp", "kd", "action", "observation")
        if self.manipulator:
            pixels = () if self.task_networks else ("network",)
            needed = {"expert": (), "pixels": pixels}.get(self.manipulator, (self.manipulator,))
        if missing := [key for key in needed if getattr(self, key) in (None, [])]:
            raise ValueError(f"{missing[0]} is required")
        if self.history and any(term.terms or term.history for term in self.observation):
            raise ValueError("history covers the whole observation, so no term can have its own")
        if self.action and self.action.offset == "reference" and not self.tracker:
            raise ValueError("only a tracker has a reference to offset its actions from")
        return self

    @model_validator(mode="before")
    @classmethod
    def _defaults_for_an_arm(cls, data: Any) -> Any:
        is_for_an_arm = isinstance(data, dict) and data.get("manipulator")
        return {"robot": "arm", "period_s": 1 / 15} | data if is_for_an_arm else data

    @field_validator("robot")
    @classmethod
    def _lower_case(cls, family: str) -> str:
        return family.lower()

    @property
    def role(self) -> Role:
        """The kind of goal that the policy follows."""
        return "manipulator" if self.manipulator else "tracker" if self.tracker else "walker"

    @property
    def needs_trust(self) -> bool:
        """Whether it runs code or connects to a server, which the user must allow."""
        return bool(self.adapter or self.server)

    @property
    def own_motion(self) -> OwnMotion | None:
        """The one motion that a tracker knows, if it knows only one."""
        return self.tracker and self.tracker.motion

    @property
    def all_terms(self) -> list[Term]:
        """Every observation term of every network, with groups taken apart."""
        helpers = (helper.observation for helper in self.helpers.values())
        entries = [
            e for terms in (self.observation, *self.inputs.values(), *helpers) for e in terms
        ]
        return [term for entry in entries for term in entry.terms or [entry]]

    @property
    def data_files(self) -> list[str]:
        """The names of its networks and its motion."""
        names = [self.network, self.standing_network, self.generator and self.generator.network]
        names += [helper.network for helper in self.helpers.values()]
        names += self.task_networks.values()
        names.append(self.own_motion and self.own_motion.file)
        return [name for name in dict.fromkeys(names) if name]
