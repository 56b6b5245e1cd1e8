from collections import deque

import numpy as np

from surefoot.policies import Adapter
from surefoot.sim import Action


class Counting(Adapter):
    def reset(self):
        self.generator = np.random.default_rng(1)
        self.last = deque(maxlen=2)

    def act(self, state, goal):
        self.last.append(self.generator.normal(0, 0.01))
        return Action(self.robot.stance + sum(self.last), 4 * self.robot.kp, self.robot.kd)
