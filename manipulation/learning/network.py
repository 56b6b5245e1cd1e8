"""The small pixel policy, in torch for training and as ONNX for everything else."""

import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch import Tensor, nn

from ...files.atomic import write_bytes
from ...files.errors import InputError, error_context
from ...policies.networks import open_session
from ..hand import DELTA_SIZE
from ..pixels import STATE_SIZE
from .examples import CHUNK, IMAGE_PX, PROMPT_SIZE, Examples

BATCH = 64

_CONVOLUTIONS = ((3, 16, 4, 2), (16, 16, 4, 2), (16, 32, 3, 1))  # In, out, kernel, stride.
_MAP_PX = IMAGE_PX // 4
_KEYPOINTS = _CONVOLUTIONS[-1][1]
_WIDTHS = (4 * _KEYPOINTS + STATE_SIZE + PROMPT_SIZE, 256, 256, 256, CHUNK * DELTA_SIZE)
_STATE_CENTRE = np.array([0.46, 0, 0.58, 0, 0.5], np.float32)
_STATE_SPREAD = np.array([0.1, 0.15, 0.08, 0.6, 0.25], np.float32)
_TICKS = np.linspace(-1, 1, _MAP_PX, dtype=np.float32)
_GRID = np.stack(np.meshgrid(_TICKS, _TICKS), axis=-1).reshape(-1, 2)


class Keypoints(nn.Module):
    """A small CNN with a spatial softmax, which gives an image position for each channel."""

    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Conv2d(*sizes, padding=1) for sizes in _CONVOLUTIONS)
        for name, weight in self.named_parameters():
            if name.endswith("weight"):  # Larger than torch's, or every softmax starts out flat.
                nn.init.kaiming_normal_(weight)

    def forward(self, image: Tensor) -> Tensor:
        """Returns x and y for each channel, from images with values from 0 to 1."""
        maps = 4 * image - 2
        for number, layer in enumerate(self.layers):
            maps = layer(maps.relu() if number else maps)
        return (maps.flatten(2).softmax(dim=2) @ torch.from_numpy(_GRID)).flatten(1)


class SmallPolicy(nn.Module):
    """Maps both cameras' keypoints, the state and the prompt to a chunk of deltas."""

    def __init__(self) -> None:
        super().__init__()
        self.front, self.wrist = Keypoints(), Keypoints()
        self.layers = nn.ModuleList(nn.Linear(*pair) for pair in itertools.pairwise(_WIDTHS))
        self.down, self.up = nn.ParameterList(), nn.ParameterList()
        """LoRA's A and B for each linear layer, which then computes W x + b + B A x."""

    def add_adapter(self, rank: int) -> None:
        """Adds LoRA matrices and freezes all else. B starts at zero, so outputs are kept."""
        self.requires_grad_(False)
        for inputs, outputs in itertools.pairwise(_WIDTHS):
            self.down.append(nn.Parameter(torch.randn(rank, inputs) / math.sqrt(inputs)))
            self.up.append(nn.Parameter(torch.zeros(outputs, rank)))

    def keypoints(self, images: Tensor) -> Tensor:
        """Returns the keypoints of uint8 images, by frame, camera, row, column and colour."""
        front, wrist = (images[:, camera].permute(0, 3, 1, 2) / 255 for camera in (0, 1))
        return torch.cat([self.front(front), self.wrist(wrist)], dim=1)

    def forward(self, keypoints: Tensor, state: Tensor, prompt: Tensor) -> Tensor:
        """Returns a chunk of deltas for each row."""
        state = (state - torch.from_numpy(_STATE_CENTRE)) / torch.from_numpy(_STATE_SPREAD)
        hidden = torch.cat([keypoints, state, prompt], dim=1)
        for number, layer in enumerate(self.layers):
            given = hidden.relu() if number else hidden
            hidden = layer(given)
            if len(self.up):
                hidden = hidden + given @ self.down[number].T @ self.up[number].T
        return hidden.reshape(-1, CHUNK, DELTA_SIZE)


