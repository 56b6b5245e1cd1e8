"""How openpi's policies see an arm and command it.

A server and an exported dataset both go through here, so that training and evaluation agree.
"""

import math
from typing import Any, ClassVar

import mujoco
import numpy as np
from PIL import Image

from ..files.errors import InputError
from ..sim.control import Action
from .hand import Hand, quat_of
from .task import RATE_HZ


class Convention:
    """The layout of a server's requests, and the meaning of each row of its replies."""

    name: ClassVar[str]
    render_px: ClassVar[tuple[int, int]]
    actions_per_request: ClassVar[int]
    """How many rows of a reply are carried out before the next request."""
    request_keys: ClassVar[tuple[str, str, str]]
    """The keys of the front image, the wrist image and the state in a request."""
    action_size: int
    """The number of values in one row of actions."""

    def __init__(self, hand: Hand) -> None:
        self.hand = hand

    @property
    def initial_actions(self) -> np.ndarray:
        """The rows that are carried out before the first request."""
        return np.zeros((0, self.action_size))

    def image(self, rendered: np.ndarray) -> np.ndarray:
        """Returns a rendered image as the policy takes it."""
        return rendered

    def state(self, joint_pos: np.ndarray) -> np.ndarray:
        """Returns the state vector that the policy takes."""
        raise NotImplementedError

    def decode(self, row: np.ndarray, joint_pos: np.ndarray, last_targets: np.ndarray) -> Action:
        """Returns the joint targets for one row of actions."""
        raise NotImplementedError

    def encode(
        self, targets: np.ndarray, joint_pos: np.ndarray, last_targets: np.ndarray
    ) -> np.ndarray:
        """Returns the row that `decode` turns into these targets."""
        raise NotImplementedError

    def extra_fields(
        self, metadata: dict[str, Any], task_id: int, seed: int, call: int
    ) -> dict[str, Any]:
        """Returns what a request holds besides the images, the state and the prompt."""
        return {}


def _rotation_vector(quat: np.ndarray) -> np.ndarray:
    """Returns axis × angle, which can exceed π since the quaternion's sign is kept."""
    sine = float(np.linalg.norm(quat[1:]))
    return quat[1:] * (2 * math.atan2(sine, quat[0]) / sine if sine else 0)


class Libero(Convention):
    """Steps of the hand's pose. Position servos follow them, not LIBERO's torque controller."""

    name, render_px, actions_per_request = "libero", (256, 256), 5
    request_keys = "observation/image", "observation/wrist_image", "observation/state"
    _STEP_M, _STEP_RAD = 0.05, 0.5
    action_size = 7

    @property
    def initial_actions(self) -> np.ndarray:
        return np.tile([0.0, 0, 0, 0, 0, 0, -1], (10, 1))

    def image(self, rendered: np.ndarray) -> np.ndarray:
        # openpi turns a bottom-up frame by half a turn, which mirrors an upright one.
        mirrored = Image.fromarray(rendered[:, ::-1])
        return np.asarray(mirrored.resize((224, 224), Image.Resampling.BILINEAR))

    def state(self, joint_pos: np.ndarray) -> np.ndarray:
        position_m, rotation = self.hand.pose(joint_pos)
        quat = quat_of(rotation)
        # A hand that points down is near half a turn about x. This sign keeps that continuous.
        turn = _rotation_vector(quat * math.copysign(1, quat[1]))
        fingers_m = abs(joint_pos[self.hand.robot.fingers]) * (1, -1)
        return np.concatenate([position_m, turn, fingers_m], dtype=np.float32)

    def decode(self, row: np.ndarray, joint_pos: np.ndarray, last_targets: np.ndarray) -> Action:
        row, (position_m, rotation) = np.clip(row, -1, 1), self.hand.pose(joint_pos)
        if row[3:6].any():
            quat, turn = np.array([1.0, 0, 0, 0]), np.empty(9)
            mujoco.mju_quatIntegrate(quat, row[3:6], self._STEP_RAD)
            mujoco.mju_quat2Mat(turn, quat)
            rotation = turn.reshape(3, 3) @ rotation
        else:
            rotation = self.hand.pose(last_targets)[1]
        goal_m = position_m + self._STEP_M * row[:3]
        targets = self.hand.inverse_kinematics(joint_pos, goal_m, rotation)
        return self.hand.action(targets, grips=row[6] > 0)

    def encode(
        self, targets: np.ndarray, joint_pos: np.ndarray, last_targets: np.ndarray
    ) -> np.ndarray:
        (goal_m, goal), (position_m, rotation) = map(self.hand.pose, (targets, joint_pos))
        quat = quat_of(goal @ rotation.T)
        turn = _rotation_vector(quat * math.copysign(1, quat[0])) / self._STEP_RAD
        grip = 1 if self.hand.openness(targets) < 0.5 else -1
        return np.clip([*(goal_m - position_m) / self._STEP_M, *turn, grip], -1, 1)


class Axis(Convention):
    """Joint velocities that add up in the command, by `qvla.policy_server/1`."""

    name, render_px, actions_per_request = "axis", (640, 360), 8
    request_keys = "base_0_rgb", "left_wrist_0_rgb", "state"
    _NOISE_TAG = 0x41584953
    _MAX_NOISE_SIDE = 1024

    def __init__(self, hand: Hand) -> None:
        super().__init__(hand)
        self.action_size = len(hand.arm_joints) + 1

    def state(self, joint_pos: np.ndarray) -> np.ndarray:
        closedness = min(max(1 - self.hand.openness(joint_pos), 0), 1)
        return np.array([*joint_pos[self.hand.arm_joints], closedness], np.float32)

    def decode(self, row: np.ndarray, joint_pos: np.ndarray, last_targets: np.ndarray) -> Action:
        targets = last_targets.copy()
        targets[self.hand.arm_joints] += row[:-1] / RATE_HZ
        return self.hand.action(targets, grips=row[-1] >= 0.5)

    def encode(
        self, targets: np.ndarray, joint_pos: np.ndarray, last_targets: np.ndarray
    ) -> np.ndarray:
        velocity = (targets - last_targets)[self.hand.arm_joints] * RATE_HZ
        return np.append(velocity, self.hand.openness(targets) < 0.5)

    def extra_fields(
        self, metadata: dict[str, Any], task_id: int, seed: int, call: int
    ) -> dict[str, Any]:
        if not metadata.get("supports_client_noise"):
            return {}
        shape: list[Any] = [metadata.get("action_horizon"), metadata.get("action_dim")]
        if not all(isinstance(side, int) and 0 < side <= self._MAX_NOISE_SIDE for side in shape):
            raise InputError(f"its action_horizon and action_dim are no usable shape: {shape}")
        sequence = np.random.SeedSequence([self._NOISE_TAG, task_id, seed, call])
        generator = np.random.Generator(np.random.Philox(sequence))
        return {"__noise__": generator.standard_normal(shape, np.float32)}


CONVENTIONS = {kind.name: kind for kind in (Libero, Axis)}
