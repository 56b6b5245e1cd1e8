"""What drives an arm, by the `manipulator` key of its policy file."""

from pathlib import Path

from ..policies.adapter import Adapter
from ..policies.schema import PolicyFile
from ..sim.errors import needing_extra
from ..sim.robot import Robot
from .expert import Expert
from .pixels import PixelPolicy


def controller_for(file: PolicyFile, folder: Path, robot: Robot) -> Adapter:
    if file.manipulator == "server" and file.server:
        with needing_extra("manipulation", "a policy server"):
            from .server import ServerPolicy
        return ServerPolicy(robot, file.server)
    return Expert(robot) if file.manipulator == "expert" else PixelPolicy(robot, file, folder)
