"""Unitree's Python SDK on the virtual clock: its channels lead to Surefoot, and not to DDS."""

from __future__ import annotations

import importlib
import json
import os
import socket
import struct
import sys
import threading
from collections import deque
from typing import Any, Callable, Iterator

from . import layout
from .scheduler import SCHEDULER

_PACKAGE = "unitree_sdk2py"


def _sdk_class(message: str) -> Any:
    family, name = message.split(".")
    return getattr(importlib.import_module(f"{_PACKAGE}.idl.{family}.msg.dds_"), f"{name}_")


def _is_bytes(field: layout.Field) -> bool:
    return field.kind == "B" and field.length > 0


class Codec:
    """Turns one of the SDK's messages into its C struct, and back."""

    def __init__(self, message: str) -> None:
        self._class, self._fields = _sdk_class(message), layout.fields_of(message)
        self._inner = {field.name: Codec(field.kind) for field in self._fields if field.is_message}
        spans, size = layout.spans_of(message)
        codes, end = "<", 0
        for field, offset, length in spans:
            codes += f"{offset - end}x{field.length or 1}{'s' if _is_bytes(field) else field.kind}"
            end = offset + length
        self._struct = struct.Struct(f"{codes}{size - end}x")
        self._readers = [self._reader(field) for field in self._fields]

    def _reader(self, field: layout.Field) -> Callable[[Iterator[Any]], Any]:
        read = self._inner[field.name]._build if field.is_message else next
        if not field.length or _is_bytes(field):
            return read
        places = range(field.length)
        return lambda values: [read(values) for _ in places]

    def _build(self, values: Iterator[Any]) -> Any:
        return self._class(*[read(values) for read in self._readers])

    def _flatten(self, sample: Any, values: list[Any]) -> list[Any]:
        for field in self._fields:
            value = getattr(sample, field.name)
            if field.name in self._inner:
                for item in value if field.length else [value]:
                    self._inner[field.name]._flatten(item, values)
            elif field.length:
                values += [bytes(value)] if field.kind == "B" else list(value)
            else:
                values.append(value)
        return values

    def unpack(self, data: bytes) -> Any:
        """Returns a new message."""
        return self._build(iter(self._struct.unpack(data)))

    def pack(self, sample: Any) -> bytes:
        """Returns a message's C struct."""
        return self._struct.pack(*self._flatten(sample, []))


class Link:
    """The connection to Surefoot. Each state that comes moves the clock on by one tick."""

    def __init__(self) -> None:
        settings = json.loads(os.environ[layout.SETTINGS_VARIABLE])
        self.family = settings["messages"]
        self.subscribers: list[Channel] = []
        self.overrun_ns = 0
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._socket.settimeout(None)
        try:
            self._socket.connect(settings["socket"])
        except OSError:
            sys.exit("Only one process can have the virtual clock; import it with --clock wall.")
        self.send(layout.HELLO, b"virtual")
        SCHEDULER.on_blocked = lambda thread: self.send(layout.BLOCKED, thread.encode())
        SCHEDULER.begin(self._serve)

    def send(self, kind: bytes, content: bytes = b"") -> None:
        """Sends Surefoot one packet."""
        self._socket.send(kind + content)

    def deliver(self, topic: str, sample: Any) -> None:
        """Gives a message to the subscribers of its topic."""
        for channel in self.subscribers:
            if channel.topic == topic and isinstance(sample, channel.type):
                channel.samples.append(sample)

    def _serve(self) -> None:
        topics, parts = layout.topics_of(self.family), layout.state_parts(self.family)
        codecs = {topic: Codec(topics[topic]) for topic in parts}
        while packet := self._socket.recv(layout.LARGEST_PACKET):
            _, tick_ns, self.overrun_ns = layout.STATE_HEADER.unpack_from(packet)
            for topic in parts.keys() & {channel.topic for channel in self.subscribers}:
                self.deliver(topic, codecs[topic].unpack(packet[parts[topic]]))
            SCHEDULER.advance(tick_ns)
            self.send(layout.DONE)


_links: list[Link] = []


def _connect(*_: object, **__: object) -> bool:
    if not _links:
        _links.append(Link())
    return True


