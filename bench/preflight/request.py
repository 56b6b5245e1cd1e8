"""From a user's words and options to a preflight that has been checked and can run."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, field_validator

from ...diagnosis.options import ConditionOptions
from ...diagnosis.preflight.card import Card
from ...diagnosis.preflight.routine import IMPERFECT, Conditions
from ...files.errors import InputError
from ...files.paths import unused_path
from ...policies.lookup import find_policies_and_robot
from ...policies.motions import MotionOptions, QuaternionOrder, read_motion
from ...policies.source import PolicySource
from ...sim.model import Physics
from ...sim.motion import Motion
from ...sim.robots import RobotSource, load_robot
from .folder import document_of, require_room
from .running import HANG_TIMEOUT_S, run_preflight


class PreflightOptions(ConditionOptions):
    """The flags of `surefoot preflight`, which are also the keywords of `preflight`."""

    motors: Literal["ideal", "real"] = IMPERFECT.motors
    """The imperfect robot's motors. Real ones have friction, and lose torque with speed."""
    noise: float = Field(default=IMPERFECT.noise, ge=0, le=10)
    """The imperfect robot's sensor noise. 1 is what stock tasks train with."""
    randomize: float = Field(default=IMPERFECT.randomize, ge=0, le=10)
    """The imperfect robot's errors in mass, centre of mass, friction, gains and strength."""
    delay: float = Field(default=IMPERFECT.delay_ms, ge=0, le=1000)
    """The imperfect robot's actuator delay, in ms."""
    robot: str | None = None
    """A built-in robot, a Menagerie name, or an MJCF, URDF or YAML file. Default: the policy's."""
    motion: Path | None = None
    """For trackers: the motion to follow. Default: the tracker's own."""
    motion_fps: float | None = Field(default=None, ge=1, le=1000)
    """The rate of a motion file that does not state it."""
    motion_quat: QuaternionOrder | None = None
    """The quaternion order of a motion file that does not state it."""
    jobs: int | None = Field(default=None, ge=1, le=1024)
    """How many processes to use. Default: one for each core."""
    hang_timeout: float = Field(default=HANG_TIMEOUT_S, gt=0, le=86_400)
    """A policy fails if one run or search takes longer than this, in s."""
    trust_code: bool = False
    """Run Python code that comes from the Hub."""

    @field_validator("robot", mode="before")
    @classmethod
    def _path_as_text(cls, value: Any) -> Any:
        return os.fspath(value) if isinstance(value, os.PathLike) else value

    @property
    def imperfect_robot(self) -> Conditions:
        """Those of the imperfect robot."""
        return self.conditions(Physics(), IMPERFECT)


class PreflightRequest(NamedTuple):
    """What a user has asked for, with every name looked up."""

    policies: list[PolicySource]
    robot: RobotSource
    motion: Motion | None
    out: Path
    options: PreflightOptions

    @staticmethod
    def of(
        words: Sequence[str | os.PathLike[str]],
        out: str | os.PathLike[str] | None,
        options: PreflightOptions,
        say: Callable[[str], None],
    ) -> "PreflightRequest":
        """Finds the policies, robot and motion, and refuses a folder that holds other results."""
        if not all(isinstance(word, str | os.PathLike) for word in (*words, out or "")):
            raise InputError("give each policy, and out, as a name or a path; unpack a list with *")
        policies, robot = find_policies_and_robot(
            [os.fspath(word) for word in words],
            options.robot,
            say,
            role="tracker" if options.motion else None,
            trust_code=options.trust_code,
        )
        motion, hints = None, MotionOptions(options.motion_fps, options.motion_quat)
        if options.motion:
            motion = read_motion(options.motion, load_robot(robot), hints, warn=say)
        elif options.motion_fps or options.motion_quat:
            raise InputError(
                "--motion-fps and --motion-quat describe a file; name it with --motion"
            )
        folder = unused_path(Path("runs/preflight")) if out is None else Path(out)
        require_room(folder, [policy.label for policy in policies])
        return PreflightRequest(policies, robot, motion, folder, options)

    def run(self, on_progress: Callable[[float], object] = lambda share: None) -> list[Card]:
        """Runs the preflight and writes its folder."""
        return run_preflight(
            self.policies,
            self.robot,
            self.out,
            conditions=self.options.imperfect_robot,
            motion=self.motion,
            jobs=self.options.jobs,
            hang_timeout_s=self.options.hang_timeout,
            on_progress=on_progress,
        )

    def document(self, cards: Sequence[Card]) -> dict[str, Any]:
        """Returns the cards as JSON data, with commands that work from the current folder."""
        found = document_of(cards, self.robot, self.options.imperfect_robot, self.out)
        return found | {"out": str(self.out)}
