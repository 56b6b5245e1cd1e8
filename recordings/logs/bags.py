"""ROS 2 bags, as folders or as single MCAP or SQLite files.

One topic has the joints' readings, and each of its messages makes a row. Every other topic gives
that row the message that was current then.
"""

import bisect
import re
import sqlite3
import struct
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import zstandard

from ...files.errors import InputError, requires_extra
from ...files.phrases import some_of
from ...sim import rotations
from . import unitree_messages as unitree
from .table import Block, Table

JOINT_STATE, IMU = "sensor_msgs/msg/JointState", "sensor_msgs/msg/Imu"
ODOMETRY, NUMBERS = "nav_msgs/msg/Odometry", "std_msgs/msg/Float64MultiArray"
GAIN_TOPICS = {"kp": "/joint_kp", "kd": "/joint_kd"}
_OF_COMMANDS = re.compile(r"command|cmd|target|desired", re.IGNORECASE)
_BLOCK_MESSAGES = 2000
_STALE_NS = 500_000_000


@dataclass
class _Topic:
    """A topic that is read, and its messages that are not in a row yet."""

    name: str
    decode: Callable[[Sequence[bytes]], Block]
    empty: Block = field(default_factory=dict)
    """A row of NaN for each of its columns."""
    times_ns: list[int] = field(default_factory=list)
    messages: list[bytes] = field(default_factory=list)

    def take(self, times_ns: np.ndarray, slack_ns: int) -> Block:
        """Returns the current message at each time, and forgets the earlier ones."""
        if not self.messages:
            return {key: row.repeat(len(times_ns), axis=0) for key, row in self.empty.items()}
        rows = np.searchsorted(self.times_ns, times_ns + slack_ns, "right") - 1
        is_known = (rows >= 0) & (times_ns - np.take(self.times_ns, rows) < _STALE_NS)
        block = self.decode(self.messages)
        done = max(bisect.bisect_right(self.times_ns, int(times_ns[-1])) - 1, 0)
        del self.times_ns[:done], self.messages[:done]
        return {key: np.where(is_known[:, None], block[key][rows], np.nan) for key in self.empty}


def typestore() -> Any:
    """Returns the definitions of ROS 2's standard messages."""
    with requires_extra("logs", "a ROS bag"):
        from rosbags.typesys import Stores, get_typestore
    return get_typestore(Stores.ROS2_HUMBLE)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    with requires_extra("logs", "a ROS bag"):
        from rosbags.rosbag2 import Reader, ReaderError
        from rosbags.serde import SerdeError

    damage = (struct.error, sqlite3.Error, zstandard.ZstdError, UnicodeDecodeError, EOFError)
    try:
        with Reader(path) as reader:
            yield reader
    except (ReaderError, SerdeError, *damage) as error:
        raise InputError(
            f"the bag is cut short or damaged ({str(error)[:100].rstrip('.')}); "
            "`mcap recover` or `ros2 bag reindex` may save what is there"
        ) from None


def bag_table(path: Path) -> Table:
    """Opens a bag, and chooses its topics."""
    with _opened(path) as reader:
        bag = _Contents(reader)
        is_unitrees = bag.has(unitree.STATES)
        topics, joints = bag.unitree_topics() if is_unitrees else bag.standard_topics()
        for topic in topics:
            first = topic.decode([bag.first_message(topic.name)])
            topic.empty = {key: np.full(row.shape, np.nan) for key, row in first.items()}
    widths = {key: row.shape[1] for topic in topics for key, row in topic.empty.items()}
    keys = {key: key for key in ("time", *widths)} | {"joints": joints}
    layout = "a bag of LowState" if is_unitrees else "a bag of JointState"
    return Table({"time": 1} | widths, partial(_blocks, path, topics), layout, keys, bag.notes)


def _blocks(path: Path, topics: list[_Topic], _: Collection[str]) -> Iterator[Block]:
    readings, by_name = topics[0], {topic.name: topic for topic in topics}

    def rows(count: int) -> Block:
        times_ns = np.array(readings.times_ns[:count])
        # A command counts from the nearest row, or every one would seem half a row late.
        slack_ns = int(np.median(np.diff(times_ns))) // 2 if count > 1 else 0
        block = readings.decode(readings.messages[:count])
        del readings.times_ns[:count], readings.messages[:count]
        for topic in topics[1:]:
            block |= topic.take(times_ns, slack_ns)
        return block | {"time": (times_ns[:, None] - start_ns) / 1e9}

    with _opened(path) as reader:
        start_ns = reader.start_time
        wanted = [each for each in reader.connections if each.topic in by_name]
        for connection, time_ns, message in reader.messages(wanted):
            by_name[connection.topic].times_ns.append(time_ns)
            by_name[connection.topic].messages.append(bytes(message))
            if len(readings.messages) > _BLOCK_MESSAGES:
                yield rows(_BLOCK_MESSAGES)
        yield rows(len(readings.messages))


