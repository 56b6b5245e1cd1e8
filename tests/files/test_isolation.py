import json
import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from conftest import command
from programs import FOLDER, command_of

from surefoot.files.isolation import Isolated


def output_of(arguments, interface="lo"):
    isolated = Isolated(list(map(str, arguments)), Path.cwd(), os.environ, interface)
    with isolated.process.stdout as output:
        return output.read().decode()


@pytest.mark.slow
def test_a_mock_robot_outside_the_namespace_gets_nothing():
    arguments = sys.executable, FOLDER / "mock_robot.py", command_of("holder.py", "hg", "enp3s0")
    output = output_of(arguments, "enp3s0")
    assert "Topics that matched: rt/lowcmd, rt/lowstate." in output, output
    assert json.loads(output.splitlines()[-1]) == {"import": 0, "isolated": [0, 0], "bare": 1}


@pytest.mark.slow
def test_without_a_namespace_the_program_is_refused_and_never_starts():
    # The limit is that of the test's own user namespace, and goes with it.
    forbid = 'echo 0 > /proc/sys/user/max_user_namespaces && exec "$@"'
    flags = "--robot", "g1", "--buttons", "A", "-o", "mine"
    surefoot = command("policies", "import", "--program", "touch started", *flags)
    arguments = ["unshare", "-rn", "sh", "-c", forbid, "sh", *surefoot]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    if "max_user_namespaces" in done.stderr:
        pytest.skip("this system does not let a namespace forbid further ones")
    assert done.returncode == 2 and "none can be made here" in done.stderr
    assert not any(Path().iterdir())


def test_every_descendant_ends_after_kill_9():
    start = (
        "import os, pathlib; from surefoot.files.isolation import Isolated\n"
        "daemon = ['sh', '-c', 'setsid sleep 600 & echo up; exec sleep 600']\n"
        "isolated = Isolated(daemon, pathlib.Path(), os.environ)\n"
        "print(isolated.process.stdout.readline(), flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", start], **pipes) as parent:
        parent.stdout.readline()
        descendants = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
    assert len(descendants) == 4

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    deadline = time.monotonic() + 30
    while any(map(is_alive, descendants)):
        assert time.monotonic() < deadline
        time.sleep(0.02)
