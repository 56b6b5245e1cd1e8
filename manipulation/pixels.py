"""A local ONNX policy that sees both cameras. docs/manipulation.md gives its inputs and output."""

import re
import zlib
from pathlib import Path

import numpy as np

from ..files.errors import InputError, error_context
from ..policies.adapter import Adapter
from ..policies.networks import open_session
from ..policies.schema import PolicyFile
from ..sim.control import Action, Goal, Snapshot, State
from ..sim.robots import Robot
from .hand import DELTA_SIZE, Hand, yaw_of
from .task import task_of

STATE_SIZE = 5
MAX_PROMPT_SIZE = 65_536


def state_of(hand: Hand, joint_pos: np.ndarray) -> np.ndarray:
    """Returns the network's `state`: the grip's position, yaw and openness."""
    position_m, rotation = hand.pose(joint_pos)
    return np.array([*position_m, yaw_of(rotation), hand.openness(joint_pos)], np.float32)


def word_counts(prompt: str, size: int) -> np.ndarray:
    """Returns the network's `prompt`: the count of each word, hashed into `size` slots."""
    buckets = [zlib.crc32(word.encode()) % size for word in re.findall(r"\w+", prompt.lower())]
    return np.bincount(np.array(buckets, int), minlength=size).astype(np.float32)


class _PixelNetwork:
    def __init__(self, path: Path) -> None:
        self._session = open_session(path)
        shapes = {tensor.name: tensor.shape[1:] for tensor in self._session.get_inputs()}
        with error_context(path.name):
            match shapes:
                case {"front": [3, int(height), int(width)], "state": [size]} if (
                    shapes.get("wrist") == shapes["front"]
                    and size == STATE_SIZE
                    and shapes.keys() <= {"front", "wrist", "state", "prompt"}
                ):
                    self.size_px = width, height
                case _:
                    raise InputError(
                        "a policy for an arm takes front and wrist (1, 3, H, W), state "
                        f"(1, {STATE_SIZE}) and optionally prompt (1, N), but this one takes "
                        f"{', '.join(f'{name} {shape}' for name, shape in shapes.items())}"
                    )
            match shapes.get("prompt"):
                case None:
                    self._prompt_size = 0
                case [int(size)] if 0 < size <= MAX_PROMPT_SIZE:
                    self._prompt_size = size
                case shape:
                    raise InputError(f"its prompt should have a fixed width, not {shape}")

    def __call__(
        self, images: tuple[np.ndarray, ...], state: np.ndarray, prompt: str
    ) -> np.ndarray:
        front, wrist = (image.transpose(2, 0, 1) / np.float32(255) for image in images)
        feed = {"front": front[None], "wrist": wrist[None], "state": state[None]}
        if self._prompt_size:
            feed["prompt"] = word_counts(prompt, self._prompt_size)[None]
        deltas = np.asarray(self._session.run(None, feed)[0], float)
        if deltas.ndim != 3 or deltas.shape[2] != DELTA_SIZE or not deltas.size:
            raise InputError(f"it returned shape {deltas.shape}, not (1, steps, {DELTA_SIZE})")
        if not np.isfinite(deltas).all():
            raise InputError("it returned NaN or infinity")
        return deltas[0]


class PixelPolicy(Adapter):
    """Runs an ONNX network on camera images. Half of each chunk of deltas is carried out."""

    def __init__(self, robot: Robot, file: PolicyFile, folder: Path) -> None:
        super().__init__(robot)
        self._hand = Hand(robot)
        names = {None: file.network, **file.task_networks}
        self._networks = {task: _PixelNetwork(folder / n) for task, n in names.items() if n}

    def reset(self) -> None:
        self._queued = np.zeros((0, DELTA_SIZE))

    def snapshot(self) -> Snapshot:
        """Returns the deltas that are still to be carried out."""
        return {"coming": self._queued}

    def restore(self, snapshot: Snapshot) -> None:
        """Goes back to a snapshot."""
        self._queued = np.reshape(snapshot["coming"], (-1, DELTA_SIZE))

    def act(self, state: State, goal: Goal) -> Action:
        if not len(self._queued):
            task = task_of(goal)
            name = task.plan.scenery.name
            if not (network := self._networks.get(name) or self._networks.get(None)):
                raise InputError(f"it has no network for {name}")
            images = task.look(*network.size_px)
            deltas = network(images, state_of(self._hand, state.joint_pos), task.prompt)
            self._queued = deltas[: max(len(deltas) // 2, 1)]
        delta, self._queued = self._queued[0], self._queued[1:]
        return self._hand.delta_action(state.joint_pos, delta)
