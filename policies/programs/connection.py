"""The exchange with one running program: on each tick a state goes out, and commands come in."""

import json
from typing import NoReturn

import numpy as np

from ...sim.control import ProgramError, State
from ...sim.robots import Robot
from ..schema import DeployProgram
from . import report
from .child import layout
from .messages import CommandReader, Remote, StateWriter, crc_of
from .pacing import Pacer
from .process import GoneError, Process
from .report import Endpoint, ProgramReport

_LONGEST_SILENCE_S = 3.0
_SHORTEST_RATED_S = 0.5


class Connection:
    """The robot of a program. Times are those of the program's clock, from 0."""

    def __init__(
        self, program: DeployProgram, robot: Robot, tick_s: float, process: Process
    ) -> None:
        """Waits until the program has opened the SDK."""
        self._program, self._robot, self.tick_s = program, robot, tick_s
        self._writer, self._reader = StateWriter(program, robot), CommandReader(program, robot)
        self.ticks = self.changes = self._bad_crcs = 0
        """`changes` counts the commands that differed from the one before."""
        self.overrun_s = 0.0
        self.command, self.action = b"", self._reader.limp
        self.first_command_s: float | None = None
        self._good_command_s = 0.0
        self._rated_from = 0, 0
        self.endpoints: set[Endpoint] = set()
        self._blocked_threads: list[str] = []
        self._wants_torso_imu = False
        self.sent: list[bytes] | None = None
        """If this is a list, each packet is added to it."""
        self._process = process
        try:
            if not self._process.accept(program.timeout_s):
                self._fail_to_connect()
            self.is_virtual = self._process.receive(program.timeout_s) == layout.HELLO + b"virtual"
        except GoneError:
            self._fail_by_exit()
        self.pacer = None if self.is_virtual else Pacer(tick_s)

    @property
    def time_s(self) -> float:
        """How long it has been connected."""
        return self.ticks * self.tick_s

    def exchange(self, state: State, remote: Remote) -> None:
        """Gives the program one tick. `action` is then its newest command."""
        times_ns = [round(1e9 * s) for s in (self.time_s, self.tick_s, self.overrun_s)]
        self.exchange_packet(self._writer.packet(state, remote, times_ns, self._wants_torso_imu))

    def exchange_packet(self, packet: bytes) -> None:
        """The same with a packet that is ready, such as one that was `sent` before."""
        process = self._process
        if self.pacer:
            self.pacer.wait()
        try:
            process.send(packet)
            if self.sent is not None:
                self.sent.append(packet)
            timeout_s = self._program.timeout_s if self.is_virtual else 0
            while (answer := process.receive(timeout_s)) and answer != layout.DONE:
                self._take(answer[:1], answer[1:])
        except GoneError:
            self._fail_by_exit()
        if self.is_virtual and not answer:
            self.fail(
                f"has run for {timeout_s:g} s without sleeping, so the virtual clock cannot go "
                "on; import it with --clock wall"
            )
        self.ticks += 1
        self._require_commands()

    def _take(self, kind: bytes, content: bytes) -> None:
        if kind == layout.COMMAND:
            self._take_command(content)
        elif kind == layout.BLOCKED:
            self._blocked_threads.append(content.decode(errors="replace"))
        else:
            self.endpoints.add(endpoint := Endpoint(*json.loads(content)))
            self._wants_torso_imu |= endpoint.topic == layout.TORSO_IMU
            if problem := report.wrong_family(self._program, endpoint):
                self.fail(problem)

    def _take_command(self, command: bytes) -> None:
        if self.first_command_s is None:
            self.first_command_s = self._good_command_s = self.time_s
        if command != self.command:
            if crc_of(command) != int.from_bytes(command[-4:], "little"):
                self._bad_crcs += 1
                return
            if self._reader.asks_for_parallel_ankles(command):
                self.fail(
                    "asks for the ankles' parallel motors (mode_pr 1), and the model has a pitch "
                    "and a roll joint there; send mode_pr 0"
                )
            self.command, self.action = command, self._reader.action_of(command)
            self.changes += 1
        self._good_command_s = self.time_s

    def _require_commands(self) -> None:
        if self.first_command_s is None:
            if self.time_s > self._program.timeout_s:
                self.fail(f"has sent no command in {self._program.timeout_s:g} s")
        elif self._bad_crcs and self.time_s > self._good_command_s + _LONGEST_SILENCE_S:
            self.fail_by_crc()

    def require_recent_command(self) -> None:
        """Fails if a program that should be driving the robot has fallen silent."""
        if self.time_s > self._good_command_s + _LONGEST_SILENCE_S:
            self.fail(f"has sent no command for {_LONGEST_SILENCE_S:g} s")

    def fail_by_crc(self) -> NoReturn:
        """Fails since its commands are being dropped."""
        self.fail(
            "sends commands with a bad CRC, which a robot drops; set each command's crc after "
            "its other fields, just before it is written"
        )

    def _fail_to_connect(self) -> NoReturn:
        way = "DDS" if self._program.clock == "wall" else "the Python SDK's channels"
        self.fail(
            f"never connected: it has not opened {way} in {self._program.timeout_s:g} s "
            "(program.timeout_s)"
        )

    def _fail_by_exit(self) -> NoReturn:
        when = f"{self.time_s:.1f} s after it had" if self.ticks else "before it had"
        self.fail(f"{report.describe_exit(self._process.exit_code())}, {when} connected")

    def fail(self, problem: str) -> NoReturn:
        """Ends the program, and says what is wrong. `problem` is the rest of a sentence on it."""
        self.stop()
        topics = report.describe_topics(
            *report.topics_by_match(self._program.messages, self.endpoints)
        )
        output = report.describe_output(list(self._process.output))
        raise ProgramError(f"the program {problem}. {topics} {output}")

    def stop(self) -> None:
        """Ends the program."""
        self._process.stop()

    def start_figures(self) -> None:
        """Counts the loop's rate and the lateness from now on."""
        self._rated_from = self.ticks, self.changes
        if self.pacer:
            self.pacer.forget()

    @property
    def switched_off(self) -> np.ndarray:
        """The joints to which its newest command gives gains and the `mode` 0."""
        return self._reader.switched_off(self.command) if self.command else np.zeros(0, int)

    @property
    def limp(self) -> np.ndarray:
        """A mask of the other joints that have a motor, and that it leaves undriven."""
        action = self.action
        is_driven = (action.kp > 0) | (action.torque != 0) | ((action.kd > 0) & (action.speed != 0))
        is_limp = self._reader.has_motor & ~self._robot.passive & ~is_driven
        is_limp[self.switched_off] = False
        return is_limp

    def report(self) -> ProgramReport:
        """Returns what is known so far."""
        names, pacer = np.array(self._robot.joint_names), self.pacer
        matched, unmatched = report.topics_by_match(self._program.messages, set(self.endpoints))
        ticks, changes = self._rated_from
        rated_s = (self.ticks - ticks) * self.tick_s + (pacer.lost_s if pacer else 0)
        return ProgramReport(
            clock="virtual" if self.is_virtual else "wall",
            matched=matched,
            unmatched=unmatched,
            loop_hz=round((self.changes - changes) / rated_s, 1)
            if rated_s >= _SHORTEST_RATED_S
            else None,
            bad_crcs=self._bad_crcs,
            limp_joints=names[self.limp].tolist() if self.command else [],
            switched_off_joints=names[self.switched_off].tolist(),
            blocked_threads=sorted(set(self._blocked_threads)),
            worst_lateness_ms=pacer and round(1000 * pacer.worst_s, 1),
            lost_ms=pacer and round(1000 * pacer.lost_s, 1),
        )
