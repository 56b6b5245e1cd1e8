"""What is known of a program's run, and the sentences that say what is wrong with it."""

import re
import signal
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ...files.documents import Schema
from ...files.phrases import listed, some_of
from ..schema import DeployProgram
from .child import layout

_SHOWN_LINES = 4
_MISSING_INTERFACE = re.compile(r"([\w.-]+): does not match an available interface")
_HINTS = {
    "cdds.LOG": "The SDK cannot write /tmp/cdds.LOG if another user owns it; remove that file.",
    "ModuleNotFoundError": "Its interpreter lacks a module; name the Python that it runs with.",
}


class Endpoint(NamedTuple):
    """One of the program's publishers or subscribers."""

    topic: str
    message: str
    publishes: bool


class ProgramReport(Schema):
    """How a program has got on with the robot."""

    clock: str
    matched: list[str]
    """The topics on which it has met the robot."""
    unmatched: list[str]
    """Those that it uses and the robot does not offer."""
    loop_hz: float | None
    """How often its command has changed since the crane let go, by its own clock."""
    bad_crcs: int = 0
    limp_joints: list[str] = []
    switched_off_joints: list[str] = []
    blocked_threads: list[str] = []
    worst_lateness_ms: float | None = None
    lost_ms: float | None = None
    """On the wall clock, how far the simulation has fallen behind since the crane let go."""

    def summary(self) -> list[str]:
        """Returns sentences on its topics and its clock."""
        rate = f" Its command changes {self.loop_hz:.1f} times a second." if self.loop_hz else ""
        clock = "It runs on the virtual clock, so its runs repeat bit for bit."
        if self.clock == "wall":
            clock = "It runs on the wall clock, so its runs do not repeat exactly."
        return [describe_topics(self.matched, self.unmatched), clock + rate]

    def warnings(self) -> list[str]:
        """Returns a sentence on each thing that it does wrong and that does not stop it."""
        found = []
        if self.limp_joints:
            found.append(f"It leaves {some_of(self.limp_joints)} limp, with no kp and no torque.")
        if self.switched_off_joints:
            found.append(
                f"It gives {some_of(self.switched_off_joints)} the mode 0, which switches a motor "
                "off; send the mode 1."
            )
        if self.bad_crcs:
            found.append(f"{self.bad_crcs} of its commands had a bad CRC, and were dropped.")
        if self.blocked_threads:
            found.append(
                f"The clock went on without its thread {listed(self.blocked_threads)}, which "
                "waited for something outside. If that comes, its runs may not repeat."
            )
        if self.loop_hz == 0:
            found.append(
                "Its command never changes after the last button, so its policy may not have "
                "started; check the buttons and the waits between them."
            )
        return found


def topics_by_match(family: str, endpoints: Iterable[Endpoint]) -> tuple[list[str], list[str]]:
    """Returns the topics that the robot offers, and the others."""
    matched = {each.topic for each in endpoints if layout.is_offered(family, *each)}
    return sorted(matched), sorted({each.topic for each in endpoints} - matched)


def describe_topics(matched: Sequence[str], unmatched: Sequence[str]) -> str:
    """Names the topics that have matched, and those that have not."""
    text = f"Topics that matched: {', '.join(matched) or 'none'}."
    if unmatched:
        text += f" Not offered: {', '.join(unmatched)}."
    if any(re.match("rt/api/(loco|sport)/", topic) for topic in unmatched):
        text += " The robot's built-in walking service is not simulated."
    return text


def describe_exit(code: int) -> str:
    """Says how a program has ended, as the rest of a sentence about it."""
    if code - 128 in set(signal.Signals):
        return f"was ended by {signal.Signals(code - 128).name}"
    return f"exited with code {code}"


def wrong_family(program: DeployProgram, endpoint: Endpoint) -> str | None:
    """Says so if a program has the other family's message on the state's or command's topic."""
    ours = layout.topics_of(program.messages).get(endpoint.topic)
    # unitree_rl_lab listens for a rival's commands in the Go2's family, whatever its robot is.
    needed = layout.LOW_COMMAND if endpoint.publishes else layout.LOW_STATE
    if endpoint.topic == needed and endpoint.message != ours:
        return (
            f"uses {endpoint.message} on {endpoint.topic}, and this robot speaks "
            f"{program.messages}. The G1 and H1-2 use unitree_hg, and the Go2 and H1 unitree_go"
        )
    return None


def missing_interface(output: Iterable[str]) -> str | None:
    """Returns the network interface that DDS has asked for in vain, if any."""
    return next((found[1] for line in output if (found := _MISSING_INTERFACE.search(line))), None)


def describe_output(output: Sequence[str]) -> str:
    """Quotes a program's last lines, with any remedy that they call for."""
    hints = [hint for sign, hint in _HINTS.items() if any(sign in line for line in output)]
    if name := missing_interface(output):
        hints.append(f"It asks for the interface {name}; set program.interface to that.")
    if not output:
        return "It has printed nothing."
    return "\n  ".join([" ".join([*hints, "Its last output:"]), *output[-_SHOWN_LINES:]])
