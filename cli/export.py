"""`surefoot export`."""

from pathlib import Path

from ..diagnosis.network_trace import trace_network
from ..files.errors import InputError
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
    ros: bool = False,
    trust_code: options.TrustCode = False,
) -> None:
    """Write a recording as a table with one row per tick, or as ROS messages.

    Parameters
    ----------
    path
        A recording, or a result folder.
    output
        A .csv or .npz file, or with --ros an .mcap file.
    observations
        Add each input and output of the network, by name. The run is simulated again for them.
    ros
        Write standard ROS 2 messages, for Foxglove, PlotJuggler and RViz.
    """
    if ros and observations:
        raise InputError("--observations needs a table, so it does not go with --ros")
    if output.exists() and path.exists() and output.samefile(path):
        raise InputError(f"{output} is the recording itself; choose another --output")
    loader, network_columns = options.stored_policy_loader(trust_code), {}
    recording = (run_flags or options.RunFlags()).one_recording(path, loader)
    if observations:
        stored_hashes = recording.ticks["hash"].tolist()
        recording, network_columns = trace_network(recording, loader)
        if recording.ticks["hash"].tolist() != stored_hashes:
            warn("the run went differently this time, and the whole table is of the new one")
    if ros:
        from ..recordings.logs.ros_export import export_ros

        export_ros(recording, output)
    else:
        export_table(recording, output, network_columns)
    notify(f"Wrote {output}: {len(recording.ticks)} rows")
