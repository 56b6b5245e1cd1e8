"""`surefoot shrink`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from ..bench.reports.pages import replay_command
from ..diagnosis import shrink as shrinking
from ..files.errors import InputError
from ..files.paths import file_stem, unused_path
from ..files.versions import changed_versions
from ..recordings.recorder import first_difference
from ..recordings.storage import SUFFIX, save_recording
from . import options
from .output import notify, print_json


def shrink(
    path: Path,
    /,
    *,
    run_flags: options.RunFlags | None = None,
    output: Annotated[Path | None, Parameter(name=["--output", "-o"])] = None,
    trust_code: options.TrustCode = False,
    json: options.Json = False,
) -> None:
    """Reduce a fall to the fewest pushes, the latest start and the least force that cause it.

    Parameters
    ----------
    path
        A result folder, or a recording.
    output
        Where to write the recording. Default: under shrunk/ in the result folder, or beside the
        recording.
    """
    if output and output.exists():
        raise InputError(f"{output} exists already; choose another file")
    loader = options.stored_policy_loader(trust_code)
    recording = (run_flags or options.RunFlags()).one_recording(path, loader, fallen=True)
    notify(f"Shrinking {recording.label} ({recording.header.title or path}) ...")
    changes = changed_versions(recording.header.versions)
    if changes and (difference := first_difference(recording, loader)):
        notify(f"It ran differently when it was simulated again: {difference}{changes}.")
    reduced = shrinking.shrink(recording, loader)
    name = "-".join(
        file_stem(word)
        for word in (recording.label, *recording.header.title.replace(",", "").split())
    )
    default = (
        path / "shrunk" / f"{name}{SUFFIX}"
        if path.is_dir()
        else path.with_stem(f"{path.stem}-shrunk")
    )
    output = output or unused_path(default)
    save_recording(reduced, output)
    sentence = f"{reduced.label} {shrinking.describe(reduced)}"
    if json:
        pushes = [push.model_dump() for push in reduced.pushes]
        print_json(
            {
                "sentence": sentence,
                "pushes": pushes,
                "duration_s": reduced.end_s - reduced.start_s,
                "recording": str(output),
            }
        )
    else:
        print(f"{sentence}.")
    notify(
        f"Watch it ({reduced.end_s - reduced.start_s:.0f} s instead of "
        f"{recording.end_s - recording.start_s:.0f}): {replay_command(output)}"
    )
