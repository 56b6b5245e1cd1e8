"""Actuator networks: TorchScript files that give each joint's torque from its error and speed.

The joints are the batch. As Isaac Lab and mjlab call them, an LSTM takes (joints, 1, 2) and a pair
of states, and an MLP takes (joints, 2 × the length of its history).
"""

import zipfile
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ...files.errors import InputError, error_context
from ...files.hashes import sha256_of
from ..schema import ActuatorNetworkFile
from .graph import Graph, Shape, ShapeError
from .interpreter import Interpreter, Script
from .loading import new_session, sidecar_files, translation_errors
from .torch_archive import TorchArchive
from .torchscript import state_shapes


class LoadedActuatorNetwork:
    """An actuator network that is ready to run for some joints."""

    def __init__(self, file: ActuatorNetworkFile, path: Path, joints: np.ndarray) -> None:
        self._file, self.joints, self.period_s = file, joints, file.period_s
        count = len(joints)
        shape = (count, 1, 2) if file.kind == "lstm" else (count, 2 * len(file.history))
        sidecar_files(path)  # Names what is wrong with the file before anything reads it.
        with error_context(path):
            self._session, self._state_shape = _open(path, sha256_of(path), shape)
        self._scales = np.array([file.error_scale, file.speed_scale])

    def initial_state(self) -> list[np.ndarray]:
        """Returns an LSTM's two states or an MLP's history, all zeros."""
        if self._state_shape:
            return [np.zeros(self._state_shape, np.float32)] * 2
        return [np.zeros((len(self.joints), 2, max(self._file.history) + 1), np.float32)]

    def __call__(
        self, error_rad: np.ndarray, speed_rad_s: np.ndarray, state: list[np.ndarray]
    ) -> tuple[np.ndarray, list[np.ndarray]]:
        """Returns each joint's torque and a new state. The error is the target less the angle."""
        file = self._file
        now = (np.column_stack([error_rad, speed_rad_s]) * self._scales).astype(np.float32)
        if file.speed_first:
            now = now[:, [1, 0]]
        if self._state_shape:
            feed = {"x": now[:, None], "hidden": state[0], "cell": state[1]}
            torque, *state = self._session.run(None, feed)
        else:
            state = [np.concatenate([now[..., None], state[0][..., :-1]], axis=2)]
            (torque,) = self._session.run(
                None, {"x": state[0][..., file.history].reshape(len(now), -1)}
            )
        return file.torque_scale * torque.ravel().astype(float), state


@lru_cache(maxsize=8)
def _open(path: Path, _sha256: str, shape: Shape) -> tuple[Any, Shape | None]:
    """Returns a session for an input of this shape, and the shape of an LSTM's states."""
    with translation_errors(), zipfile.ZipFile(path) as file:
        archive = TorchArchive(file)
        if not archive.is_torchscript:
            raise InputError("an actuator network must be TorchScript, from `torch.jit.save`")
        script, graph = Script(archive), Graph()
        if not (forward := script.method(script.root, "forward")):
            raise InputError("it has no forward method")
        arguments: list[Any] = [graph.input("x", shape)]
        state_shape, outputs = None, {}
        if len(shape) == 3:
            if not (shapes := state_shapes(script)):
                raise InputError("it holds no LSTM; if it is an MLP, say so with `kind: mlp`")
            state_shape = (shapes[0][0], shape[0], shapes[0][2])
            arguments.append(tuple(graph.input(name, state_shape) for name in ("hidden", "cell")))
        torque = Interpreter(script, graph).run(forward, arguments)
        if state_shape:
            torque, (outputs["hidden_out"], outputs["cell_out"]) = torque
        if np.prod(torque.shape) != shape[0]:
            raise ShapeError(f"it returns shape {list(torque.shape)} for {shape[0]} joints")
        model = graph.serialised({"torque": torque, **outputs})
    return new_session(model), state_shape
