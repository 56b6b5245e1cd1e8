"""Starting a user's program so that it has no network, and ends when Surefoot does.

`command_for` puts this file in front of a command. It runs before the program, in a process that
has no threads yet, which is the only kind that Linux lets into a new user namespace.
"""

import ctypes
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

_CLONE_NEWUSER, _CLONE_NEWNET = 0x10000000, 0x40000000
_PR_SET_PDEATHSIG = 1


def command_for(command: Sequence[str]) -> list[str]:
    """Returns the command that runs another in isolation, as far as the system allows."""
    return [sys.executable, "-I", "-S", __file__, str(os.getpid()), *command]


def has_no_network(process: int) -> bool:
    """Whether a running process is in a network namespace other than ours."""
    theirs, ours = (Path(f"/proc/{name}/ns/net") for name in (process, "self"))
    return ours.is_symlink() and theirs.readlink() != ours.readlink()


def _isolate() -> None:
    libc, user, group = ctypes.CDLL(None), os.getuid(), os.getgid()
    if libc.unshare(_CLONE_NEWUSER | _CLONE_NEWNET) == 0:
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    libc.prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


if __name__ == "__main__":
    if sys.platform == "linux":
        _isolate()
    if os.getppid() == int(sys.argv[1]):
        os.execvp(sys.argv[2], sys.argv[2:])
