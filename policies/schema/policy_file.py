"""The top level of a `policy.yaml`."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator

from ...files.assets import Download
from ...files.documents import Schema
from ...sim.collisions import GeomContact
from ...sim.control import Role
from ...sim.robots.joints import PerJoint
from .action import ActionRule, Actuators, Generator
from .commands import Clock, Commands, DeadBandMeasure, Standing, SteeringRule
from .observation import Helper, History, Statistics, Term
from .program import DeployProgram

Restriction = Literal["non-commercial", "none declared", "simulation only"]
_KEYS_OF_A_PROGRAM = (
    *("format", "name", "title", "homepage", "licence", "unverified", "draft", "robot"),
    *("period_s", "commands", "dead_band", "dead_band_of", "steering", "program"),
)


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
    draft: str = ""
    """Why this wiring is not known to be right. A draft can be driven and checked, not scored."""
    robot: str = "g1"
    robot_joints: list[str] | None = None
    """That robot's joints in its model's order. Default: those of the built-in robot, if any."""
    joint_map: dict[str, str] = {}
    """For a model that lacks one of the policy's joints: the name that it has there."""
    downloads: list[Download] = []
    period_s: float = Field(default=0.02, ge=0.0001, le=1)
    commands: Commands = Commands()
    dead_band: NonNegativeFloat = 0
    """Each part of a velocity command that is smaller than this is zeroed."""
    dead_band_of: DeadBandMeasure = "each"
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
    program: DeployProgram | None = None
    """A deploy program, which likewise does it all. `period_s` is then how often it is served."""

    network: str | None = None
    standing_network: str | None = None
    recurrent: dict[str, str] = {}
    """State input to the output that feeds it, where their names do not say."""
    output: str | None = None
    """The output that holds the actions. Default: the first, or the only one of their width."""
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
    collisions: dict[str, GeomContact] = {}
    """The contact settings of training, by geom name pattern. Later patterns win."""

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
        needed = ("network", "kp", "kd", "action", "observation")
        if self.program:
            fields = type(self).model_fields
            stated = (key for key, value in self if value != fields[key].default)
            if odd := [key for key in stated if key not in _KEYS_OF_A_PROGRAM]:
                raise ValueError(f"{odd[0]} has no effect on a program; remove it")
        if self.adapter or self.program:
            needed = ()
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
        return bool(self.adapter or self.server or self.program)

    @property
    def is_on_wall_clock(self) -> bool:
        """Whether it is a program that runs in real time, so that its runs do not repeat."""
        return bool(self.program and self.program.clock == "wall")

    @property
    def may_change_unseen(self) -> bool:
        """Whether it opens files of its own, and so only its actions can show that it changed."""
        return bool(self.adapter or (self.program and not self.is_on_wall_clock))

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
        names += [network.file for network in self.actuators.networks if not network.download]
        names.append(self.own_motion and self.own_motion.file)
        return [name for name in dict.fromkeys(names) if name]
