"""From what a user names to a checked `Log`: its file, its layout, its map and its robot."""

import struct
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from mcap.exceptions import McapError
from mcap.records import Header
from mcap.stream_reader import StreamReader

from ...files import assets
from ...files.arrays import array_names
from ...files.documents import Schema, read_yaml, validate
from ...files.errors import InputError, Notify, error_context
from ...files.names import Argument, as_argument, shadowing_note
from ...sim.robots import Robot, RobotSource, find_robot, load_robot
from ..storage import SUFFIX, load_recording
from . import array_files
from .assembly import assemble
from .bags import bag_table
from .csv_files import csv_table
from .draft import refusal_with_draft
from .layouts import is_a_loggers, layout_of
from .log import Log
from .log_map import MAP_FILE, LogMap
from .recordings import recording_table
from .table import Table
from .trials import checked

_READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), csv_table),
    **dict.fromkeys((".pt", ".pth"), array_files.torch_table),
    **dict.fromkeys((".pkl", ".pickle"), array_files.pickle_table),
    **dict.fromkeys((SUFFIX, ".db3"), bag_table),
    ".npz": array_files.npz_table,
    ".parquet": array_files.parquet_table,
}
_OUR_WRITER = "surefoot"
_EITHER_OR = (("quat_wxyz", "quat_xyzw", "gravity"), ("time", "rate_hz", "nominal_rate_hz"))


class Sample(Schema):
    """An entry of `samples.yaml`."""

    robot: str
    file: str
    downloads: list[assets.Download]


@cache
def samples() -> dict[str, Sample]:
    """Returns the logs that have a name."""
    entries = read_yaml(Path(__file__).with_name("samples.yaml"))
    return {name: validate(Sample, entry) for name, entry in entries.items()}


def _writer_of(path: Path) -> str | None:
    """The library that wrote an MCAP file."""
    with path.open("rb") as file, suppress(McapError, struct.error, ValueError, StopIteration):
        header = next(StreamReader(file).records)
        return header.library if isinstance(header, Header) else None
    return None


def is_recording(path: Path) -> bool:
    """Whether a file is one of Surefoot's recordings, and not another program's MCAP."""
    return path.is_file() and path.suffix.lower() == SUFFIX and _writer_of(path) == _OUR_WRITER


def open_table(path: Path) -> Table:
    """Opens a log of any format."""
    if not path.exists():
        raise InputError("there is no such file or folder")
    if path.name == "metadata.yaml" or (path / "metadata.yaml").is_file():
        return bag_table(path if path.is_dir() else path.parent)
    if is_recording(path):
        return recording_table(load_recording(path))
    if path.is_dir() or path.suffix.lower() not in _READERS:
        raise InputError(f"a log is a ROS 2 bag's folder, or ends in {', '.join(_READERS)}")
    return _READERS[path.suffix.lower()](path)


def seems_a_log(log: Argument) -> bool:
    """Whether it is a sample's name, a bag, or a table in the layout of some robot's logger."""
    path = Path(argument := as_argument(log))
    suffix = path.suffix.lower()
    if argument in samples() or (path / "metadata.yaml").is_file():
        return True
    if not path.is_file() or suffix not in _READERS:
        return False
    if suffix == SUFFIX:
        return _writer_of(path) not in (None, _OUR_WRITER)
    with suppress(InputError):
        is_only_for_logs = suffix in (".db3", ".parquet")
        return is_only_for_logs or is_a_loggers(
            array_names(path) if suffix == ".npz" else open_table(path).widths
        )
    return False


def are_logs(names: Sequence[Argument]) -> bool:
    """Whether these are all logs that are known by sight."""
    return bool(names) and all(map(seems_a_log, names))


@dataclass
class LogReader:
    """Reads logs of one robot, through the user's map or the one in the robot's folder."""

    robot: Robot
    map_file: Path | None = None
    remembered_map: Path | None = None
    used_keys: dict[str, Any] | None = None
    """The user's keys that the last log was read with, and its `layout`."""

    @staticmethod
    def of(
        logs: Sequence[Argument], robot: str | None, map_file: Path | None, notify: Notify
    ) -> "LogReader":
        """Finds the robot. Only a sample or a recording can do without its name."""
        if not logs:
            raise InputError("name a log")
        source = find_robot(robot, notify) if robot else _own_robot(as_argument(logs[0]))
        store = Path(logs[0]).absolute().parent.parent / "inputs"
        place = Path(robot or "").expanduser()
        remembered = (place if place.is_dir() else place.parent) / MAP_FILE
        is_fitted = source.file.measured and robot and remembered.is_file()
        return LogReader(load_robot(source, store), map_file, remembered if is_fitted else None)

    def read(self, log: Argument, notify: Notify = str) -> Log:
        """Reads a file, a bag's folder or a sample, and refuses one that cannot be right."""
        path = Path(argument := as_argument(log)).expanduser()
        name = path.absolute().name
        if sample := samples().get(argument):
            path = assets.fetch(sample.downloads) / sample.file
            if note := shadowing_note("log", argument):
                notify(note)
        with error_context(argument):
            table = open_table(path)
            log_map = self._map_for(path, table)
            found = assemble(name, table, log_map, self.robot)
            return checked(found, log_map)

    def _map_for(self, path: Path, table: Table) -> LogMap:
        layout, known = layout_of(path, table, self.robot)
        stated, file = {}, self.map_file or self.remembered_map
        if file:
            stated = read_yaml(file)
            with error_context(file):
                stated_map = validate(LogMap, stated)
            if not self.map_file and stated_map.layout != layout:
                stated = {}
            elif not self.map_file:
                table.notes.append(f"It is read through the {MAP_FILE} in the robot's folder.")
        for keys in _EITHER_OR:
            if stated.keys() & keys:
                known = {key: value for key, value in known.items() if key not in keys}
        log_map = validate(LogMap, known | stated)
        if not log_map.joints and "{joint}" in str(log_map.joint_pos):
            log_map = log_map.model_copy(update={"joints": "model"})
        if (missing := log_map.missing()) and self.map_file:
            raise InputError(f"{self.map_file} does not state {'; '.join(missing)}")
        if missing:
            raise refusal_with_draft(path, known, table.widths, self.robot)
        if stated:
            self.used_keys = stated | {"layout": layout}
        return log_map


def _own_robot(argument: str) -> RobotSource:
    if sample := samples().get(argument):
        return find_robot(sample.robot)
    if is_recording(Path(argument)):
        return load_recording(Path(argument)).header.setup.robot
    raise InputError(f"say which robot {argument} is of, such as --robot go2")
