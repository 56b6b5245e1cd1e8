"""`surefoot export`."""

from pathlib import Path

from ..diagnosis.network_trace import trace_network
from ..recordings.export import export_table
from . import options
from .output import notify, warn


def export(
    path: Path,
    /,
    *,
    output: options.Output,
    run_flags: options.RunFlags | None = None,
    observations: bool = False,
    trust_code: options.TrustCode = False,
) -> None:
    """Write a recording as a table with one row per tick.

    Parameters
    ----------
    path
        A recording, or a result folder.
    output
        A .csv or .npz file.
    observations
        Add each input and output of the network, by name. The run is simulated again for them.
    """
    loader, network_columns = options.stored_policy_loader(trust_code), {}
    recording = (run_flags or options.RunFlags()).one_recording(path, loader)
    if observations:
        stored_hashes = recording.ticks["hash"].tolist()
        recording, network_columns = trace_network(recording, loader)
        if recording.ticks["hash"].tolist() != stored_hashes:
            warn("the run went differently this time, and the whole table is of the new one")
    export_table(recording, output, network_columns)
    notify(f"Wrote {output}: {len(recording.ticks)} rows")
