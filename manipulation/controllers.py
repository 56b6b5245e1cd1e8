"""What drives an arm, by the `manipulator` key of its policy file."""

from pathlib import Path

from ..files.errors import requires_extra
from ..policies.adapter import CONTROLLERS, Adapter
from ..policies.schema import PolicyFile
from ..sim.robots import Robot
from .expert import Expert
from .pixels import PixelPolicy


def controller_for(file: PolicyFile, folder: Path, robot: Robot) -> Adapter:
    """Returns the expert, pixel policy or server client that a policy file asks for."""
    if file.manipulator == "server" and file.server:
        with requires_extra("manipulation", "a policy server"):
            from .server import ServerPolicy
        return ServerPolicy(robot, file.server)
    return Expert(robot) if file.manipulator == "expert" else PixelPolicy(robot, file, folder)


CONTROLLERS.add("manipulator", controller_for)