class _Contents:
    """Finds the topics of an open bag by their types."""

    def __init__(self, reader: Any) -> None:
        self._reader = reader
        self._topics = {name: topic for name, topic in reader.topics.items() if topic.msgcount}
        self.notes: list[str] = []

    def has(self, kinds: Collection[str]) -> bool:
        return any(topic.msgtype in kinds for topic in self._topics.values())

    def first_message(self, name: str) -> bytes:
        return bytes(next(self._reader.messages(self._topics[name].connections))[2])

    def _busiest(self, kinds: Collection[str], fits: Callable[[str], object] = bool) -> str | None:
        names = [name for name, t in self._topics.items() if t.msgtype in kinds and fits(name)]
        names.sort(key=lambda name: -self._topics[name].msgcount)
        if names[1:]:
            self.notes.append(f"{names[0]} was read, and not {some_of(names[1:])}.")
        return next(iter(names), None)

    def unitree_topics(self) -> tuple[list[_Topic], str]:
        readers = (
            (self._busiest(unitree.STATES), unitree.state_columns),
            (self._busiest(unitree.COMMANDS), unitree.command_columns),
        )
        topics = [
            _Topic(name, partial(columns, self._topics[name].msgtype))
            for name, columns in readers
            if name
        ]
        return topics, "motors"

    def standard_topics(self) -> tuple[list[_Topic], list[str]]:
        if not (states := self._busiest([JOINT_STATE], lambda n: not _OF_COMMANDS.search(n))):
            raise InputError(
                "it has neither Unitree's LowState nor a JointState; "
                f"its topics are {some_of(list(self._topics), 8) or 'empty'}"
            )
        store = typestore()
        joints = list(store.deserialize_cdr(self.first_message(states), JOINT_STATE).name)
        readings = partial(_joint_columns, ("joint_pos", "joint_vel", "torque"), joints)
        commands = partial(_joint_columns, ("targets", "target_speeds", "feedforward"), joints)
        readers = [
            (states, readings),
            (self._busiest([JOINT_STATE], _OF_COMMANDS.search), commands),
            (self._busiest([IMU]), _imu_columns),
            (self._busiest([ODOMETRY]), _odometry_columns),
        ]
        for key, name in GAIN_TOPICS.items():
            readers.append((self._busiest([NUMBERS], name.__eq__), partial(_gain_columns, key)))

        def topic(name: str, columns: Callable[[Any], dict[str, Any]]) -> _Topic:
            kind = self._topics[name].msgtype
            first = columns(store.deserialize_cdr(self.first_message(name), kind))
            shapes = {key: len(values) for key, values in first.items()}

            def decode(messages: Sequence[bytes]) -> Block:
                block = {key: np.full((len(messages), n), np.nan) for key, n in shapes.items()}
                for row, message in enumerate(messages):
                    for key, values in columns(store.deserialize_cdr(message, kind)).items():
                        if len(values) == shapes.get(key):
                            block[key][row] = values
                return block

            return _Topic(name, decode)

        return [topic(name, columns) for name, columns in readers if name], joints


def _joint_columns(keys: Sequence[str], joints: list[str], message: Any) -> dict[str, Any]:
    fields = zip(keys, (message.position, message.velocity, message.effort), strict=True)
    found = {key: values for key, values in fields if len(values) == len(message.name) > 0}
    if message.name == joints:
        return found
    by_name = {key: dict(zip(message.name, values, strict=True)) for key, values in found.items()}
    return {key: [values.get(name, np.nan) for name in joints] for key, values in by_name.items()}


def _xyz(vector: Any) -> tuple[float, float, float]:
    return vector.x, vector.y, vector.z


def _imu_columns(message: Any) -> dict[str, Any]:
    turn = message.orientation
    return {"quat_wxyz": (turn.w, *_xyz(turn)), "gyro": _xyz(message.angular_velocity)}


def _odometry_columns(message: Any) -> dict[str, Any]:
    pose, in_base_frame = message.pose.pose, np.array(_xyz(message.twist.twist.linear))
    quat_wxyz = np.array([pose.orientation.w, *_xyz(pose.orientation)])
    return {
        "base_pos": _xyz(pose.position),
        "base_vel": rotations.rotated(quat_wxyz, in_base_frame),
    }


def _gain_columns(key: str, message: Any) -> dict[str, Any]:
    return {key: message.data}
