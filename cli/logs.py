"""`surefoot logs`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from ..files.errors import InputError
from ..files.names import as_argument, command_line
from ..recordings.logs.base import base_motion
from ..recordings.logs.log import Log
from ..recordings.logs.reading import LogReader
from ..recordings.logs.recordings import require_recording_name, write_recording
from ..recordings.logs.simulator import Simulator
from . import options
from .output import notify, print_json, print_tables, share_done

logs = App(
    name="logs",
    help="Import a real robot's logs, compare them with the simulation, and fit the robot.",
)

Motors = Annotated[
    Literal["ideal", "real"],
    Parameter(help="Real motors have friction, and lose torque with speed."),
]
Window = Annotated[
    float | None,
    Parameter(help="How long each replay lasts, in s. Default: 0.5 in the air, 0.2 on the ground."),
]


def _read(reader: LogReader, names: Sequence[str]) -> Iterator[Log]:
    for name in names:
        log = reader.read(name, notify)
        notify(f"{log.name}: {len(log.time_s)} rows over {log.time_s[-1]:.1f} s")
        for note in log.notes:
            notify(f"  {note}")
        yield log


def watch_logs(
    names: Sequence[str],
    robot: str | None,
    map_file: Path | None,
    *,
    seconds: float | None,
    scale: float | None,
) -> None:
    """Opens the window on some logs."""
    from ..viewer import launch, modes, opening, window
    from ..viewer.logs import read_logs
    from ..viewer.workspace import Workspace

    recordings = read_logs(names, robot, map_file, notify)
    window.require_display()
    work = Workspace(options.stored_policy_loader(trust_code=False))
    opening.show_recordings(work, recordings, modes.Replay())
    work.opened.replace(robot=robot)
    launch.run_window(work, seconds=seconds, scale=scale)


@logs.command(name="import")
def import_(
    log: str,
    /,
    *,
    output: options.Output,
    robot: options.LogRobot = None,
    map_: options.LogMap = None,
) -> None:
    """Turn a log into a recording, for the window, `video` and `export`.

    Parameters
    ----------
    log
        A ROS 2 bag, or a CSV, NPZ, Parquet, .pt or .pkl file.
    output
        An .mcap file.
    """
    require_recording_name(output)
    if output.exists() and Path(log).resolve() in (output.resolve(), output.resolve().parent):
        raise InputError(f"{output} is the log itself; choose another --output")
    (found,) = _read(LogReader.of([log], robot, map_, notify), [log])
    write_recording(found, base_motion(found, Simulator(found.robot, hangs=found.hangs)), output)
    if found.base_pos is None and not found.hangs:
        notify("  It has no position of the base, so that is estimated.")
    notify(f"Wrote {output}\nNext: {command_line('replay', output)}")


@logs.command
def compare(
    *logs: str,
    robot: options.LogRobot = None,
    map_: options.LogMap = None,
    window: Window = None,
    motors: Motors = "ideal",
    out: Path | None = None,
    json: options.Json = False,
) -> None:
    """Replay the logged targets in short windows, and report the gap to the real robot.

    Parameters
    ----------
    logs
        ROS 2 bags, recordings, or CSV, NPZ, Parquet, .pt or .pkl files.
    out
        A folder for the report and the recordings. Default: a new one, runs/logs.
    """
    from ..bench.reports import log_tables as tables
    from ..bench.reports.logs import write_comparison
    from ..bench.reports.pages import REPORT
    from ..diagnosis.fitting.comparison import replay

    reader = LogReader.of(logs, robot, map_, notify)
    replays = (replay(log, window, motors) for log in _read(reader, logs))
    comparison, folder = write_comparison(replays, reader.robot, motors, out)
    if json:
        print_json(comparison.model_dump(mode="json") | {"out": str(folder)})
    else:
        for gap in comparison.logs:
            noise = tables.noise_table(gap.noise)
            print_tables([tables.joint_table(gap), tables.load_table(gap), noise])
        for gap in comparison.logs:
            print(f"{gap.log}: {tables.gap_summary(gap)}")
    notify(f"Report: {folder / REPORT}")


@logs.command
def fit(
    *logs: str,
    output: options.Output,
    robot: options.LogRobot = None,
    map_: options.LogMap = None,
    json: options.Json = False,
) -> int:
    """Fit the robot's drives and delay to logs, and write a robot that predicts them better.

    Exits with 1, and writes nothing, if the fit does not help on the windows that it held out.

    Parameters
    ----------
    logs
        ROS 2 bags, recordings, or CSV, NPZ, Parquet, .pt or .pkl files.
    output
        A new folder, which then works as --robot.
    """
    from ..bench.reports.log_tables import fit_tables, mrad, noise_table
    from ..diagnosis.fitting.fit import fit_drives
    from ..diagnosis.fitting.folder import PROMISE, require_room, write_fitted

    require_room(output)
    reader = LogReader.of(logs, robot, map_, notify)
    found = list(_read(reader, logs))
    with share_done("Fitting") as on_progress:
        result = fit_drives(found, on_progress)
    if result.helps:
        write_fitted(result, reader.robot, reader.used_keys, output)
    change = f"from {mrad(result.stock_error_rad)} to {mrad(result.joint_error_rad)} mrad"
    if json:
        print_json(result.model_dump(mode="json") | {"out": str(output) if result.helps else None})
    elif result.helps:
        values, errors = fit_tables(result)
        print_tables([values], text_columns=2)
        print_tables([noise_table(result.noise), errors])
        print(f"The held-out error falls {change}. {PROMISE}")
    if not result.helps:
        notify(f"The fit does not help: the held-out error goes {change}. Nothing was written.")
        return 1
    next_step = command_line("preflight", "POLICY", "--robot", as_argument(output))
    notify(f"Wrote {output / 'robot.yaml'}\nNext: {next_step}")
    return 0
