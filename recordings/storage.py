"""Recordings on disk: MCAP, appended in small chunks, so that a crash costs only the last one.

Every topic holds JSON but `ticks`, which holds blocks of rows. A block is stored byte column by
byte column, which compresses far better than row by row.
"""

import base64
import io
import json
import math
import struct
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import numpy as np
import pydantic
import zstandard
from mcap.exceptions import McapError
from mcap.records import Channel, Chunk, Footer, Message
from mcap.stream_reader import CRCValidationError, StreamReader, breakup_chunk
from mcap.writer import IndexType, Writer

from ..files.atomic import write_bytes
from ..files.documents import validate
from ..files.errors import InputError, error_context
from ..sim.events import Event, Swap
from ..sim.pushes import Push
from ..sim.tasks.task import Ending
from . import migrations
from .recording import Header, Recording, tick_dtype

SUFFIX = ".mcap"
MAX_BYTES = 2_000_000_000
_BLOCK_ROWS = 500
_TOPICS = ("header", "snapshots", "events", "pushes", "ticks", "ending")
_Step = Annotated[pydantic.StrictInt, pydantic.Field(ge=0, lt=2**32)]
_EVENTS = pydantic.TypeAdapter(list[tuple[_Step, Event]])
_SNAPSHOTS = pydantic.TypeAdapter(list[tuple[_Step, dict[str, Any]]])
_ENDINGS = pydantic.TypeAdapter(list[Ending])


