"""The robot's end of DDS. It offers each topic once the program has asked for it."""

from __future__ import annotations

import functools
import json
import socket
import time
from typing import Any

import numpy as np
from cyclonedds import builtin
from cyclonedds._clayer import ddspy_take, ddspy_write
from cyclonedds.core import InstanceState, Listener, Policy, Qos, SampleState, ViewState
from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import annotations, make_idl_struct, types
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from . import layout

_CDR_HEADER = b"\0\1\0\0"
_HISTORY = 64
_SLOW_PERIOD_NS = 10_000_000
"""The Python SDK takes so long to read a state that 500 a second would stall a program's loop.
The remote's own topic needs no more for any program."""
_ANY_SAMPLE = SampleState.Any | ViewState.Any | InstanceState.Any
_DISCOVERY_EVERY_S = 0.05
_REPEAT_EVERY_S = 0.1
"""Many programs send each command ten times. Surefoot needs only to know that they are alive."""
_TYPES: dict[str, Any] = {
    "f": types.float32,
    "h": types.int16,
    "H": types.uint16,
    "i": types.int32,
    "I": types.uint32,
    "q": types.int64,
    "?": bool,
    "s": str,
}


@functools.lru_cache(maxsize=None)
def idl_type(message: str, eight_bits: Any) -> Any:
    """Returns a message's class, with its 8-bit fields declared as `byte` or as `uint8`."""
    idl: Any = types
    kinds = {**_TYPES, "B": eight_bits, "p": idl.sequence[eight_bits]}
    members = {}
    for field in layout.fields_of(message):
        kind = idl_type(field.kind, eight_bits) if field.is_message else kinds[field.kind]
        members[field.name] = idl.array[kind, field.length] if field.length else kind
    family, name = message.split(".")
    made = make_idl_struct(f"{name}_", f"{family}.msg.dds_.{name}_", members)
    return annotations.final(annotations.autoid("sequential")(made))


class Wire:
    """Turns a C struct into CDR and back. CDR aligns each number, and no nested struct."""

    def __init__(self, message: str) -> None:
        spans, self._size = layout.spans_of(message)
        in_struct, in_cdr, offset = [], [], len(_CDR_HEADER)
        for field, start, size in spans:
            offset += -offset % (size // (field.length or 1))
            in_struct += range(start, start + size)
            in_cdr += range(offset, offset + size)
            offset += size
        self._in_struct, self._in_cdr = np.array(in_struct), np.array(in_cdr)
        self._cdr = np.zeros(offset + -offset % 4, np.uint8)
        self._cdr[: len(_CDR_HEADER)] = list(_CDR_HEADER)

    def to_cdr(self, data: bytes) -> bytes:
        """Returns what goes on the wire."""
        self._cdr[self._in_cdr] = np.frombuffer(data, np.uint8)[self._in_struct]
        return self._cdr.tobytes()

    def to_struct(self, cdr: bytes) -> bytes:
        """Returns the C struct, with zeros as its padding."""
        data = np.zeros(self._size, np.uint8)
        data[self._in_struct] = np.frombuffer(cdr, np.uint8)[self._in_cdr]
        return data.tobytes()


class RobotEnd:
    """Passes states from Surefoot to the program, and commands back."""

    def __init__(self, link: socket.socket, family: str, domain: int, is_python: bool) -> None:
        self._link, self._family = link, family
        self._is_python = is_python
        self._participant = participant = DomainParticipant(domain)
        self._discovery = {
            True: builtin.BuiltinDataReader(participant, builtin.BuiltinTopicDcpsPublication),
            False: builtin.BuiltinDataReader(participant, builtin.BuiltinTopicDcpsSubscription),
        }
        self._topics, self._parts = layout.topics_of(family), layout.state_parts(family)
        self._wires = {t: Wire(self._topics[t]) for t in (*self._parts, layout.LOW_COMMAND)}
        self._ends: dict[str, Any] = {}
        self._eight_bits: Any = types.byte
        self._last_cdr, self._repeat_at_s = b"", 0.0

    def serve(self) -> None:
        """Runs until Surefoot hangs up."""
        next_look_s, unsent_ns = 0.0, 0
        while packet := self._link.recv(layout.LARGEST_PACKET):
            unsent_ns += layout.STATE_HEADER.unpack_from(packet)[1]
            if unsent_ns >= _SLOW_PERIOD_NS:
                unsent_ns = 0
                self._publish(packet, *self._parts)
            elif not self._is_python:
                self._publish(packet, layout.LOW_STATE, layout.TORSO_IMU)
            if time.monotonic() > next_look_s:
                next_look_s = time.monotonic() + _DISCOVERY_EVERY_S
                self._discover()
                self._answer_requests()

    def _publish(self, packet: bytes, *topics: str) -> None:
        for topic in topics:
            if writer := self._ends.get(topic):
                # The binding's own serialiser takes a hundred times as long.
                ddspy_write(writer._ref, self._wires[topic].to_cdr(packet[self._parts[topic]]))

    def _discover(self) -> None:
        for publishes, reader in self._discovery.items():
            found: Any = reader.take(_HISTORY)
            for theirs in found:
                if not theirs.topic_name or theirs.participant_key == self._participant.guid:
                    continue
                endpoint = theirs.topic_name, layout.message_of(theirs.type_name), publishes
                if layout.is_offered(self._family, *endpoint) and endpoint[0] not in self._ends:
                    self._offer(*endpoint, theirs.type_id)
                self._link.send(layout.ENDPOINT + json.dumps(endpoint).encode())

    def _offer(self, name: str, message: str, publishes: bool, type_id: Any) -> None:
        # `uint8` makes a client on Cyclone 0.10 crash, and a Python client on 11 takes no other.
        # A type's id is a hash of its declaration, so it shows which one the client has.
        ids = [
            idl_type(message, kind).__idl__.get_type_info().complete.typeid_with_size.type_id
            for kind in (types.byte, types.uint8)
        ]
        if ids[0] != ids[1] == type_id:
            self._eight_bits = types.uint8
        topic = Topic(self._participant, name, idl_type(message, self._eight_bits))
        if not publishes:
            self._ends[name] = DataWriter(self._participant, topic)
            return
        listener = Listener(on_data_available=self._pass_on) if name == layout.LOW_COMMAND else None
        qos = Qos(Policy.History.KeepLast(_HISTORY))
        self._ends[name] = DataReader(self._participant, topic, qos, listener)

    def _pass_on(self, reader: Any) -> None:
        for cdr, info in ddspy_take(reader._ref, _ANY_SAMPLE, _HISTORY):
            now_s = time.monotonic()
            if info.valid_data and (cdr != self._last_cdr or now_s > self._repeat_at_s):
                self._last_cdr, self._repeat_at_s = cdr, now_s + _REPEAT_EVERY_S
                self._link.send(layout.COMMAND + self._wires[layout.LOW_COMMAND].to_struct(cdr))

    def _answer_requests(self) -> None:
        reader, writer = self._ends.get(layout.REQUEST), self._ends.get(layout.RESPONSE)
        if not (reader and writer):
            return
        status, header, response = (
            idl_type(f"unitree_api.{name}", self._eight_bits)
            for name in ("ResponseStatus", "ResponseHeader", "Response")
        )
        for request in reader.take(_HISTORY):
            if request.sample_info.valid_data:
                identity = request.header.identity
                answer = layout.switcher_answer(identity.api_id)
                writer.write(response(header(identity, status(0)), answer, []))
