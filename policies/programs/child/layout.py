"""The SDK's messages and topics, and the packets between Surefoot and the namespace.

A message travels to and from Surefoot as its C struct, which is what the CRC covers.
"""

from __future__ import annotations

import re
import struct
from typing import NamedTuple

SETTINGS_VARIABLE = "SUREFOOT_PROGRAM"
"""Holds JSON with the `socket` to connect to, and the family of `messages`."""

# Each packet begins with one of these. Only STATE comes from Surefoot.
HELLO, ENDPOINT, COMMAND, DONE, BLOCKED, STATE = (bytes([kind]) for kind in b"HECDBS")
STATE_HEADER = struct.Struct("<cqq")
"""STATE, the tick's length and the overrun in ns. The messages of `state_parts` follow."""
LARGEST_PACKET = 8192

LOW_STATE, LOW_COMMAND = "rt/lowstate", "rt/lowcmd"
REMOTE, TORSO_IMU = "rt/wirelesscontroller", "rt/secondary_imu"
REQUEST, RESPONSE = "rt/api/motion_switcher/request", "rt/api/motion_switcher/response"
NO_TARGET_RAD, NO_TARGET_RAD_S = 2e9, 16_000
"""A command has these for a term of the PD loop that is switched off."""
_CHECK_MODE = 1001

_IMU = "quaternion:f4 gyroscope:f3 accelerometer:f3 rpy:f3"
_MOTOR_COMMAND = "mode:B q:f dq:f tau:f kp:f kd:f"
_MOTOR_STATE = "mode:B q:f dq:f ddq:f tau_est:f"
_HEAD = "head:B2 level_flag:B frame_reserve:B sn:I2 version:I2 bandwidth:H"
# A field is name:kind and a length. A kind is a code of `struct`, or a message of the same family.
_MESSAGES = {
    "unitree_hg.IMUState": f"{_IMU} temperature:h",
    "unitree_hg.MotorCmd": f"{_MOTOR_COMMAND} reserve:I",
    "unitree_hg.MotorState": f"{_MOTOR_STATE} temperature:h2 vol:f sensor:I2 motorstate:I "
    "reserve:I4",
    "unitree_hg.LowCmd": "mode_pr:B mode_machine:B motor_cmd:MotorCmd35 reserve:I4 crc:I",
    "unitree_hg.LowState": "version:I2 mode_pr:B mode_machine:B tick:I imu_state:IMUState "
    "motor_state:MotorState35 wireless_remote:B40 reserve:I4 crc:I",
    "unitree_go.IMUState": f"{_IMU} temperature:B",
    "unitree_go.MotorCmd": f"{_MOTOR_COMMAND} reserve:I3",
    "unitree_go.MotorState": f"{_MOTOR_STATE} q_raw:f dq_raw:f ddq_raw:f temperature:B lost:I "
    "reserve:I2",
    "unitree_go.BmsCmd": "off:B reserve:B3",
    "unitree_go.BmsState": "version_high:B version_low:B status:B soc:B current:i cycle:H "
    "bq_ntc:B2 mcu_ntc:B2 cell_vol:H15",
    "unitree_go.LowCmd": f"{_HEAD} motor_cmd:MotorCmd20 bms_cmd:BmsCmd wireless_remote:B40 led:B12 "
    "fan:B2 gpio:B reserve:I crc:I",
    "unitree_go.LowState": f"{_HEAD} imu_state:IMUState motor_state:MotorState20 "
    "bms_state:BmsState foot_force:h4 foot_force_est:h4 tick:I wireless_remote:B40 bit_flag:B "
    "adc_reel:f temperature_ntc1:B temperature_ntc2:B power_v:f power_a:f fan_frequency:H4 "
    "reserve:I crc:I",
    "unitree_go.WirelessController": "lx:f ly:f rx:f ry:f keys:H",
    "unitree_api.RequestIdentity": "id:q api_id:q",
    "unitree_api.RequestLease": "id:q",
    "unitree_api.RequestPolicy": "priority:i noreply:?",
    "unitree_api.RequestHeader": "identity:RequestIdentity lease:RequestLease policy:RequestPolicy",
    "unitree_api.Request": "header:RequestHeader parameter:s binary:p",
    "unitree_api.ResponseStatus": "code:i",
    "unitree_api.ResponseHeader": "identity:RequestIdentity status:ResponseStatus",
    "unitree_api.Response": "header:ResponseHeader data:s binary:p",
}


