"""A recording as standard ROS 2 messages, in an MCAP file that carries their definitions."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mujoco
import numpy as np
from mcap.writer import Writer

from ...files.atomic import atomic_file
from ...files.errors import error_context
from ...sim import rotations
from ...sim.robots import load_robot
from ...sim.tasks.log import LogPlan
from ..recording import Recording
from .bags import GAIN_TOPICS, IMU, JOINT_STATE, NUMBERS, ODOMETRY, typestore
from .recordings import require_recording_name

_WORLD = "world"
_UNKNOWN_3, _UNKNOWN_6 = np.zeros(9), np.zeros(36)
_NOT_GIVEN_3 = np.r_[-1.0, np.zeros(8)]
"""Covariances, by ROS's conventions."""


class _Messages:
    """Makes the messages of a recording's rows."""

    def __init__(self, recording: Recording, types: dict[str, Any]) -> None:
        self._recording, self._types = recording, types
        self._robot = robot = load_robot(recording.header.setup.robot, recording.store)
        self._data = mujoco.MjData(robot.model)
        self._frames = [name or f"body_{i}" for i, name in enumerate(robot.body_names)]
        self._frames[0] = _WORLD

    def _geometry(self, kind: str, *values: Any) -> Any:
        return self._types[f"geometry_msgs/msg/{kind}"](*values)

    def _vector(self, values: np.ndarray, kind: str = "Vector3") -> Any:
        return self._geometry(kind, *values.tolist())

    def _quaternion(self, wxyz: np.ndarray) -> Any:
        return self._geometry("Quaternion", *wxyz[1:].tolist(), float(wxyz[0]))

    def _header(self, time_ns: int, frame: str) -> Any:
        stamp = self._types["builtin_interfaces/msg/Time"](*divmod(time_ns, 10**9))
        return self._types["std_msgs/msg/Header"](stamp, frame)

    def _joints(self, time_ns: int, *fields: np.ndarray) -> Any:
        names = self._recording.header.joint_names
        values = (field[: len(names)].astype(float) for field in fields)
        return self._types[JOINT_STATE](self._header(time_ns, ""), names, *values)

    def _transforms(self, time_ns: int, qpos: np.ndarray) -> Any:
        """Each body in its parent's frame, and each prop in the world's."""
        model, data, frames = self._robot.model, self._data, self._frames
        data.qpos[:] = qpos[: model.nq]
        mujoco.mj_kinematics(model, data)
        parents = model.body_parentid
        to_parent = rotations.inverse(data.xquat[parents])
        positions = rotations.rotated(to_parent, data.xpos - data.xpos[parents])
        quats = rotations.product(to_parent, data.xquat)
        poses = [
            (frames[parents[i]], frames[i], positions[i], quats[i]) for i in range(1, len(frames))
        ]
        props = self._recording.header.setup.floor.props
        for prop, pose in zip(props, qpos[model.nq :].reshape(-1, 7), strict=True):
            poses.append((_WORLD, prop.name, pose[:3], pose[3:]))
        transforms = [
            self._geometry(
                "TransformStamped",
                self._header(time_ns, parent),
                child,
                self._geometry("Transform", self._vector(position), self._quaternion(quat)),
            )
            for parent, child, position, quat in poses
        ]
        return self._types["tf2_msgs/msg/TFMessage"](transforms)

    def _odometry(self, time_ns: int, qpos: np.ndarray, qvel: np.ndarray) -> Any:
        geometry, velocity = (
            self._geometry,
            rotations.rotated(rotations.inverse(qpos[3:7]), qvel[:3]),
        )
        pose = geometry("Pose", self._vector(qpos[:3], "Point"), self._quaternion(qpos[3:7]))
        twist = geometry("Twist", self._vector(velocity), self._vector(qvel[3:6]))
        return self._types[ODOMETRY](
            self._header(time_ns, _WORLD),
            self._frames[self._robot.base],
            geometry("PoseWithCovariance", pose, _UNKNOWN_6),
            geometry("TwistWithCovariance", twist, _UNKNOWN_6),
        )

    def of_row(self, index: int, time_ns: int) -> Iterator[tuple[str, Any]]:
        """Yields each topic and its message. A command has the time at which it was sent."""
        ticks = self._recording.ticks
        row, sent = ticks[index], ticks[min(index + 1, len(ticks) - 1)]
        qpos, qvel = row["qpos"].astype(float), row["qvel"].astype(float)
        yield "/joint_states", self._joints(time_ns, qpos[7:], qvel[6:], row["torque"])
        if not np.isnan(sent["targets"]).all():
            speeds, torques = np.nan_to_num([sent["target_speeds"], sent["feedforward"]])
            yield "/joint_commands", self._joints(time_ns, sent["targets"], speeds, torques)
        for key, topic in GAIN_TOPICS.items():
            if not np.isnan(sent[key]).all():
                layout = self._types["std_msgs/msg/MultiArrayLayout"]([], 0)
                yield topic, self._types[NUMBERS](layout, sent[key].astype(float))
        imu = self._types[IMU](
            self._header(time_ns, self._frames[self._robot.base]),
            *(self._quaternion(qpos[3:7]), _UNKNOWN_3),
            *(self._vector(qvel[3:6]), _UNKNOWN_3),
            *(self._vector(np.zeros(3)), _NOT_GIVEN_3),
        )
        yield "/imu", imu
        task = self._recording.header.setup.task
        if not (isinstance(task, LogPlan) and task.is_position_estimated):
            yield "/odom", self._odometry(time_ns, qpos, qvel)
        yield "/tf", self._transforms(time_ns, qpos)


def export_ros(recording: Recording, path: Path) -> None:
    """Writes the joints, their commands, the IMU and every body's transform, for each row."""
    require_recording_name(path)
    store, channels = typestore(), {}
    messages = _Messages(recording, store.types)
    with error_context(path), atomic_file(path) as scratch, scratch.open("wb") as file:
        writer, schemas = Writer(file), {}
        writer.start(profile="ros2", library="surefoot export")
        for index, time_ns in enumerate(np.round(recording.times_s * 1e9).astype(int).tolist()):
            for topic, message in messages.of_row(index, time_ns):
                if (kind := message.__msgtype__) not in schemas:
                    definition = store.generate_msgdef(kind, ros_version=2)[0]
                    schemas[kind] = writer.register_schema(kind, "ros2msg", definition.encode())
                if topic not in channels:
                    qos = {"offered_qos_profiles": ""}  # ROS's own player asks for this key.
                    channels[topic] = writer.register_channel(topic, "cdr", schemas[kind], qos)
                content = bytes(store.serialize_cdr(message, kind))
                writer.add_message(channels[topic], time_ns, content, time_ns)
        writer.finish()