class Channel:
    """Takes the place of the SDK's class of this name, with the same methods."""

    def __init__(self, participant: Any, name: str, type: Any, qos: Any = None) -> None:
        if not _links:
            raise RuntimeError("ChannelFactoryInitialize has not been called")
        self._link, self.topic, self.type = _links[0], name, type
        self._message = layout.message_of(type.__idl_typename__)
        self._is_offered = False
        self._codec: Codec | None = None
        self.samples: deque[Any] = deque(maxlen=1)

    def _announce(self, publishes: bool) -> None:
        endpoint = self.topic, self._message, publishes
        self._is_offered = layout.is_offered(self._link.family, *endpoint)
        self._link.send(layout.ENDPOINT, json.dumps(endpoint).encode())

    def SetWriter(self, qos: Any = None) -> None:
        self._announce(publishes=True)
        if self._is_offered and self.topic == layout.LOW_COMMAND:
            self._codec = Codec(self._message)
        SCHEDULER.sleep(0.2)  # The SDK does, and so programs count on a state having come.

    def SetReader(self, qos: Any = None, handler: Any = None, queueLen: int = 0) -> None:
        self._announce(publishes=False)
        self.samples = deque(maxlen=max(queueLen, 1))
        self._link.subscribers.append(self)
        if handler:
            name = f"handler of {self.topic}"
            threading.Thread(target=self._handle, args=(handler,), name=name, daemon=True).start()

    def _handle(self, handler: Callable[[Any], object]) -> None:
        while True:
            handler(self.Read())

    def Read(self, timeout: float | None = None) -> Any:
        if not self.samples:
            SCHEDULER.wait(self.samples.__len__, timeout)
        return self.samples.popleft() if self.samples else None

    def Write(self, sample: Any, timeout: float | None = None) -> bool:
        if self._codec:
            command = self._codec.pack(sample)
            if self._link.overrun_ns:
                SCHEDULER.sleep(self._link.overrun_ns / 1e9)
            self._link.send(layout.COMMAND, command)
        elif self._is_offered:
            identity = sample.header.identity
            status = _sdk_class("unitree_api.ResponseStatus")(0)
            header = _sdk_class("unitree_api.ResponseHeader")(identity, status)
            answer = layout.switcher_answer(identity.api_id)
            response = _sdk_class("unitree_api.Response")(header, answer, [])
            self._link.deliver(layout.RESPONSE, response)
        else:
            self._link.deliver(self.topic, sample)
        return True

    def CloseReader(self) -> None:
        if self in self._link.subscribers:
            self._link.subscribers.remove(self)

    def CloseWriter(self) -> None:
        self._is_offered, self._codec = False, None


def _replace_channels(module: Any) -> None:
    module.Channel, module.ChannelFactory.Init = Channel, _connect


def _replace_timer(module: Any) -> None:
    """`RecurrentThread` makes a timerfd, sets it and reads it. These stand in for those calls."""
    timers: dict[int, tuple[int, int]] = {}

    def set_timer(descriptor: int, flags: int, spec: Any, old: Any) -> None:
        timers[descriptor] = SCHEDULER.now_ns, round(spec._obj.interval.seconds * 1e9)

    class System:
        def __getattr__(self, name: str) -> Any:
            return getattr(os, name)

        def read(self, descriptor: int, size: int) -> bytes:
            last_ns, period_ns = timers[descriptor]
            periods = max((SCHEDULER.now_ns - last_ns) // period_ns, 1)
            due_ns = last_ns + periods * period_ns
            timers[descriptor] = due_ns, period_ns
            SCHEDULER.sleep(max(due_ns - SCHEDULER.now_ns, 0) / 1e9)
            return struct.pack("Q", periods)

    module.timerfd_settime, module.os = set_timer, System()


class Finder:
    """Changes two of the SDK's modules as they are imported."""

    _CHANGES = {
        f"{_PACKAGE}.core.channel": _replace_channels,
        f"{_PACKAGE}.utils.thread": _replace_timer,
    }

    def find_spec(self, name: str, path: Any, target: Any = None) -> Any:
        """Returns the module's usual spec, with a loader that also makes the change."""
        if name not in self._CHANGES:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec: Any = next(filter(None, (one.find_spec(name, path) for one in others)), None)
        if spec:
            execute = spec.loader.exec_module

            def execute_and_change(module: Any) -> None:
                execute(module)
                self._CHANGES[name](module)
                SCHEDULER.is_virtual = True

            spec.loader.exec_module = execute_and_change
        return spec
