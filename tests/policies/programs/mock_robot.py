"""A mock robot on DDS, beside which Surefoot runs a program. Prints what the mock has got.

It must itself be started in a network namespace, whose only interface is called enp3s0.
"""

import json
import shlex
import socket
import subprocess
import sys
import time

from cyclonedds.domain import DomainParticipant
from cyclonedds.idl import types
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

from surefoot.cli.main import main
from surefoot.policies.programs.child.dds import Wire, idl_type

assert "lo" not in dict(socket.if_nameindex()).values()
command = sys.argv[1]
robot, (low_state, low_command) = (
    DomainParticipant(1),
    (idl_type(f"unitree_hg.{name}", types.uint8) for name in ("LowState", "LowCmd")),
)
states = DataWriter(robot, Topic(robot, "rt/lowstate", low_state))
commands = DataReader(robot, Topic(robot, "rt/lowcmd", low_command))
flags = ["--robot", "g1", "--buttons", "none", "--clock", "wall", "-o", "mine"]
got = {"import": main(["policies", "import", "--program", command, *flags])}
got["isolated"] = [commands.get_subscription_matched_status().total_count, len(commands.take())]

# The same program, started without Surefoot, does reach the mock.
state = low_state.deserialize(Wire("unitree_hg.LowState").to_cdr(bytes(2092)))
with subprocess.Popen(["env", *shlex.split(command)], stdin=subprocess.PIPE) as program:
    program.stdin.write(b"\n")
    program.stdin.flush()
    deadline = time.monotonic() + 60
    while not (taken := commands.take()) and time.monotonic() < deadline:
        states.write(state)
        time.sleep(0.05)
    program.kill()
print("\n" + json.dumps(got | {"bare": len(taken)}))
