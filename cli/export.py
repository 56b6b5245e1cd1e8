"""`surefoot export`."""

from pathlib import Path

from ..recordings.export import export_table
from . import options
from .output import say


def export(
    path: Path,
    /,
    *,
    output: options.Output,
    which: options.Which | None = None,
    trust_code: options.TrustCode = False,
) -> None:
    """Write a recording as a table with one row per tick.

    Parameters
    ----------
    path
        A recording, or a result folder.
    output
        A .csv or .npz file.
    """
    recording = (which or options.Which()).one_recording(
        path, options.stored_policy_loader(trust_code)
    )
    export_table(recording, output)
    say(f"Wrote {output}: {len(recording.ticks)} rows")
