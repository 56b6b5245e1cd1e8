"""What a policy's network was given and gave on each tick of a recorded run.

A recording holds neither, so the run is simulated again.
"""

from collections import defaultdict

import numpy as np

from ..files.errors import InputError
from ..policies.policy import LoadedPolicy
from ..recordings.recorder import start_again
from ..recordings.recording import Recording
from ..sim.episode import PolicyLoader


def trace_network(
    recording: Recording, load_policy: PolicyLoader
) -> tuple[Recording, dict[str, np.ndarray]]:
    """Returns the run as simulated again, and a column for each input and output, by name.

    A row holds the call that led to it, which saw the state of the row before. It is NaN where the
    network was not called, or where another policy that has no such value was running.
    """
    recorder = start_again(recording, load_policy)
    episode, rows = recorder.episode, len(recording.ticks)
    columns: dict[str, np.ndarray] = defaultdict(lambda: np.full(rows, np.nan, np.float32))
    while recorder.can_tick and len(recorder.recording.ticks) < rows:
        row = len(recorder.recording.ticks)
        recorder.tick()
        policy = episode.policy
        assert isinstance(policy, LoadedPolicy)
        if (layout := policy.network_layout) and (values := policy.network_values):
            for name, value in zip(layout.input_names, values.inputs.tolist(), strict=True):
                columns[f"in.{name}"][row] = value
            for name, value in zip(layout.output_names, values.outputs.tolist(), strict=True):
                columns[f"out.{name}"][row] = value
    if not columns:
        raise InputError(
            f"--observations: {recording.label} ran no network that a policy.yaml describes"
        )
    again = recorder.recording
    return again, {name: values[: len(again.ticks)] for name, values in columns.items()}