def train(
    policy: SmallPolicy, examples: Examples, steps: int, learning_rate: float
) -> Iterator[float]:
    """Trains the weights that are not frozen, and yields each step's mean absolute error."""
    images, state, prompt, deltas = map(torch.from_numpy, examples)
    known = None
    if not any(weight.requires_grad for weight in policy.front.parameters()):
        known = torch.cat([policy.keypoints(some) for some in images.split(256)])
    learnt = [weight for weight in policy.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(learnt, learning_rate, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, learning_rate, steps, pct_start=0.1)
    for _ in range(steps):
        rows = torch.randint(len(images), (BATCH,))
        keypoints = policy.keypoints(images[rows]) if known is None else known[rows]
        loss = (policy(keypoints, state[rows], prompt[rows]) - deltas[rows]).abs().mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        yield loss.item()


def load_weights(path: Path) -> SmallPolicy:
    """Reads a small policy without an adapter from its ONNX file."""
    open_session(path)  # Says what is wrong with a file that is no network at all.
    policy = SmallPolicy()
    with error_context(path):
        tensors = onnx.load(path, load_external_data=False).graph.initializer
        shapes = {tensor.name: tuple(tensor.dims) for tensor in tensors}
        expected = {name: tuple(values.shape) for name, values in policy.state_dict().items()}
        if "up.0" in shapes or not expected.items() <= shapes.items():
            raise InputError("only a small policy with no adapter yet can be adapted")
    weights = {
        t.name: torch.tensor(numpy_helper.to_array(t)) for t in tensors if t.name in expected
    }
    policy.load_state_dict(weights)
    return policy


def save_onnx(policy: SmallPolicy, path: Path) -> None:
    """Writes the policy as ONNX, with any adapter apart from the weights that it adapts."""
    constants = {name: values.numpy() for name, values in policy.state_dict().items()}
    nodes = []

    def node(operator: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        names = []
        for given in inputs:
            if isinstance(given, str):
                names.append(given)
            else:
                names.append(f"constant{len(constants)}")
                constants[names[-1]] = np.asarray(given)
        nodes.append(helper.make_node(operator, names, [name or f"t{len(nodes)}"], **attributes))
        return nodes[-1].output[0]

    parts = []
    for camera in ("front", "wrist"):
        maps = node("Sub", node("Mul", camera, np.float32(4)), np.float32(2))
        for number, (*_, stride) in enumerate(_CONVOLUTIONS):
            weights = (f"{camera}.layers.{number}.{part}" for part in ("weight", "bias"))
            given = node("Relu", maps) if number else maps
            maps = node("Conv", given, *weights, strides=[stride] * 2, pads=[1] * 4)
        attention = node("Softmax", node("Reshape", maps, [1, _KEYPOINTS, -1]), axis=2)
        parts.append(node("Flatten", node("MatMul", attention, _GRID)))
    state = node("Div", node("Sub", "state", _STATE_CENTRE), _STATE_SPREAD)
    hidden = node("Concat", *parts, state, "prompt", axis=1)
    for number in range(len(policy.layers)):
        given = node("Relu", hidden) if number else hidden
        hidden = node("Gemm", given, f"layers.{number}.weight", f"layers.{number}.bias", transB=1)
        if len(policy.up):
            low_rank = node("Gemm", given, f"down.{number}", transB=1)
            hidden = node("Gemm", low_rank, f"up.{number}", hidden, transB=1)
    node("Reshape", hidden, [1, CHUNK, DELTA_SIZE], name="nudges")

    def tensor(name: str, *shape: int) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, (1, *shape))

    images = [tensor(camera, 3, IMAGE_PX, IMAGE_PX) for camera in ("front", "wrist")]
    graph = helper.make_graph(
        nodes,
        "small",
        [*images, tensor("state", STATE_SIZE), tensor("prompt", PROMPT_SIZE)],
        [tensor("nudges", CHUNK, DELTA_SIZE)],
        [numpy_helper.from_array(values, name) for name, values in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    with error_context(path):
        write_bytes(path, model.SerializeToString())
