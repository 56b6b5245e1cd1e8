"""The crane from which a robot hangs while a deploy program starts up."""

import mujoco
import numpy as np

from .actions import ActionChecker
from .control import Action, Goal, State
from .events import Release
from .sensors import RobotSensors
from .terrain import Floor
from .world import World

_ADJUSTED_EVERY_S = 0.1


class Crane:
    """Holds a copy of a world's robot upright, so that none of the task's time passes."""

    def __init__(self, world: World, tick_steps: int) -> None:
        self._robot = robot = world.robot
        self._world = held = World(robot, world.physics, Floor(), world.conditions, world.seed)
        held.stand(robot.stance, (0, 0, world.place[2]))
        self._usual_height_m = held.qpos.item(2)
        held.on_crane, held.crane_qpos = True, held.qpos[:7].copy()
        self._sensors, self._checker = RobotSensors(held), ActionChecker(robot)
        self._tick_steps, self._adjusted_s = tick_steps, -_ADJUSTED_EVERY_S

    def read(self) -> State:
        """Returns what the robot senses."""
        return self._sensors.read(self._tick_steps)

    def keep_feet_on_floor(self) -> None:
        """Raises or lowers the base to suit the legs."""
        world = self._world
        if world.time_s >= self._adjusted_s + _ADJUSTED_EVERY_S:
            self._adjusted_s = world.time_s
            world.crane_qpos[2] = self._robot.standing_height_m(world.joint_pos)

    def tick(self, action: Action) -> None:
        """Simulates one tick."""
        self._world.send(self._checker.command_for(action, Goal(self._robot.stance)))
        self._world.advance(self._tick_steps)

    def let_go(self) -> Release:
        """Returns how the robot stands now. The crane is then of no more use."""
        world = self._world
        if world.has_diverged:
            raise ValueError("the simulation blew up while the robot hung on the crane")
        release = Release(
            rise_m=float(world.crane_qpos[2]) - self._usual_height_m,
            joint_changes_rad=(world.joint_pos - self._robot.stance).tolist(),
            joint_vel=world.joint_vel.tolist(),
        )
        world.close()
        return release


def apply_release(world: World, release: Release) -> None:
    """Moves a robot from the start that its task gave it, as the program moved it on the crane."""
    world.qpos[2] += release.rise_m
    world.joint_pos += np.array(release.joint_changes_rad)
    world.joint_vel += np.array(release.joint_vel)
    mujoco.mj_forward(world.model, world.data)