def _encode_array(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if not isinstance(value, np.ndarray) or value.dtype.hasobject:
        raise TypeError(f"a snapshot cannot hold a {type(value).__name__}")
    return {"$array": [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]}


def _decode_array(mapping: dict[str, Any]) -> Any:
    if "$array" not in mapping:
        return mapping
    dtype, shape, data = mapping["$array"]
    return np.frombuffer(base64.b64decode(data), dtype).reshape(shape).copy()


class RecordingWriter:
    """Follows a growing recording into a file, from a step at which it has a snapshot."""

    def __init__(self, file: BinaryIO, recording: Recording, first_step: int) -> None:
        self._file, self._recording = file, recording
        self._writer = Writer(file, index_types=IndexType.CHUNK)
        self._writer.start(library="surefoot")
        self._channels = {
            topic: self._writer.register_channel(topic, "rows" if topic == "ticks" else "json", 0)
            for topic in _TOPICS
        }
        self._first_step, self._written_step = first_step, first_step - 1
        from_start = recording.header.from_start and first_step == 0
        header = recording.header.model_dump(mode="json") | {"from_start": from_start}
        self._add("header", first_step, header)
        self.catch_up()

    def _add(self, topic: str, step: int, content: Any) -> None:
        if not isinstance(content, bytes):
            content = json.dumps(content, default=_encode_array).encode()
        time_ns = round(step * self._recording.step_s * 1e9)
        self._writer.add_message(self._channels[topic], time_ns, content, time_ns)

    def catch_up(self, *, closing: bool = False) -> None:
        """Writes what is new, and hands it to the operating system."""
        recording = self._recording
        ticks = recording.ticks[recording.ticks["step"] > self._written_step]
        since = max(self._written_step, self._first_step)
        last = int(recording.ticks["step"][-1])
        for step, snapshot in recording.snapshots.items():
            if step > self._written_step:
                self._add("snapshots", step, [step, snapshot])
        for step, event in recording.events_between(since, math.inf if closing else last):
            self._add("events", step, [step, event.model_dump(mode="json")])
        for push in recording.pushes:
            if since <= (step := int(push.start_s / recording.step_s + 0.5)) < last:
                self._add("pushes", step, push.model_dump(mode="json"))
        for start in range(0, len(ticks), _BLOCK_ROWS):
            block = ticks[start : start + _BLOCK_ROWS]
            columns = block.view(np.uint8).reshape(len(block), -1).T
            self._add("ticks", int(block["step"][0]), columns.tobytes())
        self._written_step = last
        self._writer.flush()
        self._file.flush()

    def close(self) -> None:
        """Finishes the recording, and closes its file."""
        self.finish()
        self._file.close()

    def finish(self) -> None:
        """Writes the rest, the ending and MCAP's footer."""
        self.catch_up(closing=True)
        if self._recording.ending:
            self._add("ending", self._written_step, self._recording.ending)
        self._writer.finish()


def recording_bytes(recording: Recording) -> bytes:
    """Returns the content of a recording's file."""
    file = io.BytesIO()
    RecordingWriter(file, recording, int(recording.ticks["step"][0])).finish()
    return file.getvalue()


def save_recording(recording: Recording, path: Path) -> None:
    """Writes a recording's file whole."""
    with error_context(path):
        write_bytes(path, recording_bytes(recording))


def _read_chunks(path: Path) -> tuple[list[Chunk], bool]:
    """Returns the chunks, still packed, and whether the file was closed properly."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError("larger than the limit of 2 GB")
    chunks = []
    with path.open("rb") as file:
        try:
            for record in StreamReader(file, emit_chunks=True, record_size_limit=MAX_BYTES).records:
                if isinstance(record, Chunk):
                    chunks.append(record)
                elif isinstance(record, Footer):
                    return chunks, True
        except (McapError, struct.error, ValueError, OverflowError, MemoryError):
            # A crash tears the end of a file. An error anywhere else is damage.
            if chunks and file.read(1):
                raise InputError("the recording is damaged in the middle") from None
    return chunks, False


def _unpacked_size(chunk: Chunk) -> int:
    if chunk.compression != "zstd":
        raise InputError("not a Surefoot recording, since it is not packed with zstd")
    # zstandard believes the frame's own size, whatever limit it is given.
    with suppress(zstandard.ZstdError):  # Unpacking will find that, too.
        return max(chunk.uncompressed_size, zstandard.frame_content_size(chunk.data))
    return 0


def _read_topics(path: Path) -> tuple[dict[str, list[bytes]], bool]:
    """Each topic's messages, and whether the file was closed properly."""
    chunks, closed = _read_chunks(path)
    if sum(map(_unpacked_size, chunks)) > MAX_BYTES:
        raise InputError("it unpacks to more than the limit of 2 GB")
    topics: dict[int, str] = {}
    messages: dict[str, list[bytes]] = {topic: [] for topic in _TOPICS}
    unpacked = 0
    try:
        for chunk in chunks:
            for record in breakup_chunk(chunk, validate_crc=True):
                if isinstance(record, Channel):
                    topics[record.id] = record.topic
                elif isinstance(record, Message) and topics.get(record.channel_id) in messages:
                    messages[topics[record.channel_id]].append(record.data)
            unpacked += 1
    except (McapError, CRCValidationError, struct.error, zstandard.ZstdError, ValueError):
        if closed or unpacked < len(chunks) - 1:
            raise InputError("the recording is damaged in the middle") from None
    return messages, closed


def load_recording(path: Path) -> Recording:
    """Reads a recording, up to its last whole chunk if it was cut short."""
    with error_context(path):
        messages, closed = _read_topics(path)
        if not (messages["header"] and messages["ticks"] and messages["snapshots"]):
            raise InputError("not a Surefoot recording, or one that was cut before its first tick")
        try:
            recording = _assemble(messages)
        except (ValueError, TypeError, LookupError, AttributeError) as error:
            raise InputError(f"the recording is damaged ({type(error).__name__})") from None
    recording.cut_short = not closed
    recording.store = path.absolute().parent.parent / "inputs"
    return recording


def _assemble(messages: dict[str, list[bytes]]) -> Recording:
    documents = {
        topic: [json.loads(data, object_hook=_decode_array) for data in messages[topic]]
        for topic in messages.keys() - {"ticks"}
    }
    documents = migrations.upgraded_recording(documents | {"ticks": messages["ticks"]})
    header = validate(Header, documents["header"][0])
    dtype = tick_dtype(header)
    blocks = [
        np.frombuffer(data, np.uint8).reshape(dtype.itemsize, -1).T for data in documents["ticks"]
    ]
    recording = Recording(header, np.frombuffer(np.concatenate(blocks).tobytes(), dtype).copy())
    recording.snapshots = dict(_SNAPSHOTS.validate_python(documents["snapshots"]))
    recording.events = _EVENTS.validate_python(documents["events"])
    recording.pushes = [Push.model_validate(push) for push in documents["pushes"]]
    recording.ending = next(iter(_ENDINGS.validate_python(documents["ending"])), None)
    # All that watching needs is checked now. The rest of a snapshot is checked when it is restored.
    moments = [recording.moment_at(step * recording.step_s) for step in (0, *recording.snapshots)]
    sources = [header.setup.policy, *(moment.policy for moment in moments)]
    sources += [event.policy for _, event in recording.events if isinstance(event, Swap)]
    if not all(isinstance(source["label"], str) for source in sources):
        raise ValueError("a policy has no label")
    return recording
