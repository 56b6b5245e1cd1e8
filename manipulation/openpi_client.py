"""A client of openpi's wire protocol: msgpack over a WebSocket, one reply for each request."""

import os
from contextlib import ExitStack
from typing import Any

import msgpack
import numpy as np
from websockets.exceptions import ConnectionClosed, WebSocketException
from websockets.frames import CloseCode
from websockets.sync.client import connect

from ..files import watchdog
from ..files.errors import InputError

MAX_REPLY_BYTES = 4_000_000
CONNECT_S = 10


def _from_array(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        described = {b"dtype": value.dtype.str, b"shape": value.shape}
        return {b"__ndarray__": True, b"data": value.tobytes(), **described}
    raise TypeError(f"cannot send a {type(value).__name__}")


def _to_array(mapping: dict[Any, Any]) -> Any:
    if b"__npgeneric__" in mapping:
        return mapping[b"data"]
    if b"__ndarray__" not in mapping:
        return mapping
    if (dtype := np.dtype(mapping[b"dtype"])).kind in "OVc":
        raise ValueError(f"arrays of {dtype} are not allowed")
    return np.frombuffer(mapping[b"data"], dtype).reshape(mapping[b"shape"])


def pack(message: Any) -> bytes:
    """Encodes a message, which may hold arrays, as openpi's msgpack."""
    return msgpack.packb(message, default=_from_array) or b""


def unpack(content: bytes) -> dict[str, Any]:
    """Decodes a map from openpi's msgpack."""
    try:
        message = msgpack.unpackb(content, object_hook=_to_array)
    except (ValueError, TypeError, KeyError, SyntaxError) as error:
        raise InputError(f"it sent something other than openpi's msgpack ({error})") from None
    if not isinstance(message, dict):
        raise InputError(f"it sent a {type(message).__name__}, not a map")
    return message


class Connection:
    """An open WebSocket to a policy server, and the metadata that it sent first."""

    def __init__(self, url: str, timeout_s: float) -> None:
        self._timeout_s, self._open = timeout_s, ExitStack()
        key = os.environ.get("SUREFOOT_API_KEY")
        try:
            connecting = connect(
                url,
                additional_headers={"Authorization": f"Api-Key {key}"} if key else None,
                compression=None,
                open_timeout=min(CONNECT_S, timeout_s),
                close_timeout=1,
                ping_interval=None,  # A first inference can block a server for minutes.
                max_size=MAX_REPLY_BYTES,
                proxy=None,
            )
            self._socket = self._open.enter_context(connecting)
        except (OSError, ValueError, WebSocketException) as error:
            raise InputError(f"cannot connect ({error}); is the server running?") from None
        self.metadata = self.request(None)

    def request(self, request: dict[str, Any] | None) -> dict[str, Any]:
        """Sends a request and returns the reply. With None, it only waits for a message."""
        watchdog.pause()  # A server has a timeout of its own.
        try:
            if request is not None:
                self._socket.send(pack(request))
            reply = self._socket.recv(self._timeout_s)
        except TimeoutError:
            self.close()
            raise InputError(
                f"no answer within {self._timeout_s:g} s; raise --server-timeout if it is slow"
            ) from None
        except ConnectionClosed as closed:
            if closed.sent and closed.sent.code == CloseCode.MESSAGE_TOO_BIG:
                limit_mb = MAX_REPLY_BYTES // 10**6
                raise InputError(f"its reply is larger than the limit of {limit_mb} MB") from None
            raise InputError("the connection was dropped") from None
        if isinstance(reply, str):
            raise InputError(f"it failed: {reply.strip().rpartition(chr(10))[2][:300]}")
        return unpack(reply)

    def close(self) -> None:
        """Closes the socket."""
        self._open.close()
