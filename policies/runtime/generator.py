"""A motion generator: a network that proposes a pose, to which the policy adds a residual."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...files.errors import InputError
from ...sim.control import Snapshot, State
from ...sim.robots.joints import per_joint_values
from ..networks import Network, open_session
from ..schema import Generator


class MotionGenerator:
    """Predicts the next joint positions and velocities from the last ones and the command."""

    def __init__(self, rule: Generator, folder: Path, joint_names: Sequence[str]) -> None:
        path, joints = folder / rule.network, len(joint_names)
        named = [open_session(path).get_inputs()[-1].name]
        self._network = Network(path, named, input_widths=[2 * joints, 3])
        widths = [*self._network.input_widths, self._network.output_width]
        if widths != [2 * joints, 3, 2 * joints] or len(rule.motion.mean) != 2 * joints:
            raise InputError(
                f"should map {2 * joints} motion values and a command to the next motion"
            )
        self._rule = rule
        self._mean, self._std = np.array(rule.motion.mean), np.array(rule.motion.std)
        feedback = per_joint_values(rule.feedback, joint_names, np.zeros(joints))
        self._feedback = np.tile(feedback, 2)
        self.reset()

    def reset(self) -> None:
        """Forgets the predicted motion and the smoothed command."""
        self._motion: np.ndarray | None = None
        self._command = np.zeros(3)

    def snapshot(self) -> Snapshot:
        """Returns the predicted motion and the smoothed command."""
        return {"motion": self._motion, "command": self._command}

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot."""
        self._motion, self._command = snapshot["motion"], snapshot["command"]

    def next_pose(self, state: State, velocity: Sequence[float]) -> np.ndarray:
        """Returns the predicted joint angles for this tick."""
        rule, measured = self._rule, np.concatenate([state.joint_pos, state.joint_vel])
        previous = measured if self._motion is None else self._motion
        self._command = self._command + rule.command_smoothing * (velocity - self._command)
        output = self._network(
            np.clip((previous - self._mean) / self._std, -3, 3),
            (self._command - rule.command.mean) / rule.command.std,
        )
        motion = np.clip(output * self._std + self._mean, -3.14, 3.14)
        self._motion = motion + self._feedback * (measured - motion)
        return motion[: len(state.joint_pos)]
