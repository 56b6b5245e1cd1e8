"""A running deploy program: its isolated processes, its output, and the socket that leads to it."""

import importlib.util
import json
import os
import re
import select
import shutil
import socket
import sys
import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

from ...files import watchdog
from ...files.errors import InputError, requires_extra
from ...files.isolation import Isolated, require_linux
from ..schema import DeployProgram
from ..schema.program import split_command
from .child import layout

ClockChoice = Literal["virtual", "wall", "either"]

_CHILD = Path(__file__).parent / "child"
_BRIDGE = (
    "import sys; sys.path.insert(0, sys.argv.pop(1)); from child.bridge import main; "
    "del sys.path[0]; main()"
)
_KEPT_LINES = 200
_LONGEST_LINE = 1000
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_LOOK_EVERY_S = 0.1


class GoneError(Exception):
    """The program has ended."""


def find_executable(command: str, folder: Path) -> str:
    """Returns the path of the program that a command line starts."""
    variables, (name, *_) = split_command(command)
    if not folder.is_dir():
        raise InputError(f"the program's folder {folder} does not exist")
    where = str(folder / Path(name).expanduser()) if "/" in name else name
    if not (found := shutil.which(where, path=variables.get("PATH"))):
        advice = f"; write python {name}" if name.endswith(".py") else ""
        raise InputError(f"there is no program {name} that can be run{advice}")
    return str(Path(found).absolute())


def require_runnable(program: DeployProgram) -> None:
    """Refuses a program that this machine lacks, or lacks the means to run."""
    require_linux()
    with requires_extra("programs", "a deploy program"):
        if not importlib.util.find_spec("cyclonedds"):
            raise ModuleNotFoundError(name="cyclonedds")
    find_executable(program.command, Path(program.folder))


def _keep_lines(pipe: IO[bytes], lines: deque[str]) -> None:
    with pipe, open(pipe.fileno(), errors="replace", closefd=False) as text:
        while line := text.readline(_LONGEST_LINE):
            if line := _COLOURS.sub("", line).rstrip():
                lines.append(line)


class Process:
    """Starts a program in its own network namespace."""

    def __init__(self, program: DeployProgram, clock: ClockChoice) -> None:
        """With `either`, it gets the virtual clock if it turns out to use the Python SDK."""
        require_runnable(program)
        folder = Path(program.folder)
        variables, (_, *arguments) = split_command(program.command)
        command = [find_executable(program.command, folder), *arguments]
        # A socket's path may have only 107 bytes, so TMPDIR will not do.
        self._scratch = tempfile.TemporaryDirectory(prefix="surefoot-", dir="/tmp")
        path = f"{self._scratch.name}/robot"
        variables[layout.SETTINGS_VARIABLE] = json.dumps(
            {"socket": path, "messages": program.messages}
        )
        variables = {"PYTHONUNBUFFERED": "1"} | variables
        if clock != "wall":
            theirs = variables.get("PYTHONPATH", os.environ.get("PYTHONPATH"))
            variables["PYTHONPATH"] = os.pathsep.join(filter(None, (str(_CHILD), theirs)))
            variables.setdefault("PYTHONHASHSEED", "0")
        if clock != "virtual":
            bridge = [sys.executable, "-P", "-c", _BRIDGE, str(_CHILD.parent)]
            command, variables = [*bridge, json.dumps(variables), *command], {}
        self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._socket.bind(path)
        self._socket.listen(1)
        self._isolated = Isolated(command, folder, os.environ | variables, program.interface)
        process = self._isolated.process
        assert process.stdin and process.stdout
        with suppress(BrokenPipeError):
            process.stdin.write(b"\n")  # The SDK's examples begin by asking for Enter.
        self.output: deque[str] = deque(maxlen=_KEPT_LINES)
        self._reader = threading.Thread(
            target=_keep_lines, args=(process.stdout, self.output), daemon=True
        )
        self._reader.start()

    def _can_read_within(self, timeout_s: float) -> bool:
        deadline_s, poll = time.monotonic() + timeout_s, select.poll()
        poll.register(self._socket, select.POLLIN)
        while not poll.poll(1000 * _LOOK_EVERY_S):
            watchdog.feed()
            if self._isolated.process.poll() is not None:
                raise GoneError
            if time.monotonic() > deadline_s:
                return False
        return True

    def accept(self, timeout_s: float) -> bool:
        """Waits for the program to open the SDK. Returns False if it has not in time."""
        if not self._can_read_within(timeout_s):
            return False
        with self._socket as listener, self._scratch:
            self._socket, _ = listener.accept()
        return True

    def send(self, packet: bytes) -> None:
        """Sends a packet, or drops it if the other end is far behind."""
        try:
            self._socket.send(packet, socket.MSG_DONTWAIT)
        except BlockingIOError:
            pass
        except ConnectionError:
            raise GoneError from None

    def receive(self, timeout_s: float = 0) -> bytes | None:
        """Returns the next packet, or None if none comes in time."""
        if timeout_s and not self._can_read_within(timeout_s):
            return None
        try:
            packet = self._socket.recv(layout.LARGEST_PACKET, socket.MSG_DONTWAIT)
        except BlockingIOError:
            return None
        except ConnectionError:
            packet = b""
        if not packet:
            raise GoneError
        return packet

    def exit_code(self) -> int:
        """Returns the code of a program that has ended or is about to, with its output complete."""
        self._reader.join(timeout=5)
        self.stop()
        return self._isolated.process.returncode

    def stop(self) -> None:
        """Ends the program and all that it has started."""
        self._isolated.stop()
        self._socket.close()
        self._scratch.cleanup()
