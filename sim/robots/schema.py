"""The keys of a `robot.yaml`, and what is stored so that the same robot can be loaded again."""

import json
from functools import cached_property
from typing import Literal, NamedTuple, Self

from pydantic import Field, PositiveFloat, field_serializer, model_validator

from ...files import assets
from ...files.documents import Schema, Vector3
from ...files.hashes import digest_of
from ...files.paths import InnerPath
from ...files.user_files import UserFiles
from .arms import Arm
from .joints import MAX_FEET, PerJoint, in_canonical_order
from .measured import Measured, MeasuredMotors
from .motors import Motor

# The order of a user's files stands for `mesh_files`. Only importers read `motor_order`.
_NOT_READ = {"format", "name", "title", "licence", "downloads", "motor_order", "mesh_files"}
_BY_PATTERN = ("stance", "kp", "kd", "armature", "damping", "friction_loss", "torque_limit")


class Sole(NamedTuple):
    """The underside of a foot. Heel and toe are measured forwards from the ankle."""

    heel_m: float
    toe_m: float
    width_m: float


class LegEnd(Schema):
    """The last joint of one leg. Makers share joint names, so its place tells a Go1 from a Go2."""

    joint: str
    position_m: Vector3
    """In the base's frame, with every joint at 0."""


class Facts(Schema):
    """The `facts` key of a robot file. They apply to a model that has the joint of `leg_end`.

    A model may lack some of the family's joints, so a pattern here need not match any.
    """

    title: str
    maker: str
    leg_end: LegEnd
    mass_kg: PositiveFloat
    sole: Sole
    """The mass and the sole are those of the model that policies are usually trained on."""
    motor_order: list[str | None] | None = None
    speed_limit: dict[str, PositiveFloat] = {}
    motors: dict[str, Motor] = {}
    """These three give way to the robot file's own keys of the same names."""
    speed_step_rad_s: dict[str, PositiveFloat] = {}
    """The steps in which its encoders give joint speeds, by which its logs are recognised."""
    also_runs: str | None = None
    """Another family whose policies run on this robot, if it has their joints."""

    @field_serializer("sole")
    def _by_name(self, sole: Sole) -> dict[str, float]:
        return sole._asdict()


class Point(Schema):
    """A point that moves with a body."""

    body: str
    position_m: Vector3
    """In the body's frame."""


class Landmarks(Schema):
    """The bodies and points that suites, policies and cameras refer to."""

    feet: list[str] = Field(default=[], max_length=MAX_FEET)
    base: str | None = None
    """Where a push on the pelvis lands. Default: the body with the free joint."""
    chest: str | None = None
    left_shoulder: str | None = None
    right_shoulder: str | None = None
    trunk_position_m: Vector3 = (0, 0, 0)
    """In the base's frame, the point whose height tells whether the robot has fallen."""
    imu_position_m: Vector3 = (0, 0, 0)
    """In the base's frame."""
    head_camera: Point | None = None
    """It looks along its body's x axis."""
    markers: dict[str, Point] = {}
    """Points that motion tracking treats as bodies."""


class MeshEdit(Schema):
    """A change to every geom that draws one mesh."""

    position_m: Vector3 | None = None
    collides: bool = False
    replace_with: str | None = None
    """Another file to read the mesh from."""


class RobotFile(Schema):
    """A complete `robot.yaml`."""

    format: Literal[1] = 1
    name: str
    title: str = ""
    family: str = ""
    """Robots of one family run the same policies. Default: the name."""
    licence: str = ""
    mjcf: str = ""
    urdf: str = ""
    downloads: list[assets.Download] = []
    arm: Arm | None = None
    start_height_m: float = 0
    """Of the base's origin, which may lie on the floor or even beneath it."""
    raise_start_height: bool = False
    """Whether it starts higher for a policy whose pose would put its feet in the floor."""
    stance: PerJoint = 0.0
    kp: PerJoint
    kd: PerJoint
    kd_limit: PositiveFloat | None = None
    armature: PerJoint | None = None
    damping: PerJoint | None = None
    friction_loss: PerJoint | None = None
    torque_limit: PerJoint | None = None
    speed_limit: PerJoint | None = None
    motors: dict[str, Motor] = {}
    """By joint name pattern. Later patterns win."""
    real_motors: MeasuredMotors | None = None
    """What real robots of this make were found to have. It holds under `--motors real`."""
    measured: Measured | None = None
    """What was found on this very robot. It always holds, whatever a policy was trained with."""
    landmarks: Landmarks = Landmarks()
    motor_order: list[str | None] | None = None
    """The joints as the maker's SDK numbers them, with null for a number that is not used."""
    mesh_edits: dict[str, MeshEdit] = {}
    body_positions_m: dict[str, Vector3] = {}
    """Bodies to move, each within its parent's frame."""
    punch_reach_m: dict[str, PositiveFloat] = {}
    """The bodies that the tour punches, in order. Default: worked out from the model."""
    root: str | None = None
    """The robot's top body. It gets a free joint if it has none, and other top bodies go."""
    upright_quat: tuple[float, float, float, float] | None = None
    """Turns a model that was drawn in other axes so that z is up and x is forward. w is first."""
    welded_joints: list[str] = []
    """Joints to remove, which leaves their bodies fixed at the angle 0."""
    passive_joints: list[str] = []
    """Joints that have no motor."""
    ground_contact: Literal["feet", "model"] = "feet"
    """What decides a foot's contact with the ground: the foot alone, or MuJoCo's mix of the foot
    and the model's own floor."""
    self_collision: Literal["model", "legs", "none"] = "model"
    """Which of the robot's parts collide with each other."""
    condim: dict[str, Literal[1, 3, 4, 6]] = {}
    """By body name pattern, MuJoCo's contact dimension for that body's shapes."""
    solid_feet: bool = False
    """Makes a foot that would pass through the floor collide with it."""
    mass_from_shapes: bool = True
    """Whether a body that states no mass weighs as much as its shapes would if full of water."""
    obeys_up_axis: bool = False
    """Whether COLLADA meshes that say that y is up are turned, which ROS does not do."""
    rewire_policies: bool = True
    """Whether its family's policies, written for the built-in robot, are fitted to its joints by
    name. If not, they are taken as written for this model."""
    facts: Facts | None = None
    mesh_files: dict[str, InnerPath] = {}
    """By mesh name, the file that was found for it among the user's files."""
    missing_meshes: list[str] = []
    """Meshes whose files were not found, or that are flat. Their geoms are left out."""

    @property
    def model_file(self) -> str:
        """The name of the MJCF or URDF."""
        return self.urdf or self.mjcf

    @property
    def trunk_height_m(self) -> float:
        """How high the trunk starts, wherever the base has its origin."""
        return self.start_height_m + self.landmarks.trunk_position_m[2]

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        if bool(self.mjcf) == bool(self.urdf):
            raise ValueError("give either mjcf or urdf")
        if self.trunk_height_m < 0:
            raise ValueError("start_height_m puts the trunk beneath the floor")
        if not (self.arm or (self.trunk_height_m and self.landmarks.feet)):
            missing = "landmarks.feet" if self.trunk_height_m else "start_height_m"
            raise ValueError(f"{missing} is required, unless the robot is an arm")
        if self.upright_quat and not any(self.upright_quat):
            raise ValueError("upright_quat cannot be all zeros")
        return self


