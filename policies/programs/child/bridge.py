"""Starts a program, waits for it to open DDS, and then is its robot there."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

from . import layout

_FIRST_PORT, _PORTS_OF_A_DOMAIN, _DOMAINS = 7400, 250, 101
"""From the standard of DDS's wire protocol. Higher ports are handed out at random."""


def _open_domain() -> int | None:
    """The DDS domain that the program has joined, going by the ports in this namespace."""
    for line in Path("/proc/net/udp").read_text().splitlines()[1:]:
        port = int(line.split()[1].partition(":")[2], 16)
        domain, place = divmod(port - _FIRST_PORT, _PORTS_OF_A_DOMAIN)
        if 0 <= domain < _DOMAINS and place in (0, 10):
            return domain
    return None


def _uses_python_binding() -> bool:
    """Whether another process in this namespace has loaded Cyclone's binding for Python."""
    ours = Path("/proc/self").resolve()
    for process in set(Path("/proc").glob("[0-9]*")) - {ours}:
        with contextlib.suppress(OSError):
            is_here = (process / "ns/net").samefile(ours / "ns/net")
            if is_here and b"cyclonedds/_clayer" in (process / "maps").read_bytes():
                return True
    return False


def _end_with(program: subprocess.Popen[bytes]) -> None:
    code = program.wait()
    os._exit(code if code >= 0 else 128 - code)


def main() -> None:
    """Takes the program's environment as JSON, and then its command."""
    environment = {**os.environ, **json.loads(sys.argv[1])}
    settings = json.loads(environment[layout.SETTINGS_VARIABLE])
    program = subprocess.Popen(sys.argv[2:], env=environment)
    threading.Thread(target=_end_with, args=(program,), daemon=True).start()
    os.environ.pop("CYCLONEDDS_URI", None)  # It may name an interface that is not here.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    from .dds import RobotEnd

    while (domain := _open_domain()) is None:
        time.sleep(0.02)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as link:
        robot = RobotEnd(link, settings["messages"], domain, _uses_python_binding())
        with contextlib.suppress(ConnectionError, FileNotFoundError):
            link.connect(settings["socket"])
            link.send(layout.HELLO + b"wall")
            robot.serve()
        _end_with(program)
