"""What a user asks of a benchmark, on the command line or from Python."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

Several = Annotated[list[str], Parameter(consume_multiple=True)]


@dataclass(frozen=True, kw_only=True)
class Request:
    """Which runs to make. An option that does not belong to the suite is refused."""

    __pydantic_config__ = {"extra": "forbid", "coerce_numbers_to_str": True}

    robot: str | None = None
    """A built-in robot, or a robot's YAML file. Default: the policy's own."""
    published: bool = False
    """Use the published protocol's robot model, physics and wiring, and compare with its table."""
    delay: float = 0
    """Extra actuator delay, in ms."""
    friction: float | None = None
    """Lower the feet's friction to this."""
    payload: float = 0
    """Extra mass on the chest, in kg."""
    commercial: bool = False
    """Leave out the policies whose terms rule out use by a company."""
    retry_errors: bool = False
    """Make the runs that ended as errors again."""
    trust_code: bool = False
    """Run Python code that comes from the Hub."""
    seeds: str | None = None
    """Tours: such as 0-499 or 3,7,10-12. Default: 0-19."""
    tests: str | None = None
    """Scenarios, tracking, manipulation: only these, separated by commas."""
    repeats: int | None = None
    """Scenarios, manipulation: this many runs of each test."""
    force: bool = False
    """Scenarios: run a suite that asks for another robot or protocol."""
    splits: Several = field(default_factory=list)
    """Tracking: of locomotion, manipulation, ground and dance."""
    motions: Several = field(default_factory=list)
    """Tracking: your own folders or files, each a split. NAME=FOLDER renames one."""
    datasets_root: Path | None = None
    """Tracking: run MotionDecode from here. With --download the default is
    datasets/motiondecode."""
    download: bool = False
    """Tracking: fetch MotionDecode's splits at their pinned revisions."""
    skip_existing: bool = False
    """Tracking: check and rescore the trajectories that are kept, and redo any that is damaged."""
    motion_fps: float | None = None
    """Tracking: the rate of motion files that do not state it."""
    motion_quat: Literal["wxyz", "xyzw"] | None = None
    """Tracking: the quaternion order of motion files that do not state it."""
    spec: Path | None = None
    """Manipulation: a folder with the tasks and seeds. Default: the built-in ones."""
    max_steps: int | None = None
    """Manipulation: the length of an episode. Default: 450."""
    convention: Literal["axis", "libero"] | None = None
    """Manipulation: what a server is sent and answers. Default: axis if it says so, or libero."""
    server_timeout: float | None = None
    """Manipulation: how long to wait for a server's answer, in s. Default: 300."""