class Origin(Schema):
    """Where an inferred value came from."""

    text: str
    is_guess: bool = False
    """Nothing stated it, so a policy's config may replace it."""


class RobotSource(Schema):
    """A resolved robot: every value that a run reads, and where its model is."""

    file: RobotFile
    user_files: UserFiles | None = None
    inferred: dict[str, Origin] = {}
    """The keys of `file` that the user did not state. No run depends on it."""
    warnings: list[str] = []
    missing_solid_meshes: list[str] = []
    """The files of the missing meshes by which it collides or has its mass."""

    @property
    def family(self) -> str:
        """The name by which policies refer to this robot."""
        return self.file.family

    @cached_property
    def digest(self) -> str:
        """A fingerprint of all that can change a run or its scores, and of nothing else."""
        file = json.loads(self.file.model_dump_json(exclude=_NOT_READ), parse_int=float)
        # An arm's policy sees the drawn shapes, and a tour measures them unless a reach is stated.
        looks_count = bool(file["arm"]) or not file["punch_reach_m"]
        downloads = [one for one in self.file.downloads if looks_count or not one.optional]
        file["files"] = {
            name: one.pin_of(name)
            for one in downloads
            for name in one.files
            if not name.endswith(".jpg")  # MuJoCo reads none, so they only colour a picture.
        }
        if self.user_files:
            file.update(
                files=list(self.user_files.hashes.values()), mjcf=None, urdf=bool(file["urdf"])
            )
        if arm := file["arm"]:
            arm["fingers"] = list(arm["fingers"].items())
            if self.user_files:
                arm["gripper_mjcf"] = bool(arm["gripper_mjcf"])
        if head := file["landmarks"]["head_camera"]:
            del head["position_m"]  # Its body counts, since a head on the ground is a fall.
        for key in (*_BY_PATTERN, "speed_limit", "motors"):
            file[key] = in_canonical_order(file[key])
        for key in ("real_motors", "measured"):
            del file[key]
            if measured := getattr(self.file, key):
                file[key] = measured.for_digest()
        if facts := file["facts"]:
            patterns = [in_canonical_order(facts[key]) for key in ("speed_limit", "motors")]
            file["facts"] = [facts["leg_end"]["joint"], *patterns]
        for key in ("punch_reach_m", "mesh_edits", "condim"):  # Their order has a meaning.
            file[key] = list(file[key].items())
        for key in ("welded_joints", "passive_joints", "missing_meshes"):
            file[key] = sorted(file[key])
        return digest_of(json.dumps(file, sort_keys=True))

    @cached_property
    def content_key(self) -> str:
        """A fingerprint of its names and looks as well, for caches."""
        return digest_of([self.file.model_dump_json(), self.user_files and self.user_files.hashes])

    def runs(self, family: str) -> bool:
        """Whether policies made for `family` are meant for this robot too."""
        return family.lower() in (self.family, self.file.facts and self.file.facts.also_runs)

    def origins(self) -> list[str]:
        """Returns an indented line for each inferred value, or for several of one origin."""
        keys_by_origin: dict[str, list[str]] = {}
        for key, origin in self.inferred.items():
            keys_by_origin.setdefault(origin.text, []).append(key)
        return [f"  {', '.join(keys)}: {text}" for text, keys in keys_by_origin.items()]

    def account(self) -> list[str]:
        """Returns lines that tell the user what was inferred and what to beware of."""
        name = self.file.model_file.rpartition("/")[2]
        heading = f"Inferred from {name} (`surefoot robots import` lets you edit):"
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return [heading, *self.origins(), *warnings] if self.inferred else warnings
