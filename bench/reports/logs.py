"""The folder of `logs compare`: `gap.json`, `report.html`, `recordings/` and `inputs/`."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Literal

from ...diagnosis.fitting.comparison import LogGap, Replay, rounded
from ...files.atomic import write_json, write_text
from ...files.documents import Schema
from ...files.errors import InputError, error_context
from ...files.folders import locked_folder
from ...files.names import command_line
from ...files.paths import unused_path
from ...files.versions import versions
from ...recordings.storage import save_recording
from ...sim.robots import Robot
from . import log_charts as charts
from . import log_tables as tables
from .pages import REPORT, folder_in_commands, render

DOCUMENT = "gap.json"


class Comparison(Schema):
    """The content of `gap.json`."""

    format: Literal[2] = 2
    robot: str
    motors: str
    joint_error_rad: float
    """The RMS over all joints, and over the compared rows of all logs."""
    window_s: float | None
    """None if the logs differ in it."""
    logs: list[LogGap]
    versions: dict[str, str]


def _section(replay: Replay, folder: Path, number: int) -> dict[str, Any]:
    """Writes a log's two recordings, and returns what the page shows of it."""
    paths = [Path("recordings", f"{number}-{what}.mcap") for what in ("real", "simulated")]
    for recording, path in zip(replay.recordings(), paths, strict=True):
        save_recording(recording, folder / path)
    gap, rows = replay.gap, charts.liveliest_rows(replay)
    return {
        "gap": gap,
        "summary": tables.gap_summary(gap),
        "command": command_line("replay", *(folder_in_commands(folder) / path for path in paths)),
        "is_position_estimated": not gap.hangs and replay.real.base_pos is None,
        "error": charts.error_chart(replay, rows),
        "joints": charts.joint_charts(replay, rows),
        "gyro": charts.gyro_charts(replay, rows),
        "tables": [tables.joint_table(gap), tables.load_table(gap), tables.noise_table(gap.noise)],
    }


def write_comparison(
    replays: Iterable[Replay], robot: Robot, motors: str, out: Path | None
) -> tuple[Comparison, Path]:
    """Writes into `out`, or a new folder under `runs/`. An earlier comparison there is replaced."""
    with locked_folder(out or unused_path(Path("runs/logs"))) as folder:
        if not (folder / DOCUMENT).is_file() and any(folder.glob("[!.]*")):
            raise InputError(f"{folder} holds other files; choose another --out")
        replays = list(replays)  # A bad log must cost nothing that the folder holds.
        gaps, lengths_s = [each.gap for each in replays], {each.gap.window_s for each in replays}
        squares = sum(gap.compared_rows * gap.joint_error_rad**2 for gap in gaps)
        comparison = Comparison(
            robot=robot.name,
            motors=motors,
            joint_error_rad=rounded(math.sqrt(squares / sum(gap.compared_rows for gap in gaps))),
            window_s=lengths_s.pop() if len(lengths_s) == 1 else None,
            logs=gaps,
            versions=versions(),
        )
        with error_context(folder):
            write_json(folder / DOCUMENT, comparison.model_dump(mode="json"))
            if files := robot.source.user_files:
                files.keep_in(folder / "inputs")
            sections = [_section(each, folder, number) for number, each in enumerate(replays, 1)]
            page = render("logs.html", robot=robot, comparison=comparison, sections=sections)
            write_text(folder / REPORT, page)
    return comparison, folder
