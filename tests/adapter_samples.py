"""The source of a small policy written in Python."""

ADAPTER = """
import numpy as np
from surefoot.policies import Adapter
from surefoot.sim import Action

class Swayer(Adapter):
    def reset(self):
        self.calls = np.zeros(1)

    def act(self, state, goal):
        self.calls += 1
        if self.calls > LIMIT:
            raise RuntimeError("tired")
        robot, steered = self.robot, goal.waypoint and (goal.waypoint.distance_m, 0, 0)
        return Action(robot.stance + 0.01 * np.sin(self.calls), 8 * robot.kp, robot.kd,
        velocity=steered)

LIMIT = 10**9
"""
