"""What a policy's network was given and gave on each tick of a recorded run.

A recording holds neither, so the run is simulated again.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ..files.errors import InputError
from ..policies.policy import LoadedPolicy
from ..policies.runtime.controller import NetworkController
from ..recordings.recorder import start_again
from ..recordings.recording import Recording
from ..sim.episode import PolicyLoader


def _seen(controller: NetworkController, joint_names: list[str]) -> Iterator[tuple[str, float]]:
    """The command and the state that the network was given, with any noise and delay."""
    state, command = controller.last_seen
    parts = (
        ("cmd_", ("vx", "vy", "wz"), command),
        ("base_", "xyz", state.base_pos_world),
        ("base_q", "wxyz", state.base_quat_wxyz),
        ("base_v", "xyz", state.base_lin_vel_world @ state.base_rotation),
        ("gyro_", "xyz", state.base_ang_vel),
        ("pos.", joint_names, state.joint_pos),
        ("vel.", joint_names, state.joint_vel),
    )
    for prefix, names, values in parts:
        yield from zip((f"seen.{prefix}{name}" for name in names), values, strict=True)


def trace_network(
    recording: Recording, load_policy: PolicyLoader
) -> tuple[Recording, dict[str, np.ndarray]]:
    """Returns the run as simulated again, and a column for each input, output and sensed value.

    A row holds the call that led to it, which saw the state of the row before. It is NaN where the
    network was not called, or where another policy that has no such value was running.
    """
    recorder = start_again(recording, load_policy)
    episode, rows = recorder.episode, len(recording.ticks)
    columns: dict[str, np.ndarray] = defaultdict(lambda: np.full(rows, np.nan, np.float32))
    while recorder.can_tick and len(recorder.recording.ticks) < rows:
        row = len(recorder.recording.ticks)
        recorder.tick()
        assert isinstance(episode.policy, LoadedPolicy)
        controller = episode.policy.controller
        if isinstance(controller, NetworkController) and (values := controller.last_values):
            for name, value in zip(controller.layout.input_names, values.inputs, strict=True):
                columns[f"in.{name}"][row] = value
            for name, value in zip(controller.layout.output_names, values.outputs, strict=True):
                columns[f"out.{name}"][row] = value
            for name, value in _seen(controller, episode.robot.joint_names):
                columns[name][row] = value
    if not columns:
        raise InputError(
            f"--observations: {recording.label} ran no network that a policy.yaml describes"
        )
    again = recorder.recording
    return again, {name: values[: len(again.ticks)] for name, values in columns.items()}