class Field(NamedTuple):
    """One field of a message."""

    name: str
    kind: str
    """A message's name, or a code of `struct`. Here `s` is a string and `p` a sequence of bytes."""
    length: int
    """Of an array, or 0."""

    @property
    def is_message(self) -> bool:
        """Whether it holds other messages."""
        return len(self.kind) > 1


class Span(NamedTuple):
    """Where a number or an array of numbers lies in a message's C struct."""

    field: Field
    offset: int
    size: int


def fields_of(message: str) -> list[Field]:
    """Returns the fields of a message such as `unitree_hg.LowCmd`."""
    family = message.partition(".")[0]
    return [
        Field(name, kind if len(kind) == 1 else f"{family}.{kind}", int(length or 0))
        for name, kind, length in re.findall(r"(\w+):([^\d\s]+)(\d*)", _MESSAGES[message])
    ]


def _alignment(field: Field) -> int:
    if field.is_message:
        return max(map(_alignment, fields_of(field.kind)))
    return struct.calcsize(field.kind)


def spans_of(message: str, offset: int = 0) -> tuple[list[Span], int]:
    """Returns the numbers of a message's C struct that begins at `offset`, and where it ends."""
    spans, fields = [], fields_of(message)
    for field in fields:
        offset += -offset % _alignment(field)
        if field.is_message:
            for _ in range(field.length or 1):
                inner, offset = spans_of(field.kind, offset)
                spans += inner
        else:
            spans.append(Span(field, offset, _alignment(field) * (field.length or 1)))
            offset += spans[-1].size
    return spans, offset + -offset % max(map(_alignment, fields))


def topics_of(family: str) -> dict[str, str]:
    """Returns the message on each topic that a robot offers."""
    topics = {
        LOW_STATE: f"{family}.LowState",
        LOW_COMMAND: f"{family}.LowCmd",
        REMOTE: "unitree_go.WirelessController",
        REQUEST: "unitree_api.Request",
        RESPONSE: "unitree_api.Response",
    }
    return {**topics, TORSO_IMU: "unitree_hg.IMUState"} if family == "unitree_hg" else topics


def is_offered(family: str, topic: str, message: str, publishes: bool) -> bool:
    """Whether a robot has the counterpart of a program's publisher or subscriber."""
    is_for_robot = topic in (LOW_COMMAND, REQUEST)
    return topics_of(family).get(topic) == message and publishes == is_for_robot


def state_parts(family: str) -> dict[str, slice]:
    """Returns where each topic's message lies in a STATE packet."""
    parts, start, topics = {}, STATE_HEADER.size, topics_of(family)
    for topic in filter(topics.get, (LOW_STATE, REMOTE, TORSO_IMU)):
        parts[topic] = slice(start, start + spans_of(topics[topic])[1])
        start = parts[topic].stop
    return parts


def message_of(type_name: str) -> str:
    """Returns `unitree_hg.LowCmd` for DDS's `unitree_hg::msg::dds_::LowCmd_`."""
    parts = re.split(r"::|\.", type_name)
    return f"{parts[0]}.{parts[-1].rstrip('_')}"


def switcher_answer(api_id: int) -> str:
    """Returns what the motion switcher says: that no built-in controller is running."""
    return '{"form":"0","name":""}' if api_id == _CHECK_MODE else ""
