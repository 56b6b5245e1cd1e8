"""Starting a user's program so that it has no network, and ends when Surefoot does.

This file runs in front of the program, in a process that has no threads yet, which is the only
kind that Linux lets into a new user namespace. A script is isolated as far as the system allows
(`command_for`). A program that could drive a real robot is isolated or refused (`Isolated`).
"""

import ctypes
import os
import signal
import socket
import struct
import subprocess
import sys
import threading
import weakref
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

_CLONE_NEWNS, _CLONE_NEWUSER = 0x00020000, 0x10000000
_CLONE_NEWPID, _CLONE_NEWNET = 0x20000000, 0x40000000
_PR_SET_PDEATHSIG = 1
_SIOCSIFFLAGS, _SIOCSIFNAME = 0x8914, 0x8923
_UP_LOOPBACK_MULTICAST = 0x1 | 0x8 | 0x1000
_NO_SUID_DEVICES_OR_EXEC = 0x2 | 0x4 | 0x8
_IDLE_TUNNELS = {"tunl0", "sit0", "gre0", "gretap0", "erspan0", "ip_vti0"}
_IDLE_TUNNELS |= {"ip6tnl0", "ip6gre0", "ip6_vti0"}
"""Some kernels put these into every namespace. They are down, and have no way out to use."""
_REQUIRED, _IS_ISOLATED = "required", "isolated"


def command_for(command: Sequence[str]) -> list[str]:
    """Returns the command that runs another in isolation, as far as the system allows."""
    return [sys.executable, "-I", "-S", __file__, str(os.getpid()), *command]


def has_no_network(process: int) -> bool:
    """Whether a running process is in a network namespace other than ours."""
    theirs, ours = (Path(f"/proc/{name}/ns/net") for name in (process, "self"))
    return ours.is_symlink() and theirs.readlink() != ours.readlink()


class Isolated:
    """A program whose only network is a loopback of its own.

    It and all that it starts end when this object goes, or when Surefoot ends in any way.
    """

    def __init__(
        self,
        command: Sequence[str],
        folder: Path,
        environment: Mapping[str, str],
        interface: str = "lo",
    ) -> None:
        """The loopback gets the name `interface`. Raises `UnavailableError` if there is none."""
        require_linux()
        ours, theirs = socket.socketpair()
        prefix = [sys.executable, "-I", "-S", __file__, _REQUIRED, str(theirs.fileno()), interface]
        with theirs:
            self.process = subprocess.Popen(
                [*prefix, *command],
                cwd=folder,
                env=environment,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                bufsize=0,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Surefoot decides what Ctrl-C means.
            )
        self.stop = weakref.finalize(self, _stop, self.process, ours)
        """Ends every process, and waits for that."""
        if (answer := ours.recv(4096).decode()) != _IS_ISOLATED:
            self.stop()
            _refuse(answer or "the process that makes one has died")


def require_linux() -> None:
    """Refuses a system that cannot isolate a program."""
    if sys.platform != "linux":
        _refuse("only Linux has them")


def _stop(process: "subprocess.Popen[bytes]", lifeline: socket.socket) -> None:
    lifeline.close()
    process.wait()
    if process.stdin:
        process.stdin.close()


def _refuse(reason: str) -> NoReturn:
    from .errors import UnavailableError  # This file also runs outside its package.

    raise UnavailableError(
        "a deploy program could drive a real robot, so it runs only in a network namespace of its "
        f"own, and none can be made here ({reason}); use Linux with unprivileged user namespaces "
        "switched on"
    )


def _unshare(flags: int) -> None:
    libc, user, group = ctypes.CDLL(None, use_errno=True), os.getuid(), os.getgid()
    if libc.unshare(_CLONE_NEWUSER | flags):
        raise OSError(ctypes.get_errno(), f"unshare: {os.strerror(ctypes.get_errno())}")
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
    Path("/proc/self/gid_map").write_text(f"{group} {group} 1")


def _die_with_parent() -> None:
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _raise_loopback(name: str) -> None:
    """Checks that there is no other interface. Without multicast, DDS's versions never meet."""
    import fcntl

    if others := {found for _, found in socket.if_nameindex()} - {"lo", *_IDLE_TUNNELS}:
        raise OSError(f"the new one has the interface {min(others)}")
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as control:
        if name != "lo":
            fcntl.ioctl(control, _SIOCSIFNAME, struct.pack("16s24s", b"lo", name.encode()))
        flags = struct.pack("16sH22x", name.encode(), _UP_LOOPBACK_MULTICAST)
        fcntl.ioctl(control, _SIOCSIFFLAGS, flags)


def _exit_as(child: int) -> NoReturn:
    """Waits for a child, and for any orphans meanwhile, and ends with its exit code."""
    while (ended := os.wait())[0] != child:
        pass
    code = os.waitstatus_to_exitcode(ended[1])
    os._exit(code if code >= 0 else 128 - code)


def _run_required(lifeline: socket.socket, interface: str, command: list[str]) -> NoReturn:
    lifeline.set_inheritable(False)
    try:
        _unshare(_CLONE_NEWNET | _CLONE_NEWPID | _CLONE_NEWNS)
        _raise_loopback(interface)
    except OSError as error:
        lifeline.send((error.strerror or str(error)).encode())
        os._exit(1)
    if first := os.fork():
        _exit_as(first)
    # This is the namespace's first process. When it ends, Linux kills all the others.
    _die_with_parent()
    # A container may refuse this, and /proc then only numbers the processes as the outside does.
    ctypes.CDLL(None).mount(b"proc", b"/proc", b"proc", _NO_SUID_DEVICES_OR_EXEC, None)
    lifeline.send(_IS_ISOLATED.encode())
    if not (program := os.fork()):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvp(command[0], command)

    def end_with_surefoot() -> None:
        try:
            lifeline.recv(1)
        finally:
            os._exit(1)

    threading.Thread(target=end_with_surefoot, daemon=True).start()
    _exit_as(program)


def _run_as_far_as_allowed(parent: int, command: list[str]) -> None:
    if sys.platform == "linux":
        try:
            _unshare(_CLONE_NEWNET)
        except OSError as error:
            if error.filename:  # It is in the namespace, but as nobody.
                raise
        _die_with_parent()
    if os.getppid() == parent:
        os.execvp(command[0], command)


if __name__ == "__main__":
    if sys.argv[1] == _REQUIRED:
        _run_required(socket.socket(fileno=int(sys.argv[2])), sys.argv[3], sys.argv[4:])
    _run_as_far_as_allowed(int(sys.argv[1]), sys.argv[2:])
